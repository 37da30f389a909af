"""Stop signs, traffic lights with their cycle, and the poles that they stand on."""

import math
from enum import IntEnum
from functools import cache, lru_cache

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platepatrol import assets
from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import LAMP_SPACING, LIGHT_PLACE, SIGN_PLACE, Side
from platepatrol.envs.engine.entity import Entity, Signal
from platepatrol.envs.engine.render.scene import Mesh, Part, Texture
from platepatrol.envs.engine.shapes import box, face, joined, loft, placed
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.props.forest import WALL_HEIGHT

PHASE_FRAMES = (45, 15, 45, 15)
"""Green and then amber for east and west; and the same for north and south."""
POLE_WIDTH = 0.006


class Lamp(IntEnum):
    """A traffic light's lamps, from the bottom up."""

    GREEN = 0
    AMBER = 1
    RED = 2


SIGN_RED, WHITE, POLE_GREY, HOUSING = (214, 22, 34), (250, 250, 250), (150, 156, 164), (40, 42, 48)
LIT = {Lamp.GREEN: (20, 255, 150), Lamp.AMBER: (255, 190, 0), Lamp.RED: (255, 28, 28)}
UNLIT = {Lamp.GREEN: (24, 58, 44), Lamp.AMBER: (62, 52, 24), Lamp.RED: (62, 26, 26)}

_SIGN_RADIUS = 0.033
_LAMP_RADIUS = 0.012
_LIGHT_FRONT = 0.01
_LAYER = 0.0005
_LEAST_FACING = math.cos(math.radians(70))


def lamp_for(travel: int, phase: int) -> int:
    """The `Lamp` that is lit in a phase, for traffic that travels towards a `Side`."""
    return phase % 2 if travel % 2 == phase // 2 else Lamp.RED.value


class Pole(Entity):
    """All poles are one object in a scene."""

    label = "pole"
    size = POLE_WIDTH, POLE_WIDTH, WALL_HEIGHT
    is_scenery = True

    def __init__(self, pose: Pose, height: float) -> None:
        super().__init__(*pose, name="pole")
        self._height = height

    def mesh(self) -> Mesh:
        return _pole(self._height)

    def category(self, eye: Point, phase: int) -> None:
        return None


class StopSign(Entity):
    """It faces the way that its heading points."""

    label = "sign"
    is_solid, is_scenery = False, True

    def parts(self, theme: Theme) -> list[Part]:
        x, half, z = POLE_WIDTH / 2 + 0.001 + 3 * _LAYER, 0.025, SIGN_PLACE[2]
        low, high = z - 0.012, z + 0.012
        word = face([(x, -half, low), (x, half, low), (x, half, high), (x, -half, high)])
        return [Part(placed(_sign(theme), self.pose)), Part(placed(word, self.pose), _stop_word())]

    def category(self, eye: Point, phase: int) -> str | None:
        return "stop_sign" if _is_legible(self.pose, eye) else None


class TrafficLight(Entity):
    """It faces the traffic that travels one way into a junction."""

    label = "light"
    is_solid, is_scenery = False, True

    def __init__(self, pose: Pose, travel: Side, signal: Signal) -> None:
        super().__init__(*pose)
        self._travel, self.signal = travel, signal

    def parts(self, theme: Theme) -> list[Part]:
        lamps = [Lamp(lamp_for(self._travel, phase)) for phase in range(len(PHASE_FRAMES))]
        lit = [placed(_lamp(lamp, 2, LIT[lamp]), self.pose) for lamp in lamps]
        housing = Part(placed(_unlit_light(theme), self.pose))
        return [housing, *(Part(mesh, phase=phase) for phase, mesh in enumerate(lit))]

    def category(self, eye: Point, phase: int) -> str | None:
        colour = Lamp(lamp_for(self._travel, phase)).name.lower()
        return f"{colour}_light" if _is_legible(self.pose, eye) else None


def _is_legible(sign: Pose, eye: Point) -> bool:
    ahead, left = sign.relative(*eye)
    return ahead >= _LEAST_FACING * math.hypot(ahead, left)


@cache
def _pole(height: float) -> Mesh:
    across = -POLE_WIDTH / 2, POLE_WIDTH / 2
    return box(across, across, (0.0, height), POLE_GREY)


@lru_cache(16)
def _sign(theme: Theme) -> Mesh:
    height, front = SIGN_PLACE[2], POLE_WIDTH / 2 + 0.001
    plate = loft([_octagon(x, height, _SIGN_RADIUS) for x in (front - 0.001, front)], POLE_GREY)
    return joined(
        theme.lit(plate),
        _disc(front + _LAYER, height, _SIGN_RADIUS, WHITE),
        _disc(front + 2 * _LAYER, height, 0.91 * _SIGN_RADIUS, SIGN_RED),
    )


@cache
def _stop_word() -> Texture:
    canvas = Pillow.new("RGB", (128, 64), SIGN_RED)
    font = ImageFont.truetype(assets.FONT, 62)
    ImageDraw.Draw(canvas).text((64, 51), "STOP", WHITE, font, anchor="ms", stroke_width=2)
    return Texture(np.asarray(canvas))


@lru_cache(16)
def _unlit_light(theme: Theme) -> Mesh:
    middle, half = LIGHT_PLACE[2], 1.6 * LAMP_SPACING
    housing = box((-0.008, _LIGHT_FRONT), (-0.016, 0.016), (middle - half, middle + half), HOUSING)
    return joined(theme.lit(housing), *(_lamp(lamp, 1, UNLIT[lamp]) for lamp in Lamp))


@cache
def _lamp(lamp: Lamp, layer: int, colour: Colour) -> Mesh:
    height = LIGHT_PLACE[2] + (lamp - Lamp.AMBER) * LAMP_SPACING
    return _disc(_LIGHT_FRONT + layer * _LAYER, height, _LAMP_RADIUS, colour)


def _disc(x: float, height: float, radius: float, colour: Colour) -> Mesh:
    corners = _octagon(x, height, radius)
    return joined(*(face([corners[0], *corners[n : n + 3]], colour) for n in (1, 3, 5)))


def _octagon(x: float, height: float, radius: float) -> list[tuple[float, float, float]]:
    angles = [math.tau * (n + 0.5) / 8 for n in range(8)]
    return [(x, radius * math.cos(angle), height + radius * math.sin(angle)) for angle in angles]
