"""Drawing a character as a poor camera and a careless cut would deliver it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Image
from platepatrol.core.plates import ALPHABET
from platepatrol.datasets.training import through_jpeg
from platepatrol.envs.worlds.props import panel
from platepatrol.envs.worlds.props.panel import CANVAS, CAPITAL, STROKES
from platepatrol.perception.images import averaged_to
from platepatrol.perception.plates.characters import to_input_size

_CELL = 48  # pixels for one glyph on the sheet that is then photographed
_SHEET = 3 * _CELL
_STROKE_FRACTION = 0.3  # of the characters that a stall's number can have
_LUMA = np.array([0.299, 0.587, 0.114])

# As fractions of the cut.
_PITCHES = (0.62, 1.08)
_CAPITALS = (0.36, 0.78)
_SHIFT = (0.1, 0.075)  # standard deviations, across and down
_CAPITAL_PIXELS = (5.0, 24.0)


def draw_character(character: str, random: Generator) -> Image:
    """Draw a character among neighbours and clutter, in random colours and at a random size."""
    if character in STROKES and random.random() < _STROKE_FRACTION:
        sheet = _stall_sheet(character, random)
    else:
        sheet = _plate_sheet(character, random)
    paper, ink = _colours(random)
    shades = np.linspace(paper, ink, 256).astype(np.uint8)
    return _degrade(shades[_photograph(sheet, random)], random)


def distort(image: Image, random: Generator) -> Image:
    """Distort mildly a character that has already been through a camera."""
    matrix = _shear_and_turn(random) * random.uniform(0.88, 1.12, (2, 1))
    middle = (np.array(image.shape[1::-1]) - 1) / 2
    shift = middle - matrix @ middle + random.normal(0, 0.04, 2) * len(image)
    return _degrade(_warped(image, matrix, shift, image.shape[1::-1]), random)


def _plate_sheet(character: str, random: Generator) -> Image:
    sheet = np.zeros((_SHEET, _SHEET), np.uint8)
    _stamp(sheet, panel.plate_glyph(character), 1)
    for cell in (0, 2):
        if (neighbour := random.random()) < 0.6:
            _stamp(sheet, panel.plate_glyph(ALPHABET[random.integers(len(ALPHABET))]), cell)
        elif neighbour < 0.8:
            _blot(sheet, (cell + 0.5) * _CELL, _SHEET / 2, (0.4 * _CELL, 0.1 * _CELL), random)
    if (weight := random.random()) < 0.25:
        embolden = cv2.dilate if weight < 0.18 else cv2.erode
        sheet = np.asarray(embolden(sheet, np.ones((2, 3), np.uint8)), np.uint8)
    for direction in (-1, 1):
        _clutter(sheet, direction, random)
    return sheet


def _stall_sheet(character: str, random: Generator) -> Image:
    """Draw a stall's character with bent and stretched strokes, so that other hands read too."""
    bend, stretch = random.normal(0, 0.14, 2), random.uniform(0.85, 1.1)

    def vary(x: float, y: float) -> tuple[float, float]:
        return 0.5 + (x - 0.5) * stretch + bend[0] * x * (1 - x), y + bend[1] * y * (1 - y)

    strokes = [[vary(x, y) for x, y in stroke] for stroke in STROKES[character]]
    sheet = np.zeros((_SHEET, _SHEET), np.uint8)
    pen = int(random.integers(6, 14))
    _stamp(sheet, panel.stroke_glyph(strokes, pen), 1)
    if random.random() < 0.5:
        neighbour = STROKES[str(random.choice(list(STROKES)))]
        _stamp(sheet, panel.stroke_glyph(neighbour, pen), 2 * (character == "P"))
    if random.random() < 0.6:  # the car beside the panel
        edge = round(_CELL * random.uniform(0.92, 1.15))
        from_the_car = sheet if character == "P" else sheet[:, ::-1]
        from_the_car[:, : min(edge, _CELL + 3)] = random.integers(120, 256)
    return sheet


