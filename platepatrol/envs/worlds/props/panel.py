"""The panel on a parked car's back: the stall's number, and a plate with four changeable cells."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from platepatrol.core import plates
from platepatrol.core.arrays import Colour, Image
from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.render.scene import Mesh, Part, SceneObject, Texture
from platepatrol.envs.engine.shapes import face, placed
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.props.lettering import CAPITAL, STROKES, plate_glyph, stroke_glyph

PAPER = (255, 255, 255)
BAND = (222, 222, 226)
PLATE_INK = (16, 16, 235)
STALL_INK = (0, 0, 0)

_SIZE = 256
_CELL_SIZE = 64
_LAYER = 0.0004
"""Metres between car, panel and characters: enough for a depth buffer to tell them apart."""


def panel_parts(pose: Pose, stall: int, alphabets: Sequence[str], theme: Theme) -> list[Part]:
    """The panel at a pose, and then the four characters of its plate.

    A new plate only points these at other glyphs, as PyBullet cannot change or free a texture.
    """
    detail = SceneObject(f"panel {stall}", "panel", gets_muddy=True)
    whole = theme.glossy(_rectangle(pose, (0.5, 0.5), (1.0, 1.0), _LAYER))
    parts = [Part(whole, _panel_texture(stall), detail=detail)]
    size = plates.PLATE_PITCH, plates.PLATE_CAPITAL / CAPITAL
    for slot, x in enumerate(plates.PLATE_COLUMNS):
        cell = theme.glossy(_rectangle(pose, (x, plates.PLATE_ROW), size, 2 * _LAYER))
        glyphs = [_character_texture(character) for character in alphabets[slot]]
        parts.append(Part(cell, glyphs[0], detail=detail, glyphs=glyphs, slot=slot))
    return parts


@cache
def _panel_texture(stall: int) -> Texture:
    """Everything on a panel but the plate's characters."""
    image = np.full((_SIZE, _SIZE, 3), PAPER, np.uint8)
    top, bottom = (round(_SIZE * edge) for edge in plates.PLATE_BAND)
    image[top:bottom] = BAND
    _paint_emblem(image, _SIZE // 2, round(_SIZE * plates.PLATE_ROW))
    columns, pitch = plates.STALL_LAYOUTS[len(str(stall))]
    width, height = round(_SIZE * pitch), round(_SIZE * plates.STALL_CAPITAL / CAPITAL)
    top = round(_SIZE * plates.STALL_ROW - height / 2)
    for character, column in zip(f"P{stall}", columns, strict=True):
        left = round(_SIZE * column - width / 2)
        glyph = _inked(stroke_glyph(STROKES[character]), (width, height), PAPER, STALL_INK)
        image[top : top + height, left : left + width] = glyph
    return Texture(image)


@cache
def _character_texture(character: str) -> Texture:
    return Texture(_inked(plate_glyph(character), (_CELL_SIZE, _CELL_SIZE), BAND, PLATE_INK))


def _paint_emblem(image: Image, x: int, y: int) -> None:
    """A sun over water."""
    cv2.ellipse(image, (x, y), (9, 4), 0, 180, 360, (222, 160, 70), -1, cv2.LINE_AA)
    cv2.rectangle(image, (x - 13, y), (x + 12, y + 2), (110, 130, 190), -1)


def _inked(glyph: Image, size: tuple[int, int], paper: Colour, ink: Colour) -> Image:
    shades = np.rint(np.linspace(paper, ink, 256)).astype(np.uint8)
    cover = np.asarray(cv2.resize(glyph, size, interpolation=cv2.INTER_AREA), np.uint8)
    return np.asarray(shades[cover])


def _rectangle(
    pose: Pose, centre: tuple[float, float], size: tuple[float, float], proud: float
) -> Mesh:
    """A face over the panel at `pose`, given in fractions of the panel from its top left."""
    across = (centre[0] - 0.5 + np.array([-0.5, 0.5, 0.5, -0.5]) * size[0]) * plates.PANEL_WIDTH
    up = (1 - centre[1] + np.array([-0.5, -0.5, 0.5, 0.5]) * size[1]) * plates.PANEL_HEIGHT
    return placed(face(np.column_stack([np.full(4, proud), across, up])), pose)
