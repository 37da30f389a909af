"""Drops of water on the lens. Each shows a small, upside-down copy of what is round it."""

from functools import cache

import cv2
import numpy as np

from platepatrol.core.arrays import Array

MOST_DROPS = 16
LIFETIME = 24
"""Frames, after which a drop is gone and another has landed."""
RADII = (0.016, 0.042)
"""As shares of the picture's height."""

_SLIDE = 0.002  # of the height, in each frame


def wet_the_lens(image: Array, strength: float, seed: list[int], frame: int) -> None:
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