def _stamp(sheet: Image, glyph: Image, cell: int) -> None:
    halved = averaged_to(glyph, (CANVAS // 2, CANVAS // 2))
    sheet[_CELL : 2 * _CELL, cell * _CELL : (cell + 1) * _CELL] = cv2.resize(halved, (_CELL, _CELL))


def _clutter(sheet: Image, direction: int, random: Generator) -> None:
    """Draw small print, a bolt and the plate's edge, above or below the line."""

    def row(nearest: float, farthest: float) -> float:
        return _SHEET / 2 + direction * random.uniform(nearest, farthest) * CAPITAL * _CELL

    if random.random() < 0.4:
        top = round(row(0.68, 0.9)) - 2
        letters = random.integers(0, random.integers(40, 170), _SHEET // 4, np.uint8)
        sheet[top : top + 5] |= np.repeat(letters, 4)
    if random.random() < 0.4:
        x, y = random.uniform(0.25, 0.75) * _SHEET, row(0.8, 1.15)
        _blot(sheet, x, y, (0.16 * _CELL, 0.04 * _CELL), random)
    if random.random() < 0.6:
        edge = round(row(0.72, 1.4))
        rest, beyond = (sheet[:edge], sheet[edge:])[::direction]
        if random.random() < 0.4:  # a frame
            beyond[:] = random.integers(60, 256)
        else:  # a lighter panel
            np.maximum(rest, random.integers(10, 70, dtype=np.uint8), out=rest)


def _blot(sheet: Image, x: float, y: float, radii: tuple[float, float], random: Generator) -> None:
    axes = round(radii[0]), round(radii[1])
    cv2.ellipse(sheet, (round(x), round(y)), axes, 0, 0, 360, (int(random.integers(60, 220)),), -1)


def _photograph(sheet: Image, random: Generator) -> Image:
    """Shear, turn, zoom and shift the sheet, and sample it as coarsely as a distant camera."""
    pitch, capital = random.uniform(*_PITCHES), random.uniform(*_CAPITALS)
    pixels = math.exp(random.uniform(*np.log(_CAPITAL_PIXELS)))
    width = round(min(pixels * random.uniform(1.0, 2.0), 30) / pitch)
    height = round(pixels / capital)
    # Without a filter, as PyBullet samples, or as the mean of several samples.
    fineness = 1 if random.random() < 0.2 else 3
    size = np.array([width, height]) * fineness
    matrix = size[:, None] * _shear_and_turn(random) * (pitch / _CELL, capital / CAPITAL / _CELL)
    middle = (0.5 + random.normal(0, _SHIFT).clip(-0.22, 0.22)) * size - 0.5
    shift = middle - matrix @ np.full(2, (_SHEET - 1) / 2)
    return averaged_to(_warped(sheet, matrix, shift, size.tolist()), (width, height))


def _warped(image: Image, matrix: Array, shift: Array, size: Sequence[int]) -> Image:
    affine = np.column_stack([matrix, shift])
    return np.asarray(cv2.warpAffine(image, affine, size, borderMode=cv2.BORDER_REPLICATE))


def _shear_and_turn(random: Generator) -> NDArray[np.float64]:
    turn, shear = random.normal(0, (0.05, 0.08))
    return np.array([[1, shear - turn], [turn, 1]])


def _colours(random: Generator) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Paper and ink: blue or black on grey as in the town, or else any dark on any light."""
    grey = random.uniform(70, 250)
    if (kind := random.random()) < 0.5:
        ink = grey * (random.uniform(0, 0.35) + np.array([0, 0, random.uniform(0.6, 1.0)]))
        return np.full(3, grey), ink.clip(0, 255)
    if kind < 0.72:
        return np.full(3, grey), np.full(3, grey * random.uniform(0, 0.5))
    while True:
        paper, ink = random.uniform(0, 255, (2, 3))
        if (paper - ink) @ _LUMA > 45:
            return paper, ink


def _degrade(image: Image, random: Generator) -> Image:
    """Add blur, brightness, noise and compression: the less, the coarser the image is."""
    spare = len(image) / 32
    picture: cv2.typing.MatLike = image.astype(np.float32)
    if random.random() < 0.65:
        across, down = 0.1 + random.random(2) * (1.5, 1.1) * spare
        picture = cv2.GaussianBlur(picture, (0, 0), across, sigmaY=down)
    noise = random.standard_normal(image.shape, np.float32) * random.uniform(0, 0.05) * image.std()
    rgb = np.clip(picture * random.uniform(0.8, 1.15) + noise * 2, 0, 255).astype(np.uint8)
    if random.random() < 0.35:
        rgb = through_jpeg(rgb[..., ::-1].copy(), int(random.integers(60, 96)))[..., ::-1]
    return to_input_size(rgb)
