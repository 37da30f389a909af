"""The report: one HTML file that needs nothing else, and shows where the points went."""

import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import jinja2

from platepatrol.contest.evaluation.leaderboard import Standing
from platepatrol.contest.evaluation.maps import draw_map
from platepatrol.contest.evaluation.plots import dot_plot, weather_curves
from platepatrol.contest.evaluation.record import Record
from platepatrol.core.atomic import write_atomically

MOST_MISREADS = 8
WORST_EPISODES = 5
MOST_STALL_COLUMNS = 12


def write_report(standings: Sequence[Standing], course: str, folder: Path, path: Path) -> None:
    """`course` says what was driven, as in "the classic track"."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["centre"] = lambda cell, track: track.grid.centre(cell)
    starters = [standing for standing in standings if standing.started]
    page = templates.get_template("report.html").render(
        standings=standings,
        starters=starters,
        course=course,
        scores=dot_plot(starters, lambda record: record.score, lambda standing: standing.interval),
        times=dot_plot(starters, lambda record: record.time, lambda standing: None),
        curves=weather_curves(starters),
        maps=[draw_map(_worst_first(standing), folder) for standing in starters],
        stall_counts=_stall_counts,
        misreads=_misreads,
        worst=lambda standing: [
            r for r in _worst_first(standing)[:WORST_EPISODES] if not r.is_perfect
        ],
        losses=losses,
        replay_command=lambda record: _replay_command(folder / record.replay),
        degrees=math.degrees,
    )
    write_atomically(path, page.encode(errors="replace"))


def losses(record: Record) -> list[str]:
    """Where an episode's points went, in a few words each."""
    counts = Counter(event.text for event in record.penalties)
    reasons = [text if count == 1 else f"{text} ({count} times)" for text, count in counts.items()]
    for stall in record.stalls:
        if stall.guess and not stall.points:
            fault = (
                "was reported before it was seen close up"
                if stall.guess == stall.truth
                else f"is {stall.truth}, not {stall.guess}"
            )
            reasons.append(f"P{stall.stall} {fault}")
    if missing := [f"P{stall.stall}" for stall in record.stalls if not stall.guess]:
        is_all = len(missing) == len(record.stalls)
        reasons.append("No plate reported" if is_all else f"Not reported: {', '.join(missing)}")
    reasons += [] if record.lap_done else ["No lap"]
    return reasons + [event.text for event in record.ignored_reports[:1]]


def _replay_command(path: Path) -> str:
    text = str(path)
    return shlex.join(["platepatrol", "replay", f"./{text}" if text.startswith("-") else text])


def _worst_first(standing: Standing) -> list[Record]:
    return sorted(
        standing.records, key=lambda record: (record.score - record.max_score, -record.time)
    )


def _stall_counts(standing: Standing) -> dict[str, tuple[int, int, int]]:
    """The plates that were right, wrong and not reported; by stall, if they are few and fixed."""
    first, groups = standing.records[0], defaultdict(list)
    is_one_track = all(record.track_text == first.track_text for record in standing.records)
    by_stall = is_one_track and len(first.stalls) <= MOST_STALL_COLUMNS
    for stall in (stall for record in standing.records for stall in record.stalls):
        groups[f"P{stall.stall}" if by_stall else "All"].append(stall)
    counts = {}
    for name, results in groups.items():
        right, missing = sum(s.points > 0 for s in results), sum(s.guess is None for s in results)
        counts[name] = right, len(results) - right - missing, missing
    return counts


def _misreads(standing: Standing) -> list[tuple[tuple[str, str], int]]:
    """The commonest pairs of a true character and what it was read as."""
    stalls = (stall for record in standing.records for stall in record.stalls)
    pairs = (pair for s in stalls if s.guess for pair in zip(s.truth, s.guess, strict=True))
    return Counter(pair for pair in pairs if pair[0] != pair[1]).most_common(MOST_MISREADS)
