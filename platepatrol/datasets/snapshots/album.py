"""A folder of snapshots: filing pictures by split and label, and reading them back.

<split>/<label>/<name>.png                    the original
stages/<stage>/<split>/<label>/<name>.png     grey, smoothed and edges
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.datasets.training import LabelledFiles, files_of_split, labelled_by_folder
from platepatrol.perception.colours import to_grey
from platepatrol.perception.edges import Orientations, Stages, find_edges, orientations_of
from platepatrol.perception.images import load_image, png_bytes, shrunk
from platepatrol.perception.objects.picture import EdgePicture
from platepatrol.perception.objects.subject import stands_out
from platepatrol.support.files import check_writable, write_together

SPLITS = ("train", "test", "validation")
MAX_PICTURES = 200_000

_LONGEST_SIDE = 1280  # in a larger photograph, an outline is too gradual to count as an edge
# An edge image is mostly black, and a photograph is not.
_BRIGHTEST_EDGES, _DARKEST_PHOTOGRAPH = 100, 8


def snapshot_files(stages: Stages, split: str, label: str, name: str) -> dict[str, bytes]:
    """A snapshot's PNG files, by path. The original comes last: it exists once that does."""
    path = f"{split}/{label}/{name}.png"
    kept = {"grey": stages.grey, "smoothed": stages.smoothed, "edges": stages.edges}
    files = {f"stages/{stage}/{path}": png_bytes(image) for stage, image in kept.items()}
    return files | {path: png_bytes(stages.original)}


def labelled_pictures(folder: Path, split: str, known: Sequence[str] = ()) -> LabelledFiles:
    pictures = labelled_by_folder(files_of_split(folder, split), known)
    if len(pictures) > MAX_PICTURES:
        raise InputError(f"{folder / split} has over {MAX_PICTURES:,} pictures. Use a part of it.")
    return pictures


def load_edges(path: Path | str, *, is_edges: bool) -> tuple[Image, Orientations]:
    """Read the edges and orientations for a classifier, from a photograph or an edge image."""
    stages = None if is_edges else find_edges(shrunk(load_image(path), _LONGEST_SIDE)[0])
    edges = stages.edges if stages else to_grey(load_image(path))
    if min(edges.shape) < 8:
        raise InputError(
            f"{path} is under 8 pixels across, too small to classify. Use a larger copy."
        )
    typical = np.median((stages.grey if stages else edges)[::8, ::8])
    if is_edges and typical > _BRIGHTEST_EDGES:
        edges = find_edges(np.dstack([edges] * 3)).edges
        _refuse_unless_plain(
            edges, f"{path} is not white edges on black. If it is a photograph, leave out --edges."
        )
    is_dark = typical < _DARKEST_PHOTOGRAPH
    if stages and is_dark and (stages.original == stages.grey[..., None]).all():
        _refuse_unless_plain(edges, f"{path} looks like an edge image. If it is one, add --edges.")
    return edges, orientations_of(edges)


def _refuse_unless_plain(edges: Image, message: str) -> None:
    """Raise InputError unless the picture is plain, and so has no subject of either kind."""
    if stands_out(EdgePicture(edges, orientations_of(edges))):
        raise InputError(message)


def examples(
    pictures: LabelledFiles, *, is_edges: bool
) -> Iterator[tuple[Image, Orientations, str]]:
    """Read labelled files, one at a time, as the examples that a classifier trains on."""
    return ((*load_edges(path, is_edges=is_edges), label) for path, label in pictures)


class Album:
    """The pictures that a person takes, filed in a folder by split and label."""

    def __init__(self, folder: Path) -> None:
        check_writable(folder / "train" / "picture.png", overwrite=True)
        self.folder = folder
        self.split = SPLITS[0]
        self.counts = Counter(
            (split, label) for split in SPLITS for _, label in labelled_pictures(folder, split)
        )
        """The pictures of each (split, label), including those that were there before."""
        self._taken: list[tuple[str, str, list[str]]] = []

    def table(self, labels: Sequence[str]) -> dict[str, dict[str, int]]:
        """The number of pictures, by split and then by label."""
        return {split: {label: self.counts[split, label] for label in labels} for split in SPLITS}

    def next_split(self) -> None:
        self.split = SPLITS[(SPLITS.index(self.split) + 1) % len(SPLITS)]

    def add(self, stages: Stages, label: str) -> str:
        """File a picture under the present split, and return its original's path in the folder."""
        stamp = datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]
        names = (f"{stamp}{f'-{n}' if n else ''}" for n in count())
        home = self.folder / self.split / label
        name = next(name for name in names if not (home / f"{name}.png").exists())
        files = snapshot_files(stages, self.split, label, name)
        write_together(self.folder, files)
        self._taken.append((self.split, label, list(files)))
        self.counts[self.split, label] += 1
        return list(files)[-1]

    def undo(self) -> str | None:
        """Delete the last picture taken since this album was opened, and return its path."""
        if not self._taken:
            return None
        split, label, paths = self._taken.pop()
        for path in reversed(paths):
            (self.folder / path).unlink(missing_ok=True)
        self.counts[split, label] -= 1
        return paths[-1]
