"""Labelled strips for the line network: plates as a camera and the line finder deliver them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Floats32, Image
from platepatrol.datasets.lines import typesetting
from platepatrol.datasets.lines.typesetting import BOTTOM, CAPITAL, SIDE, TOP, Mark, Sheet
from platepatrol.datasets.training import through_jpeg
from platepatrol.perception.plates import line_network
from platepatrol.perception.plates.line_network import BLANK, STRIDE, UNREADABLE, TextLine

WIDTH = 256  # columns of an example; strips are laid end to end, and cut to this length

_TEXTURE_FRACTION = 0.04
_CUT_OFF_FRACTION = 0.12

Labels = NDArray[np.int8]
"""For each step, its class and whether `BLANK` is right there too: (..., steps, 2)."""


class Examples(NamedTuple):
    images: Image  # (count, 32, 256, 1)
    labels: Labels


def make_examples(count: int, random: Generator) -> Examples:
    images = np.empty((count, line_network.STRIP_HEIGHT, WIDTH, 1), np.uint8)
    labels = np.empty((count, 1, WIDTH // STRIDE, 2), np.int8)
    for row, (pixels, steps) in zip(range(count), _ribbon(random), strict=False):
        images[row, ..., 0], labels[row, 0] = pixels, steps
    # At each end of an example, a character may be cut in two.
    margin = line_network.MARGIN_STEPS
    labels[:, :, :margin, 0] = labels[:, :, -margin:, 0] = typesetting.UNKNOWN
    return Examples(images, labels)


def _ribbon(random: Generator) -> Iterator[tuple[Image, Labels]]:
    pixels, labels = labelled_strip(random)
    while True:
        while pixels.shape[1] < WIDTH:
            more_pixels, more_labels = labelled_strip(random)
            pixels, labels = np.hstack([pixels, more_pixels]), np.vstack([labels, more_labels])
        yield pixels[:, :WIDTH], labels[: WIDTH // STRIDE]
        pixels, labels = pixels[:, WIDTH:], labels[WIDTH // STRIDE :]


def labelled_strip(random: Generator) -> tuple[Image, Labels]:
    is_texture = random.random() < _TEXTURE_FRACTION
    sheet = _texture(random) if is_texture else typesetting.random_sheet(random)
    picture, line, marks = _photograph(sheet, random)
    strip = line_network.cut_strip(picture, line)
    labels = np.full((strip.pixels.shape[1] // STRIDE, 2), (BLANK, False), np.int8)
    steps = np.arange(len(labels)) * STRIDE + (STRIDE - 1) / 2
    for mark in marks:
        left, right = (
            strip.from_picture[0] @ (x, line.y + (x - line.x) * math.tan(line.angle), 1)
            for x in (mark.left, mark.right)
        )
        distances = abs(steps - (left + right) / 2)
        reach = 0.3 if 0 <= mark.label < UNREADABLE else 0.5
        labels[distances <= max(reach * (right - left), STRIDE)] = mark.label, True
        labels[distances.argmin()] = mark.label, False
    return strip.pixels[:, : len(labels) * STRIDE], labels


def _texture(random: Generator) -> Sheet:
    """Blotches, streaks or scribbles, in which the line finder may see a line."""
    width = 2 * SIDE + int(random.integers(20, 200))
    coarse = random.integers(0, 256, random.integers(3, 30, 2), np.uint8)
    size = width, typesetting.SHEET_HEIGHT
    ink = cv2.resize(coarse, size, interpolation=int(random.integers(3)))
    if random.random() < 0.5:
        ink = ink // 4
        for _ in range(width // 12):
            start = random.uniform((0, TOP), (width, BOTTOM))
            stroke = (start + random.normal(0, 13, (3, 2))).astype(np.int32)
            shade, pen = int(random.integers(120, 256)), int(random.integers(1, 9))
            cv2.polylines(ink, [stroke], False, (shade,), pen, cv2.LINE_AA)
    marks = [Mark(UNREADABLE, x, x + 20) for x in range(SIDE, width - SIDE, 20)]
    return Sheet(np.asarray(ink, np.uint8), marks)


def _photograph(sheet: Sheet, random: Generator) -> tuple[Image, TextLine, list[Mark]]:
    """The picture, about where its line is, and its marks in the picture's columns."""
    left, right = sheet.marks[0].left, sheet.marks[-1].right
    box = np.array([(left, TOP), (right, TOP), (right, BOTTOM), (left, BOTTOM)], np.float32) - 0.5
    corners = _viewed(box, random)
    margins = random.uniform(0, (1.4, 1.0), (2, 2)) * CAPITAL
    margins *= random.random(2) > 0.15 if random.random() < 0.85 else 0.05  # cropped tightly
    if random.random() < _CUT_OFF_FRACTION:
        axis = int(random.random() < 0.25)
        deepest = (min(1.2 * CAPITAL, float(0.6 * np.ptp(corners[:, 0]))), 0.45 * CAPITAL)[axis]
        margins[random.integers(2), axis] = -random.uniform(0, deepest)
    corners -= corners.min(axis=0) - margins[0]
    size = np.maximum(np.ceil(corners.max(axis=0) + margins[1]), 4).astype(int)
    to_picture = cv2.getPerspectiveTransform(box, corners)
    ink = cv2.warpPerspective(sheet.ink, to_picture, size.tolist(), borderMode=cv2.BORDER_REPLICATE)

    marks = []
    for mark in sheet.marks:
        middle = (mark.left + mark.right) / 2
        points = [(x, (TOP + BOTTOM) / 2) for x in (mark.left, mark.right)]
        points += [(middle, TOP), (middle, BOTTOM)]
        seen = cv2.perspectiveTransform(np.array([points]) - 0.5, to_picture)[0]
        marks += _visible_part(mark.label, seen[:2, 0], seen[2:, 1], size)
    line = _roughly(corners.clip((-np.inf, -0.5), (np.inf, size[1] - 0.5)), random)
    return _degrade(np.asarray(ink, np.uint8), random), line, marks


