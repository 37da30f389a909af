"""Equalising a line whose characters differ in contrast: from glare, shadow or their colour.

The line network takes a character that is much fainter than the rest for paper, and is sure of it.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from platepatrol.core.arrays import Floats32, Image, Indices, Mask
from platepatrol.perception.plates.line_network import TextLine

_FAINT = 0.6  # of the line's contrast; the network is trained on marks down to about this
_MIN_CONTRAST, _NOISE_FRACTION = 3, 0.4  # ink's lead over noise: levels, plus a fraction of it
_RINGING = 0.03  # of the line's contrast: what compression leaves beside a stroke
_FALSE_COLOUR = 0.1  # likewise, in one channel
_FULL_INK = 6  # times that least contrast; a weaker mark stays grey, so that noise does too
_DIM = 16  # levels added to the paper's, so that nothing is divided by black
# As fractions of the line's height.
_WIDEST_STROKE = 0.6
_HALO = 0.2  # how far blur spreads a stroke
_SHORTEST, _TALLEST = 0.55, 1.3  # of a character
_WIDEST_SIDE = 0.5  # of a frame; a tall mark that is wider has a character joined to it
_OFF_CENTRE = 0.2
_NARROW = 0.4  # a narrower mark is a bar
_TALLEST_EMBLEM, _SOLID = 0.85, 0.65  # an emblem inks this fraction of its box
_WIDEST_BREAK = (0.2, 0.08)  # down and across
_LEAST_AREA = 0.07  # of the height's square
# Likewise, from the line's middle.
_BAND = 0.45  # surely within the characters
_REACH = 0.7  # a frame's top and bottom lie beyond this
_MARGIN = (0.55, 0.8)  # the paper above and below them


class Equalised(NamedTuple):
    grey: Image
    """The picture with all the marks along its line about equally dark, on white."""
    faint_marks: list[Indices]
    """The pixels, as rows of x and y, of each mark that was faint and may be a character."""


def equalise_line(picture: Image, line: TextLine) -> Equalised | None:
    """Equalise the line in a picture from `dark_on_light`. None if no part of it is faint."""
    picture = np.asarray(cv2.blur(picture, (3, 3)), np.uint8)
    offsets = _offsets(line, picture.shape)
    band = cv2.inRange(offsets, -_BAND, _BAND)
    stroke = np.ones((round(_WIDEST_STROKE * line.height) | 1,) * 2, np.uint8)
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, stroke)
    text = _text_of(band, line)
    low, high = (_quantile(grey[text > 0], fraction) for fraction in (0.025, 0.6))
    is_ink = text * (grey < (low + high) / 2)

    picture = _dark_in_every_channel(picture, is_ink, text - is_ink)
    ink = _strength(_unlike_paper(picture, offsets, stroke), text)
    noise = _quantile(ink[band > 0], 0.25)
    least = max(_MIN_CONTRAST + _NOISE_FRACTION * noise, _RINGING * (high - low))
    ink = ink - np.float32(noise)
    light = paper + np.float32(_DIM)  # a shadow's edge may cross a column
    peaks = _peaks(ink / light, band)
    contrast = _spread(peaks, _HALO * line.height) * light

    # A strip shows only the levels between the line's ink and its paper.
    shown = _peaks(paper.clip(low, high) - grey.clip(low, high), band)
    is_faint = _spread(shown, _HALO * line.height) < _FAINT * (high - low)
    marks = _characters((ink > np.maximum(contrast / 2, least)) & is_faint, offsets, line)
    if not marks:
        return None
    # Beside the line, a gap between characters must not darken a frame or small print.
    beside = _spread(peaks, 3 * _HALO * line.height) * light
    contrast = np.where(abs(offsets) < _MARGIN[0], contrast, beside)
    darkness = (ink / np.maximum(contrast, _FULL_INK * least)).clip(0, 1)
    return Equalised((255 - 255 * darkness).astype(np.uint8), marks)


def _offsets(line: TextLine, shape: tuple[int, ...]) -> Floats32:
    """How far each pixel is below the line's middle, in heights of the line."""
    down = (np.arange(shape[0]) - line.y) * math.cos(line.angle) / line.height
    across = (np.arange(shape[1]) - line.x) * math.sin(line.angle) / line.height
    return down.astype(np.float32)[:, None] - across.astype(np.float32)


