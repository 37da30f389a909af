"""A pedestrian, in pieces that swing as they walk."""

from dataclasses import dataclass
from functools import cache

from platepatrol.core.arrays import Colour
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.world.looks.shapes import box, joined, sunlit, with_mirror_image

JEANS = (44, 104, 178)
SKIN = (226, 160, 118)
HAIR = (84, 52, 34)
SHOES = (240, 240, 240)
SHIRTS = ((250, 196, 24), (232, 62, 120))

_HIP = 0.028
_SHOULDER = 0.046


@dataclass(frozen=True)
class Limb:
    mesh: Mesh
    """With its joint at the origin."""
    joint_height: float
    swing: float
    """Radians at full stride."""


@cache
def person(shirt: Colour) -> list[Limb]:
    """Facing +x: the trunk, which does not swing, then legs and arms."""
    trunk = joined(
        box((-0.0055, 0.0055), (-0.0105, 0.0105), (_HIP - 0.003, _HIP + 0.003), JEANS),
        box((-0.006, 0.006), (-0.011, 0.011), (_HIP + 0.003, 0.048), shirt),
        box((-0.005, 0.0055), (-0.005, 0.005), (0.048, 0.058), SKIN),
        box((-0.006, 0.006), (-0.0056, 0.0056), (0.0572, 0.06), HAIR),
        box((-0.006, -0.001), (-0.0056, 0.0056), (0.051, 0.0572), HAIR),
        with_mirror_image(box((0.005, 0.0059), (0.0015, 0.0032), (0.0535, 0.0552), HAIR)),
    )
    limbs = [Limb(sunlit(trunk), 0.0, 0.0)]
    for side in (1, -1):
        legs, arms = (0.001 * side, 0.01 * side), (0.0115 * side, 0.018 * side)
        leg = box((-0.0048, 0.0048), legs, (0.003 - _HIP, 0.0), JEANS)
        shoe = box((-0.005, 0.008), legs, (-_HIP, 0.003 - _HIP), SHOES)
        sleeve = box((-0.0036, 0.0036), arms, (-0.009, 0.002), shirt)
        forearm = box((-0.003, 0.003), arms, (-0.019, -0.009), SKIN)
        limbs.append(Limb(sunlit(leg + shoe), _HIP, 0.55 * side))
        limbs.append(Limb(sunlit(sleeve + forearm), _SHOULDER, -0.7 * side))
    return limbs
