"""What the conditions are made from: grey patterns, a table of noise, and drops of water."""

from collections.abc import Callable
from functools import cache, lru_cache

import cv2
import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.optics import CAMERA_SIDES

SIDE = 1024
"""The side, in texels, of the patterns that tile. They are the same in every episode."""

_STARTS = 1 << 16
GAUSSIAN = np.random.default_rng(0).standard_normal(_STARTS + 3 * CAMERA_SIDES[-1], np.float32)
"""A table of noise, of which each row of a picture takes a stretch, as sampling is too slow."""

MOST_DROPS = 16
LIFETIME = 24  # frames, after which a drop is gone and another has landed
RADII = (0.016, 0.042)  # of a drop, as fractions of the picture's height
_SLIDE = 0.002  # of the height, in each frame


@cache
def dapples() -> Array:
    """The pattern of shadows: about half in shade, with crisp edges."""
    return _levels(0.5 + 4 * _clouds((12, 32, 96), (1.0, 0.55, 0.22), seed=1))


@cache
def blotches() -> Array:
    return _levels(0.5 + 0.42 * _clouds((16, 48, 160), (0.8, 0.8, 0.5), seed=2))


@lru_cache(8)
def toned(pattern: Callable[[], Array], least: float, most: float) -> Array:
    """A pattern as flat alphas from `least` to `most`. Its first texel is the sky's, and is 0."""
    alphas = _levels(least + (most - least) / 255 * pattern().astype(np.float32))
    alphas[0, 0] = 0
    return alphas.ravel()


@lru_cache(4)
def streaks(width: int, height: int, strength: float) -> Array:
    """The rain's streaks, larger than a frame so that each frame can show another part."""
    random = np.random.default_rng(3)
    # Drawn large, so that at any size a streak is the same fraction of the picture.
    scale = max(720 / height, 1)
    canvas = np.zeros((round(2 * height * scale), min(round(1.5 * width * scale), 8192)), np.uint8)
    for _ in range(round(strength * 3400 * canvas.shape[1] / len(canvas))):
        (x, y), length = random.random(2) * canvas.shape[::-1], random.uniform(0.008, 0.045)
        end = x + length * len(canvas) * random.normal(0.16, 0.02), y + length * len(canvas)
        shade = int(random.integers(40, 150))
        cv2.line(canvas, (int(x), int(y)), (int(end[0]), int(end[1])), (shade,), 1, cv2.LINE_AA)
    return cv2.resize(canvas, (round(1.5 * width), 2 * height), interpolation=cv2.INTER_AREA)


def _clouds(cells: tuple[int, ...], weights: tuple[float, ...], seed: int) -> Array:
    """Smooth noise of several grains, with a deviation of one."""
    random, total = np.random.default_rng(seed), np.zeros((SIDE, SIDE), np.float32)
    for count, weight in zip(cells, weights, strict=True):
        places = np.arange(SIDE, dtype=np.float32) * (count / SIDE)
        grid = random.standard_normal((count, count), np.float32)
        columns, rows = np.meshgrid(places, places)
        total += weight * cv2.remap(grid, columns, rows, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
    return np.asarray((total - total.mean()) / total.std())


def _levels(fractions: Array) -> Array:
    return np.asarray(255 * fractions.clip(0, 1), np.uint8)


@lru_cache(8)
def grain(sigma: float) -> Array:
    """`GAUSSIAN` in whole levels of that deviation, with each sample once for each channel."""
    return np.asarray(np.rint(GAUSSIAN * sigma).clip(-127, 127), np.int8).repeat(3)


def row_offsets(random: np.random.Generator, rows: int) -> Array:
    """Sample where each row's stretch of `GAUSSIAN` begins."""
    return random.choice(_STARTS, rows, replace=False)


def wet_the_lens(image: Array, strength: float, seed: list[int], frame: int) -> None:
    """Draw drops on the lens. Each shows a small, upside-down copy of what is round it."""
    height, width, _ = image.shape
    rounds, age = divmod(frame, LIFETIME)
    this_round, next_round = (
        np.random.default_rng([*seed, number]).random((MOST_DROPS, 3)).tolist()
        for number in (rounds, rounds + 1)
    )
    for drop in range(round(MOST_DROPS * strength)):
        is_renewed, frames_old = divmod(age + 7 * drop % LIFETIME, LIFETIME)
        across, down, size = (next_round if is_renewed else this_round)[drop]
        radius = round(min(height, width) * (RADII[0] + size * (RADII[1] - RADII[0])))
        x, y = round(across * width), round((down + _SLIDE * frames_old) * height)
        if radius > 1 and radius <= x <= width - radius and radius <= y <= height - radius:
            _draw_drop(image, x, y, radius)


def _draw_drop(image: Array, x: int, y: int, radius: int) -> None:
    reach = 3 * radius
    around = image[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    coarse = cv2.flip(cv2.resize(around, (9, 9)), -1)
    inside = cv2.convertScaleAbs(cv2.resize(coarse, (2 * radius, 2 * radius)), alpha=1.05, beta=14)
    spot = image[y - radius : y + radius, x - radius : x + radius]
    spot[:] = cv2.blendLinear(inside, spot, *_weights(radius))


@cache
def _weights(radius: int) -> tuple[Array, Array]:
    places = (np.arange(2 * radius, dtype=np.float32) + 0.5) / radius - 1
    cover = (5 * (1 - np.hypot(places[:, None], 1.15 * places))).clip(0, 0.9)
    return cover, 1 - cover
