"""A traffic cone."""

from functools import cache

from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.engine.shapes import box, joined, lathe

ORANGE, WHITE = (255, 112, 16), (250, 250, 250)


class Cone(Entity):
    """It stands far enough into the road that a robot in the middle hits it."""

    label = offence = "cone"
    size = 0.03, 0.03, 0.055
    penalty = -2

    @classmethod
    @cache
    def mesh(cls) -> Mesh:
        across, base, top = (-cls.size[0] / 2, cls.size[0] / 2), 0.004, cls.size[2]
        rings = [(0.0125 - 0.01 * up, base + (top - base) * up) for up in (0, 0.4, 0.65, 1)]
        bands = [lathe(rings[n : n + 2], 8, c) for n, c in enumerate((ORANGE, WHITE, ORANGE))]
        return joined(box(across, across, (0.0, base), ORANGE), *bands)
