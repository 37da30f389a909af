"""Grey pictures that the conditions are cut from. They are the same in every episode."""

from collections.abc import Callable
from functools import cache, lru_cache

import cv2
import numpy as np

from platepatrol.core.arrays import Array

SIDE = 1024
"""Of those that repeat without a seam."""


@cache
def dapples() -> Array:
    """About half in shade, with crisp edges."""
    return _levels(0.5 + 4 * _clouds((12, 32, 96), (1.0, 0.55, 0.22), seed=1))


@cache
def blotches() -> Array:
    return _levels(0.5 + 0.42 * _clouds((16, 48, 160), (0.8, 0.8, 0.5), seed=2))


@lru_cache(8)
def toned(pattern: Callable[[], Array], least: float, most: float) -> Array:
    """As shares between those two, but for the first texel: it stands for the sky, and is 0."""
    shares = _levels(least + (most - least) / 255 * pattern().astype(np.float32))
    shares[0, 0] = 0
    return shares


@lru_cache(4)
def streaks(width: int, height: int, strength: float) -> Array:
    """Larger than a frame, so that each frame can show another part."""
    random = np.random.default_rng(3)
    # Drawn large, so that at any size a streak is the same share of the picture.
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


def _levels(shares: Array) -> Array:
    return np.asarray(255 * shares.clip(0, 1), np.uint8)
