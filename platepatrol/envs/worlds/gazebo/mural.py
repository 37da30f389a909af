"""The walls: a painting of a misty forest, with the tones of the original's photograph."""

from functools import cache

import cv2
import numpy as np

from platepatrol.core.arrays import Array, Colour
from platepatrol.envs.engine.render.scene import Part, Texture
from platepatrol.envs.engine.theme import Theme
from platepatrol.envs.worlds.props.forest import Wall

MEANS = ((132, 144, 142), (107, 120, 113), (92, 101, 91), (78, 88, 70), (68, 83, 56))
"""The mean colour of each fifth of the sunlit wall, from the top down."""
DEVIATIONS = (35, 38, 38, 31, 26)
"""The deviation of the grey in each of those bands."""
SUNLIT = 201 / 255
"""The brightness of that wall."""

_WIDTH, _HEIGHT = 1024, 512
_MIST, _BARK, _NEEDLES = (176, 184, 182), (62, 62, 48), (52, 78, 62)
_FERNS = (22, 32, 22), (112, 136, 82)
# In fractions of the picture's width: where a trunk meets the top and the ground, and its width.
_NEAR_TRUNKS: tuple[tuple[float, float, float, Colour], ...] = (
    (0.078, 0.108, 0.024, (76, 76, 68)),
    (0.186, 0.222, 0.06, (52, 58, 46)),
    (0.445, 0.5, 0.05, (62, 66, 58)),
    (0.512, 0.512, 0.02, (48, 50, 42)),
    (0.655, 0.585, 0.028, (58, 58, 42)),
    (0.775, 0.738, 0.024, (40, 48, 38)),
    (0.872, 0.855, 0.028, (104, 96, 86)),
)
_THICKET, _BUSH = (0.31, 0.1), (0.4, 0.11)  # where each is centred, and how far it spreads


def wall(entity: Wall, theme: Theme) -> list[Part]:
    """The mural, twice in five tiles, as bright as the sun makes it on this side."""
    parts = entity.papered(theme.textures.get("walls") or _mural())
    return [part._replace(mesh=theme.glossy(part.mesh)) for part in parts]


@cache
def _mural() -> Texture:
    random = np.random.default_rng(0)
    down = np.linspace(0, 1, _HEIGHT, dtype=np.float32)[:, None]
    image = np.full((_HEIGHT, _WIDTH, 3), _MIST, np.uint8)
    for depth in np.linspace(0.75, 0, 110):  # from far to near
        foot, width = random.random(), random.uniform(0.003, 0.012)
        lean = (0.035 if foot > 0.5 else -0.035) + random.normal(0, 0.008)
        _paint_trunk(image, foot + lean * random.random(), foot, width, _hazy(_BARK, depth))
    boughs = _noise(random, 20, 16) + _noise(random, 110, 110) + 2.2 * _hump(*_THICKET) - 1.2
    image = _blend(image, _NEEDLES, np.clip(boughs, 0, 0.85))
    for top, foot, width, colour in _NEAR_TRUNKS:
        _paint_trunk(image, top, foot, width, colour)
    image = _blend(image, _MIST, 0.4 * (1 - down) ** 2 * (1 - 0.7 * _hump(*_THICKET)))
    fronds = _noise(random, 24, 30) + _noise(random, 90, 170)
    ferns = np.clip(0.42 + 0.2 * fronds + 2.2 * _hump(*_BUSH) * (0.87 - down), 0, 1)
    undergrowth = _blend(np.full_like(image, _FERNS[0]), _FERNS[1], ferns)
    cover = np.clip(14 * (down - 0.8 + 0.2 * _hump(*_BUSH)) + 0.6 * fronds, 0, 1)
    image = _blend(image, undergrowth, cover)
    grainy = image + 3 * _noise(random, 400, 160)[..., None]
    pixels = (_toned(_toned(grainy)) / SUNLIT).clip(0, 255).astype(np.uint8)
    return Texture(np.tile(pixels, (1, 2, 1)), fine_detail=False)


def _paint_trunk(image: Array, top: float, foot: float, width: float, colour: Colour) -> None:
    outline = [
        (top - 0.4 * width, 0),
        (top + 0.4 * width, 0),
        (foot + width / 2, 1),
        (foot - width / 2, 1),
    ]
    corners = np.rint(np.multiply(outline, (_WIDTH, _HEIGHT))).astype(np.int32)
    cv2.fillConvexPoly(image, corners, colour, cv2.LINE_AA)


def _hazy(colour: Colour, depth: float) -> Colour:
    red, green, blue = (
        round(own + depth * (mist - own)) for own, mist in zip(colour, _MIST, strict=True)
    )
    return red, green, blue


def _noise(random: np.random.Generator, columns: int, rows: int) -> Array:
    """Smooth noise over the picture, from so many samples of deviation 1."""
    samples = random.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(samples, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_LINEAR))


def _hump(middle: float, spread: float) -> Array:
    """A row that is 1 at `middle`, and falls away on both sides."""
    return np.asarray(np.exp(-(((np.linspace(0, 1, _WIDTH) - middle) / spread) ** 2)), np.float32)


def _blend(image: Array, paint: Colour | Array, cover: Array) -> Array:
    over = np.empty_like(image)
    over[:] = paint
    return np.asarray(cv2.blendLinear(over, image, cover, 1 - cover))


def _toned(image: Array) -> Array:
    """The picture brought smoothly towards the measured mean and deviation of each band."""
    bands = [band.reshape(-1, 3) for band in np.array_split(image[:, ::5], len(MEANS))]
    means = np.array([band.mean(axis=0) for band in bands])
    gains = np.divide(DEVIATIONS, [band.mean(axis=1).std() for band in bands])

    def by_row(values: Array) -> Array:
        column = np.asarray(values, np.float32).reshape(len(MEANS), 1, -1)
        return np.atleast_3d(cv2.resize(column, (1, _HEIGHT), interpolation=cv2.INTER_LINEAR))

    rows = by_row(np.array(MEANS)) - by_row(means) * by_row(gains)
    return np.asarray(image * by_row(gains) + rows.repeat(_WIDTH, axis=1))
