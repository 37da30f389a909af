"""The figures behind the report's plots."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from platepatrol.contest.evaluation.leaderboard import Standing
from platepatrol.contest.evaluation.record import Record
from platepatrol.envs.conditions import Conditions

MOST_CURVES = 8
"""The best agents' only, since more lines could not be told apart."""

Curve = list[tuple[float, float]]
"""Strengths, and the mean score at each."""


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


def dot_plot(
    standings: Sequence[Standing],
    measure: Callable[[Record], float],
    interval_of: Callable[[Standing], tuple[float, float] | None],
) -> Plot:
    values = [[measure(record) for record in standing.records] for standing in standings]
    low, high = min([0.0, *map(min, values)]), max([1.0, *map(max, values)])
    steps: list[int] = [digit * 10**power for power in range(9) for digit in (1, 2, 5)]
    step = next(step for step in steps if (high - low) / step <= 7)
    first, last = math.floor(low / step), math.ceil(high / step)

    def place(value: float) -> float:
        return round(100 * (value / step - first) / (last - first), 2)

    rows = []
    for standing, own in zip(standings, values, strict=True):
        # Episodes too close to tell apart share a dot, whose area is their share.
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
    return Plot([(place(tick * step), f"{tick * step:g}") for tick in range(first, last + 1)], rows)


def weather_curves(standings: Sequence[Standing]) -> dict[str, dict[str, Curve]]:
    """For each condition that was run at several strengths, each agent's curve."""
    curves: dict[str, dict[str, Curve]] = defaultdict(dict)
    for standing in standings[:MOST_CURVES]:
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