def _viewed(box: Floats32, random: Generator) -> Floats32:
    """The box's corners after a random stretch, slant, tilt and perspective."""
    corners = box - box.mean(axis=0)
    taper = random.normal(0, 0.05) * min(corners[1, 0] / CAPITAL / 2, 1)
    corners[:, 1] *= 1 + taper * np.sign(corners[:, 0])
    stretch = math.exp(random.uniform(-0.55, 0.8)) if random.random() < 0.6 else 1
    slant = random.normal(0, 0.04) - (random.uniform(0, 0.25) if random.random() < 0.1 else 0)
    tilt = random.normal(0, 0.05) * (random.random() < 0.6)
    matrix = np.array([[stretch, tilt * stretch], [slant - tilt, 1]])
    return np.asarray(corners @ matrix, np.float32)


def _visible_part(label: int, columns: Array, rows: Array, size: Array) -> list[Mark]:
    left, right = columns.clip(-0.5, size[0] - 0.5)
    if right <= left:
        return []
    shown = min((right - left) / np.ptp(columns), np.ptp(rows.clip(-1, size[1])) / np.ptp(rows))
    if shown < 0.92:
        label = UNREADABLE if shown < 0.85 and right - left > 1.5 else typesetting.UNKNOWN
    return [Mark(label, left, right)]


def _roughly(corners: Array, random: Generator) -> TextLine:
    """The line within a quadrilateral, with the errors of the line finder."""
    (x, y), along = corners.mean(axis=0), (corners[1:3] - corners[[0, 3]]).mean(axis=0)
    length, height = math.hypot(*along), max((corners[2:, 1] - corners[:2, 1]).mean(), 8)
    shift, growth, turn = random.normal(0, (0.035, 0.05, 0.08)) * random.choice([0.5, 1, 1.6])
    angle = math.atan2(along[1], along[0]) + turn * min(height / length, 0.6)
    return TextLine(x, y + shift * height, length, height * (1.02 + growth), angle)


def _degrade(ink: Image, random: Generator) -> Image:
    """Spoil a picture by contrast, uneven light, distance, blur, noise and compression."""
    capital = random.uniform(4.5, 11) if random.random() < 0.25 else random.uniform(11, CAPITAL)
    size = [max(round(side * capital / CAPITAL), 2) for side in ink.shape[::-1]]
    picture = cv2.resize(ink, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    if random.random() < 0.7:
        across, down = 0.1 + random.random() * random.uniform(0.6, 1, 2) * 0.085 * capital
        picture = cv2.GaussianBlur(picture, (0, 0), across, sigmaY=down).astype(np.float32)
    contrast = random.uniform(0.25, 0.9)
    light = cv2.resize(1 - random.random((2, 3), np.float32) * 0.3 * random.random() ** 2, size)
    noise = random.random() ** 2 * contrast * capital
    picture = (245 - contrast * picture) * light + noise * random.standard_normal(picture.shape)
    grey = picture.clip(0, 255).astype(np.uint8)
    if random.random() < 0.3:
        grey = through_jpeg(grey, int(random.integers(40, 96)))
    return np.asarray(cv2.resize(grey, ink.shape[::-1]), np.uint8)
