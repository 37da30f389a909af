"""The parked cars, which are boxes with a panel standing proud; and the red car."""

from functools import cache
from itertools import product

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platepatrol import assets
from platepatrol.core import plates
from platepatrol.core.arrays import Colour, Image
from platepatrol.envs.engine.render.scene import Part, SceneObject, Texture
from platepatrol.envs.engine.shapes import (
    block,
    box,
    face,
    joined,
    placed,
    prism,
    wheel,
    with_mirror_image,
)
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.gazebo import light
from platepatrol.envs.worlds.props import panel
from platepatrol.envs.worlds.props.vehicles import ParkedCar, RedCar, panel_of

STRIP: Colour = (220, 221, 225)
INK: Colour = (0, 0, 255)
SLOGAN, SLOGAN_INK = "Patrolling Every Little Street", (134, 170, 226)

# As in `core.plates`, these are fractions of the panel's width or height from its top left corner.
STRIP_ROWS = 0.695, 0.8625
PLATE_ROW, PLATE_CAPITAL = 0.7845, 0.0715
PLATE_COLUMNS = 0.163, 0.33, 0.663, 0.83
CELL_ROWS = 0.743, 0.838
"""What is redrawn for a new character, which leaves the slogan and the bolts showing."""
STALL_LAYOUTS = {1: ((0.283, 0.752), 0.3, 0.052), 2: ((0.19, 0.5, 0.81), 0.215, 0.026)}
"""By a stall's number of digits: where its characters stand, their width, and the pen's."""
STALL_ROWS = 0.429, 0.57
"""The middle of the pen's stroke, at a capital's top and at its foot."""
STALL_PEN_HEIGHT = 0.018

# Texels are wider than they are high, as the original's are, so distance smears lettering sideways.
_SIZE, _CELL_SIZE = (192, 704), (32, 72)
_PEN = 24  # pixels
_STROKES = panel.STROKES | {
    "P": [[(0, 1), (0, 0), (0.66, 0), (1, 0.12), (1, 0.42), (0.66, 0.55), (0, 0.55)]],
    "2": [[(0, 0.14), (0.33, 0), (0.66, 0), (1, 0.14), (1, 0.36), (0, 1), (1, 1)]],
    "3": [
        [(0, 0.12), (0.33, 0), (0.66, 0), (1, 0.12), (1, 0.33), (0.66, 0.45), (0.45, 0.45)],
        [(0.66, 0.45), (1, 0.56), (1, 0.88), (0.66, 1), (0.33, 1), (0, 0.88)],
    ],
    "4": [[(0.74, 1), (0.74, 0), (-0.12, 0.66), (1.18, 0.66)]],
}


def parked_car(car: ParkedCar, theme: Theme) -> list[Part]:
    """The box, its panel, which is a thin sheet, and then the four characters of its plate."""
    body = block((0.0, 0.0, car.size[2] / 2), car.size, theme.colours["cars"])
    pose, detail = panel_of(car.pose), SceneObject(f"panel {car.stall}", "panel", gets_muddy=True)
    proud = theme.panel_proud
    front = panel.rectangle(pose, (0.5, 0.5), (1.0, 1.0), proud)
    parts = [
        Part(theme.glossy(placed(body, car.pose))),
        Part(theme.glossy(front), panel_texture(car.stall), detail=detail),
    ]
    top, bottom = CELL_ROWS
    for slot, column in enumerate(PLATE_COLUMNS):
        place, size = (column, (top + bottom) / 2), (plates.PLATE_PITCH, bottom - top)
        cell = theme.glossy(panel.rectangle(pose, place, size, proud + panel.LAYER / 2))
        glyphs = [_character_texture(character) for character in car.alphabets[slot]]
        parts.append(Part(cell, glyphs[0], detail=detail, glyphs=glyphs, slot=slot))
    return parts


