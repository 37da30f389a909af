"""What a collection is, and what its kinds have in common.

Samples are numbered, and are made a block at a time. A block depends only on the plan and on its
own number, so any worker can make any block, in any order, and get the same files.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

import msgspec
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError

BLOCK = 16

Files = dict[str, bytes]
"""A sample's files, by path. It exists once the last of them does."""


class Plan(msgspec.Struct, frozen=True, omit_defaults=True):
    """The settings that decide every file of a collection."""

    kind: str
    seed: int
    size: tuple[int, int]
    renderer: str
    track: str | None
    """The track file's contents, or a generator's name; None for the meadow."""
    conditions: str
    robot: str | None = None
    """A shipped robot's name, or any other as JSON; None for the kind's usual camera."""
    latency: float = 0  # msgspec omits a default only if it is the same object, as a whole 0 is
    theme: str | None = None
    """The name of a theme; None for the track's own."""

    def random(self, *place: int) -> np.random.Generator:
        """A generator of its own for each place in the collection."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=place))


@dataclass(frozen=True)
class Summary:
    """What a collection holds, for its report and its contact sheet."""

    counts: dict[str, Counter[str]]
    """For each group, such as a split, the count of each class."""
    samples: list[tuple[Image, str]]
    """A few of the pictures, each with its caption."""


class Kind(Protocol):
    """One kind of collection. Making one is cheap: `make_block` builds what it needs."""

    folders: ClassVar[tuple[str, ...]]
    """The folders that its samples go in, at the top of the collection."""
    listings: ClassVar[tuple[str, ...]]
    """The names of the files that `finish` writes."""

    def __init__(self, plan: Plan) -> None: ...

    def make_block(self, block: int) -> Iterator[Files]:
        """Make the files of a block's `BLOCK` samples, in order."""

    def marker(self, number: int) -> str:
        """The path of a sample's last file."""

    def finish(self, folder: Path, numbers: list[int], shown: list[int], into: Path) -> Summary:
        """Write, in the folder `into`, the files that list those samples of `folder`."""


def read_sample(path: Path, keys: Collection[str]) -> dict[str, Any]:
    """A sample's JSON file, which must have those keys."""
    with suppress(ValueError, msgspec.DecodeError):
        sample = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if all(key in sample for key in keys):
            return sample
    raise InputError(f"{path} is damaged, or was not written by `collect`. Move it away.")
