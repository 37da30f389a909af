"""The files that describe a whole collection, and so are written afresh each time that it grows.

A user may have edited one since, or put another in its place. So each one's digest is recorded,
and a file that is not as we left it is never replaced.
"""

import hashlib
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os.path import lexists
from pathlib import Path

import cv2
import msgspec
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.drawing import BACKGROUND, BRIGHT, Area, write
from platepatrol.core.errors import InputError
from platepatrol.datasets.collecting.plan import Kind
from platepatrol.perception.images import load_image, png_bytes
from platepatrol.support.files import staging_folder
from platepatrol.support.formats import read_versioned, write_json

CONTACT_SHEET = "contact-sheet.png"
RECORD, RECORD_VERSION = ".listings.json", 1

_SHEET_COLUMNS, _SHEET_ROWS, _CELL_WIDTH = 4, 6, 360
_CAPTION_HEIGHT, _GAP = 26, 8
_ROUNDING = 2  # levels, by which two drawings of one sheet may differ


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    digests: dict[str, list[str]]
    """Each file's digests, by its name. While it is being replaced, it has its old and new ones."""


class Listings:
    """The listings of one collection. `count` is the most samples asked for so far."""

    def __init__(self, folder: Path, maker: Kind, count: int) -> None:
        """Raise InputError if any listing in the folder is not ours."""
        self._folder, self._maker = folder, maker
        self._names = (*maker.listings, CONTACT_SHEET)
        self._digests: dict[str, list[str]] = {}
        if lexists(path := folder / RECORD):
            if_bad = "was not written by `collect`. Move it away, or choose another --out."
            self._digests = read_versioned(path, _Record, RECORD_VERSION, if_bad).digests
        if unknown := self._unknown():
            self._recognise(unknown, count)
            self._refuse_others()
            self._record(self._digests)

    def renew(self, count: int) -> dict[str, Counter[str]]:
        """List those of the first `count` samples that exist, and return their class counts."""
        with self._made(self._present(count)) as (scratch, counts):
            self._refuse_others()  # again, since collecting takes a while
            new = {name: [_digest(scratch / name)] for name in self._names}
            self._record({name: self._digests.get(name, []) + new[name] for name in new})
            for name in self._names:
                (scratch / name).replace(self._folder / name)
            self._record(new)
        return counts

    def _present(self, count: int) -> list[int]:
        return [n for n in range(count) if (self._folder / self._maker.marker(n)).exists()]

    def _unknown(self) -> list[str]:
        there = (name for name in self._names if lexists(self._folder / name))
        return [n for n in there if _digest(self._folder / n) not in self._digests.get(n, [])]

    def _refuse_others(self) -> None:
        if unknown := self._unknown():
            raise in_the_way(self._folder, unknown)

    def _recognise(self, names: list[str], count: int) -> None:
        """Adopt the unrecorded files, as of an older collection, that we would write the same."""
        numbers = self._present(count)
        if len(numbers) < count:  # it was interrupted, and lists only an earlier run's samples
            last = max((_last_listed(self._folder / name) for name in names), default=-1)
            numbers = [number for number in numbers if number <= last] or numbers
        if numbers:
            with self._made(numbers) as (scratch, _):
                for name in names:
                    if _is_same(scratch / name, self._folder / name):
                        self._digests[name] = [_digest(self._folder / name)]

    def _record(self, digests: dict[str, list[str]]) -> None:
        write_json(self._folder / RECORD, _Record(RECORD_VERSION, digests))

    @contextmanager
    def _made(self, numbers: list[int]) -> Iterator[tuple[Path, dict[str, Counter[str]]]]:
        """A hidden folder with new listings of those samples in it, and their class counts."""
        with staging_folder(self._folder) as scratch:
            shown = numbers[: _SHEET_COLUMNS * _SHEET_ROWS]
            summary = self._maker.finish(self._folder, numbers, shown, scratch)
            (scratch / CONTACT_SHEET).write_bytes(png_bytes(_contact_sheet(summary.samples)))
            yield scratch, summary.counts


def in_the_way(folder: Path, names: list[str]) -> InputError:
    return InputError(
        f"Going on would replace {', '.join(names)} in {folder}, which `collect` did not write, "
        f"or which changed since. Move {'them' if names[1:] else 'it'} away, "
        "or choose another --out."
    )


def _digest(path: Path) -> str:
    """The SHA-256 of a plain file; empty for a link or a folder, since we make neither."""
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_same(ours: Path, other: Path) -> bool:
    if ours.name == CONTACT_SHEET and _digest(other):
        with suppress(InputError):
            new, old = load_image(ours), load_image(other)
            return bool(new.shape == old.shape and cv2.absdiff(new, old).max() <= _ROUNDING)
    return _digest(ours) == _digest(other)


def _last_listed(path: Path) -> int:
    """The highest sample number among the names of pictures in a file, or -1."""
    with (
        suppress(OSError, ValueError),  # for a folder, and for an empty file
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        return max(map(int, re.findall(rb"([0-9]{6})(?:_\w+)?\.png", text)), default=-1)
    return -1


def _contact_sheet(samples: list[tuple[Image, str]]) -> Image:
    height, width, _ = samples[0][0].shape
    picture_height = min(max(round(_CELL_WIDTH * height / width), 1), _CELL_WIDTH)
    across, down = _CELL_WIDTH + _GAP, picture_height + _CAPTION_HEIGHT + _GAP
    rows = -(-len(samples) // _SHEET_COLUMNS)
    sheet = np.full((rows * down + _GAP, _SHEET_COLUMNS * across + _GAP, 3), BACKGROUND, np.uint8)
    for index, (image, caption) in enumerate(samples):
        row, column = divmod(index, _SHEET_COLUMNS)
        cell = Area(_GAP + column * across, _GAP + row * down, _CELL_WIDTH, picture_height)
        cell.paste(image, sheet)
        write(sheet, caption, (cell.left, cell.top + picture_height + 4), 18, BRIGHT)
    return sheet
