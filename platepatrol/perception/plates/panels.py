"""Finding panels: a grey upright rectangle with car blue all the way down both of its sides."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from platepatrol.core.arrays import Floats32, Image, Indices
from platepatrol.perception.colours import CAR_BLUE, PANEL_GREY, opening, to_hsv
from platepatrol.perception.images import decimated

Corners = Floats32
"""A panel's corners, (4, 2), clockwise from the top left. Pixel centres are whole numbers."""

Masks = Callable[[Image], tuple[Image, Image]]
"""A function from an RGB image to its masks of car blue and of panel grey."""

MIN_HEIGHT = 48  # pixels; on a smaller panel a plate's capitals are under four pixels high

_MIN_WIDTH = 20
_ASPECTS = (0.3, 2.2)  # width / height: 0.75 head-on, and stretched at a wide lens's edge
_GREY_FRACTION = 0.6  # of a row, which leaves room for the stall's black strokes
_COARSE_STEP = 4
_BLUENESSES = (0.3, 0.17, 0.46, 0.08)  # a car has 0.5 to 1 in clear weather, and a panel has 0


def find_panels(image: Image) -> list[Corners]:
    """Find the corners of each whole, legible panel in an RGB frame, the largest first."""
    return _find(image, _true_colours, _true_colours)


def find_faint_panels(image: Image) -> Iterator[list[Corners]]:
    """Find panels with one looser mask after another, for noisy, tinted or washed-out colours."""
    for blueness in _BLUENESSES:
        faint = partial(_faint_colours, blueness=blueness)
        yield _find(image, partial(faint, blur=3), partial(faint, blur=5))


def _find(image: Image, coarse_masks: Masks, masks: Masks) -> list[Corners]:
    left, top, width, height = _region_with_cars(coarse_masks(decimated(image, _COARSE_STEP))[0])
    if not width:
        return []
    blue, grey = masks(image[top : top + height, left : left + width])
    panels: list[Corners] = []
    for gaps in sorted(_stacks(_grey_gaps(blue, grey), blue.shape), key=len, reverse=True):
        corners = _trace_outline(gaps, blue)
        if corners is not None and not any(_holds(panel, corners) for panel in panels):
            panels.append(corners)
    origin = np.array([left, top], np.float32)
    return [corners + origin for corners in sorted(panels, key=panel_height, reverse=True)]


def _true_colours(image: Image) -> tuple[Image, Image]:
    hsv = to_hsv(image)
    return CAR_BLUE.mask(hsv), PANEL_GREY.mask(hsv)


def _faint_colours(image: Image, blueness: float, blur: int) -> tuple[Image, Image]:
    """The masks by how far blue stands above red and green in proportion, which dimming keeps."""
    tests = np.array(
        [
            (-0.5, -0.5, 1 - blueness, 128),
            (0.9, -1.1, 0.2, 131),  # the sky, glass and jeans have more green than red
            (0.6, -0.85, 0.4, 128),  # and so has grass, by far
        ]
    )
    blue, not_sky, not_grass = cv2.split(cv2.transform(cv2.blur(image, (blur, blur)), tests))
    is_blue = (blue > 128) & (not_sky > 128)
    return is_blue.view(np.uint8) * 255, (~is_blue & (not_grass > 128)).view(np.uint8) * 255


def panel_height(corners: Corners) -> float:
    return float(corners[2:, 1].mean() - corners[:2, 1].mean())


def smear_of(image: Image, corners: Corners) -> float:
    """How blurred a panel is: the width of the step to blue at its sides, over its height."""
    height = panel_height(corners)
    widths, reach = [], int(height / 10)
    for x, y in (0.75 * corners[:2] + 0.25 * corners[:1:-1]).astype(int).tolist():
        greens = image[y, max(x - reach, 0) : x + reach + 2, 1].astype(int)
        widths.append((np.ptp(greens) + 1) / (abs(np.diff(greens)).max() + 1))
    return float(min(widths) / height)


