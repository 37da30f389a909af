"""The meadow: four kinds of figure among hills and walls, all new for each seed."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from platepatrol.core.geometry import Point, Pose
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.model import World
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.shapes import block, joined, lathe, placed
from platepatrol.envs.engine.terrain import Terrain
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds import figures

FIELD_RADIUS = 1.5
"""Walls and hills stand outside this."""

MEADOW = "meadow"
FIGURES = {
    "Cube": figures.cube,
    "Steve": figures.steve,
    "Sydney": figures.sydney,
    "Tree": figures.tree,
}

_OF_EACH_KIND = 2
_SCALES = (0.85, 1.2)
_SPACING = 0.45
_FIGURES_RADIUS = 0.95
_GROUND_REACH = 6.0
_GROUND_CELLS = 24
_GROUNDS = ((186, 170, 122), (150, 160, 104), (176, 176, 168), (196, 158, 116))
_HILLS = ((96, 128, 92), (128, 116, 104), (112, 126, 146), (140, 140, 92))
_WALLS = ((170, 92, 74), (206, 202, 190), (104, 108, 118), (150, 122, 88))

Random = np.random.Generator


class Meadow(World):
    """Two of each figure. No label has any say in the scenery."""

    def __init__(self, random: Random) -> None:
        self.terrain = _Lawn(_ground(random))
        entities = [_Shape("hills", _hills(random)), _Shape("wall", _walls(random))]
        kinds = random.permutation(list(FIGURES) * _OF_EACH_KIND).tolist()
        for n, (kind, place) in enumerate(zip(kinds, _scatter(len(kinds), random), strict=True), 1):
            pose, figure = Pose(*place, random.uniform(0, math.tau)), FIGURES[kind](random)
            entities.append(_Shape(f"{kind} {n}", figure, pose, random.uniform(*_SCALES)))
            entities[-1].label, entities[-1].gets_muddy = kind.lower(), True
        self.entities = entities


class _Lawn(Terrain):
    half_size = FIELD_RADIUS, FIELD_RADIUS

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh

    def parts(self, theme: Theme) -> list[Part]:
        return [Part(self._mesh)]


class _Shape(Entity):
    """A figure or a piece of scenery, with a mesh of its own."""

    size = 0.1, 0.1, 0.1
    is_solid = False

    def __init__(self, name: str, mesh: Mesh, pose: Iterable[float] = (), scale: float = 1) -> None:
        super().__init__(*pose, name=name)
        self.label, self._mesh, self._scale = name, mesh, scale

    def parts(self, theme: Theme) -> list[Part]:
        return [Part(theme.lit(placed(self._mesh, self.pose, scale=self._scale)))]


def _scatter(count: int, random: Random) -> list[Point]:
    """Places that are well apart. It starts again if the first ones leave no room."""
    while True:
        places: list[Point] = []
        for x, y in random.uniform(-_FIGURES_RADIUS, _FIGURES_RADIUS, (200, 2)).tolist():
            is_apart = all(math.dist((x, y), place) > _SPACING for place in places)
            if is_apart and math.hypot(x, y) < _FIGURES_RADIUS:
                places.append((x, y))
                if len(places) == count:
                    return places


def _ground(random: Random) -> Mesh:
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


def _hills(random: Random) -> Mesh:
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
    return joined(*ring)


def _walls(random: Random) -> Mesh:
    pieces = []
    for _ in range(random.integers(4, 12)):
        length, bearing = random.uniform(0.2, 1.1), random.uniform(0, math.tau)
        x, y = Pose(0, 0, bearing).point_at(FIELD_RADIUS + 0.3 + random.uniform(0, 0.4))
        colour, height = random.choice(_WALLS), random.uniform(0.06, 0.36)
        wall = block((0, 0, height / 2), (0.04, length, height), colour)
        pieces.append(placed(wall, Pose(x, y, bearing + random.uniform(-0.5, 0.5))))
    return joined(*pieces)


@cache
def _mound() -> Mesh:
    return lathe([(1.0, 0.0), (0.72, 0.45), (0.42, 0.8), (0.16, 0.97), (0.0, 1.0)], 9, (0, 0, 0))