def red_car(car: RedCar, theme: Theme) -> list[Part]:
    """A long, low saloon."""
    red, black, chrome, glass = (141, 46, 46), (41, 41, 41), (255, 255, 255), (55, 111, 211)
    body = [(-0.121, 0.014), (0.118, 0.014), (0.121, 0.038), (0.05, 0.046), (-0.121, 0.044)]
    cabin = [(-0.075, 0.044), (0.048, 0.044), (0.02, car.size[2]), (-0.04, car.size[2])]
    low, high = (0.046, 0.037, 0.047), (0.0232, 0.034, 0.067)
    windscreen = np.array([low, low, high, high]) * [(1, side, 1) for side in (-1, 1, 1, -1)]
    wheels = joined(*(wheel(x, (0.034, 0.052), 0.015, black, black) for x in (-0.065, 0.075)))
    mesh = joined(
        prism(body, (-0.051, 0.051), red),
        prism(cabin, (-0.04, 0.04), red),
        face(windscreen, glass),
        box((0.117, 0.1212), (-0.047, 0.047), (0.026, 0.035), black),
        prism([(0.117, 0.019), (0.123, 0.019), (0.121, 0.025)], (-0.05, 0.05), chrome),
        with_mirror_image(wheels),
    )
    return [Part(light.scenery(placed(mesh, car.pose), theme))]


@cache
def panel_texture(stall: int) -> Texture:
    """Everything on the front of a stall's panel but the plate's characters."""
    text, (top, foot) = f"P{stall}", STALL_ROWS
    columns, width, pen_width = STALL_LAYOUTS[len(text) - 1]
    # The pen is round on a sheet that is then squashed to the panel's height.
    sheet = np.zeros((round(_PEN / STALL_PEN_HEIGHT), round(_PEN / pen_width)), np.uint8)
    for character, column in zip(text, columns, strict=True):
        for stroke in _STROKES[character]:
            places = np.array(stroke) * (width, foot - top) + (column - width / 2, top)
            line = np.rint(places * sheet.shape[::-1]).astype(np.int32)
            cv2.polylines(sheet, [line], False, (255,), _PEN)
    label = panel.inked(sheet, _SIZE, panel.PAPER, panel.STALL_INK)
    return Texture(np.minimum(_blank_panel(), label), is_anisotropic=False)


@cache
def _blank_panel() -> Image:
    """The strip, with its slogan, its emblem and the holes for its bolts."""
    image = np.full((*_SIZE[::-1], 3), panel.PAPER, np.uint8)

    def area(columns: tuple[float, float], rows: tuple[float, float]) -> Image:
        (left, right), (top, bottom) = np.rint(np.diag(_SIZE) @ [columns, rows]).astype(int)
        return image[top:bottom, left:right]

    area((0, 1), STRIP_ROWS)[:] = STRIP
    font = ImageFont.truetype(assets.FONT, 24)
    words = Pillow.new("L", (12 * len(SLOGAN), 20))
    ImageDraw.Draw(words).text((0, 16), SLOGAN, 255, font, anchor="ls", stroke_width=1)
    line = area((0.1, 0.91), (0.717, 0.743))
    line[:] = panel.inked(np.asarray(words), line.shape[1::-1], STRIP, SLOGAN_INK)
    area((0.45, 0.56), (0.768, 0.778))[:] = 200, 160, 175
    area((0.435, 0.555), (0.778, 0.788))[:] = 110, 130, 195
    area((0.435, 0.54), (0.788, 0.797))[:] = 180, 170, 120
    for x, y in product((0.205, 0.79), (0.711, 0.844)):
        area((x - 0.02, x + 0.02), (y - 0.004, y + 0.004))[:] = 90
    return image


@cache
def _character_texture(character: str) -> Texture:
    rows_per_panel = panel.CANVAS * panel.CAPITAL / PLATE_CAPITAL
    top, bottom = (round(panel.CANVAS / 2 + (y - PLATE_ROW) * rows_per_panel) for y in CELL_ROWS)
    cell = panel.inked(panel.plate_glyph(character)[top:bottom], _CELL_SIZE, STRIP, INK)
    return Texture(cell, is_anisotropic=False)
