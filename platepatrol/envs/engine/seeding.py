"""An episode's seed, and the separate seeds that it gives each part of the episode."""

from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from platepatrol.core.errors import InputError


class EpisodeSeeds(NamedTuple):
    """An episode's seeds. All are always sampled, so weather and sensors change nothing else."""

    town: int
    weather: int
    sensors: int

    @classmethod
    def sample(cls, random: np.random.Generator) -> Self:
        return cls(*random.bit_generator.random_raw(len(cls._fields)).tolist())

    @classmethod
    def of(cls, seed: int) -> Self:
        """Those of the episode that `reset(seed=seed)` begins."""
        return cls.sample(np.random.default_rng(checked_seed(seed)))


def checked_seed(seed: Any) -> int:
    """The seed as a plain int. Gymnasium refuses numpy's, which dataset libraries seed with."""
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"A seed is a whole number from 0 up, not {seed!r}.")
    return int(seed)
