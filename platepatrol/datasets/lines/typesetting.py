"""Setting a random plate's text, with its dashes, emblems, frame and small print."""

import string
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platepatrol import assets
from platepatrol.core.arrays import Array, Image
from platepatrol.core.plates import ALPHABET
from platepatrol.perception.plates.line_network import UNREADABLE

FONTS = sorted((Path(__file__).parent / "fonts").glob("*.[ot]tf"))
CAPITAL, TOP, BOTTOM, SHEET_HEIGHT = 32, 40, 72, 112
"""Pixels of a sheet: the capitals' height, and the rows at which they begin and end."""
SIDE = 64  # pixels of a sheet before and after its text
PAPER = 50  # a sheet's level, where 255 is full ink; what surrounds a plate may be lighter
UNKNOWN = -1  # the label of a mark that could be taken either way, which is not trained on

_TOWN_FONT = 0.12  # the chance that a plate is set in it
_WEIGHTS = np.array([1 + 1.5 * (c in "O0I1") + 0.5 * (c in "DQB8JMWV") for c in ALPHABET])
_SMALL_LETTERS = string.ascii_lowercase.replace("l", "")  # an l is often just an I
_SYMBOLS = "#$%&?@+/=ÄÖÜÉÑ"
_SAME_UPSIDE_DOWN = "HINOSXZ0869MW"
_SAME_MIRRORED = "AHIMOTUVWXY08"


@dataclass
class Mark:
    label: int  # an index into ALPHABET, or UNREADABLE, or UNKNOWN
    left: float
    right: float


@dataclass
class Sheet:
    ink: Image
    marks: list[Mark]


def random_sheet(random: Generator) -> Sheet:
    """Typeset a random plate. Most can be read, and the rest have marks that must be refused."""
    font = assets.FONT if random.random() < _TOWN_FONT else FONTS[random.integers(len(FONTS))]
    count = random.integers(1, 4) if random.random() < 0.1 else random.integers(4, 10)
    text = [ALPHABET[n] for n in random.choice(len(ALPHABET), count, p=_WEIGHTS / _WEIGHTS.sum())]
    kind = random.random()
    if kind < 0.12:
        others, fraction = (_SMALL_LETTERS, 0.6) if kind < 0.08 else (_SYMBOLS, 0.25)
        text = [_pick(others, random) if random.random() < fraction else c for c in text]
    flip = -1 if 0.12 < kind < 0.17 else 1 if 0.17 < kind < 0.185 else None
    sheet = _set_text(text, font, flip, random)
    if 0.2 < kind < 0.25:
        _cover(sheet, random)
    _add_small_print(sheet.ink, font, random)
    sheet.ink = cv2.convertScaleAbs(sheet.ink, alpha=1 - PAPER / 255, beta=PAPER).astype(np.uint8)
    if 0.25 < kind < 0.28:  # light on dark, which is read by inverting it
        sheet.ink = 255 - sheet.ink
        sheet.marks = [Mark(UNREADABLE, m.left, m.right) for m in sheet.marks]
    if random.random() < 0.65:
        _add_frame(sheet, random)
    return sheet


def _pick(characters: str, random: Generator) -> str:
    return characters[random.integers(len(characters))]


@cache
def _glyph(font: Path, character: str) -> tuple[Image, float, float]:
    """The columns that a character inks, and the space before and after them."""
    capital = -ImageFont.truetype(font, 1000).getbbox("H", anchor="ls")[1] / 1000
    face, origin = ImageFont.truetype(font, 2 * CAPITAL / capital), 2 * CAPITAL
    canvas = Pillow.new("L", (8 * CAPITAL, 2 * SHEET_HEIGHT))
    ImageDraw.Draw(canvas).text((origin, 2 * BOTTOM), character, 255, face, anchor="ls")
    ink = np.asarray(canvas.reduce(2))
    if not ink.any():
        return _glyph(font, "?")
    left, right = np.flatnonzero(ink.any(axis=0))[[0, -1]] + (0, 1)
    return ink[:, left:right], left - origin / 2, (origin + face.getlength(character)) / 2 - right


