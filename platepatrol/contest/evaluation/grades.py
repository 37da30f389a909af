"""The leaderboard as a CSV for a grade book."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from platepatrol.contest.evaluation.leaderboard import Standing
from platepatrol.core.atomic import atomic_path


def summary(standing: Standing) -> dict[str, Any]:
    """An agent that did not start has None for its grade, and for all that driving would show."""
    low, high = standing.interval or (None, None)
    figures = {
        "division": standing.division,
        "rank": standing.rank,
        "score": standing.score,
        "score_low": low,
        "score_high": high,
        "max_score": standing.max_score,
        "perfect_share": standing.perfect_share,
        "time": standing.time,
        "penalty_points": standing.penalty_points,
        "thinking_ms": standing.thinking_ms,
    }
    if not standing.started:
        figures = dict.fromkeys(figures) | {"max_score": standing.max_score}
    return {
        "agent": standing.agent,
        **{name: round(x, 3) if isinstance(x, float) else x for name, x in figures.items()},
        "episodes": len(standing.records),
        "failures": standing.failures,
        "seeds": "public" if standing.has_public_seeds else "secret",
    }


def write_grades(standings: Sequence[Standing], path: Path) -> None:
    rows = [summary(standing) | {"agent": _as_text(standing.agent)} for standing in standings]
    # The byte-order mark makes Excel read accented names as UTF-8.
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else [])
        writer.writeheader()
        writer.writerows(rows)


def _as_text(name: str) -> str:
    """Keep a spreadsheet from taking a team's name for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
