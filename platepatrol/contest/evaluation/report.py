"""The report: one HTML file that needs nothing else, and shows where the points went."""

import base64
import math
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import jinja2
import numpy as np

from platepatrol.contest.evaluation.leaderboard import Standing
from platepatrol.contest.evaluation.record import Record
from platepatrol.contest.replay import load_replay
from platepatrol.envs.world.looks.ground import tile_texture
from platepatrol.envs.world.track import Track
from platepatrol.errors import InputError
from platepatrol.files import write_atomically

MOST_PATHS = 20
MOST_PENALTY_MARKS = 400
MOST_MISREADS = 8
WORST_EPISODES = 5
"""Each for one agent, so that the page stays small however many seeds there were."""

_MAP_PIXELS = 800
_PATH_TOLERANCE = 4  # millimetres


@dataclass(frozen=True)
class Row:
    """One agent's line of a dot plot. Places are percentages of the axis."""

    agent: str
    dots: list[tuple[float, float, str]]
    """Place, radius and tooltip."""
    mean: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Plot:
    ticks: list[tuple[float, str]]
    rows: list[Row]


def write_report(standings: Sequence[Standing], track: Track, folder: Path, path: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html").render(
        standings=standings,
        track=track,
        ground=_ground_picture(track),
        scores=_plot(standings, lambda record: record.score, lambda standing: standing.interval),
        times=_plot(standings, lambda record: record.time, lambda standing: None),
        paths=lambda standing: _paths(standing, folder),
        penalty_marks=_penalty_marks,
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
        reasons.append(
            "No plate reported"
            if len(missing) == len(record.stalls)
            else f"Not reported: {', '.join(missing)}"
        )
    return (
        reasons
        + ([] if record.lap_done else ["No lap"])
        + [event.text for event in record.ignored_reports[:1]]
    )


def _replay_command(path: Path) -> str:
    text = str(path)
    return shlex.join(["platepatrol", "replay", f"./{text}" if text.startswith("-") else text])


def _worst_first(standing: Standing) -> list[Record]:
    return sorted(standing.records, key=lambda record: (record.score, -record.time))


def _plot(
    standings: Sequence[Standing],
    measure: Callable[[Record], float],
    interval_of: Callable[[Standing], tuple[float, float] | None],
) -> Plot:
    values = [[measure(record) for record in standing.records] for standing in standings]
    low, high = min([0.0, *map(min, values)]), max([1.0, *map(max, values)])
    step: int = next(
        s * 10**power
        for power in range(9)
        for s in (1, 2, 5)
        if (high - low) / (s * 10**power) <= 7
    )
    first, last = math.floor(low / step), math.ceil(high / step)

    def place(value: float) -> float:
        return round(100 * (value / step - first) / (last - first), 2)

    rows = []
    for standing, own in zip(standings, values, strict=True):
        # Episodes too close to tell apart share a dot, whose area is their share.
        groups: dict[int, list[float]] = {}
        for value in own:
            groups.setdefault(round(place(value)), []).append(value)
        dots = [
            (
                place(mean := sum(g) / len(g)),
                round(2.5 + 7.5 * math.sqrt(len(g) / len(own)), 1),
                f"{len(g)} at {mean:.3g}",
            )
            for g in groups.values()
        ]
        interval = interval_of(standing)
        rows.append(
            Row(
                standing.agent,
                dots,
                place(sum(own) / len(own)),
                interval and (place(interval[0]), place(interval[1])),
            )
        )
    return Plot([(place(tick * step), f"{tick * step:g}") for tick in range(first, last + 1)], rows)


def _ground_picture(track: Track) -> str:
    """The track from above, as a PNG in base 64."""
    grid = track.grid
    side = min(_MAP_PIXELS // max(grid.columns, grid.rows), 160)
    rows = []
    for row in reversed(range(grid.rows)):
        tiles = (track.tiles[column, row].upright() for column in range(grid.columns))
        rows.append(
            np.hstack(
                [
                    np.rot90(
                        cv2.resize(tile_texture(t), (side, side), interpolation=cv2.INTER_AREA), n
                    )
                    for t, n in tiles
                ]
            )
        )
    return base64.b64encode(cv2.imencode(".png", np.vstack(rows)[..., ::-1])[1].tobytes()).decode()


def _paths(standing: Standing, folder: Path) -> list[str]:
    """The worst episodes' paths as SVG points: millimetres, with y down."""
    paths = []
    for record in _worst_first(standing)[:MOST_PATHS]:
        try:
            moments = load_replay(folder / record.replay).moments
        except InputError:  # deleted to save room, which costs the map only this line
            continue
        points = np.rint(
            [(1000 * m.robot.position[0], -1000 * m.robot.position[1]) for m in moments]
        ).astype(np.int32)
        paths.append(
            " ".join(
                f"{x},{y}"
                for x, y in cv2.approxPolyDP(points, _PATH_TOLERANCE, False).reshape(-1, 2)
            )
        )
    return paths


def _penalty_marks(standing: Standing) -> list[tuple[str, int, int, str]]:
    """Kind, place and tooltip; one mark for all that fall within a few centimetres."""
    marks = {
        (event.kind, round(event.x * 30), round(event.y * 30)): (
            str(event.kind),
            round(1000 * event.x),
            round(-1000 * event.y),
            f"Seed {record.seed}, {event.time:.1f} s: {event.text}",
        )
        for record in standing.records
        for event in record.penalties
    }
    return list(marks.values())[:MOST_PENALTY_MARKS]


def _stall_counts(standing: Standing) -> list[tuple[int, int, int]]:
    """For each stall: the episodes in which it was right, wrong and not reported."""
    counts = []
    for results in zip(*(record.stalls for record in standing.records), strict=True):
        right, missing = sum(s.points > 0 for s in results), sum(s.guess is None for s in results)
        counts.append((right, len(results) - right - missing, missing))
    return counts


def _misreads(standing: Standing) -> list[tuple[tuple[str, str], int]]:
    """The commonest pairs of a true character and what it was read as."""
    stalls = (stall for record in standing.records for stall in record.stalls)
    pairs = (
        pair
        for s in stalls
        if s.guess
        for pair in zip(s.truth, s.guess, strict=True)
        if pair[0] != pair[1]
    )
    return Counter(pairs).most_common(MOST_MISREADS)
