"""Gazebo's light: an even glow from all round, and a sun that casts no shadows."""

import math

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.shapes import placed
from platepatrol.envs.engine.theme import Theme

SHADE = 41
"""The grey of every face of the scenery that the sun does not reach."""
SECTORS = 12
"""A mover is lit for so many headings, and shows the nearest."""

_ROUNDING = 0.23  # how far a mover's upright faces count as tilted towards the sky, in radians


def scenery(mesh: Mesh, theme: Theme) -> Mesh:
    """The mesh with each face dark grey in the shade, and its own colour in full sun."""
    sunny = np.maximum(theme.towards_sun(mesh), 0)
    return _coloured(mesh, SHADE * (1 - sunny) + mesh.colours * sunny)


def turning(mesh: Mesh, theme: Theme, glow: float, sunshine: float) -> list[Part]:
    """A mover whose shades change as it turns, since the sun stays where it is.

    A face has the fraction `glow` of its colour in the shade, and `sunshine` more in full sun.
    """
    parts = []
    for sector in range(SECTORS):
        turned = placed(mesh, Pose(0.0, 0.0, math.tau * sector / SECTORS))
        sunny = np.clip(theme.towards_sun(turned) + _ROUNDING * theme.sun[2], 0, 1)
        lit = _coloured(mesh, mesh.colours * (glow + sunshine * sunny))
        parts.append(Part(lit, sector=(sector, SECTORS)))
    return parts


def _coloured(mesh: Mesh, colours: Array) -> Mesh:
    return Mesh(mesh.corners, np.rint(np.minimum(colours, 255)).astype(np.uint8))
