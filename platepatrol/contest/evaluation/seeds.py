"""The ways to choose an evaluation's episodes: listed seeds, secret ones, or a benchmark suite.

A change to any suite's episodes needs a new `SUITE_VERSION`. Seeds below `FIRST_SEED` are for
training.
"""

import re
import secrets
from dataclasses import dataclass

from platepatrol.core.errors import InputError
from platepatrol.envs.conditions import CLEAR, NAMES

DEFAULT_COUNT = 20
MAX_SEEDS = 100_000
_RANDOM_BITS = 48  # too many to prepare for, and few enough to survive JSON and spreadsheets

SUITE_VERSION = 1
FIRST_SEED = 1_000_000
STRENGTHS = (0.25, 0.5, 0.75, 1.0)
_EPISODES = {
    "classic": [("classic", CLEAR)] * 100,
    "weather": [("classic", CLEAR)] * 10
    + [("classic", f"{name}:{strength:g}") for name in sorted(NAMES) for strength in STRENGTHS] * 5,
    "towns": [(f"generated:{side}x{side}", CLEAR) for side in (5, 7, 7, 7, 10)] * 10,
}
SUITES = tuple(_EPISODES)
_SEEDS_APART = 10_000


@dataclass(frozen=True)
class RandomSeeds:
    """A request for `count` secret seeds, which nobody could know beforehand."""

    count: int

    def extend(self, earlier: list[int]) -> list[int]:
        """The seeds sampled earlier, with new ones if they are too few."""
        seeds = dict.fromkeys(earlier)
        while len(seeds) < self.count:
            seeds[secrets.randbits(_RANDOM_BITS)] = None
        return list(seeds)


def parse_seeds(text: str) -> list[int] | RandomSeeds:
    """Read seeds from `A:B` (which leaves out B), a list such as `3,5,10:20`, or `random:N`."""
    text = "".join(text.lower().split())
    if match := re.fullmatch(r"random:([0-9]{1,20})", text):
        return RandomSeeds(_checked_count(int(match[1]), text))
    ranges = []
    for part in text.split(","):
        if not (match := re.fullmatch(r"([0-9]{1,20})(?::([0-9]{1,20}))?", part)):
            raise InputError(
                f"Cannot read the seeds '{text}'. Write A:B, a list such as 3,5,8, or random:N."
            )
        ranges.append(range(int(match[1]), int(match[2] or int(match[1]) + 1)))
    _checked_count(sum(max(seeds.stop - seeds.start, 0) for seeds in ranges), text)
    return list(dict.fromkeys(seed for seeds in ranges for seed in seeds))


def _checked_count(count: int, text: str) -> int:
    if not 0 < count <= MAX_SEEDS:
        raise InputError(
            f"'{text}' is {count:,} seeds. Ask for 1 to {MAX_SEEDS:,}; A:B leaves out B."
        )
    return count


@dataclass(frozen=True)
class Suite:
    """A part of the benchmark: fixed seeds, each with a track and conditions of its own."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in SUITES:
            raise InputError(f"No suite {self.name!r}. Use {', '.join(SUITES)}.")

    def __str__(self) -> str:
        return f"the {self.name} suite, version {SUITE_VERSION}"

    @property
    def episodes(self) -> dict[int, tuple[str, str]]:
        """Each seed's track and conditions."""
        first = FIRST_SEED + _SEEDS_APART * SUITES.index(self.name)
        return dict(enumerate(_EPISODES[self.name], first))
