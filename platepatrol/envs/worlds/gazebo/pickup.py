"""The grey pickup."""

from functools import lru_cache

import numpy as np

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Vector
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.shapes import (
    box,
    face,
    joined,
    loft,
    prism,
    stretched,
    wheel,
    with_mirror_image,
)
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.gazebo.light import turning
from platepatrol.envs.worlds.props.vehicles import Truck

SIZE = 0.255, 0.112, 0.083
AXLES_AHEAD = 0.0055
"""Metres from the middle of its length to the point midway between its axles."""

_TYRE, _HUB, _TRIM, _WINDOW = (22, 22, 22), (100, 100, 100), (24, 24, 24), (72, 72, 72)
_TAIL_LAMP, _HEADLAMP = (120, 26, 28), (190, 190, 190)
_HALF = 0.046  # of the body's width
_BELT = 0.06  # the height of the windows' sills


def truck(entity: Truck, theme: Theme) -> list[Part]:
    """A pickup that fills the truck's box."""
    return _lit(entity.size, theme)


@lru_cache(16)
def _lit(size: Vector, theme: Theme) -> list[Part]:
    paint = theme.colours["trucks"]
    pickup = joined(_body(paint), _cab(paint), with_mirror_image(_left_side(paint)))
    centred = stretched(pickup, 1.0, (AXLES_AHEAD, 0.0, 0.0))
    return turning(stretched(centred, np.divide(size, SIZE)), theme, glow=0.31, sunshine=1.0)


def _body(paint: Colour) -> Mesh:
    across = -_HALF, _HALF
    bonnet = [_nose(0.118, _HALF, 0.05), _nose(0.113, 0.043, 0.0555), _nose(0.09, 0.04, _BELT)]
    return joined(
        box((-0.129, 0.062), across, (0.038, 0.05), paint),
        loft([_nose(0.118, _HALF, z) for z in (0.038, 0.05)], paint),
        box((-0.129, 0.062), across, (0.05, _BELT), _dimmed(paint, 1.1)),
        loft(bonnet, paint),
        box((-0.129, 0.1), across, (0.03, 0.038), _dimmed(paint, 0.88)),
        box((-0.1, 0.1), across, (0.018, 0.03), _dimmed(paint, 0.45)),
        box((-0.127, -0.036), (-0.044, 0.044), (_BELT, 0.0612), _TRIM),  # the bed
        box((-0.133, -0.1), across, (0.02, 0.03), paint),  # the bumpers
        box((-0.1334, -0.13), (-0.02, 0.02), (0.02, 0.028), _dimmed(paint, 0.4)),
        loft([_nose(0.122, 0.047, z, 0.1) for z in (0.018, 0.038)], _dimmed(paint, 0.2)),
        box((0.11, 0.119), (-0.029, 0.029), (0.038, 0.051), _dimmed(paint, 0.8)),  # the grille
        box((-0.1295, -0.128), (-0.0045, 0.0045), (0.051, 0.055), _WINDOW),
    )


def _nose(front: float, half: float, height: float, back: float = 0.062) -> list[Vector]:
    """A level section of the front end, with its corners cut off."""
    left = [(back, half), (front - 0.011, half), (front, half - 0.016)]
    return [(x, y, height) for x, y in (*left, *((x, -y) for x, y in left[::-1]))]


def _cab(paint: Colour) -> Mesh:
    def corners(height: float, inset: float = 0.0, proud: float = 0.0) -> list[Vector]:
        """Its section at a height, anticlockwise from the front left."""
        up = (height - _BELT) / (SIZE[2] - _BELT)
        front, back = 0.067 - 0.036 * up + proud, -0.035 + 0.005 * up - proud
        half = 0.044 - 0.012 * up - inset
        return [
            (x, y, height) for x, y in ((front, half), (back, half), (back, -half), (front, -half))
        ]

    low, high = (corners(height, 0.004, 0.0005) for height in (0.0625, 0.081))
    windscreen = face([low[3], low[0], high[0], high[3]], _dimmed(_WINDOW, 0.6))
    rear_window = face([low[1], low[2], high[2], high[1]], _WINDOW)
    low, high = (corners(height, -0.0005, -0.008) for height in (0.0605, 0.08))
    side_window = face([low[0], low[1], high[1], high[0]], _WINDOW)
    shell = loft([corners(_BELT), corners(SIZE[2])], paint)
    return joined(shell, windscreen, rear_window, with_mirror_image(side_window))


def _left_side(paint: Colour) -> Mesh:
    skin = _HALF - 0.001, _HALF + 0.0004
    arch = [(0.023, 0.018), (0.021, 0.033), (0.01, 0.0415)]
    arch += [(-x, z) for x, z in arch[::-1]]
    axles = 0.0795, -0.0795
    return joined(
        *(wheel(x, (0.034, 0.05), 0.0198, _TYRE, _HUB) for x in axles),
        *(prism([(axle + x, z) for x, z in arch], skin, _TRIM) for axle in axles),
        *(box((x, x + 0.0012), skin, (0.02, _BELT), _WINDOW) for x in (0.051, -0.035)),
        box((-0.002, 0.007), skin, (0.048, 0.054), _TRIM),  # the door's handle
        box((0.04, 0.045), (0.042, SIZE[1] / 2), (0.061, 0.068), _dimmed(paint, 0.3)),  # a mirror
        box((-0.1295, -0.12), (0.039, skin[1]), (0.04, 0.054), _TAIL_LAMP),
        face(
            [
                (0.1183, 0.031, 0.04),
                (0.1083, 0.0455, 0.04),
                (0.1083, 0.0455, 0.05),
                (0.1183, 0.031, 0.05),
            ],
            _HEADLAMP,
        ),
    )


def _dimmed(colour: Colour, fraction: float) -> Colour:
    red, green, blue = (min(round(channel * fraction), 255) for channel in colour)
    return red, green, blue
