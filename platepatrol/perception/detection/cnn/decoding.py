"""From the network's grid of cells to one box for each object."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from platepatrol.perception.detection.cnn.pyramid import (
    HANDOVER,
    Boxes,
    Level,
    aligned,
    are_within,
    sizes,
)
from platepatrol.perception.detection.interface import Detection, overlaps

CELL = 4
"""Pixels of a level."""
USUAL_SIDE = 10.0
BOX_CHANNELS = 4
"""A cell's first: the centre's offset in cells, and the logs of width and height in `USUAL_SIDE`.
A logit for each class follows."""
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

Scores = NDArray[np.floating]
"""A row for each box, and a column for each class."""


def box_edges(codes: Any, cells: Any, ops: Any = np) -> Any:
    """`cells` are columns and rows. Training passes Keras's `ops`, so that both decode alike."""
    centres = (cells + 0.5 + codes[..., :2]) * CELL
    halves = ops.exp(ops.minimum(codes[..., 2:BOX_CHANNELS], 3.0)) * (USUAL_SIDE / 2)
    return ops.concatenate([centres - halves, centres + halves], axis=-1)


class Decoder:
    """For one size of frame. It takes all levels' cells at once, as each call to numpy costs."""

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

    def __call__(self, grids: Sequence[NDArray[np.float32]]) -> list[Detection]:
        """From the network's output for each level."""
        values, channels = np.concatenate(grids, axis=None), grids[0].shape[-1]
        chosen = list(dict.fromkeys(((values > self._limits).nonzero()[0] // channels).tolist()))
        codes, cells = values.reshape(-1, channels).take(chosen, 0), self._cells.take(chosen)
        boxes = box_edges(codes, cells["place"])
        is_finers = are_within(boxes - cells["finer_top"][:, None], cells["finer_rows"])
        is_own = (sizes(boxes) >= HANDOVER) | ~is_finers
        boxes = np.minimum(np.maximum((boxes + cells["shift"]) * cells["scale"], 0), self._frame)
        is_own &= (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])
        logits = codes[is_own, BOX_CHANNELS:]
        scores = 0.5 + 0.5 * np.tanh(logits / 2)  # a sigmoid that cannot overflow
        return merged(boxes[is_own], scores, self._labels, self._min_score)


def merged(
    boxes: Boxes, scores: Scores, labels: Sequence[str], min_score: float
) -> list[Detection]:
    """Surest first. Boxes that overlap vote on the edges and the class: a light has one colour."""
    best = scores.max(axis=1)
    order = np.argsort(-best, kind="stable")[:MOST_CANDIDATES]
    boxes, scores, best = boxes[order], scores[order], best[order]
    are_same = overlaps(boxes[best > min_score], boxes) >= _SAME_OBJECT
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
