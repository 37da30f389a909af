"""Files that are labelled by their folders, and how well a model gave those labels."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.errors import InputError
from platepatrol.perception.images import images_in
from platepatrol.support.files import files_in, readable

Labelled = list[tuple[Path, str]]


def labelled_by_folder(files: Iterable[tuple[Path, Path]], known: Iterable[str] = ()) -> Labelled:
    """Each file comes with its root, and its label is the first folder below that.

    Letter case does not matter, and `known` labels keep theirs.
    """
    spellings, labelled = {label.casefold(): label for label in known}, []
    for path, root in files:
        label, *below = map(readable, path.relative_to(root).parts)
        if not below:
            raise InputError(f"{path} has no label. Move it into a folder named for one.")
        labelled.append((path, spellings.setdefault(label.casefold(), label)))
    return labelled


def files_of_split(folder: Path, split: str, suffixes: Collection[str]) -> list[tuple[Path, Path]]:
    """Each with its root: the folder named for the split, in any letter case."""
    return [(path, root) for root in _roots(folder, split) for path in files_in(root, suffixes)]


def images_of_split(folder: Path, split: str) -> list[tuple[Path, Path]]:
    """As `files_of_split`, of every image that can be opened, whatever its suffix."""
    return [(path, root) for root in _roots(folder, split) for path in images_in(root)]


def _roots(folder: Path, split: str) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.name.lower() == split)


def accuracy_of(confusion: NDArray[np.int64]) -> float:
    return float(confusion.trace() / confusion.sum())
