"""The snapshot world's ground, hills and walls. Each call makes new ones."""

import math
from functools import cache

import numpy as np

from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.world.looks.shapes import block, joined, lathe, placed, sunlit

FIELD_RADIUS = 1.5
"""Walls and hills stand outside this."""

_GROUND_REACH = 6.0
_GROUND_CELLS = 24
_GROUNDS = ((186, 170, 122), (150, 160, 104), (176, 176, 168), (196, 158, 116))
_HILLS = ((96, 128, 92), (128, 116, 104), (112, 126, 146), (140, 140, 92))
_WALLS = ((170, 92, 74), (206, 202, 190), (104, 108, 118), (150, 122, 88))

Random = np.random.Generator


def ground(random: Random) -> Mesh:
    """Uneven patches of nearly one colour, smallest in the middle."""
    ticks = np.linspace(-1, 1, _GROUND_CELLS + 1)
    grid = (
        np.stack(np.meshgrid(ticks, ticks), axis=-1)
        + random.uniform(-0.5, 0.5, (len(ticks), len(ticks), 2)) / _GROUND_CELLS
    )
    points = np.dstack([_GROUND_REACH * (0.25 * grid + 0.75 * grid**5), np.zeros(grid.shape[:2])])
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    # As triangles, since a patch of four uneven corners might not be convex.
    corners = np.concatenate(
        [np.stack(triangle, axis=2).reshape(-1, 4, 3) for triangle in ((a, b, c, c), (a, c, d, d))]
    )
    colour = random.choice(_GROUNDS) * random.uniform(0.98, 1.02, (len(corners), 1))
    return Mesh(corners, colour.astype(np.uint8))


def hills(random: Random) -> Mesh:
    colour, count = random.choice(_HILLS), int(random.integers(9, 18))
    ring = []
    for n in range(count):
        width, depth = random.uniform(0.5, 1.3, 2)
        bearing = (n + random.uniform(-0.5, 0.5)) * math.tau / count
        distance = FIELD_RADIUS + 0.5 + max(width, depth) + random.uniform(0, 1)
        x, y = Pose(0, 0, bearing).point_at(distance)
        shade = colour * random.uniform(0.85, 1.15)
        shades = shade * random.uniform(0.93, 1.07, (len(_mound().colours), 1))
        size = width, depth, random.uniform(0.15, 0.9)
        hill = Mesh(_mound().corners * size, shades.astype(np.uint8))
        ring.append(placed(hill, Pose(x, y, random.uniform(0, math.tau))))
    return sunlit(joined(*ring))


def walls(random: Random) -> Mesh:
    pieces = []
    for _ in range(random.integers(4, 12)):
        length, bearing = random.uniform(0.2, 1.1), random.uniform(0, math.tau)
        x, y = Pose(0, 0, bearing).point_at(FIELD_RADIUS + 0.3 + random.uniform(0, 0.4))
        colour, height = random.choice(_WALLS), random.uniform(0.06, 0.36)
        wall = block((0, 0, height / 2), (0.04, length, height), colour)
        pieces.append(placed(wall, Pose(x, y, bearing + random.uniform(-0.5, 0.5))))
    return sunlit(joined(*pieces))


@cache
def _mound() -> Mesh:
    return lathe([(1.0, 0.0), (0.72, 0.45), (0.42, 0.8), (0.16, 0.97), (0.0, 1.0)], 9, (0, 0, 0))
