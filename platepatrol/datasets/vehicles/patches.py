"""Labelled patches: reading them, splitting them, and varying those that are trained on."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.datasets import Progress, no_progress
from platepatrol.perception.images import images_in, load_image
from platepatrol.perception.vehicles.features import PATCH, resized
from platepatrol.support.files import readable

MIN_PATCHES = 10  # of each kind
MAX_PATCHES = 24_000  # in all, and also with their copies; so many take about 4 GB to train on

_BRIGHTNESS = (0.15, 0.7)  # mean levels, from a black car in shade to a white one in the sun
_GAMMAS = (0.4, 2.5)  # beyond these, a patch is mostly banding
_TIGHTEST_CROP = 48  # pixels; a window is seldom centred on a vehicle as a patch is
# Without these, the SVM learns which camera took a patch, and fails on another camera's cars.
_SATURATION, _CAST = 2.0, 1.1  # the most that each is multiplied or divided by
_VIEWS = 4


@dataclass(frozen=True)
class Patches:
    """Small pictures that each show a vehicle or none. Index it with an array to get a part."""

    images: Image
    """The RGB patches, as (count, 64, 64, 3) bytes."""
    is_vehicle: Array
    """Whether each patch shows a vehicle."""
    places: Array
    """How far through its run of neighbours each patch is, from 0 up to 1.

    Neighbours show the same car, so splits cut across the runs and are never at random.
    """

    def __getitem__(self, chosen: Array) -> "Patches":
        return Patches(self.images[chosen], self.is_vehicle[chosen], self.places[chosen])

    def __len__(self) -> int:
        return len(self.images)

    def parts(self, count: int) -> Array:
        """Give each patch one of `count` folds, from 0, which all have as many of each kind."""
        parts = np.zeros(len(self), int)
        for kind in (self.is_vehicle, ~self.is_vehicle):
            ranks = self.places[kind].argsort(kind="stable").argsort()
            parts[kind] = ranks * count // max(len(ranks), 1)
        return parts


def load_patches(folder: Path | str, progress: Progress = no_progress) -> Patches:
    """Read a folder's `vehicles/` and `non-vehicles/`. Each folder in those is a run of frames."""
    kinds = {"vehicles": True, "non-vehicles": False}
    runs = [(run, kinds[kind]) for kind in kinds for run in _runs(Path(folder), kind)]
    paths = [path for run, _ in runs for path in run]
    if len(paths) > MAX_PATCHES:
        raise InputError(f"{folder} has over {MAX_PATCHES:,} patches. Use a part of it.")
    images = np.empty((len(paths), PATCH, PATCH, 3), np.uint8)
    for index, path in enumerate(paths):
        progress("Reading", index, len(paths))
        images[index] = resized(load_image(path), PATCH, PATCH)
    return Patches(
        images,
        np.array([is_vehicle for run, is_vehicle in runs for _ in run]),
        np.concatenate([(np.arange(len(run)) + 0.5) / len(run) for run, _ in runs]),
    )


def augment(images: Image, labels: Array, random: np.random.Generator) -> tuple[Image, Array]:
    """Each patch as it is, relit, cropped, and both, with two of the four mirrored.

    Where there are many patches, each gets fewer of these, in turn.
    """
    copies = min(max(MAX_PATCHES // len(images), 1), _VIEWS)
    views = np.repeat(images, copies, axis=0)
    for index, view in enumerate(views):
        is_recoloured, is_cropped = index % 2, index // 2 % 2
        if is_recoloured != is_cropped:
            view[:] = cv2.flip(view, 1)
        if is_recoloured:
            view[:] = _tinted(relit(view, random.uniform(*_BRIGHTNESS)), random)
        if is_cropped:
            size = random.integers(_TIGHTEST_CROP, PATCH + 1, 2)
            top, left = random.integers(PATCH + 1 - size)
            view[:] = resized(view[top : top + size[0], left : left + size[1]], PATCH, PATCH)
    return views, np.repeat(labels, copies)


def relit(patch: Array, brightness: float) -> Image:
    """The patch with its mean level brought towards that fraction of white, by a gamma curve."""
    gamma = np.log(brightness) / np.log(np.clip(patch.mean() / 255, 0.02, 0.98))
    curve = np.rint(255 * np.linspace(0, 1, 256) ** np.clip(gamma, *_GAMMAS)).astype(np.uint8)
    return np.asarray(cv2.LUT(patch, curve), np.uint8)


def _tinted(patch: Image, random: np.random.Generator) -> Array:
    saturation, cast = _SATURATION ** random.uniform(-1, 1), _CAST ** random.uniform(-1, 1, (3, 1))
    return cv2.transform(patch, cast * (saturation * np.eye(3) + (1 - saturation) / 3))


def _runs(folder: Path, kind: str) -> list[list[Path]]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give one with vehicles/ and non-vehicles/.")
    roots = [path for path in folder.iterdir() if _letters(path.name) == _letters(kind)]
    if not roots:
        below = folder / "train"
        remedy = f"Give {below}." if below.is_dir() else "It needs vehicles/ and non-vehicles/."
        raise InputError(f"{folder} has no folder {kind}/. {remedy}")
    runs = defaultdict(list)
    for path in sorted((path for root in roots for path in images_in(root)), key=_file_order):
        runs[path.parent].append(path)
    if (count := sum(map(len, runs.values()))) < MIN_PATCHES:
        raise InputError(f"{roots[0]} has {count} images. Give it at least {MIN_PATCHES}.")
    return list(runs.values())


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.casefold())


def _file_order(path: Path) -> str:
    """With 9 before 10, as the frames were numbered."""
    name = readable(path.with_suffix("")).casefold()
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)
