"""Traffic lights, stop signs and cones. Lights and signs stand on the origin and face +x."""

import math
from functools import cache

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platepatrol import assets
from platepatrol.core.arrays import Colour, Image
from platepatrol.core.tiles import LAMP_SPACING, LIGHT_PLACE, SIGN_PLACE
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.world.lights import Lamp
from platepatrol.envs.world.looks.shapes import box, face, joined, lathe, loft, sunlit
from platepatrol.envs.world.obstacles import CONE_SIZE, POLE_WIDTH

SIGN_RED = (214, 22, 34)
WHITE = (250, 250, 250)
CONE_ORANGE = (255, 112, 16)
POLE_GREY = (150, 156, 164)
HOUSING = (40, 42, 48)
LIT = {Lamp.GREEN: (20, 255, 150), Lamp.AMBER: (255, 190, 0), Lamp.RED: (255, 28, 28)}
UNLIT = {Lamp.GREEN: (24, 58, 44), Lamp.AMBER: (62, 52, 24), Lamp.RED: (62, 26, 26)}

_SIGN_RADIUS = 0.033
_LAMP_RADIUS = 0.012
_LIGHT_FRONT = 0.01
_LAYER = 0.0005


@cache
def cone() -> Mesh:
    half, height = CONE_SIZE[0] / 2, CONE_SIZE[2]
    rings = [
        (0.0125 - 0.01 * share, 0.004 + (height - 0.004) * share) for share in (0, 0.4, 0.65, 1)
    ]
    bands = [
        lathe(rings[n : n + 2], 8, colour)
        for n, colour in enumerate((CONE_ORANGE, WHITE, CONE_ORANGE))
    ]
    return sunlit(joined(box((-half, half), (-half, half), (0.0, 0.004), CONE_ORANGE), *bands))


def pole(height: float) -> Mesh:
    across = -POLE_WIDTH / 2, POLE_WIDTH / 2
    return box(across, across, (0.0, height), POLE_GREY)


@cache
def stop_sign() -> Mesh:
    height, front = SIGN_PLACE[2], POLE_WIDTH / 2 + 0.001
    plate = loft([_octagon(x, height, _SIGN_RADIUS) for x in (front - 0.001, front)], POLE_GREY)
    return joined(
        sunlit(plate),
        _disc(front + _LAYER, height, _SIGN_RADIUS, WHITE),
        _disc(front + 2 * _LAYER, height, 0.91 * _SIGN_RADIUS, SIGN_RED),
    )


def stop_lettering() -> Mesh:
    x, half, z = POLE_WIDTH / 2 + 0.001 + 3 * _LAYER, 0.025, SIGN_PLACE[2]
    low, high = z - 0.012, z + 0.012
    return face([(x, -half, low), (x, half, low), (x, half, high), (x, -half, high)])


@cache
def stop_texture() -> Image:
    canvas = Pillow.new("RGB", (128, 64), SIGN_RED)
    font = ImageFont.truetype(assets.FONT, 62)
    ImageDraw.Draw(canvas).text((64, 51), "STOP", WHITE, font, anchor="ms", stroke_width=2)
    return np.asarray(canvas)


@cache
def traffic_light() -> Mesh:
    """With every lamp off."""
    middle, half = LIGHT_PLACE[2], 1.6 * LAMP_SPACING
    housing = box((-0.008, _LIGHT_FRONT), (-0.016, 0.016), (middle - half, middle + half), HOUSING)
    return joined(sunlit(housing), *(_lamp(lamp, 1, UNLIT[lamp]) for lamp in Lamp))


@cache
def lit_lamp(lamp: Lamp) -> Mesh:
    return _lamp(lamp, 2, LIT[lamp])


def _lamp(lamp: Lamp, layer: int, colour: Colour) -> Mesh:
    height = LIGHT_PLACE[2] + (lamp - Lamp.AMBER) * LAMP_SPACING
    return _disc(_LIGHT_FRONT + layer * _LAYER, height, _LAMP_RADIUS, colour)


def _disc(x: float, height: float, radius: float, colour: Colour) -> Mesh:
    corners = _octagon(x, height, radius)
    return joined(*(face([corners[0], *corners[n : n + 3]], colour) for n in (1, 3, 5)))


def _octagon(x: float, height: float, radius: float) -> list[tuple[float, float, float]]:
    angles = [math.tau * (n + 0.5) / 8 for n in range(8)]
    return [(x, radius * math.cos(angle), height + radius * math.sin(angle)) for angle in angles]
