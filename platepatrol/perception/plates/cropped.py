"""Cutting the characters out of a plate that is already cropped, in any dark-on-light colours.

The plate may be framed, tilted or tightly cropped, and may have an emblem or a dash between its
two pairs of characters.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from platepatrol.perception.colours import Image
from platepatrol.perception.plates.cutting import cut_character, homography, rectify
from platepatrol.perception.plates.panels import Corners
from platepatrol.plates import PLATE_SLOTS

# In pixels, once the plate is brought to the working size.
_WORKING_SIZE = 128
_WIDEST_STROKE = 13
_MIN_HEIGHT = 5
_MIN_CONTRAST = 10  # grey levels between ink and paper
_DENSITY, _LONG_DENSITY = 0.17, 0.33  # of a mark's box; what is left of a frame inks less of it
_THIN = 0.3  # width / height
_INK_PER_PITCH = 0.9  # how much of their two pitches a pair of characters covers
_LEEWAY = 0.08  # how far from the middle a gap may be, for narrow and wide characters
_STRIP = (128, 20)

Outline = cv2.typing.MatLike


class _Mark(NamedTuple):
    outline: Outline
    x: float
    y: float
    width: int
    height: int


def cut_cropped_plate(image: Image) -> list[Image]:
    """The plate's four characters, or none if the image holds no line of text."""
    image = _at_working_size(image)
    ink = _ink(np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8))
    corners = _text_line(ink)
    if corners is None:
        return []
    strip = rectify(ink, homography(corners), (0.5, 0.5), (1.0, 1.0), _STRIP)
    image, to_image = _with_paper_round(image, ink), homography(corners + np.float32(1))
    return [
        cut_character(image, to_image, (column, 0.5), pitch, 1.0) for column, pitch in _cells(strip)
    ]


def _at_working_size(image: Image) -> Image:
    height, width = image.shape[:2]
    scale = _WORKING_SIZE / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    # Area averaging is slow at odd scales, and needed only when many pixels merge.
    method = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


def _with_paper_round(image: Image, ink: Image) -> Image:
    """One pixel of it, so that characters at the edge of a tight crop are not smeared outward."""
    middle = _middle_of(ink)
    paper = cv2.mean(
        image[middle], cv2.bitwise_not(cv2.dilate(ink[middle], np.ones((3, 3), np.uint8)))
    )
    return np.asarray(
        cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=paper), np.uint8
    )


def _middle_of(image: Image) -> tuple[slice, slice]:
    """The part that shows text and paper, and no frame or surroundings."""
    height, width = image.shape[:2]
    return slice(height // 4, height - height // 4), slice(width // 6, width - width // 6)


def _ink(grey: Image) -> Image:
    """A mask of the thin marks that are darker than the paper round them."""
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((_WIDEST_STROKE,) * 2, np.uint8))
    darkness = cv2.subtract(paper, grey)
    threshold, _ = cv2.threshold(darkness[_middle_of(grey)], 0, 255, cv2.THRESH_OTSU)
    ink = cv2.threshold(darkness, max(threshold, _MIN_CONTRAST), 255, cv2.THRESH_BINARY)[1]
    # Taking out a frame's long sides frees any character that touches them.
    sides = cv2.morphologyEx(
        ink, cv2.MORPH_OPEN, np.ones((1, grey.shape[1] // 2 | 1), np.uint8), borderValue=(0,)
    )
    return np.asarray(cv2.subtract(ink, sides), np.uint8)


def _marks(ink: Image) -> Iterator[_Mark]:
    """The patches of ink that could be characters, or several that touch."""
    for outline in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        if height >= _MIN_HEIGHT and cv2.contourArea(outline, oriented=True) <= 0:  # not a hole
            own, is_long = ink[top : top + height, left : left + width], width > ink.shape[1] // 3
            if is_long:  # a frame's box holds the whole text, which is not the frame's own ink
                own = own & cv2.fillPoly(
                    np.zeros_like(own), [outline], (255,), offset=(-left, -top)
                ).astype(np.uint8)
            inked = cv2.countNonZero(own)
            if inked > (_LONG_DENSITY if is_long else _DENSITY) * width * height:
                yield _Mark(outline, left + width / 2, top + height / 2, width, height)


def _character_outlines(ink: Image) -> list[Outline]:
    """Those as high as a typical one in the middle of the plate, and in line with it."""
    marks, (rows, columns) = list(_marks(ink)), _middle_of(ink)
    central = [
        m for m in marks if rows.start <= m.y <= rows.stop and columns.start <= m.x <= columns.stop
    ]
    if not central:
        return []
    tallest = max(mark.height for mark in central)
    tall = sorted((m for m in central if m.height > 0.5 * tallest), key=lambda mark: mark.height)
    typical = tall[(len(tall) - 1) // 2]
    in_line = [
        m
        for m in marks
        if abs(m.y - typical.y) < 0.6 * typical.height and 0.6 < m.height / typical.height < 1.4
    ]
    # A thin mark is the end of a frame, unless it has just the height and a character is lacking.
    wide = [mark for mark in in_line if mark.width > _THIN * mark.height]
    thin = [
        m
        for m in in_line
        if m.width <= _THIN * m.height and abs(m.height / typical.height - 1) < 0.1
    ]
    return [mark.outline for mark in (wide if len(wide) >= len(PLATE_SLOTS) else wide + thin)]


def _text_line(ink: Image) -> Corners | None:
    """The tightest box, at any tilt, round the characters."""
    outlines = _character_outlines(ink)
    if not outlines:
        return None
    points = np.concatenate(outlines)
    (x, y), (length, height), degrees = cv2.minAreaRect(points)
    quarters = round(degrees / 90)
    if quarters % 2:
        length, height = height, length
    if length < 0.8 * height:
        return None
    box = cv2.boxPoints(((x, y), (length + 1, height + 1), degrees - 90 * quarters))
    return np.asarray(box[[1, 2, 3, 0]], np.float32)


def _cells(strip: Image) -> list[tuple[float, float]]:
    """The middle and the pitch of each character, as shares of the line's length."""
    rows, length = strip.shape
    # An emblem or a dash has no ink near the top or the bottom of the line; every character has.
    tall = np.maximum(strip[: rows // 4].max(axis=0), strip[-rows // 4 :].max(axis=0))
    first, last = _middle_gap(_gaps(tall), 0, length)
    gaps, cells = _gaps(strip.max(axis=0)), []
    for start, end in ((0, first), (last, length)):
        left, right = _middle_gap(gaps, start, end)
        cells += [(start + left) / 2, (right + end) / 2]
    pitch = (first + length - last) / 4 / _INK_PER_PITCH
    return [(middle / length, pitch / length) for middle in cells]


def _gaps(profile: Image) -> list[tuple[int, int]]:
    """Each inkless stretch: its first column, and one past its last."""
    return [match.span() for match in re.finditer(b"\x01+", (profile < 128).tobytes())]


def _middle_gap(gaps: list[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    """The gap that parts a range into two even halves, or its very middle if the ink touches."""
    middle, leeway = (start + end) / 2, _LEEWAY * (end - start)
    near = [
        gap
        for gap in gaps
        if start < gap[0] and gap[1] < end and gap[0] - leeway < middle < gap[1] + leeway
    ]
    return min(near, key=lambda gap: abs(sum(gap) / 2 - middle), default=(round(middle),) * 2)
