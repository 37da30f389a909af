"""The ways to name a set of seeds."""

import re
import secrets
from dataclasses import dataclass

from platepatrol.core.errors import InputError

DEFAULT_COUNT = 20
MAX_SEEDS = 100_000
_RANDOM_BITS = 48  # too many to prepare for, and few enough to survive JSON and spreadsheets


@dataclass(frozen=True)
class RandomSeeds:
    """So many seeds that nobody could know beforehand."""

    count: int

    def extend(self, drawn: list[int]) -> list[int]:
        """Those drawn before, with more if they are too few."""
        seeds = dict.fromkeys(drawn)
        while len(seeds) < self.count:
            seeds[secrets.randbits(_RANDOM_BITS)] = None
        return list(seeds)


def parse_seeds(text: str) -> list[int] | RandomSeeds:
    """`A:B` without B, a list such as `3,5,10:20`, or `random:N`."""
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
