"""The pedestrian: one rigid figure in mid-stride, barefoot, in a grey shirt and faded jeans."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from platepatrol.core.arrays import Colour
from platepatrol.envs.engine.render.scene import Mesh, Part, area_vectors
from platepatrol.envs.engine.shapes import joined, lathe, rod, stretched
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.gazebo.light import turning
from platepatrol.envs.worlds.props.pedestrian import Pedestrian

HEIGHT = 0.094
SHIRT, SKIN, HAIR = (204, 204, 204), (200, 156, 134), (44, 36, 32)

_SIDES = 8
_FADED = 0.95, 1.0, 1.0  # what the jeans fade to, in fractions of their brightest channel
_FADING = 0.3, 0.22  # the most that any patch has faded, and how much more those in front have
_CREASES = 0.85, 1.15  # the least and the most of a patch's brightness
# Each joint is x, y, z and a radius, in millimetres, on the left side and then on the right.
_LEGS = (  # hip, knee and ankle
    ((1, 4.2, 48, 5.2), (9, 4.5, 27, 4), (11, 4, 3, 3.5)),
    ((0, -4.2, 48, 5.2), (-2, -4.5, 27, 4), (-19, -4, 8, 3.5)),
)
_FEET = (((9, 4, 2, 2), (22, 4, 1.2, 1.2)), ((-22, -4, 8, 2), (-14, -4, 1.2, 1.2)))
_ARMS = (  # shoulder, cuff, elbow and hand
    ((0, 10, 76, 3.4), (-4, 12, 67, 3), (-8, 13, 60, 2.2), (-10, 13, 41, 1.7)),
    ((0, -10, 76, 3.4), (2, -12, 67, 3), (5, -13, 60, 2.2), (17, -10, 46, 1.7)),
)


def pedestrian(entity: Pedestrian, theme: Theme) -> list[Part]:
    """The figure, as tall as the pedestrian's box."""
    return _lit(entity.size[2], theme)


@lru_cache(16)
def _lit(height: float, theme: Theme) -> list[Part]:
    figure = _jeans(theme.colours["jeans"]) + _all_but_the_jeans()
    return turning(stretched(figure, height / HEIGHT), theme, glow=0.4, sunshine=0.62)


def _jeans(colour: Colour) -> Mesh:
    seat = stretched(lathe([(0.009, 0.041), (0.009, 0.0495)], _SIDES, colour), (0.68, 1, 1))
    jeans = joined(seat, *(_limb(leg, colour, pieces=2) for leg in _LEGS))
    random, patches = np.random.default_rng(0), (len(jeans.colours), 1)
    normals = area_vectors(jeans.corners)
    is_in_front = normals[:, :1] > np.linalg.norm(normals, axis=1, keepdims=True) / 2
    fading = random.uniform(0, _FADING[0], patches) + _FADING[1] * is_in_front
    faded = jeans.colours + fading * (np.multiply(_FADED, max(colour)) - jeans.colours)
    creased = np.minimum(faded * random.uniform(*_CREASES, patches), 255)
    return Mesh(jeans.corners, creased.astype(np.uint8))


def _all_but_the_jeans() -> Mesh:
    chest = [(0.0094, 0.049), (0.0102, 0.062), (0.0104, 0.075), (0.008, 0.079), (0.003, 0.081)]
    head = [(0.0025, 0.0815), (0.0045, 0.085), (0.0045, 0.0905)]
    hair = [(0.004, 0.084), (0.005, 0.088), (0.0048, 0.092), (0.0025, HEIGHT)]
    return joined(
        stretched(lathe(chest, _SIDES + 2, SHIRT), (0.66, 1, 1)),
        rod((0, 0, 0.08), (0.001, 0, 0.084), (0.0028, 0.0028), 6, SKIN),
        stretched(lathe(head, _SIDES, SKIN), (1.1, 0.9, 1), (0.0022, 0, 0)),
        stretched(lathe(hair, _SIDES, HAIR), (1.1, 0.95, 1), (0.0008, 0, 0)),
        *(_limb(arm[:2], SHIRT) + _limb(arm[1:], SKIN) for arm in _ARMS),
        *(_limb(foot, SKIN) for foot in _FEET),
    )


def _limb(joints: Sequence[Sequence[float]], colour: Colour, pieces: int = 1) -> Mesh:
    """Rods from joint to joint, each in so many pieces."""
    steps = [np.linspace(a, b, pieces + 1).tolist() for a, b in pairwise(np.divide(joints, 1000))]
    ends = [pair for stops in steps for pair in pairwise(stops)]
    return joined(*(rod(a[:3], b[:3], (a[3], b[3]), _SIDES, colour) for a, b in ends))
