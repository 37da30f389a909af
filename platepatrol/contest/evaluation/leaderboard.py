"""Each agent's figures over the seeds, and its rank."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, mean

import numpy as np

from platepatrol.contest.evaluation.record import Record
from platepatrol.envs import rules

CONFIDENCE = 0.95
_RESAMPLES = 10_000


@dataclass
class Standing:
    agent: str
    records: list[Record]
    rank: int | None = None
    """Within its division; None if unranked, or if it did not start. Equal agents share one."""
    has_public_seeds: bool = True
    """Whether any seed could have been known beforehand, and so prepared for."""

    @cached_property
    def started(self) -> bool:
        """Whether it loaded in any episode. If not, it has no grade."""
        return any(record.started for record in self.records)

    @cached_property
    def division(self) -> str:
        """The least strict that any of its episodes ran in."""
        return max((record.division for record in self.records), key=rules.DIVISIONS.index)

    @cached_property
    def score(self) -> float:
        return fmean(record.score for record in self.records)

    @cached_property
    def max_score(self) -> float:
        """The mean, since generated towns differ."""
        return mean(record.max_score for record in self.records)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """For the mean, by the bootstrap, as scores are far from normal. None for one seed."""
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
        return fmean(record.time for record in self.records)

    @property
    def perfect_share(self) -> float:
        return fmean(record.is_perfect for record in self.records)

    @property
    def penalty_points(self) -> float:
        """The mean for an episode."""
        return fmean(sum(event.points for event in record.penalties) for record in self.records)

    @property
    def failures(self) -> int:
        return sum(record.error is not None for record in self.records)

    @property
    def thinking_ms(self) -> float:
        """The mean for a frame."""
        return fmean([r.thinking_ms for r in self.records], [r.frames for r in self.records])


def rank(
    records: Mapping[tuple[str, int], Record],
    seeds: Sequence[int],
    secret_seeds: Collection[int] = (),
) -> list[Standing]:
    """The agents that have run every seed: by division, then by mean score, then by mean time.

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
        key=lambda standing: (rules.DIVISIONS.index(standing.division), _merit(standing)),
    )
    for standing in starters:
        if standing.division != rules.UNRANKED:
            rivals = (other for other in starters if other.division == standing.division)
            standing.rank = 1 + sum(_merit(rival) < _merit(standing) for rival in rivals)
    return starters + [standing for standing in standings if not standing.started]


def _merit(standing: Standing) -> tuple[float, float]:
    """Lower is better. Rounded, so that the last bit of a sum breaks no tie."""
    return -round(standing.score, 9), round(standing.time, 9)