def _set_text(text: list[str], font: Path, flip: int | None, random: Generator) -> Sheet:
    """Typeset a line. `flip` is OpenCV's code to turn each character upside down or mirror it."""
    ink = np.zeros((SHEET_HEIGHT, 2 * SIDE + 6 * CAPITAL * len(text)), np.uint8)
    marks: list[Mark] = []
    tracking = random.choice([0, random.uniform(-0.13, 0), random.uniform(0, 0.45)]) * CAPITAL
    digit_width, has_mixed_inks = random.normal(1, 0.025), random.random() < 0.1
    x = float(SIDE)
    for place, character in enumerate(text):
        if random.random() < (0.22 if place else 0.08):
            x = _add_separator(ink, x, random)
        glyph, before, after = _glyph(font, character)
        if character.islower() and np.array_equal(glyph, _glyph(font, character.upper())[0]):
            character = character.upper()  # some fonts have only capitals
        label = ALPHABET.index(character) if character in ALPHABET else UNREADABLE
        if flip is not None:
            glyph = np.asarray(cv2.flip(glyph, flip), np.uint8)
            is_same = character in (_SAME_UPSIDE_DOWN if flip < 0 else _SAME_MIRRORED)
            label = UNKNOWN if is_same else UNREADABLE
        size = 1.0
        if len(text) > 3 and character not in "O0" and random.random() < 0.01:
            size, label = random.uniform(0.5, 0.72), UNREADABLE
        width = size * random.normal(digit_width if character.isdigit() else 1, 0.03)
        glyph = _reshaped(glyph, width, size, random)
        if has_mixed_inks:
            glyph = (glyph * random.uniform(0.55, 1)).astype(np.uint8)
        left = round(x + before)
        if marks:  # characters may touch, but never hide one another
            left = max(left, round(marks[-1].right) - (2 if glyph.shape[1] > 12 else 0))
        right = left + glyph.shape[1]
        np.maximum(ink[:, left:right], glyph, out=ink[:, left:right])
        marks.append(Mark(label, left, right))
        x = right + after + tracking
    if random.random() < 0.08:
        x = _add_separator(ink, x, random)
    ink = ink[:, : round(x) + SIDE]
    if random.random() < 0.4:  # bolder or lighter
        blurred = cv2.GaussianBlur(ink, (0, 0), 1.1)
        ink = cv2.addWeighted(blurred, 2.5, blurred, 0, -random.uniform(20, 190)).astype(np.uint8)
    return Sheet(ink, marks)


def _reshaped(glyph: Image, width: float, height: float, random: Generator) -> Image:
    """The glyph with its waist and its middle moved a little, as in another font."""
    columns = max(round(glyph.shape[1] * width), 1)
    across, waist = np.linspace(0, 1, columns), random.normal(0, 0.035)
    across += random.normal(0, 0.03) * np.sin(np.pi * across)
    down = (np.arange(SHEET_HEIGHT) - BOTTOM) / (CAPITAL * height) + 1 + random.normal(0, 0.012)
    down += waist * np.sin(np.pi * down.clip(0, 1))
    xs = np.empty((SHEET_HEIGHT, columns), np.float32)
    ys = np.empty_like(xs)
    xs[:], ys[:] = across * (glyph.shape[1] - 1), TOP + CAPITAL * down[:, None]
    return np.asarray(cv2.remap(glyph, xs, ys, cv2.INTER_LINEAR), np.uint8)


def _add_separator(ink: Image, x: float, random: Generator) -> float:
    """Draw a space, a dash, a dot or an emblem, and return the column where the text goes on."""
    kind, gap = random.random(), random.uniform(0.04, 0.35) * CAPITAL
    middle = (TOP + BOTTOM) / 2 + random.normal(0.03, 0.06) * CAPITAL
    if kind < 0.3:
        return x + random.uniform(0.2, 1.3) * CAPITAL
    if kind < 0.55:
        width, half = random.uniform(0.2, 0.75) * CAPITAL, random.uniform(0.03, 0.11) * CAPITAL
        left = x + gap * random.random()
        ink[round(middle - half) : round(middle + half), round(left) : round(left + width)] = 255
        return left + width + (left - x)
    if kind < 0.63:
        radius = int(random.integers(2, 6))
        for y in ([middle], [BOTTOM - radius], [middle - 8, middle + 8])[random.integers(3)]:
            cv2.circle(ink, (round(x + gap + radius), round(y)), radius, (255,), -1, cv2.LINE_AA)
        return x + 2 * (gap + radius)
    radii = random.uniform(0.15, 0.55) * CAPITAL * np.array([random.uniform(0.7, 1.3), 1])
    _add_emblem(ink, np.array([x + gap + radii[0], middle]), radii, random)
    return float(x + 2 * (gap + radii[0]))


