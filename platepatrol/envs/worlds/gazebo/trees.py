"""The oaks, the firs and the elm: faceted clumps of leaves on branches, in metres from the root."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Pose, Vector
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.shapes import joined, lathe, loft, placed, rod, stretched
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.gazebo import light
from platepatrol.envs.worlds.props.forest import PINES, Elm, Fir, Oak, Tree

Clump = tuple[int, int, int, int, int, int]
"""The x, y and z of the middle of a clump of leaves, and its radius along each, in millimetres."""

# These give about the outlines that the original's trees have against the sky.
_OAK_CLUMPS: tuple[Clump, ...] = (
    (-105, 15, 210, 55, 55, 20),
    (-75, 60, 210, 45, 20, 20),
    (-55, 80, 240, 45, 20, 20),
    (70, 15, 250, 100, 65, 60),
    (65, 35, 260, 65, 85, 50),
    (-80, 30, 300, 100, 85, 60),
    (-40, -40, 300, 80, 90, 55),
    (110, 65, 305, 60, 55, 40),
    (-90, 10, 360, 95, 75, 45),
    (65, 50, 365, 90, 50, 40),
    (60, 25, 400, 45, 40, 40),
    (-85, -5, 410, 35, 35, 35),
    (-45, 15, 420, 55, 60, 55),
    (15, 5, 435, 40, 35, 35),
)
_ELM_CLUMPS: tuple[Clump, ...] = (
    (-110, -80, 340, 40, 40, 40),
    (240, 140, 370, 80, 50, 50),
    (340, 330, 380, 90, 100, 90),
    (50, -100, 400, 70, 90, 70),
    (-310, -100, 480, 130, 120, 120),
    (280, 210, 490, 50, 90, 50),
    (-200, 70, 530, 60, 80, 60),
    (-120, -40, 590, 200, 190, 190),
    (190, 270, 660, 150, 150, 150),
    (30, 40, 710, 110, 100, 100),
)
_FIR_TIERS, _FIR_BOUGHS = 9, 6
_FIR_REACH = 0.169
_SMALL = 0.62  # a town's own trees are this much of the size of those that a track places
_SMALL_FIR_CLEARANCE = 0.09  # lifts its boughs above the robot's camera


def oak(tree: Oak, theme: Theme) -> list[Part]:
    """A stout trunk under flat clumps of leaves."""
    return _planted(_oak(theme, tree.size[0]), tree.pose, theme)


def fir(tree: Fir, theme: Theme) -> list[Part]:
    """Tiers of drooping boughs, almost down to the ground."""
    return _planted(_fir(theme, tree.size[0], 0.0), tree.pose, theme)


def elm(tree: Elm, theme: Theme) -> list[Part]:
    """A few large clumps on long branches."""
    mesh = _broadleaf(_ELM_CLUMPS, tree.size[0], 0.2, 1, theme)
    return _planted(mesh, tree.pose, theme)


def small_tree(tree: Tree, theme: Theme) -> list[Part]:
    """A young oak or fir, whose trunk is as thin as the tree's box."""
    trunk = tree.size[0] / _SMALL
    is_fir = tree.species < PINES
    mesh = _fir(theme, trunk, _SMALL_FIR_CLEARANCE / _SMALL) if is_fir else _oak(theme, trunk)
    pose = tree.pose._replace(heading=tree.twist)
    return _planted(stretched(mesh, _SMALL * tree.scale), pose, theme)


def _planted(mesh: Mesh, pose: Pose, theme: Theme) -> list[Part]:
    return [Part(light.scenery(placed(mesh, pose), theme))]


@lru_cache(16)
def _oak(theme: Theme, trunk_width: float) -> Mesh:
    return _broadleaf(_OAK_CLUMPS, trunk_width, 0.17, 3, theme)


def _broadleaf(
    clumps: Sequence[Clump], trunk_width: float, fork: float, spacing: int, theme: Theme
) -> Mesh:
    """A trunk up to the height of its `fork`, and a branch to one clump in every `spacing`."""
    bark, radius = theme.colours["bark"], trunk_width / 2
    trunk = lathe([(radius, 0.0), (0.9 * radius, fork / 2), (0.62 * radius, fork)], 7, bark)
    ball = lathe(
        [(0, -1), (0.75, -0.7), (1.05, 0), (0.75, 0.7), (0, 1)], 7, theme.colours["leaves"]
    )
    meshes = [trunk]
    for n, (x, y, z, *radii) in enumerate(np.divide(clumps, 1000)):
        if n % spacing == 0:
            meshes.append(rod((0, 0, 0.8 * fork), (x, y, z), (radius / 2, radius / 5), 4, bark))
        meshes.append(stretched(placed(ball, Pose(0, 0, n)), radii, (x, y, z)))
    return joined(*meshes)


@lru_cache(16)
def _fir(theme: Theme, trunk_width: float, clearance: float) -> Mesh:
    height, needles = Fir.size[2], theme.colours["needles"]
    meshes = [lathe([(trunk_width / 2, 0.0), (0.0, height)], 5, theme.colours["bark"])]
    for tier, up in enumerate(np.linspace(0, 1, _FIR_TIERS)):
        root = 0.105 + clearance + (height - 0.11 - clearance) * up
        bough = _bough(_FIR_REACH * (1 - 0.86 * up**0.7), 0.06 - 0.03 * up, needles)
        turns = (np.arange(_FIR_BOUGHS) + tier / 2) / _FIR_BOUGHS
        meshes += [placed(bough, Pose(0, 0, math.tau * turn), root) for turn in turns]
    return joined(*meshes)


def _bough(reach: float, droop: float, colour: Colour) -> Mesh:
    """A thin tetrahedron, from the origin out along +x."""
    tip: Vector = reach, 0.0, -droop
    base = [
        (0.0, 0.0, 0.0),
        *((0.55 * reach, side * 0.22 * reach, -0.9 * droop) for side in (1, -1)),
    ]
    return loft([base, [tip] * 3], colour)
