"""Trees: solid ones on the grass, and painted ones on the walls."""

import math
from functools import cache

import cv2
import numpy as np

from platepatrol.core.arrays import Colour, Image
from platepatrol.core.geometry import Point, Pose
from platepatrol.envs.engine.render.scene import Mesh
from platepatrol.envs.world.looks.shapes import joined, lathe, placed, sunlit
from platepatrol.envs.world.track import TRUNK_RADIUS

BARK = (124, 84, 50)
NEEDLES = (40, 122, 78)
LEAVES = ((112, 178, 62), (76, 156, 60))
TILES_PER_MURAL = 5

_MURAL_WIDTH, _MURAL_HEIGHT = 2048, 512
_HAZE = ((178, 204, 226), (150, 190, 182))
# From the far rank of pines to the near: colour, number, and height as a share of the wall's.
_RANKS: tuple[tuple[Colour, int, float], ...] = (
    ((126, 170, 166), 44, 0.92),
    ((82, 138, 124), 38, 0.76),
    ((48, 106, 84), 30, 0.6),
    ((28, 78, 56), 24, 0.44),
)


def tree(place: Point, random: np.random.Generator) -> Mesh:
    """Its crown begins above the robot's camera, so that only the trunk hides anything."""
    model = _tree_models()[random.integers(len(_tree_models()))]
    pose = Pose(*place, random.uniform(0, math.tau))
    return sunlit(placed(model, pose, scale=random.uniform(0.92, 1.2)))


@cache
def _tree_models() -> list[Mesh]:
    trunk = lathe([(TRUNK_RADIUS, 0.0), (0.7 * TRUNK_RADIUS, 0.15)], 6, BARK)
    tiers = [(0.088, 0.115, 0.24), (0.068, 0.185, 0.3), (0.046, 0.25, 0.35)]
    pine = joined(trunk, *(lathe([(r, low), (0.0, high)], 8, NEEDLES) for r, low, high in tiers))
    crown = [
        (0.0, 0.115),
        (0.058, 0.135),
        (0.086, 0.185),
        (0.074, 0.24),
        (0.036, 0.276),
        (0.0, 0.282),
    ]
    return [pine, pine, *(trunk + lathe(crown, 7, colour) for colour in LEAVES)]


@cache
def mural() -> Image:
    """Ranks of pines fading into haze. Its two ends match, so that it repeats without a seam."""
    random = np.random.default_rng(3)
    haze = np.linspace(*_HAZE, _MURAL_HEIGHT).astype(np.uint8)
    image = np.repeat(haze[:, None], _MURAL_WIDTH, axis=1)
    for colour, count, height in _RANKS:
        image[int(_MURAL_HEIGHT * (1 - 0.3 * height)) :] = colour
        for n in random.permutation(count):
            x = (n + random.uniform(-0.35, 0.35)) * _MURAL_WIDTH / count
            size = _MURAL_HEIGHT * height * random.uniform(0.78, 1.08)
            shade = np.array(colour) * random.uniform(0.96, 1.06)
            for shift in (-_MURAL_WIDTH, 0, _MURAL_WIDTH):
                _paint_pine(image, x + shift, size, shade.tolist())
    return image


def _paint_pine(image: Image, x: float, size: float, colour: list[float]) -> None:
    tiers = 5
    for tier in range(tiers):
        tip = _MURAL_HEIGHT - size * (1 - 0.15 * (tiers - 1 - tier))
        base, reach = tip + size * 0.27, size * (0.055 + 0.026 * (tiers - 1 - tier))
        for side, light in ((-1, 0.94), (1, 1.08)):
            half = np.array(
                [(x, tip), (x + side * reach, base), (x, base + size * 0.015)], np.int32
            )
            cv2.fillConvexPoly(image, half, [channel * light for channel in colour], cv2.LINE_AA)
