"""Cutting a line of text out as a level strip, and the network that finds its characters."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol import assets
from platepatrol.core.arrays import Floats, Image, Mask
from platepatrol.core.plates import ALPHABET
from platepatrol.perception.litert import Network

STRIP_HEIGHT = 32
CAPITAL_HEIGHT = 18  # pixels of a strip; the rows above and below tell a frame's side from an I
OUTSIDE, PAPER, INK = 0, 96, 224
"""Grey levels of a strip. `OUTSIDE` is past the picture's edge, where a character is cut off."""
END_MARGIN = 8  # columns of OUTSIDE at each end of a strip

_OVERSAMPLING = 2
_PIXELS_PER_STROKE = 7.8  # of inked length, for each stroke that a row crosses
_STRETCHES = (0.4, 1.7)

INPUT_NAME = "lines_v1"  # a model's input is named for the version of its format
STRIDE = 2  # columns of a strip for each step of the network's output
MARGIN_STEPS = END_MARGIN // STRIDE  # at each end of the input, where the network is not trained
UNREADABLE = len(ALPHABET)
"""The class of a mark that is no whole, upright capital or digit, and yet is no ornament."""
BLANK = UNREADABLE + 1
"""The class of paper, dashes, emblems and frames, and of a character's outer columns."""

_WIDTH_STEP = 32  # strips are padded to a multiple, so that the network meets few shapes


class TextLine(NamedTuple):
    """The box round a line's capitals, in pixels. `x` and `y` are its middle."""

    x: float
    y: float
    length: float
    height: float
    angle: float = 0.0  # radians, clockwise


class Strip(NamedTuple):
    pixels: Image  # (32, any width)
    from_picture: Floats
    """The affine transform, (2, 3), from the picture's pixels to the strip's."""


def cut_strip(grey: Image, line: TextLine) -> Strip:
    """Cut a line of dark text out as a strip, right across the picture so that none is left out.

    Condensed and extended fonts are brought to about the same width.
    """
    to_level, width = _levelling(line, grey.shape)
    size = width, STRIP_HEIGHT * _OVERSAMPLING
    level = cv2.warpAffine(grey, to_level, size, borderMode=cv2.BORDER_REPLICATE)

    middle, scale = to_level[0] @ (line.x, line.y, 1), math.hypot(*to_level[0, :2])
    reach, margin = line.length * scale / 2 + 4, (STRIP_HEIGHT - CAPITAL_HEIGHT) // 2
    rows = slice(margin * _OVERSAMPLING, -margin * _OVERSAMPLING, _OVERSAMPLING)
    text = level[rows, max(round(middle - reach), 0) : max(round(middle + reach), 1)]
    shades = np.sort(text, axis=None, kind="stable")
    ink, paper = int(shades[len(shades) // 40]), int(shades[len(shades) * 7 // 8])

    stretch = _stretch(text < (ink + paper) / 2)
    size = max(round(width * stretch / _OVERSAMPLING), 1), STRIP_HEIGHT
    shading = PAPER + (INK - PAPER) * (paper - np.arange(256)) / max(paper - ink, 4)
    levels = shading.clip(PAPER / 2, 255).astype(np.uint8)
    pixels = cv2.LUT(cv2.resize(level, size, interpolation=cv2.INTER_AREA), levels)
    shrink = np.array([[size[0] / width], [1 / _OVERSAMPLING]])
    to_strip = shrink * to_level + (shrink - 1) / 2 * (0, 0, 1)
    is_inside = cv2.warpAffine(np.ones_like(grey), to_strip, size, flags=cv2.INTER_NEAREST)
    pixels[is_inside == 0] = OUTSIDE
    to_strip[0, 2] += END_MARGIN
    end = np.full((STRIP_HEIGHT, END_MARGIN), OUTSIDE, np.uint8)
    return Strip(np.hstack([end, pixels, end]), to_strip)


def _levelling(line: TextLine, shape: tuple[int, ...]) -> tuple[Floats, int]:
    """The transform to an oversampled, level strip as long as the picture, and that length."""
    scale = CAPITAL_HEIGHT * _OVERSAMPLING / line.height
    cos, sin = scale * math.cos(line.angle), scale * math.sin(line.angle)
    turn = np.array([[cos, sin], [-sin, cos]])
    ends = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * shape[1::-1] @ turn[0]
    middle_row = (STRIP_HEIGHT * _OVERSAMPLING - 1) / 2
    shift = (scale - 1) / 2 - ends.min(), middle_row - turn[1] @ (line.x, line.y)
    return np.column_stack([turn, shift]), math.ceil(np.ptp(ends))


def _stretch(is_ink: Mask) -> float:
    """By how much to widen a line. Counting strokes works even where characters touch."""
    strokes = np.count_nonzero(is_ink[:, 1:] != is_ink[:, :-1]) / 2 / len(is_ink)
    inked_length = np.count_nonzero(is_ink.any(axis=0)) / _OVERSAMPLING
    stretch = _PIXELS_PER_STROKE * strokes / max(inked_length, 1)
    return min(max(stretch, _STRETCHES[0]), _STRETCHES[1])


class Segmentation(NamedTuple):
    """The marks that the line network found along a strip."""

    columns: Floats
    """The column of the middle of each mark in the strip, from left to right."""
    probabilities: Floats
    """For each mark, the probability of each of `ALPHABET` and of `UNREADABLE`: (marks, 37)."""
    confidence: float
    """The probability that no mark is missed, and none invented."""


class LineNetwork:
    """The network that finds and names the characters of a strip, in any plain font."""

    def __init__(self, model: Path = assets.LINE_MODEL) -> None:
        self._network = Network(model, INPUT_NAME, "is not a model of the line network.")

    def segment(self, strip: Image) -> Segmentation:
        """Find the marks along a strip of any length, from `cut_strip`."""
        width = math.ceil(strip.shape[1] / _WIDTH_STEP) * _WIDTH_STEP
        batch = np.full((1, STRIP_HEIGHT, width, 1), OUTSIDE, np.float32)
        batch[0, :, : strip.shape[1], 0] = strip
        return _decode(self._network.run(batch)[0, 0, MARGIN_STEPS:-MARGIN_STEPS])


def _decode(steps: NDArray[np.floating]) -> Segmentation:
    """Find the marks from each class's probability at each step: a mark is a run of non-blanks."""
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
