"""The network that finds and names the characters along a strip, run with LiteRT."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol import assets
from platepatrol.core.arrays import Image
from platepatrol.core.plates import ALPHABET
from platepatrol.perception.litert import Runner, read_model
from platepatrol.perception.plates.strips import END_MARGIN, OUTSIDE, STRIP_HEIGHT

INPUT_NAME = "lines_v1"
"""A model's input is named for the version of its format."""
STRIDE = 2
"""Columns of a strip for each step of the network's output."""
MARGIN_STEPS = END_MARGIN // STRIDE
"""Steps at each end of the input, for which the network is not trained."""
UNREADABLE = len(ALPHABET)
"""The class of a mark that is no whole, upright capital or digit, and yet is no ornament."""
BLANK = UNREADABLE + 1
"""The class of paper, dashes, emblems and frames, and of a character's outer columns."""

_WIDTH_STEP = 32  # strips are padded to a multiple, so that few runners are needed


class Segmentation(NamedTuple):
    columns: NDArray[np.float64]
    """Of the middle of each mark in the strip, from left to right."""
    probabilities: NDArray[np.float64]
    """(marks, 37): for each of `ALPHABET`, and for `UNREADABLE`."""
    confidence: float
    """The probability that no mark is missed, and none invented."""


class LineNetwork:
    """Segments a strip of any length, in any plain font."""

    def __init__(self, model: Path = assets.LINE_MODEL) -> None:
        self._model, _ = read_model(model, INPUT_NAME, "is not a model of the line network.")
        self._runners: dict[int, Runner] = {}

    def segment(self, strip: Image) -> Segmentation:
        width = math.ceil(strip.shape[1] / _WIDTH_STEP) * _WIDTH_STEP
        batch = np.full((1, STRIP_HEIGHT, width, 1), OUTSIDE, np.float32)
        batch[0, :, : strip.shape[1], 0] = strip
        if width not in self._runners:
            self._runners[width] = Runner(self._model, batch.shape)
        steps = self._runners[width].run(batch)[0, 0]
        return _decode(steps[MARGIN_STEPS:-MARGIN_STEPS])


def _decode(steps: NDArray[np.floating]) -> Segmentation:
    """From the probability of each class at each step: a mark is a run that is not blank."""
    presence = np.concatenate([[0], 1 - steps[:, BLANK], [0]])
    starts, ends = np.flatnonzero(np.diff(presence > 0.5)).reshape(-1, 2).T
    totals = np.cumsum(np.vstack([np.zeros(BLANK), steps[:, :BLANK]]), axis=0)
    votes = totals[ends] - totals[starts]
    # A low peak may be a mark or none, and a shallow dip may part two marks or lie in one.
    turns = presence[1:-1][np.diff(np.diff(presence) > 0)]
    return Segmentation(
        END_MARGIN + (starts + ends) * STRIDE / 2 - 0.5,
        votes / votes.sum(axis=1, keepdims=True),
        float(np.maximum(turns, 1 - turns).prod()),
    )
