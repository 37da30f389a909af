"""The meadow: four kinds of figure among hills and walls, all new for each seed."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Point, Pose, Vector, rotation_matrix, yaw_and_pitch
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.model import World
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.shapes import block, joined, lathe, placed
from platepatrol.envs.engine.terrain import Terrain
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.props import pedestrian
from platepatrol.envs.worlds.props.forest import LEAVES
from platepatrol.envs.worlds.themes import CLASSIC

CUBE_GREEN = (30, 190, 60)
BARK = CLASSIC.colours["bark"]

_ARMOUR = ((222, 226, 232), (236, 176, 52), (214, 86, 66), (110, 160, 226))
_JOINT, _VISOR = (52, 56, 66), (70, 226, 240)
_SHIRTS = (*pedestrian.SHIRTS, (150, 96, 214), (244, 244, 240), (240, 120, 50))

FIELD_RADIUS = 1.5
"""Walls and hills stand more than this many metres from the middle."""

MEADOW = "meadow"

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


def steve(random: Random) -> Mesh:
    """A squat, broad robot, with its joints showing."""
    armour = _ARMOUR[random.integers(len(_ARMOUR))]
    hip, shoulder = 0.032, 0.058
    pieces = [
        block((0, 0, hip + 0.003), (0.016, 0.026, 0.008), _JOINT),
        block((0, 0, 0.05), (0.026, 0.036, 0.022), armour),
        block((0.0125, 0, 0.05), (0.003, 0.02, 0.011), _JOINT),
        block((-0.017, 0, 0.051), (0.01, 0.026, 0.017), _JOINT),
        block((0, 0, 0.069), (0.018, 0.02, 0.012), armour),
        block((0.008, 0, 0.07), (0.004, 0.016, 0.005), _VISOR),
        block((0, 0, 0.062), (0.008, 0.008, 0.004), _JOINT),
        block((-0.004, 0.006, 0.079), (0.0015, 0.0015, 0.009), _JOINT),
    ]
    stride = random.uniform(-0.55, 0.55)
    for side in (1, -1):
        thigh, knee = _limb((0, 0.012 * side, hip), 0.015, 0.007, side * stride - 0.35, _JOINT)
        shin, ankle = _limb(knee, 0.015, 0.011, side * stride + 0.35, armour)
        foot = block((ankle[0] + 0.003, ankle[1], ankle[2] - 0.002), (0.022, 0.014, 0.005), _JOINT)
        swing = random.uniform(-0.9, 0.5)
        upper, elbow = _limb((0, 0.026 * side, shoulder), 0.016, 0.006, swing, _JOINT)
        lower, wrist = _limb(elbow, 0.015, 0.01, swing - random.uniform(0.2, 1.4), armour)
        pad = block((0, 0.025 * side, shoulder), (0.015, 0.012, 0.01), armour)
        hand = block(wrist, (0.007, 0.007, 0.007), _JOINT)
        pieces += [thigh, shin, foot, upper, lower, pad, hand]
    return _on_the_ground(joined(*pieces))


def sydney(random: Random) -> Mesh:
    """One of the town's pedestrians, taller and in mid-stride."""
    stride = random.uniform(-0.7, 0.7)
    limbs = pedestrian.lit_person(_SHIRTS[random.integers(len(_SHIRTS))], CLASSIC)
    posed = joined(
        *(_turned(limb.mesh, 0, stride * limb.swing, (0, 0, limb.joint_height)) for limb in limbs)
    )
    build = random.uniform(1.05, 1.3)
    return _on_the_ground(Mesh(posed.corners * (build, build, 1.75), posed.colours))


def tree(random: Random) -> Mesh:
    """A trunk that forks into branches, each with a tuft of leaves."""
    height, girth = random.uniform(0.11, 0.15), random.uniform(0.8, 1.25)
    pieces = [Mesh(_trunk().corners * (girth, girth, height), _trunk().colours)]
    count = int(random.integers(4, 7))
    for branch in range(count):
        yaw, tilt = (branch + random.random()) * math.tau / count, random.uniform(0.25, 1.0)
        length, root = random.uniform(0.05, 0.09), (0.0, 0.0, height * random.uniform(0.75, 0.98))
        tuft = _tuft(int(random.integers(len(LEAVES))))
        tuft = Mesh(tuft.corners * random.uniform(0.02, 0.034) + (0, 0, length), tuft.colours)
        bough = block((0, 0, length / 2), (0.007, 0.007, length), BARK)
        pieces.append(_turned(bough + tuft, yaw, tilt, root))
    return joined(*pieces)


def cube(random: Random) -> Mesh:
    side = random.uniform(0.05, 0.066)
    return block((0, 0, side / 2), (side, side, side), CUBE_GREEN)


@cache
def _trunk() -> Mesh:
    foot, stem = [(0.024, 0.0), (0.016, 0.16)], [(0.016, 0.16), (0.011, 1.0)]
    return lathe(foot, 7, BARK) + lathe(stem, 7, BARK)


@cache
def _tuft(shade: int) -> Mesh:
    return lathe([(0.0, -0.8), (0.9, -0.35), (0.9, 0.35), (0.0, 0.8)], 6, LEAVES[shade])


def _limb(
    joint: Vector, length: float, thickness: float, swing: float, colour: Colour
) -> tuple[Mesh, Vector]:
    """A limb that hangs from a joint, swung backwards by `swing`, and its far end."""
    hanging = block((0, 0, -length / 2), (thickness, thickness, length), colour)
    x, y, z = joint
    end = x - length * math.sin(swing), y, z - length * math.cos(swing)
    return _turned(hanging, 0, swing, joint), end


def _turned(mesh: Mesh, yaw: float, pitch: float, origin: Vector) -> Mesh:
    return Mesh(mesh.corners @ rotation_matrix(yaw_and_pitch(yaw, pitch)).T + origin, mesh.colours)


def _on_the_ground(mesh: Mesh) -> Mesh:
    return Mesh(mesh.corners - (0, 0, mesh.corners[..., 2].min()), mesh.colours)


FIGURES = {"Cube": cube, "Steve": steve, "Sydney": sydney, "Tree": tree}
"""What makes each figure, in a new pose. It stands on z = 0 and faces +x, at the town's scale."""


class Meadow(World):
    """A world with two of each figure. Its scenery gives no hint of any figure's label."""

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
    is_solid, is_scenery = False, True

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
    """The ground: uneven patches of nearly one colour, smallest in the middle."""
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
