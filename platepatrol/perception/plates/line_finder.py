"""Finding the line of text on a plate that is already cropped.

The plate may be framed, tilted or tightly cropped, and may have small print and emblems.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.perception.plates.line_network import TextLine
from platepatrol.perception.plates.reading import Refusal

_WORKING_AREA = 20_000  # pixels
_LONGEST_SHAPE = 30  # of a picture: one side over the other
_WIDEST_STROKE, _MIN_HEIGHT = 25, 9  # pixels, at the working size
_MIN_CONTRAST = 10  # grey levels between ink and paper
_MIN_FILLED = 0.25  # of the picture's height or width; smaller text is a sign in a scene
_DENSITY, _LONG_DENSITY = 0.12, 0.25  # of a mark's box; what is left of a frame inks less of it
_TILTS = np.radians(sorted(np.arange(-20, 20.1, 0.5), key=abs))
_LEVEL_BIAS = 0.8  # heights of the line that a radian of tilt must save
# As shares of the line's height.
_SECOND_LINE = 0.55  # print that is smaller is taken for a motto
_THIN = 0.25

Boxes = NDArray[np.int32]
"""The marks' boxes, as rows of left, top, width and height."""


def dark_on_light(image: Image) -> Iterator[Image]:
    """The picture at the working size, and its negative: the likelier one first."""
    height, width = image.shape[:2]
    if min(height, width) < 5 or max(height, width) > _LONGEST_SHAPE * min(height, width):
        return
    scale = math.sqrt(_WORKING_AREA / (height * width))
    while scale < 0.6:  # halving merges pixels, and is much quicker than averaging at an odd scale
        image, scale = np.asarray(cv2.pyrDown(image), np.uint8), scale * 2
    image = np.asarray(cv2.resize(image, None, fx=scale, fy=scale), np.uint8)
    middle = cv2.cvtColor(image[_middle_of(image)], cv2.COLOR_RGB2GRAY)
    is_light = np.count_nonzero(middle > middle.mean()) > 0.45 * middle.size
    yield image if is_light else ~image
    yield ~image if is_light else image


def find_line(grey: Image) -> TextLine | Refusal:
    """Find the one line of large dark characters in a grey picture, or say why there is none."""
    _, labels, patches, _ = cv2.connectedComponentsWithStats(_ink(grey))
    numbers = _marks(np.asarray(patches, np.int32))
    if not len(numbers):
        return Refusal.NO_TEXT
    boxes = np.asarray(patches[:, :4], np.int32)
    row = numbers[_best_row(boxes[numbers])]
    line = _fit_line([_outline(labels, number, boxes[number]) for number in row])
    filled = max(line.height / len(grey), line.length / grey.shape[1])
    if line.height < _MIN_HEIGHT or filled < _MIN_FILLED:
        return Refusal.NO_TEXT
    if _has_second_line(line, boxes[numbers]):
        return Refusal.SEVERAL_LINES
    return Refusal.CUT_OFF if _is_cut_off(line, boxes[1:], grey.shape[1]) else line


