"""A single-stage CNN detector: its image pyramid, the decoding of its output, and its model file.

The network knows only objects a few cells across, and meets larger ones at the coarser levels.
To a level camera, whatever is small is far and so near the horizon. A band of the same few middle
rows therefore serves at every level, and holds a fifth of the pixels.
"""

import io
import math
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

import cv2
import msgspec
import numpy as np

from platepatrol import assets
from platepatrol.core.arrays import Array, Floats, Floats32, Image, Mask
from platepatrol.core.errors import InputError
from platepatrol.perception.boxes import Detection, box_iou
from platepatrol.perception.images import check_rgb
from platepatrol.perception.litert import Network
from platepatrol.support.formats import MAX_BYTES, decode_versioned

FINEST_SIDE = 640  # pixels along the first level's longer side; each next level is half as large
ALIGNMENT = 16  # the network's coarsest stride, of which its input's sides are multiples
TRAINED_ROWS = 96
"""The most rows that training shows at once. A lower band keeps its height even at a level that is
lower still, because the network finds the horizon by the band's edges."""
SMALLEST, HANDOVER, LARGEST = 3.5, 8.0, 24.0
"""Sizes in a level's pixels. Below `HANDOVER`, an object is the finer level's if that shows it."""

_LEAST_SHOWN = 0.85  # of a box's height, for its edges to be placed well
_LEAST_SPREAD = 4.0  # grey levels, so that a blank picture's noise is not magnified

Boxes = Floats
"""Boxes as rows of left, top, right and bottom."""

CELL = 4  # pixels of a level along the side of one cell of the output
USUAL_SIDE = 10.0
BOX_CHANNELS = 4
"""A cell's first channels: the centre's offset in cells, and the logs of width and height in
`USUAL_SIDE`. A logit for each class follows."""
MOST_CANDIDATES = 2000

_SAME_OBJECT = 0.4  # overlap
_LEAST_VOTE = 0.5  # of the best score, so that the least score never moves a box that passes it
_CELL_FACTS = np.dtype(
    [
        ("place", np.float64, 2),
        ("shift", np.float64, 4),  # from its band to its level
        ("scale", np.float64, 4),  # and from there to the frame
        ("finer_top", np.float64),  # where the finer level's band lies in its own
        ("finer_rows", np.float64),
    ]
)

FORMAT_VERSION = 1
INPUT_NAME = "detector_band"
CARD_NAME = "detector.json"
NOT_A_DETECTOR = "is not a detector's model. Make one with `platepatrol train detector`."

MIN_SCORE = 0.5
RANKING_SCORE = 0.02  # the least score for average precision, which needs doubtful detections too


@dataclass(frozen=True)
class Level:
    """One level of the image pyramid, and where its band of rows lies in the frame."""

    width: int
    height: int
    rows: int
    scale: tuple[float, float]
    """The frame's pixels to one of this level's, across and down."""

    @property
    def top(self) -> int:
        """The band's first row, which is negative if the band is taller than the level."""
        return (self.height - self.rows) // 2

    def from_frame(self, boxes: Boxes) -> Boxes:
        return boxes / (self.scale * 2) - (0, self.top, 0, self.top)

    def shows(self, frame_boxes: Boxes) -> Mask:
        return are_within(self.from_frame(frame_boxes), self.rows)


@dataclass(frozen=True)
class Band:
    """The middle rows of a frame at one level, with their mean and standard deviation."""

    level: Level
    pixels: Image
    """The rows, padded with their mean to the level's `rows` and to a whole `ALIGNMENT` across."""
    mean: float
    spread: float

    def standardised(self) -> Floats32:
        """The pixels with a mean of 0 and a spread of 1, so much the same in any light."""
        gain, pixels = 1 / self.spread, self.pixels
        values = cv2.addWeighted(pixels, gain, pixels, 0, -gain * self.mean, dtype=cv2.CV_32F)
        return np.asarray(values, np.float32)


def box_sizes(boxes: Boxes) -> Floats:
    """Each box's height, or half its width if that is more: the network sees further across."""
    return np.maximum(boxes[..., 3] - boxes[..., 1], (boxes[..., 2] - boxes[..., 0]) / 2)


