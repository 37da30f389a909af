"""The panel on a parked car's back: the stall's number, and a plate with four changeable cells."""

from functools import cache

import cv2
import numpy as np

from platepatrol.core import plates
from platepatrol.core.arrays import Colour, Image
from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.world.looks.lettering import CAPITAL, STROKES, plate_glyph, stroke_glyph
from platepatrol.envs.world.looks.shapes import face, glossy, placed

PAPER = (255, 255, 255)
BAND = (222, 222, 226)
PLATE_INK = (16, 16, 235)
STALL_INK = (0, 0, 0)

_SIZE = 256
_CELL_SIZE = 64
_LAYER = 0.0004
"""Between car, panel and characters: enough for a depth buffer to tell them apart."""


def panel_face(pose: Pose) -> Mesh:
    return _rectangle(pose, (0.5, 0.5), (1.0, 1.0), _LAYER)


def character_faces(pose: Pose) -> list[Mesh]:
    size = plates.PLATE_PITCH, plates.PLATE_CAPITAL / CAPITAL
    return [_rectangle(pose, (x, plates.PLATE_ROW), size, 2 * _LAYER) for x in plates.PLATE_COLUMNS]


@cache
def panel_texture(stall: int) -> Image:
    """Everything but the plate's characters."""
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
    return image


@cache
def character_texture(character: str) -> Image:
    return _inked(plate_glyph(character), (_CELL_SIZE, _CELL_SIZE), BAND, PLATE_INK)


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
    """A lit face over the panel at `pose`, given in shares of the panel from its top left."""
    across = (centre[0] - 0.5 + np.array([-0.5, 0.5, 0.5, -0.5]) * size[0]) * plates.PANEL_WIDTH
    up = (1 - centre[1] + np.array([-0.5, -0.5, 0.5, 0.5]) * size[1]) * plates.PANEL_HEIGHT
    return glossy(placed(face(np.column_stack([np.full(4, proud), across, up])), pose))