def _middle_of(image: Image) -> tuple[slice, slice]:
    """The part that shows text and paper, and no frame or surroundings."""
    height, width = image.shape[:2]
    return slice(height // 5, height - height // 5), slice(width // 8, width - width // 8)


def _ink(grey: Image) -> Image:
    """A mask of the marks that are darker than the paper round them."""
    grey = np.asarray(cv2.blur(grey, (3, 3)), np.uint8)
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((_WIDEST_STROKE,) * 2, np.uint8))
    darkness = cv2.subtract(paper, grey)
    threshold, _ = cv2.threshold(darkness[_middle_of(grey)], 0, 255, cv2.THRESH_OTSU)
    ink = cv2.threshold(darkness, max(threshold, _MIN_CONTRAST), 255, cv2.THRESH_BINARY)[1]
    # Taking out a frame's long sides frees any character that touches them.
    side = np.ones((1, max(grey.shape[1] // 2, len(grey)) | 1), np.uint8)
    sides = cv2.morphologyEx(ink, cv2.MORPH_OPEN, side, borderValue=(0,))
    return np.asarray(cv2.subtract(ink, sides), np.uint8)


def _marks(patches: NDArray[np.int32]) -> NDArray[np.intp]:
    """The numbers of the patches that may be characters, from OpenCV's statistics of them."""
    width, height, area = patches[:, 2:].T
    density = np.where(width > 1.5 * height, _LONG_DENSITY, _DENSITY)
    is_mark = (height >= _MIN_HEIGHT) & (area > density * width * height)
    numbers = np.flatnonzero(is_mark[1:]) + 1
    # A frame, or a corner of one, reaches round a smaller mark.
    corners, sizes = patches[numbers, :2], patches[numbers, 2:4]
    middles, ratios = corners + sizes / 2, sizes[:, 1] / sizes[:, 1:]
    holds = (abs(middles - middles[:, None]) < sizes[:, None] / 2).all(axis=2)
    is_frame = (holds & (ratios > 0.3) & (ratios < 0.8)).any(axis=1) | (holds.sum(axis=1) > 3)
    return np.asarray(numbers[~is_frame])


def _best_row(boxes: Boxes) -> NDArray[np.bool_]:
    """Which marks make up the largest row of one height."""
    width, height = boxes[:, 2:].T
    x, y = (boxes[:, :2] + boxes[:, 2:] / 2).T
    leeway = np.minimum(0.25 * height[:, None] + 0.25 * abs(x - x[:, None]), 0.9 * height[:, None])
    is_alike = (abs(np.log(height / height[:, None])) < 0.27) & (abs(y - y[:, None]) < leeway)
    # A thin mark may be a frame's side, so it counts for little.
    sizes = height * np.where(width < _THIN * height, width / 4, width)
    return np.asarray(is_alike[(is_alike @ sizes).argmax()])


def _outline(labels: cv2.typing.MatLike, number: int, box: NDArray[np.int32]) -> NDArray[np.int32]:
    """The corners of a patch's convex hull."""
    left, top, width, height = box.tolist()
    patch = (labels[top : top + height, left : left + width] == number).view(np.uint8)
    contours = cv2.findContours(
        patch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top)
    )
    return np.asarray(cv2.convexHull(contours[0][0])[:, 0], np.int32)


def _fit_line(outlines: list[NDArray[np.int32]]) -> TextLine:
    """Fit the line at the tilt where the marks' tops and bottoms line up best and are closest."""
    points = np.concatenate(outlines)
    starts = np.cumsum([0, *map(len, outlines[:-1])])
    across = points @ np.array([-np.sin(_TILTS), np.cos(_TILTS)])
    tops, bottoms = np.minimum.reduceat(across, starts), np.maximum.reduceat(across, starts)
    # Medians pass over the tail of a Q.
    top, bottom = (
        np.sort(tops, axis=0)[len(starts) // 2],
        np.sort(bottoms, axis=0)[(len(starts) - 1) // 2],
    )
    costs = (abs(tops - top) + abs(bottoms - bottom)).sum(axis=0) + bottom - top
    # A short line shows little direction, and is taken for level.
    best = (costs + _LEVEL_BIAS * (bottom - top)[0] * abs(_TILTS)).argmin()
    cos, sin = math.cos(_TILTS[best]), math.sin(_TILTS[best])
    along = points @ (cos, sin)
    u, v = (along.min() + along.max()) / 2, (top[best] + bottom[best]) / 2
    height = bottom[best] - top[best] + 1
    return TextLine(u * cos - v * sin, u * sin + v * cos, np.ptp(along) + 1, height, _TILTS[best])


def _offsets(line: TextLine, boxes: Boxes) -> NDArray[np.float64]:
    """How far the middle of each box is above or below the line, in heights of the line."""
    middles = boxes[:, :2] + boxes[:, 2:] / 2 - (line.x, line.y)
    return np.asarray(abs(middles @ (-math.sin(line.angle), math.cos(line.angle))) / line.height)


def _has_second_line(line: TextLine, boxes: Boxes) -> bool:
    """Whether marks that are too large for small print lie above or below the line."""
    left, _, width, height = boxes.T
    upright_height = height - width * abs(math.tan(line.angle))
    is_large = upright_height > _SECOND_LINE * line.height
    is_side = (width < _THIN * height) & (abs(left + width / 2 - line.x) > line.length / 2)
    return bool((is_large & ~is_side & (_offsets(line, boxes) > 0.7)).any())


def _is_cut_off(line: TextLine, boxes: Boxes, picture_width: int) -> bool:
    """Whether the text runs into one side of the picture, though it has room at the other."""
    is_text = (_offsets(line, boxes) < 0.7) & (boxes[:, 3] < 1.25 * line.height)
    left, _, width, _ = boxes[is_text & (boxes[:, 2:].max(axis=1) > 0.1 * line.height)].T
    margins = left.min(initial=picture_width), picture_width - (left + width).max(initial=0)
    return bool(min(margins) == 0 and max(margins) > 0.3 * line.height)