def are_within(boxes: Boxes, rows: int | Floats) -> Mask:
    """Whether nearly all of each box's height lies in a band of so many rows."""
    top, bottom = boxes[..., 1], boxes[..., 3]
    return np.minimum(bottom, rows) - np.maximum(top, 0) >= _LEAST_SHOWN * (bottom - top)


def aligned(length: int) -> int:
    return -(-length // ALIGNMENT) * ALIGNMENT


@lru_cache(64)
def levels_of(frame_width: int, frame_height: int, rows: int) -> tuple[Level, ...]:
    """The pyramid's levels, from the finest to where a frame-filling object is small enough."""
    levels: list[Level] = []
    shrink = max(frame_width, frame_height) / FINEST_SIDE
    while not levels or max(levels[-1].height, levels[-1].width / 2) > LARGEST:
        width, height = (max(round(side / shrink), 1) for side in (frame_width, frame_height))
        scale = frame_width / width, frame_height / height
        levels.append(Level(width, height, min(rows, max(aligned(height), TRAINED_ROWS)), scale))
        shrink *= 2
    return tuple(levels)


def bands_of(rgb: Image, rows: int) -> list[Band]:
    bands = []
    for level in levels_of(rgb.shape[1], rgb.shape[0], rows):
        # By halves at most, over which interpolating is as good as averaging, and far quicker.
        while rgb.shape[1] > 2 * level.width and len(rgb) > 2 * level.height:
            half = rgb.shape[1] // 2, len(rgb) // 2
            rgb = np.asarray(cv2.resize(rgb, half))
        rgb = np.asarray(cv2.resize(rgb, (level.width, level.height)))
        pixels = rgb[max(level.top, 0) :][: level.rows]
        mean, spread = (v.item() for v in cv2.meanStdDev(pixels.reshape(len(pixels), -1)))
        above, right = max(-level.top, 0), aligned(level.width) - level.width
        below = level.rows - len(pixels) - above
        filled = cv2.copyMakeBorder(
            pixels, above, below, 0, right, cv2.BORDER_CONSTANT, value=(mean,) * 3
        )
        bands.append(Band(level, np.asarray(filled), mean, max(spread, _LEAST_SPREAD)))
    return bands


def box_edges(codes: Any, cells: Any, ops: Any = np) -> Any:
    """Decode boxes from the outputs at `cells` (column, row). Training passes Keras's `ops`."""
    centres = (cells + 0.5 + codes[..., :2]) * CELL
    halves = ops.exp(ops.minimum(codes[..., 2:BOX_CHANNELS], 3.0)) * (USUAL_SIDE / 2)
    return ops.concatenate([centres - halves, centres + halves], axis=-1)


class Decoder:
    """Turns the outputs for one size of frame into detections, all levels at once for speed."""

    def __init__(self, levels: Sequence[Level], labels: Sequence[str], min_score: float) -> None:
        self._labels, self._min_score = labels, min_score
        self._frame = np.tile(np.multiply(levels[0].scale, (levels[0].width, levels[0].height)), 2)
        tables = []
        for finer, level in zip([None, *levels], levels, strict=False):
            rows, columns = np.indices((level.rows // CELL, aligned(level.width) // CELL))
            table = np.zeros(rows.size, _CELL_FACTS)
            table["place"] = np.column_stack([columns.ravel(), rows.ravel()])
            table["shift"], table["scale"] = (0, level.top) * 2, level.scale * 2
            if finer:  # which is twice as large
                table["finer_top"], table["finer_rows"] = finer.top / 2 - level.top, finer.rows / 2
            tables.append(table)
        self._cells = np.concatenate(tables)
        least = min_score * _LEAST_VOTE
        limits = [np.inf] * BOX_CHANNELS + [math.log(least / (1 - least))] * len(labels)
        self._limits = np.tile(np.array(limits, np.float32), len(self._cells))

    def __call__(self, grids: Sequence[Floats32]) -> list[Detection]:
        values, channels = np.concatenate(grids, axis=None), grids[0].shape[-1]
        chosen = list(dict.fromkeys(((values > self._limits).nonzero()[0] // channels).tolist()))
        codes, cells = values.reshape(-1, channels).take(chosen, 0), self._cells.take(chosen)
        boxes = box_edges(codes, cells["place"])
        is_finers = are_within(boxes - cells["finer_top"][:, None], cells["finer_rows"])
        is_own = (box_sizes(boxes) >= HANDOVER) | ~is_finers
        boxes = np.minimum(np.maximum((boxes + cells["shift"]) * cells["scale"], 0), self._frame)
        is_own &= (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])
        logits = codes[is_own, BOX_CHANNELS:]
        scores = 0.5 + 0.5 * np.tanh(logits / 2)  # a sigmoid that cannot overflow
        return fuse_boxes(boxes[is_own], scores, self._labels, self._min_score)


def fuse_boxes(
    boxes: Boxes, scores: Array, labels: Sequence[str], min_score: float
) -> list[Detection]:
    """Fuse boxes that overlap, surest first. They vote on the class, so a light has one colour."""
    best = scores.max(axis=1)
    order = np.argsort(-best, kind="stable")[:MOST_CANDIDATES]
    boxes, scores, best = boxes[order], scores[order], best[order]
    are_same = box_iou(boxes[best > min_score], boxes) >= _SAME_OBJECT
    leaders, is_free = [], np.ones(len(boxes), np.bool_)
    for index, group in enumerate(are_same):
        if is_free[index]:
            group &= is_free
            is_free ^= group
            leaders.append(index)
    weights = (are_same[leaders] & (best > _LEAST_VOTE * best[leaders, None])) * best**2
    edges = weights @ boxes / weights.sum(axis=1, keepdims=True)
    classes = (weights @ scores).argmax(axis=1)
    return [
        Detection(tuple(box), labels[number], score)
        for box, number, score in zip(edges.tolist(), classes, best[leaders].tolist(), strict=True)
    ]


class ModelCard(msgspec.Struct, frozen=True):
    """A detector's classes and band height, which travel with its weights."""

    classes: tuple[str, ...]
    band_rows: Annotated[int, msgspec.Meta(gt=0, multiple_of=ALIGNMENT)]
    version: int = FORMAT_VERSION


def with_card(network: bytes, card: ModelCard) -> bytes:
    """The model's file: the flatbuffer with a zip appended, which is how LiteRT carries labels."""
    file = io.BytesIO(network)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo(CARD_NAME), msgspec.json.encode(card))  # with no date
    return file.getvalue()


def _card_of(network: Network, path: Path) -> ModelCard:
    with suppress(zipfile.BadZipFile, zlib.error, KeyError):
        with zipfile.ZipFile(io.BytesIO(network.content)) as zipped, zipped.open(CARD_NAME) as file:
            text = file.read(MAX_BYTES)
        card = decode_versioned(text, ModelCard, FORMAT_VERSION, path, NOT_A_DETECTOR)
        if network.channels == BOX_CHANNELS + len(card.classes):
            return card
    raise InputError(f"{path} {NOT_A_DETECTOR}")


class CnnDetector:
    """Finds objects in frames of any size with a small CNN. Use it from one thread at a time.

    `model` is a file from `platepatrol train detector`; the shipped one knows the town. Detections
    that score under `min_score` are left out.
    """

    def __init__(self, model: Path | str | None = None, *, min_score: float = MIN_SCORE) -> None:
        if not 0 < min_score < 1:
            raise InputError(f"A least score is between 0 and 1, such as 0.5, not {min_score}.")
        path = Path(model or assets.DETECTOR_MODEL)
        self._network = Network(path, INPUT_NAME, NOT_A_DETECTOR)
        card = _card_of(self._network, path)
        self.classes = card.classes
        """The labels that the model can give."""
        self._band_rows = card.band_rows
        self._decoder = lru_cache(16)(partial(Decoder, labels=card.classes, min_score=min_score))

    def detect(self, rgb: Image) -> list[Detection]:
        """Find the objects in an RGB frame, surest first, with boxes to a fraction of a pixel."""
        check_rgb(rgb)
        bands = bands_of(rgb, self._band_rows)
        grids = [self._network.run(band.standardised()[None]) for band in bands]
        return self._decoder(tuple(band.level for band in bands))(grids)
