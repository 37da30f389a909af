"""A pedestrian, in pieces that swing as they walk."""

from functools import lru_cache

import numpy as np

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Pose, Vector
from platepatrol.core.tiles import KERBS
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.route import Route
from platepatrol.envs.engine.shapes import box, joined, placed, stretched, with_mirror_image
from platepatrol.envs.engine.theme import Theme

WALKING_SPEEDS = (0.5, 1.0)
WAITING_TIMES = (1.0, 2.5)

SKIN = (226, 160, 118)
HAIR = (84, 52, 34)
JEANS = (44, 104, 178)
SHOES = (240, 240, 240)
SHIRTS = ((250, 196, 24), (232, 62, 120))

_HIP = 0.028
_SHOULDER = 0.046


class Pedestrian(Entity):
    """A person who walks a route, and goes round the robot after touching it."""

    label = offence = "pedestrian"
    size = 0.04, 0.04, 0.06
    penalty = -10
    shirt: Colour = SHIRTS[0]

    def mesh(self) -> Mesh:
        limbs = person(self.shirt, JEANS)
        return joined(*(placed(limb.mesh, Pose(0, 0, 0), limb.joint_height) for limb in limbs))

    def parts(self, theme: Theme) -> list[Part]:
        scales = np.divide(self.size, Pedestrian.size)
        return [
            limb._replace(
                mesh=stretched(limb.mesh, scales), joint_height=limb.joint_height * scales[2]
            )
            for limb in lit_person(self.shirt, theme)
        ]


def at_crosswalk(
    crosswalk: Pose, number: int, size: Vector, *, waits_first: bool = False
) -> Pedestrian:
    """The pedestrian of a crosswalk, whose pose faces across the road."""
    start, end = (crosswalk.point_at(kerb) for kerb in KERBS)
    route = Route.back_and_forth(
        start, end, WALKING_SPEEDS, WAITING_TIMES, walks_round=True, waits_first=waits_first
    )
    pedestrian = Pedestrian(route=route)
    pedestrian.size, pedestrian.shirt = size, SHIRTS[number % len(SHIRTS)]
    return pedestrian


@lru_cache(64)
def lit_person(shirt: Colour, theme: Theme) -> list[Part]:
    """A person facing +x, with the light baked in."""
    return [p._replace(mesh=theme.lit(p.mesh)) for p in person(shirt, theme.colours["jeans"])]


def person(shirt: Colour, jeans: Colour) -> list[Part]:
    """A person facing +x: the trunk, which does not swing, and then legs and arms."""
    trunk = joined(
        box((-0.0055, 0.0055), (-0.0105, 0.0105), (_HIP - 0.003, _HIP + 0.003), jeans),
        box((-0.006, 0.006), (-0.011, 0.011), (_HIP + 0.003, 0.048), shirt),
        box((-0.005, 0.0055), (-0.005, 0.005), (0.048, 0.058), SKIN),
        box((-0.006, 0.006), (-0.0056, 0.0056), (0.0572, 0.06), HAIR),
        box((-0.006, -0.001), (-0.0056, 0.0056), (0.051, 0.0572), HAIR),
        with_mirror_image(box((0.005, 0.0059), (0.0015, 0.0032), (0.0535, 0.0552), HAIR)),
    )
    limbs = [Part(trunk)]
    for side in (1, -1):
        legs, arms = (0.001 * side, 0.01 * side), (0.0115 * side, 0.018 * side)
        leg = box((-0.0048, 0.0048), legs, (0.003 - _HIP, 0.0), jeans)
        shoe = box((-0.005, 0.008), legs, (-_HIP, 0.003 - _HIP), SHOES)
        sleeve = box((-0.0036, 0.0036), arms, (-0.009, 0.002), shirt)
        forearm = box((-0.003, 0.003), arms, (-0.019, -0.009), SKIN)
        limbs.append(Part(leg + shoe, joint_height=_HIP, swing=0.55 * side))
        limbs.append(Part(sleeve + forearm, joint_height=_SHOULDER, swing=-0.7 * side))
    return limbs
