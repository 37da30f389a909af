"""Reading labelled frames from a folder: one in YOLO's format, or one from `collect scenes`."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.datasets.collecting.plan import BLOCK
from platepatrol.perception.boxes import Detection
from platepatrol.perception.images import is_image, load_image
from platepatrol.perception.images.formats import SUFFIXES
from platepatrol.support.files import chosen_files, readable

MAX_IMAGES = 200_000
MAX_CLASSES = 100
MAX_TEXT_BYTES = 100_000
HELD_OUT_FRACTION, MOST_HELD_OUT = 0.1, 2000

_HELD_OUT_FOLDERS = {"val", "valid", "validation", "test"}
_OVERHANG = 0.5  # of an image, by which a box may leave it; numbers beyond that are pixels

Scene = tuple[Path, list[Detection]]


@dataclass(frozen=True, slots=True)
class Sample:
    image: Path
    rows: NDArray[np.float32]
    """Each object's class, and its left, top, right and bottom as fractions of the image."""

    def load(self, classes: tuple[str, ...]) -> tuple[Image, list[Detection]]:
        rgb = load_image(self.image)
        boxes = (self.rows[:, 1:] * (rgb.shape[1::-1] * 2)).round(2).tolist()
        labels = [classes[int(number)] for number in self.rows[:, 0]]
        return rgb, list(map(Detection, map(tuple, boxes), labels))


@dataclass(frozen=True)
class YoloFolder:
    classes: tuple[str, ...]
    training: list[Sample]
    held_out: list[Sample]
    unlabelled: int
    """The number of images left out for want of a label file. An empty file means no objects."""


def open_yolo_folder(folder: Path) -> YoloFolder:
    """Open a YOLO dataset. Labels lie beside their images, or in `labels/` beside `images/`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give one from `collect scenes`.")
    files = chosen_files(folder, lambda path: _is_of_a_dataset(path) or is_image(path))
    texts = {_key(path, folder): path for path in files if path.suffix.lower() == ".txt"}
    listings = [key for key in texts if key[-1] == "classes"]
    if not listings:
        raise InputError(f"{folder} has no classes.txt. Add one, with a class's name on each line.")
    classes = _read_classes(texts.pop(min(listings, key=len)))
    images = [path for path in files if not _is_of_a_dataset(path)]
    # A collection's depth maps and its contact sheet are outside `images/`.
    images = [path for path in images if "images" in _parts(path, folder)[:-1]] or images
    if len(images) > MAX_IMAGES:
        raise InputError(f"{folder} has over {MAX_IMAGES:,} images. Train on a part of it.")
    keyed = sorted((_key(path, folder), path) for path in images)
    labelled = ((key, path) for key, path in keyed if key in texts)
    samples = {key: Sample(path, _read_labels(texts[key], len(classes))) for key, path in labelled}
    if not samples:
        raise InputError(
            f"{folder} has no images with labels. Put images/a.png's in labels/a.txt, or beside it."
        )
    held_out = _held_out(list(samples), is_collection=(folder / "collection.json").exists())
    training = [sample for key, sample in samples.items() if key not in held_out]
    if not any(len(sample.rows) for sample in training):
        raise InputError(
            f"{folder} has no objects to learn once a part is held out. "
            f"Give more than {BLOCK} labelled images."
        )
    checks = [sample for key, sample in samples.items() if key in held_out]
    checks = checks[:: -(-len(checks) // MOST_HELD_OUT)]
    return YoloFolder(classes, training, checks, sum(key not in texts for key, _ in keyed))


def _is_of_a_dataset(path: Path) -> bool:
    """Whether it is a label file or a listing, and so expected beside the images."""
    return path.suffix.lower() in (".txt", ".json", ".yaml")


def _held_out(keys: list[tuple[str, ...]], *, is_collection: bool) -> set[tuple[str, ...]]:
    """The keys to hold out: the folder's own choice, or else the last, as neighbours are alike."""
    chosen = {key for key in keys if _HELD_OUT_FOLDERS.intersection(key[:-1])}
    if 0 < len(chosen) < len(keys):
        return chosen
    first = len(keys) - min(max(round(len(keys) * HELD_OUT_FRACTION), 1), MOST_HELD_OUT)
    if is_collection and all(key[-1].isdecimal() for key in keys):
        return {key for key in keys if int(key[-1]) // BLOCK >= int(keys[first][-1]) // BLOCK}
    return set(keys[first:])


def _parts(path: Path, folder: Path) -> list[str]:
    """The parts of the path below the folder, less any suffix that names its format."""
    below = path.relative_to(folder)
    name = below.with_suffix("") if below.suffix.lower() in SUFFIXES | {".txt"} else below
    return [readable(part).casefold() for part in name.parts]


def _key(path: Path, folder: Path) -> tuple[str, ...]:
    """A key that is the same for an image and for its label file."""
    *folders, stem = _parts(path, folder)
    return *(name for name in folders if name not in ("images", "labels")), stem


def _lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a text file that are not blank, with their numbers."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path} is over {MAX_TEXT_BYTES // 1000} kB. Is it the right file?")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Mend or remove it.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]


def _read_classes(path: Path) -> tuple[str, ...]:
    names = tuple(readable(line) for _, line in _lines(path))
    if not 0 < len(names) <= MAX_CLASSES or len(set(names)) < len(names):
        raise InputError(f"{path} must list 1 to {MAX_CLASSES} different names, one on each line.")
    return names


def _read_labels(path: Path, class_count: int) -> NDArray[np.float32]:
    rows = []
    for number, line in _lines(path):
        try:
            kind, x, y, width, height = map(float, line.split())
        except ValueError:
            raise InputError(
                f"{path}, line {number}, is not five numbers. Write: class x y width height."
            ) from None
        if kind not in range(class_count):
            raise InputError(
                f"{path}, line {number}, has class {kind:g}. "
                f"Use 0 to {class_count - 1}, or add to classes.txt."
            )
        edges = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        if min(width, height) < 0 or not all(-_OVERHANG <= e <= 1 + _OVERHANG for e in edges):
            raise InputError(
                f"{path}, line {number}, has a box outside its image. "
                "Give the centre and the size as fractions of the image, from 0 to 1."
            )
        left, top, right, bottom = (min(max(edge, 0), 1) for edge in edges)
        if left < right and top < bottom:
            rows.append((kind, left, top, right, bottom))
    return np.array(rows, np.float32).reshape(-1, 5)


def labelled_scenes(folder: Path) -> list[Scene]:
    """Read a folder from `collect scenes`: each frame's file, and the objects in it."""
    if not (samples := sorted(folder.glob("samples/[0-9]*.json"))):
        raise InputError(f"{folder} has no scenes. Make some with `collect scenes`.")
    scenes, classes = [], _read_classes(folder / "classes.txt")
    for sample in samples:
        truth = []
        for found in json.loads(sample.read_bytes())["objects"]:
            x, y, across, down = found["bbox"]
            truth.append(Detection((x, y, x + across, y + down), classes[found["category_id"] - 1]))
        scenes.append((folder / "images" / f"{sample.stem}.png", truth))
    return scenes
