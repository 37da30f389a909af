"""Each agent's figures over the seeds and its rank, and the same as a CSV for a grade book."""

import csv
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, mean
from typing import Any

import numpy as np

from platepatrol.contest.evaluation.records import Record
from platepatrol.core.atomic import atomic_path
from platepatrol.envs.tasks import rules

CONFIDENCE = 0.95
_RESAMPLES = 10_000


@dataclass
class Standing:
    """One agent's row of the leaderboard, computed from its `records`."""

    agent: str
    records: list[Record]
    rank: int | None = None
    """Its place in its division, shared by equals; None if it is unranked or did not start."""
    has_public_seeds: bool = True
    """Whether any seed could have been known beforehand, and so prepared for."""

    @cached_property
    def started(self) -> bool:
        """Whether the agent loaded in any episode. If not, it has no grade."""
        return any(record.started for record in self.records)

    @cached_property
    def division(self) -> str:
        """The least strict division that any of its episodes ran in."""
        return max((record.division for record in self.records), key=rules.DIVISIONS.index)

    @cached_property
    def score(self) -> float:
        """The mean score of an episode."""
        return fmean(record.score for record in self.records)

    @cached_property
    def max_score(self) -> float:
        """The mean of the highest possible scores, which differ between generated towns."""
        return mean(record.max_score for record in self.records)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The bootstrap's 95% interval for the mean, as scores are skewed; None for one seed."""
        count = len(self.records)
        if count < 2:
            return None
        scores, times = np.unique([record.score for record in self.records], return_counts=True)
        resamples = np.random.default_rng(0).multinomial(count, times / count, _RESAMPLES)
        means = resamples @ scores / count
        low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
        return low, high

    @cached_property
    def time(self) -> float:
        """The mean time of an episode, in simulated seconds."""
        return fmean(record.time for record in self.records)

    @property
    def perfect_share(self) -> float:
        """The fraction of episodes with a full score."""
        return fmean(record.is_perfect for record in self.records)

    @property
    def penalty_points(self) -> float:
        """The mean penalty points of an episode, which are negative."""
        return fmean(sum(event.points for event in record.penalties) for record in self.records)

    @property
    def failures(self) -> int:
        """The number of episodes in which the agent failed."""
        return sum(record.error is not None for record in self.records)

    @property
    def thinking_ms(self) -> float:
        """The mean milliseconds that the agent took for a frame."""
        return fmean([r.thinking_ms for r in self.records], [r.frames for r in self.records])


def rank(
    records: Mapping[tuple[str, int], Record],
    seeds: Sequence[int],
    secret_seeds: Collection[int] = (),
) -> list[Standing]:
    """Rank the agents that have run every seed: by division, by mean score, then by mean time.

    Those that did not start come last of all.
    """
    are_public = not set(seeds) <= set(secret_seeds)
    standings = [
        Standing(agent, [records[agent, seed] for seed in seeds], has_public_seeds=are_public)
        for agent in sorted({agent for agent, _ in records})
        if seeds and all((agent, seed) in records for seed in seeds)
    ]
    starters = sorted(
        (standing for standing in standings if standing.started),
        key=lambda standing: (rules.DIVISIONS.index(standing.division), _sort_key(standing)),
    )
    for standing in starters:
        if standing.division != rules.UNRANKED:
            rivals = (other for other in starters if other.division == standing.division)
            standing.rank = 1 + sum(_sort_key(rival) < _sort_key(standing) for rival in rivals)
    return starters + [standing for standing in standings if not standing.started]


def _sort_key(standing: Standing) -> tuple[float, float]:
    """Lower is better. Rounded, so that the last bit of a sum breaks no tie."""
    return -round(standing.score, 9), round(standing.time, 9)


def summary(standing: Standing) -> dict[str, Any]:
    """A standing's figures by name. They are None for an agent that did not start."""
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