def _add_emblem(ink: Image, centre: Array, radii: Array, random: Generator) -> None:
    """Draw a disc, a polygon, a star, a shield or two seals; solid, outlined or patterned."""
    kind, shade = random.integers(5), min(int(random.integers(70, 330)), 255)
    corners = (24, random.integers(3, 7), 2 * random.integers(4, 9), 7, 16)[kind]
    angles = (np.arange(corners) + random.integers(2) / 2) * 2 * np.pi / corners
    outline = np.column_stack([np.sin(angles), -np.cos(angles)])
    if kind == 2:
        outline[1::2] *= random.uniform(0.35, 0.7)
    elif kind == 3:
        outline = np.array([(-1, -1), (1, -1), (1, 0.3), (0, 1), (-1, 0.3)]) * (0.85, 1)
    shapes = [outline * 0.45 + (0, y) for y in (-0.55, 0.55)] if kind == 4 else [outline]
    polygons = [np.rint(shape * radii + centre).astype(np.int32) for shape in shapes]
    style = random.random()
    if style < 0.2 and kind != 4 and (kind == 2 or radii[1] < 0.33 * CAPITAL):  # not like an O
        cv2.polylines(ink, polygons, True, (shade,), int(random.integers(1, 3)), cv2.LINE_AA)
        return
    cv2.fillPoly(ink, polygons, (shade,), cv2.LINE_AA)
    if style > 0.7:
        pattern = np.rint(centre + random.uniform(-0.6, 0.6, (5, 2)) * radii).astype(np.int32)
        cv2.fillPoly(ink, [pattern], (int(random.integers(256)),), cv2.LINE_AA)


def _cover(sheet: Sheet, random: Generator) -> None:
    """Hide much of a character behind a patch."""
    mark, shade = sheet.marks[random.integers(len(sheet.marks))], random.integers(70, 256)
    top, bottom = TOP - int(random.integers(2, 14)), BOTTOM + int(random.integers(2, 14))
    left, right = round(mark.left) - 2, round(mark.right) + 2
    shown, side = random.uniform(0, 0.55), random.integers(4)
    if right - left < 18:  # a narrow patch is an I
        return
    if side < 2:
        row = round(shown * CAPITAL)
        top, bottom = (TOP + row, bottom) if side else (top, BOTTOM - row)
    elif side == 2:
        left += round(shown * 0.6 * (right - left))
    else:
        right -= round(shown * 0.6 * (right - left))
    sheet.ink[top:bottom, left:right] = shade
    mark.label = UNREADABLE


def _add_small_print(ink: Image, font: Path, random: Generator) -> None:
    """Draw mottoes and bolts, above and below the line."""
    for is_above in (True, False):
        gap, height = random.integers(3, 12), int(random.integers(5, 14))
        top = TOP - gap - height if is_above else BOTTOM + gap
        if random.random() < 0.25:
            letters = [_glyph(font, _pick(string.ascii_letters, random))[0] for _ in range(12)]
            left = random.integers(SIDE // 2, ink.shape[1] // 2)
            size = min(9 * height, ink.shape[1] - left), height
            motto = cv2.resize(np.hstack(letters)[TOP:BOTTOM], size, interpolation=cv2.INTER_AREA)
            ink[top : top + height, left : left + size[0]] |= motto.astype(np.uint8)
        if random.random() < 0.2:
            for x in random.integers(ink.shape[1], size=2):
                shade = int(random.integers(80, 256))
                cv2.circle(ink, (int(x), int(top) + 4), int(random.integers(2, 5)), (shade,), -1)


def _add_frame(sheet: Sheet, random: Generator) -> None:
    """Draw a border, a coloured band at one end, and whatever lies beyond the plate."""
    ink, inked = sheet.ink, np.flatnonzero(np.ptp(sheet.ink[TOP:BOTTOM], axis=0) > 40)
    if not len(inked):
        return
    before, after = random.integers(2, 28) + random.integers(0, 8, 2)
    above, below = random.integers(4, 26) + random.integers(0, 5, 2)
    left, right = max(int(inked[0] - before), 0), int(inked[-1] + after)
    top, bottom = int(TOP - above), int(BOTTOM + below)
    if random.random() < 0.15:
        band = max(left - int(random.integers(12, 26)), 0)
        ink[top:bottom, band:left] = random.integers(120, 256)
        cv2.putText(ink, _pick(ALPHABET, random), (band + 2, BOTTOM), 0, 0.45, (PAPER,))
        left = band
    if random.random() < 0.6:
        plate = ink[top:bottom, left:right].copy()
        ink[:] = random.integers(256)
        ink[top:bottom, left:right] = plate
    if random.random() < 0.75:
        shade, thickness = min(int(random.integers(110, 330)), 255), int(random.integers(1, 6))
        reach = thickness // 2
        corners = (left - reach, top - reach), (right + reach, bottom + reach)
        cv2.rectangle(ink, *corners, (shade,), thickness)