def _region_with_cars(blue: Image) -> tuple[int, int, int, int]:
    """The box round all tall patches of blue, found on few pixels. Most frames end here."""
    tall = opening(blue, MIN_HEIGHT // _COARSE_STEP - 3, 1)
    if not tall.any():
        return 0, 0, 0, 0
    left, top, width, height = cv2.boundingRect(cv2.dilate(tall, np.ones((7, 7), np.uint8)))
    return left * _COARSE_STEP, top * _COARSE_STEP, width * _COARSE_STEP, height * _COARSE_STEP


def _grey_gaps(blue: Image, grey: Image) -> Indices:
    """(row, first column, one past the last) of each mostly grey stretch between two blues."""
    rows, columns = np.divmod(np.flatnonzero(blue[:, 1:] != blue[:, :-1]), blue.shape[1] - 1)
    row, start, end = rows[:-1], columns[:-1] + 1, columns[1:] + 1
    is_gap = (row == rows[1:]) & (blue[row, start] == 0) & (end - start >= _MIN_WIDTH)
    row, start, end = row[is_gap], start[is_gap], end[is_gap]
    sums = cv2.integral(grey // 255)
    greys = sums[row + 1, end] - sums[row + 1, start] - sums[row, end] + sums[row, start]
    is_grey = greys >= _GREY_FRACTION * (end - start)
    return np.column_stack([row, start, end]).compress(is_grey, axis=0)


def _stacks(gaps: Indices, shape: tuple[int, ...]) -> list[Indices]:
    """Group the gaps whose middles lie one below another."""
    rows, middles = gaps[:, 0], (gaps[:, 1] + gaps[:, 2]) // 2
    spine = np.zeros(shape, np.uint8)
    spine[rows, middles] = 1
    labels = cv2.connectedComponents(cv2.dilate(spine, np.ones((5, 3), np.uint8)))[1][rows, middles]
    return [gaps[labels == n] for n in np.flatnonzero(np.bincount(labels) >= MIN_HEIGHT // 4)]


def _trace_outline(gaps: Indices, blue: Image) -> Corners | None:
    """Fit a line to each side, and follow it up and down for as long as blue lies beside it."""
    widths = gaps[:, 2] - gaps[:, 1]
    width = np.sort(widths)[len(widths) // 2]
    rows, lefts, rights = gaps[abs(widths - width) <= 0.08 * width + 1].T
    if rows[-1] - rows[0] < MIN_HEIGHT // 4:
        return None
    every_row, middle = np.arange(len(blue)), rows[len(rows) // 2]
    sides = []
    for columns, outward in ((lefts, -1), (rights, 1)):
        slope, intercept = np.polyfit(rows, columns - 0.5, 1)
        line = slope * every_row + intercept
        beside = np.rint(line + outward * (1.5 + 0.02 * width)).astype(np.intp)
        is_blue = blue[every_row, beside.clip(0, blue.shape[1] - 1)] > 0
        is_blue[1:-1] |= is_blue[:-2] & is_blue[2:]  # one noisy pixel does not end the side
        breaks = np.concatenate([[-1], np.flatnonzero(~is_blue), [len(blue)]])
        after = np.searchsorted(breaks, middle)
        ends = np.array([breaks[after - 1] + 0.5, breaks[after] - 0.5])
        across = slope * ends + intercept
        if across.min() < 1 or across.max() > blue.shape[1] - 2:
            return None  # this side leans out of the picture, so its end is not known
        sides.append(np.column_stack([across, ends]))
    (top_left, bottom_left), (top_right, bottom_right) = sides
    heights = bottom_left[1] - top_left[1], bottom_right[1] - top_right[1]
    is_low = min(heights) < max(MIN_HEIGHT, 0.55 * max(heights))
    if is_low or not _ASPECTS[0] < width / max(heights) < _ASPECTS[1]:
        return None
    return np.array([top_left, top_right, bottom_right, bottom_left], np.float32)


def _holds(panel: Corners, other: Corners) -> bool:
    return cv2.pointPolygonTest(panel, other.mean(axis=0).tolist(), False) >= 0
