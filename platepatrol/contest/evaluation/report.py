"""The report: one HTML file that needs nothing else, and shows where the points went."""

import base64
import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import cv2
import jinja2
import numpy as np

from platepatrol.contest.evaluation.leaderboard import Standing
from platepatrol.contest.evaluation.records import Record
from platepatrol.contest.replay import load_replay
from platepatrol.core.arrays import Image
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.worlds.ground import tile_texture
from platepatrol.envs.worlds.themes import CLASSIC
from platepatrol.envs.worlds.tracks.file import parse_track
from platepatrol.envs.worlds.tracks.track import Track
from platepatrol.perception.images import png_bytes

# Limits for one agent, so that the page stays small however many seeds there were.
MAX_MISREADS = 8
WORST_EPISODES = 5
MAX_STALL_COLUMNS = 12
MAX_PATHS = 20
MAX_PENALTY_MARKS = 400
MAX_CURVES = 8
"""Only so many of the best agents get a curve, since more lines could not be told apart."""

Curve = list[tuple[float, float]]
"""A condition's strengths, and the mean score at each."""

_MAP_PIXELS = 800
_PATH_TOLERANCE = 4  # millimetres


def write_report(standings: Sequence[Standing], course: str, folder: Path, path: Path) -> None:
    """Write the report to `path`. `course` says what was driven, as in "the classic track"."""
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
        worst=lambda s: [r for r in _worst_first(s)[:WORST_EPISODES] if not r.is_perfect],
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
    reasons += [] if record.lap_done or not record.max_score else ["No lap"]
    return reasons + [event.text for event in record.ignored_reports[:1]]


def _replay_command(path: Path) -> str:
    text = str(path)
    return shlex.join(["platepatrol", "replay", f"./{text}" if text.startswith("-") else text])


def _worst_first(standing: Standing) -> list[Record]:
    return sorted(standing.records, key=lambda r: (r.score - r.max_score, -r.time))


def _stall_counts(standing: Standing) -> dict[str, tuple[int, int, int]]:
    """The plates that were right, wrong and not reported; by stall, if they are few and fixed."""
    first, groups = standing.records[0], defaultdict(list)
    is_one_track = all(record.track_text == first.track_text for record in standing.records)
    by_stall = is_one_track and len(first.stalls) <= MAX_STALL_COLUMNS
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
    return Counter(pair for pair in pairs if pair[0] != pair[1]).most_common(MAX_MISREADS)


class Row(NamedTuple):
    """One agent's line of a dot plot. Places are percentages of the axis."""

    agent: str
    dots: list[tuple[float, float, str]]
    """Each dot's place, radius and tooltip."""
    mean: float
    interval: tuple[float, float] | None


def dot_plot(
    standings: Sequence[Standing],
    measure: Callable[[Record], float],
    interval_of: Callable[[Standing], tuple[float, float] | None],
) -> tuple[list[tuple[float, str]], list[Row]]:
    """The axis's ticks and each agent's row, for a plot of one figure of every episode."""
    values = [[measure(record) for record in standing.records] for standing in standings]
    low, high = min([0.0, *map(min, values)]), max([1.0, *map(max, values)])
    steps: list[int] = [digit * 10**power for power in range(9) for digit in (1, 2, 5)]
    step = next(step for step in steps if (high - low) / step <= 7)
    first, last = math.floor(low / step), math.ceil(high / step)

    def place(value: float) -> float:
        return round(100 * (value / step - first) / (last - first), 2)

    rows = []
    for standing, own in zip(standings, values, strict=True):
        # Episodes too close to tell apart share a dot, whose area is their fraction.
        groups: dict[int, list[float]] = {}
        for value in own:
            groups.setdefault(round(place(value)), []).append(value)
        dots = []
        for group in groups.values():
            mean, radius = fmean(group), round(2.5 + 7.5 * math.sqrt(len(group) / len(own)), 1)
            dots.append((place(mean), radius, f"{len(group)} at {mean:.3g}"))
        interval = interval_of(standing)
        ends = interval and (place(interval[0]), place(interval[1]))
        rows.append(Row(standing.agent, dots, place(fmean(own)), ends))
    return [(place(tick * step), f"{tick * step:g}") for tick in range(first, last + 1)], rows


def weather_curves(standings: Sequence[Standing]) -> dict[str, dict[str, Curve]]:
    """For each condition that was run at several strengths, each agent's curve."""
    curves: dict[str, dict[str, Curve]] = defaultdict(dict)
    for standing in standings[:MAX_CURVES]:
        scores: dict[str, dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
        for record in standing.records:
            for name, strength in Conditions.parse(record.conditions).strengths or [("", 0.0)]:
                scores[name][strength].append(record.score)
        clear = scores.pop("", {})
        for name, own in sorted(scores.items()):
            if len(own) > 1:
                curves[name][standing.agent] = sorted(
                    (s, fmean(x)) for s, x in (own | clear).items()
                )
    return curves


class Map(NamedTuple):
    """A track from above, with one agent's paths and penalties."""

    track: Track
    ground: str
    """The track from above, as a PNG in base 64."""
    paths: list[str]
    marks: list[tuple[str, int, int, str]]


def draw_map(worst_first: Sequence[Record], folder: Path) -> Map:
    """Map the worst episode's track, with the paths and penalties of all episodes on it."""
    records = [record for record in worst_first if record.track_text == worst_first[0].track_text]
    track, ground = _from_above(records[0].track_text)
    return Map(track, ground, _paths(records, folder), _penalty_marks(records))


@lru_cache(16)
def _from_above(track_text: str) -> tuple[Track, str]:
    track = parse_track(track_text)
    picture = np.full((1, 1, 3), CLASSIC.colours["road"], np.uint8)
    if track.tiles:
        grid = track.grid
        side = min(_MAP_PIXELS // max(grid.columns, grid.rows), 160)

        def square(column: int, row: int) -> Image:
            tile, turns = track.tiles[column, row].upright()
            pixels = tile_texture(tile, CLASSIC).pixels
            small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
            return np.rot90(np.asarray(small, np.uint8), turns)

        rows = [[square(column, row) for column in range(grid.columns)] for row in range(grid.rows)]
        picture = np.vstack([np.hstack(row) for row in rows[::-1]])
    return track, base64.b64encode(png_bytes(picture)).decode()


def _paths(records: Sequence[Record], folder: Path) -> list[str]:
    """The worst episodes' paths as SVG points: millimetres, with y down."""
    paths = []
    for record in records[:MAX_PATHS]:
        try:
            frames = load_replay(folder / record.replay).frames
        except InputError:  # deleted to save room, which costs the map only this line
            continue
        places = np.array([frame.robot.pose[:2] for frame in frames])
        points = np.rint(places * (1000, -1000)).astype(np.int32)
        corners = cv2.approxPolyDP(points, _PATH_TOLERANCE, False).reshape(-1, 2)
        paths.append(" ".join(f"{x},{y}" for x, y in corners))
    return paths


def _penalty_marks(records: Sequence[Record]) -> list[tuple[str, int, int, str]]:
    """Each mark's kind, x, y and tooltip. Penalties within a few centimetres share a mark."""
    marks = {
        (event.kind, round(event.x * 30), round(event.y * 30)): (
            str(event.kind),
            round(1000 * event.x),
            round(-1000 * event.y),
            f"Seed {record.seed}, {event.time:.1f} s: {event.text}",
        )
        for record in records
        for event in record.penalties
    }
    return list(marks.values())[:MAX_PENALTY_MARKS]
