"""Trees, and the walls on which more are painted."""

import math
from functools import cache, lru_cache
from itertools import pairwise

import cv2
import numpy as np

from platepatrol.core.arrays import Colour, Image
from platepatrol.core.geometry import Point
from platepatrol.core.tiles import TILE_SIZE, Side
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.render.scene import Mesh, Part, Texture
from platepatrol.envs.engine.shapes import face, joined, lathe, placed, stretched
from platepatrol.envs.engine.theme import Theme

WALL_HEIGHT = 0.5
WALL_CLEARANCE = 0.06
"""The robot stops this far from a wall, so that no corner of its near plane pokes through."""
TRUNK_RADIUS = 0.014
PINES = 2
"""Of a tree's species, so many are pines. Each of the rest has a colour of leaves."""
LEAVES = ((112, 178, 62), (76, 156, 60))
TILES_PER_MURAL = 5

_MURAL_WIDTH, _MURAL_HEIGHT = 2048, 512
_HAZE = ((178, 204, 226), (150, 190, 182))
# From the far rank of pines to the near: colour, number, and height as a fraction of the wall's.
_RANKS: tuple[tuple[Colour, int, float], ...] = (
    ((126, 170, 166), 44, 0.92),
    ((82, 138, 124), 38, 0.76),
    ((48, 106, 84), 30, 0.6),
    ((28, 78, 56), 24, 0.44),
)


class _Trunk(Entity):
    label = "tree"
    is_scenery = True

    def category(self, eye: Point, phase: int) -> None:
        return None


class Tree(_Trunk):
    """Its crown begins above the robot's camera, so that only the trunk hides anything."""

    size = 2 * TRUNK_RADIUS, 2 * TRUNK_RADIUS, WALL_HEIGHT

    def __init__(self, x: float, y: float, random: np.random.Generator) -> None:
        super().__init__(x, y)
        self.species = int(random.integers(PINES + len(LEAVES)))
        self.twist, self.scale = random.uniform(0, math.tau), random.uniform(0.92, 1.2)

    def parts(self, theme: Theme) -> list[Part]:
        pose = self.pose._replace(heading=self.twist)
        return [Part(theme.lit(placed(_species(theme)[self.species], pose, scale=self.scale)))]


class _LargeTree(_Trunk):
    """A tree that a track places by name. Its size is its trunk's width, and its whole height."""

    species: int

    def parts(self, theme: Theme) -> list[Part]:
        tree = _species(theme)[self.species]
        scale = self.size[2] / tree.corners[..., 2].max()
        # Only the trunk has corners on the ground, and it widens there to fill the tree's box.
        widths = np.where(tree.corners[..., 2:] > 0, 1, self.size[0] / (2 * TRUNK_RADIUS * scale))
        return [Part(theme.lit(placed(stretched(tree, widths), self.pose, scale=scale)))]


class Oak(_LargeTree):
    """A broad tree on a stout trunk."""

    size = 0.078, 0.078, 0.477
    species = PINES


class Fir(_LargeTree):
    """A tall conifer on a thin trunk."""

    size = 0.022, 0.022, 0.513
    species = 0


class Elm(_LargeTree):
    """The tallest tree, for the middle of a town."""

    size = 0.084, 0.084, 0.825
    species = PINES + 1


class Wall(Entity):
    """One side of a rectangular world, with a forest painted on it."""

    label = "wall"
    size = 1.0, 30.0, WALL_HEIGHT
    is_scenery = True

    def __init__(self, half_size: Point, side: Side) -> None:
        self._half_size, self._side = half_size, side
        out = half_size[side % 2] - WALL_CLEARANCE + self.size[0] / 2
        super().__init__(
            out * side.step[0], out * side.step[1], side % 2 * math.pi / 2, name="wall"
        )

    def parts(self, theme: Theme) -> list[Part]:
        return self.papered(theme.textures.get("walls") or _mural())

    def papered(self, texture: Texture) -> list[Part]:
        """In lengths of about a tile. The mural runs clockwise, from the north-west corner."""
        east, north = self._half_size
        corners = [(-east, north), (east, north), (east, -north), (-east, -north), (-east, north)]
        counts = [round(math.dist(*ends) / TILE_SIZE) for ends in pairwise(corners)]
        which = (Side.NORTH - self._side) % 4
        posts = np.linspace(corners[which], corners[which + 1], counts[which] + 1).tolist()
        parts = []
        for n, (left, right) in enumerate(pairwise(posts), sum(counts[:which])):
            wall = face([(*left, 0.0), (*right, 0.0), (*right, WALL_HEIGHT), (*left, WALL_HEIGHT)])
            start = n % TILES_PER_MURAL * (1 / TILES_PER_MURAL)
            parts.append(Part(wall, texture, (start, start + 1 / TILES_PER_MURAL)))
        return parts

    def category(self, eye: Point, phase: int) -> None:
        return None


@lru_cache(16)
def _species(theme: Theme) -> list[Mesh]:
    bark, needles = theme.colours["bark"], theme.colours["needles"]
    trunk = lathe([(TRUNK_RADIUS, 0.0), (0.7 * TRUNK_RADIUS, 0.15)], 6, bark)
    tiers = [(0.088, 0.115, 0.24), (0.068, 0.185, 0.3), (0.046, 0.25, 0.35)]
    pine = joined(trunk, *(lathe([(r, low), (0.0, high)], 8, needles) for r, low, high in tiers))
    crown = [
        (0.0, 0.115),
        (0.058, 0.135),
        (0.086, 0.185),
        (0.074, 0.24),
        (0.036, 0.276),
        (0.0, 0.282),
    ]
    return [*[pine] * PINES, *(trunk + lathe(crown, 7, colour) for colour in LEAVES)]


@cache
def _mural() -> Texture:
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
    return Texture(image, fine_detail=False)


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
