"""What a collection is, and what its kinds have in common.

Samples are numbered, and are made a block at a time. A block depends only on the plan and on its
own number, so any worker can make any block, in any order, and get the same files.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from platepatrol.perception.colours import Image

BLOCK = 16
FORMAT_VERSION = 1

Files = dict[str, bytes]
"""A sample's files, by path. It exists once the last of them does."""


class Plan(msgspec.Struct, frozen=True):
    kind: str
    seed: int
    size: tuple[int, int]
    renderer: str
    track: str | None
    """The track file's contents, or a generator's name; None for the meadow."""
    conditions: str

    def random(self, *place: int) -> np.random.Generator:
        """A generator of its own for each place in the collection."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=place))


@dataclass(frozen=True)
class Summary:
    counts: dict[str, Counter[str]]
    """For each group, such as a split, the count of each class."""
    samples: list[tuple[Image, str]]
    """A few, with captions, for the contact sheet."""


class Kind(Protocol):
    """Making one is cheap; `make_block` builds what it needs on first use."""

    folders: tuple[str, ...]
    """All that it writes, at the top of the collection."""

    def __init__(self, plan: Plan) -> None: ...

    def make_block(self, block: int) -> Iterator[Files]:
        """Its `BLOCK` samples, in order."""

    def marker(self, number: int) -> str:
        """The path of a sample's last file."""

    def finish(self, folder: Path, numbers: list[int], shown: list[int]) -> Summary:
        """Write the files that list all the samples."""