def _unlike_paper(picture: Image, offsets: Floats32, stroke: Image) -> MatLike:
    """By how much each pixel of a stroke is darker or lighter than paper, in each channel."""
    closed = cv2.morphologyEx(picture, cv2.MORPH_CLOSE, stroke)
    opened = cv2.morphologyEx(picture, cv2.MORPH_OPEN, stroke)
    # Only the margins tell a light stroke from the gap between two dark ones, and the reverse.
    margins = cv2.inRange(abs(offsets), *_MARGIN)
    paper = cv2.copyTo(closed, margins).max(axis=0)
    paper[~margins.any(axis=0)] = 255
    darker = cv2.subtract(np.minimum(closed, paper), picture)
    lighter = cv2.subtract(picture, np.maximum(opened, paper))
    lighter[abs(offsets) > _MARGIN[1]] = 0
    return cv2.max(darker, lighter)


def _strength(differences: MatLike, text: MatLike) -> MatLike:
    """The ink's strength: in grey, or in the strongest channel less compression's false colours."""
    red, green, blue = cv2.split(differences)
    strongest = cv2.max(cv2.max(red, green), blue)
    false = round(_FALSE_COLOUR * _quantile(strongest[text > 0], 0.97))
    grey = cv2.cvtColor(differences, cv2.COLOR_RGB2GRAY)
    return cv2.max(grey, np.maximum(strongest, false) - false)


def _text_of(band: MatLike, line: TextLine) -> MatLike:
    """The part of the band in which the line finder saw characters."""
    return band * (abs(np.arange(band.shape[1]) - line.x) <= line.length / 2)


def _dark_in_every_channel(picture: Image, is_ink: MatLike, is_paper: MatLike) -> Image:
    """The picture with each channel inverted in which the ink is lighter, as blue is on yellow."""
    is_lighter = np.greater(cv2.mean(picture, is_ink), cv2.mean(picture, is_paper))
    return np.asarray(cv2.absdiff(picture, 255.0 * is_lighter), np.uint8)


def _quantile(levels: MatLike, fraction: float) -> int:
    return int(np.bincount(levels).cumsum().searchsorted(fraction * len(levels)))


def _peaks(levels: MatLike, band: MatLike) -> Floats32:
    """The highest level within the band, for each column."""
    return np.asarray(cv2.copyTo(levels, band).max(axis=0), np.float32)


def _spread(peaks: Floats32, width: float) -> Floats32:
    """The peaks, carried a little to each side, so that a blurred edge is not a faint stroke."""
    reach = math.ceil(1.5 * width)
    weights = np.exp(-((np.arange(-reach, reach + 1, dtype=np.float32) / float(width)) ** 2))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(peaks, reach), len(peaks))
    return np.asarray((windows * weights[:, None]).max(axis=0), np.float32)


def _characters(mask: Mask, offsets: Floats32, line: TextLine) -> list[Indices]:
    """The patches that have the height and the place of one of the line's characters."""
    pieces = (mask & (abs(offsets) < _REACH)).view(np.uint8)
    # Noise breaks a faint character into pieces.
    bridge = np.ones([round(gap * line.height) | 1 for gap in _WIDEST_BREAK], np.uint8)
    _, labels, patches, _ = cv2.connectedComponentsWithStats(cv2.dilate(pieces, bridge))
    marks = []
    for number in np.flatnonzero(patches[1:, cv2.CC_STAT_HEIGHT] > _SHORTEST * line.height) + 1:
        y, x = np.nonzero((labels == number) & pieces)
        top, bottom = offsets[y, x].min(), offsets[y, x].max()
        height, width, area = bottom - top, np.ptp(x) / line.height, len(x) / line.height**2
        is_in_line = height > _SHORTEST and abs(top + bottom) / 2 < _OFF_CENTRE
        inner_width = len(np.unique(x[abs(offsets[y, x]) < _BAND])) / line.height
        is_side = height > _TALLEST and inner_width < _WIDEST_SIDE
        is_edge = width < _NARROW and (x.min() == 0 or x.max() == mask.shape[1] - 1)
        is_emblem = width > _NARROW and height < _TALLEST_EMBLEM and area > _SOLID * width * height
        if is_in_line and area > _LEAST_AREA and not (is_side or is_edge or is_emblem):
            marks.append(np.column_stack([x, y]))
    return marks
