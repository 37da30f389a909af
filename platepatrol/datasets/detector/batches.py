"""Crops as the network takes them, and what each of its cells should say."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol.datasets.detector.crops import SLACK, WIDTH, are_learnable
from platepatrol.perception.detection.cnn.decoding import CELL
from platepatrol.perception.detection.cnn.pyramid import LARGEST, are_within, sizes

Floats = NDArray[np.float32]

_CLEARLY_TOO_LARGE = 1.2 * LARGEST
_LEAST_WIDTH = 0.3  # of an object that the crop's side cuts
_CONTRAST, _TINT, _LIFT = 0.15, 0.04, 0.12  # standard deviations of the random recolouring


class Batch(NamedTuple):
    pixels: Floats
    boxes: Floats
    """For each cell, its object's."""
    classes: Floats
    """For each cell, 1 for its object's class. All are 0 for the background."""
    counts: Floats
    """0 for a cell that may say what it likes."""


def make_batch(
    records: NDArray[np.void], class_count: int, random: np.random.Generator | None = None
) -> Batch:
    """With `random`, each crop is shifted, recoloured and perhaps mirrored."""
    count, rows = len(records), records["pixels"].shape[1] - SLACK
    shifts = np.full((count, 2), SLACK // 2)
    gain, lift = 1 / records["spread"][:, None], np.zeros((count, 1))
    if random:
        shifts = random.binomial(SLACK, random.random((count, 2)))
        tint = random.normal(0, _TINT, (count, 3))
        gain = gain * np.exp(random.normal(0, _CONTRAST, (count, 1)) + tint)
        lift = random.normal(0, _LIFT, (count, 1)) + random.normal(0, _TINT, (count, 3))
    cuts = np.array(
        [
            p[y : y + rows, x : x + WIDTH]
            for p, (x, y) in zip(records["pixels"], shifts, strict=True)
        ]
    )
    boxes = records["boxes"] - np.tile(shifts, 2)[:, None].astype(np.float32)
    if random:
        half = count // 2
        cuts[:half] = cuts[:half, :, ::-1]
        boxes[:half, :, ::2] = WIDTH - boxes[:half, :, 2::-2]
    # By whole rows, as numpy is slow over an axis of three.
    factors, offsets = (
        np.tile(np.broadcast_to(factor, (count, 3)), WIDTH)[:, None].astype(np.float32)
        for factor in (gain, lift - gain * records["mean"][:, None])
    )
    pixels = (cuts.reshape(count, rows, -1) * factors + offsets).reshape(cuts.shape)
    return Batch(pixels, *_targets(boxes, records["classes"], class_count, rows))


def _targets(
    whole: Floats, classes: NDArray[np.int16], class_count: int, rows: int
) -> tuple[Floats, Floats, Floats]:
    """The four cells round an object's centre answer for it; the nearer centre wins a cell.

    A crop's sides cut boxes as a frame's do. Its top and bottom do not, as a band's do not.
    """
    boxes = whole.astype(np.float64)
    boxes[..., ::2] = boxes[..., ::2].clip(0, WIDTH)
    size, width = sizes(boxes), boxes[..., 2] - boxes[..., 0]
    is_near_size = (width > 0) & (size < _CLEARLY_TOO_LARGE)
    is_wanted = is_near_size & are_learnable(boxes) & are_within(boxes, rows)
    is_wanted &= width >= _LEAST_WIDTH * (whole[..., 2] - whole[..., 0])

    grid = np.zeros((len(boxes), rows // CELL, WIDTH // CELL), np.float32)
    cell_boxes = np.tile(np.array((0, 0, 1, 1), np.float32), (*grid.shape, 1))
    cell_classes = np.zeros((*grid.shape, class_count), np.float32)
    counts = grid + 1
    centres = (boxes[..., :2] + boxes[..., 2:]) / (2 * CELL) - 0.5  # in cells
    for crop, thing in np.argwhere(is_near_size & ~is_wanted):
        x, y = np.floor(centres[crop, thing]).astype(int).tolist()
        counts[crop, max(y, 0) : max(y + 2, 0), max(x, 0) : x + 2] = 0

    crops, things = np.nonzero(is_wanted)
    corners = np.floor(centres[crops, things])[:, None] + ((0, 0), (0, 1), (1, 0), (1, 1))
    cells = corners.clip(0, (grid.shape[2] - 1, grid.shape[1] - 1)).astype(int)
    distances = np.linalg.norm(cells - centres[crops, things][:, None], axis=-1)
    owners, which = np.unravel_index(np.argsort(-distances, axis=None), distances.shape)
    places = crops[owners], cells[owners, which, 1], cells[owners, which, 0]
    cell_boxes[places] = boxes[crops, things][owners]  # the last, and so the nearest, stays
    cell_classes[places] = np.eye(class_count)[classes[crops, things][owners]]
    counts[places] = 1
    return cell_boxes, cell_classes, counts
