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

Clump = tuple[float, float, float, float, float, float]
"""The x, y and z of the middle of a clump of leaves, and then its radius along each."""

_OAK_CLUMPS: tuple[Clump, ...] = (
    (-0.11, 0.0, 0.24, 0.07, 0.07, 0.035),
    (0.11, 0.0, 0.25, 0.065, 0.07, 0.035),
    (0.0, -0.07, 0.29, 0.08, 0.065, 0.035),
    (0.0, 0.06, 0.3, 0.08, 0.06, 0.035),
    (-0.08, 0.0, 0.35, 0.08, 0.07, 0.04),
    (0.08, 0.0, 0.36, 0.08, 0.07, 0.04),
    (0.0, 0.0, 0.435, 0.09, 0.07, 0.04),
)
_ELM_CLUMPS: tuple[Clump, ...] = (
    (-0.25, 0.0, 0.55, 0.2, 0.15, 0.1),
    (0.25, 0.0, 0.55, 0.2, 0.15, 0.1),
    (0.0, 0.2, 0.7, 0.2, 0.15, 0.12),
    (0.0, 0.33, 0.45, 0.1, 0.1, 0.07),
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
    mesh = _broadleaf(_ELM_CLUMPS, tree.size[0], 0.2, 6, theme)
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
    return _broadleaf(_OAK_CLUMPS, trunk_width, 0.15, 7, theme)


def _broadleaf(
    clumps: Sequence[Clump], trunk_width: float, fork: float, sides: int, theme: Theme
) -> Mesh:
    """A trunk up to the height of its `fork`, and a branch from there to each clump."""
    bark, radius = theme.colours["bark"], trunk_width / 2
    trunk = lathe([(radius, 0.0), (0.9 * radius, fork / 2), (0.62 * radius, fork)], 7, bark)
    ball = lathe(
        [(0, -1), (0.75, -0.7), (1.05, 0), (0.75, 0.7), (0, 1)], sides, theme.colours["leaves"]
    )
    meshes = [trunk]
    for n, (x, y, z, *radii) in enumerate(clumps):
        meshes.append(rod((0, 0, 0.85 * fork), (x, y, z), (0.4 * radius, 0.12 * radius), 3, bark))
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
