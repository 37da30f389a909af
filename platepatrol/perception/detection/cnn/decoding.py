"""From the network's grid of cells to one box for each object."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from platepatrol.perception.detection.cnn.pyramid import HANDOVER, Boxes, Level, sizes
from platepatrol.perception.detection.interface import Detection, overlaps

CELL = 4
"""Pixels of a level."""
USUAL_SIDE = 10.0
BOX_CHANNELS = 4
"""A cell's first: the centre's offset in cells, and the logs of width and height in `USUAL_SIDE`.
A logit for each class follows."""
MOST_CANDIDATES = 1000

_SAME_OBJECT = 0.4  # overlap

Scores = NDArray[np.float32]
"""A row for each box, and a column for each class."""


def box_edges(codes: Any, cells: Any, ops: Any = np) -> Any:
    """`cells` are columns and rows. Training passes Keras's `ops`, so that both decode alike."""
    centres = (cells + 0.5 + codes[..., :2]) * CELL
    halves = ops.exp(ops.minimum(codes[..., 2:BOX_CHANNELS], 3.0)) * (USUAL_SIDE / 2)
    return ops.concatenate([centres - halves, centres + halves], axis=-1)


def candidates(
    grid: NDArray[np.float32], level: Level, finer: Level | None, least_logit: float
) -> tuple[Boxes, Scores]:
    """In the frame's pixels, from the cells that score enough."""
    logits = grid[..., BOX_CHANNELS:]
    places = np.unique(np.flatnonzero(logits > least_logit) // logits.shape[-1])
    rows, columns = np.divmod(places, grid.shape[1])
    boxes = box_edges(grid[rows, columns], np.column_stack([columns, rows]))
    scores = 1 / (1 + np.exp(-logits[rows, columns].clip(-30, 30)))
    in_frame = level.to_frame(boxes)
    if finer is None:
        return in_frame, scores
    is_own = (sizes(boxes) >= HANDOVER) | ~finer.shows(in_frame)
    return in_frame[is_own], scores[is_own]


def merged(boxes: Boxes, scores: Scores, labels: Sequence[str]) -> list[Detection]:
    """Surest first. Boxes that overlap vote on the edges and the class, so a light has one colour."""
    best = scores.max(axis=1)
    order = np.argsort(-best, kind="stable")[:MOST_CANDIDATES]
    boxes, scores, best = boxes[order], scores[order], best[order]
    are_same = overlaps(boxes, boxes) >= _SAME_OBJECT
    leaders, is_free = [], (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    votes = np.zeros(are_same.shape)
    for index in range(len(boxes)):
        if is_free[index]:
            votes[index] = are_same[index] & is_free
            is_free &= ~are_same[index]
            leaders.append(index)
    weights = votes[leaders] * best**2
    edges = weights @ boxes / weights.sum(axis=1, keepdims=True)
    classes = (weights @ scores).argmax(axis=1)
    return [
        Detection(tuple(box), labels[number], score)
        for box, number, score in zip(edges.tolist(), classes, best[leaders].tolist(), strict=True)
    ]
