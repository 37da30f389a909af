"""The panel on a parked car's back: the stall's number, a changeable plate, and their lettering.

A glyph is ink coverage from 0 to 255 on a square canvas, centred, and `CAPITAL` of its height.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platepatrol import assets
from platepatrol.core import plates
from platepatrol.core.arrays import Colour, Image
from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.render.scene import Mesh, Part, SceneObject, Texture
from platepatrol.envs.engine.shapes import face, placed
from platepatrol.envs.engine.theme import Theme

CANVAS = 128
CAPITAL = 0.6
_UBUNTU_CAPITAL, _UBUNTU_ADVANCE = 0.619, 0.5  # of the font's size

Stroke = list[tuple[float, float]]

PAPER = (255, 255, 255)
BAND = (222, 222, 226)
PLATE_INK = (16, 16, 235)
STALL_INK = (0, 0, 0)

_SIZE = 256
_CELL_SIZE = 64
LAYER = 0.0004
"""Metres between car, panel and characters: enough for a depth buffer to tell them apart."""


def arc(x: float, y: float, across: float, down: float, start: float, end: float) -> Stroke:
    """Part of an ellipse. Angles are degrees, clockwise from three o'clock."""
    angles = np.radians(np.linspace(start, end, 16))
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


_SIX = [arc(0.54, 0.52, 0.5, 0.52, -45, -200), arc(0.52, 0.68, 0.46, 0.32, 0, 360)]
# Lines of a pen across a capital's box, from (0, 0) at top left to (1, 1).
STROKES: dict[str, list[Stroke]] = {
    "P": [[(0.03, 1), (0.03, 0), *arc(0.62, 0.26, 0.38, 0.26, -90, 90), (0.03, 0.52)]],
    "0": [arc(0.5, 0.5, 0.47, 0.5, 0, 360)],
    "1": [[(0.22, 0.2), (0.38, 0.13), (0.58, 0), (0.58, 1)]],
    "2": [[*arc(0.5, 0.25, 0.43, 0.25, -175, 35), (0, 1), (1, 1)]],
    "3": [[(0.12, 0), (0.92, 0), (0.48, 0.38), *arc(0.48, 0.69, 0.5, 0.31, -80, 155)]],
    "4": [[(0.68, 1), (0.68, 0), (0, 0.67), (1.03, 0.67)]],
    "5": [[(0.86, 0), (0.16, 0), *arc(0.47, 0.665, 0.51, 0.335, -138, 152)]],
    "6": _SIX,
    "7": [[(0, 0), (1, 0), (0.3, 1)]],
    "8": [arc(0.5, 0.215, 0.42, 0.215, 0, 360), arc(0.5, 0.715, 0.5, 0.285, 0, 360)],
    "9": [[(1 - x, 1 - y) for x, y in stroke] for stroke in _SIX],
}


@cache
def plate_glyph(character: str) -> Image:
    """A plate's character in Ubuntu Mono, stretched so that the canvas is one pitch wide."""
    size = CANVAS * CAPITAL / _UBUNTU_CAPITAL
    canvas = Pillow.new("L", (round(size * _UBUNTU_ADVANCE), CANVAS))
    baseline = CANVAS * (1 + CAPITAL) / 2
    font = ImageFont.truetype(assets.FONT, size)
    ImageDraw.Draw(canvas).text((0, baseline), character, 255, font, anchor="ls")
    return np.asarray(canvas.resize((CANVAS, CANVAS), Pillow.Resampling.BILINEAR))


def stroke_glyph(strokes: list[Stroke], pen: int = 8) -> Image:
    """A glyph of plain strokes, as in a stall's number, with a pen so many pixels wide."""
    canvas = np.zeros((CANVAS, CANVAS), np.uint8)
    size = np.array([0.76, CAPITAL]) * CANVAS - (0, pen)
    lines = [
        np.rint((np.array(stroke) - 0.5) * size + CANVAS / 2).astype(np.int32) for stroke in strokes
    ]
    cv2.polylines(canvas, lines, False, (255,), pen, cv2.LINE_AA)
    return canvas


def panel_parts(pose: Pose, stall: int, alphabets: Sequence[str], theme: Theme) -> list[Part]:
    """The panel at a pose, and then the four characters of its plate.

    A new plate only points these at other glyphs, as PyBullet cannot change or free a texture.
    """
    detail = SceneObject(f"panel {stall}", "panel", gets_muddy=True)
    whole = theme.glossy(rectangle(pose, (0.5, 0.5), (1.0, 1.0), LAYER))
    parts = [Part(whole, panel_texture(stall), detail=detail)]
    size = plates.PLATE_PITCH, plates.PLATE_CAPITAL / CAPITAL
    for slot, x in enumerate(plates.PLATE_COLUMNS):
        cell = theme.glossy(rectangle(pose, (x, plates.PLATE_ROW), size, 2 * LAYER))
        glyphs = [_character_texture(character) for character in alphabets[slot]]
        parts.append(Part(cell, glyphs[0], detail=detail, glyphs=glyphs, slot=slot))
    return parts


@cache
def panel_texture(stall: int) -> Texture:
    """The texture of everything on a stall's panel but the plate's characters."""
    image = np.full((_SIZE, _SIZE, 3), PAPER, np.uint8)
    top, bottom = (round(_SIZE * edge) for edge in plates.PLATE_BAND)
    image[top:bottom] = BAND
    _paint_emblem(image, _SIZE // 2, round(_SIZE * plates.PLATE_ROW))
    columns, pitch = plates.STALL_LAYOUTS[len(str(stall))]
    width, height = round(_SIZE * pitch), round(_SIZE * plates.STALL_CAPITAL / CAPITAL)
    top = round(_SIZE * plates.STALL_ROW - height / 2)
    for character, column in zip(f"P{stall}", columns, strict=True):
        left = round(_SIZE * column - width / 2)
        glyph = inked(stroke_glyph(STROKES[character]), (width, height), PAPER, STALL_INK)
        image[top : top + height, left : left + width] = glyph
    return Texture(image)


@cache
def _character_texture(character: str) -> Texture:
    return Texture(inked(plate_glyph(character), (_CELL_SIZE, _CELL_SIZE), BAND, PLATE_INK))


def _paint_emblem(image: Image, x: int, y: int) -> None:
    """Paint the plate's emblem, a sun over water."""
    cv2.ellipse(image, (x, y), (9, 4), 0, 180, 360, (222, 160, 70), -1, cv2.LINE_AA)
    cv2.rectangle(image, (x - 13, y), (x + 12, y + 2), (110, 130, 190), -1)


def inked(glyph: Image, size: tuple[int, int], paper: Colour, ink: Colour) -> Image:
    """A glyph in colour, at a width and height."""
    shades = np.rint(np.linspace(paper, ink, 256)).astype(np.uint8)
    cover = np.asarray(cv2.resize(glyph, size, interpolation=cv2.INTER_AREA), np.uint8)
    return np.asarray(shades[cover])


def rectangle(
    pose: Pose, centre: tuple[float, float], size: tuple[float, float], proud: float
) -> Mesh:
    """A face over the panel at `pose`, given in fractions of the panel from its top left."""
    across = (centre[0] - 0.5 + np.array([-0.5, 0.5, 0.5, -0.5]) * size[0]) * plates.PANEL_WIDTH
    up = (1 - centre[1] + np.array([-0.5, -0.5, 0.5, 0.5]) * size[1]) * plates.PANEL_HEIGHT
    return placed(face(np.column_stack([np.full(4, proud), across, up])), pose)
