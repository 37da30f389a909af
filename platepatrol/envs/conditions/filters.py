"""The conditions' kernels. Each changes a band of `rows`, which begins at the picture's row `top`.

A row is plain bytes. Most filters find each pixel's alpha, from 0 to 255, and then blend a colour
in by it: short loops in narrow numbers, which vectorise.
"""

from typing import Any

import numpy as np
from numpy import float32 as single

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Vector
from platepatrol.core.jit import jit_inline, jit_nogil
from platepatrol.envs.conditions.patterns import SIDE

Noise = tuple[Array, Array]
"""A table of noise, and where in it each row begins."""
Paint = tuple[Array, Array, Array]
"""The matrix from a pixel to its place in a pattern, that pattern's alphas, and a row of colour."""

_TAPS = 8
_BLOCK = 64  # pixels of a row that are smeared alike, or passed over together
_FARTHEST = 30.0  # metres


@jit_nogil
def expose(rows: Array, top: int, gains: Array, lifts: Array, noise: Noise, sigma: float) -> None:
    gaussian, offsets = noise
    for y in range(len(rows)):
        row, grain = rows[y], gaussian[offsets[top + y] :]
        for n in range(len(row)):
            row[n] = _level(single(row[n]) * gains[n] + lifts[n] + grain[n] * single(sigma))


@jit_nogil
def add_grain(rows: Array, top: int, noise: Noise) -> None:
    """Add whole levels from a table of `patterns.grain`. Each row's offset is in pixels."""
    table, offsets = noise
    for y in range(len(rows)):
        row, grain = rows[y], table[3 * offsets[top + y] :]
        for n in range(len(row)):
            level = np.int16(np.int16(row[n]) + np.int16(grain[n]))
            row[n] = min(max(level, np.int16(0)), np.int16(255))


@jit_nogil
def fog(rows: Array, top: int, depth: Array, rays: Array, density: float, colour: Array) -> None:
    alphas, spread = _scratch(rows)
    lengths, depth = np.empty(len(alphas), single), depth[top:]
    for y in range(len(rows)):
        if (top + y) % _rows_alike(alphas) == 0 or not y:
            for x in range(len(alphas)):
                ray = _ray(rays, x, top + y - (top + y) % _rows_alike(alphas))
                lengths[x] = single(density / 8) * np.sqrt(_dot(ray, ray))
        for x in range(len(alphas)):
            # (1 + t / 8) ** -8 is near enough to exp(-t).
            left = single(1) / (single(1) + depth[y, x] * lengths[x])
            left *= left
            left *= left
            alphas[x] = np.int32(single(255) - single(255) * left * left)
        _blend(rows[y], alphas, spread, colour)


@jit_nogil
def glare(rows: Array, top: int, rays: Array, sun: Vector, strength: float, colour: Array) -> None:
    alphas, spread = _scratch(rows)
    veil, halo, core = single(0.3 * strength), single(0.56 * strength**0.8), single(1.25)
    towards_sun, falloff = (single(sun[0]), single(sun[1]), single(sun[2])), single(45 / strength)
    for y in range(len(rows)):
        if (top + y) % _rows_alike(alphas) == 0 or not y:
            for x in range(len(alphas)):
                ray = _ray(rays, x, top + y - (top + y) % _rows_alike(alphas))
                away = single(1) - _dot(ray, towards_sun) / np.sqrt(_dot(ray, ray))
                glow = halo / (single(1) + single(4) * away) + core / (single(1) + falloff * away)
                alphas[x] = _level(single(255) * (veil + glow * single(min(2 * strength, 1))))
        _scale(rows[y], 1 + 0.5 * strength)
        _blend(rows[y], alphas, spread, colour)


@jit_nogil
def rain(rows: Array, top: int, streaks: Array, corner: tuple[int, int], light: Any) -> None:
    """`light` is a gain, a row to add, and a row of the streaks' colour."""
    (gain, veil, colour), (alphas, spread) = light, _scratch(rows)
    first, left = corner[0] + top, corner[1]
    for y in range(len(rows)):
        row = rows[y]
        _scale(row, gain)
        for n in range(len(row)):
            row[n] += veil[n]
        _blend(row, streaks[first + y, left : left + len(alphas)], spread, colour)


@jit_nogil
def stain(rows: Array, top: int, depth: Array, paint: Paint) -> None:
    """Cast a pattern on to everything but the sky."""
    places, (alphas, spread) = np.empty(rows.shape[1] // 3, np.uint32), _scratch(rows)
    for y in range(len(rows)):
        _stain_row(rows[y], depth[top + y], 0, top + y, paint, (places, alphas, spread))


@jit_nogil
def stain_objects(
    rows: Array, top: int, depth: Array, ids: Array, chosen: Array, least_red: int, paint: Paint
) -> None:
    """Cast a pattern on to the `chosen` objects, where they have `least_red` or more."""
    places, (alphas, spread) = np.empty(rows.shape[1] // 3, np.uint32), _scratch(rows)
    depths, depth, ids = np.empty(_BLOCK, single), depth[top:], ids[top:]
    for y in range(len(rows)):
        for first in range(0, len(alphas), _BLOCK):
            last = min(first + _BLOCK, len(alphas))
            row, own = rows[y, 3 * first : 3 * last], ids[y, first:last]
            if not _any_chosen(own, chosen) or _reddest(row) < least_red:
                continue
            for x in range(len(own)):
                is_stained = chosen[np.uint32(own[x])] and row[3 * x] >= least_red
                depths[x] = depth[y, first + x] if is_stained else np.inf
            work = places, alphas[: len(own)], spread
            _stain_row(row, depths, first, top + y, paint, work)


@jit_nogil
def motion_blur(
    rows: Array, top: int, source: Array, focal: float, travel: float, turn: float, shake: float
) -> None:
    """Smear `source`. `travel` is in camera heights, `turn` in radians, and `shake` in pixels."""
    height, width, _ = source.shape
    pixels, smeared = source.reshape(-1), rows.reshape(-1)
    block = min(_BLOCK, max(width // 20, 1))
    starts = np.empty(_TAPS, np.uint64)
    for y in range(top, top + len(rows)):
        down = (y + 0.5 - height / 2) / focal
        zoom = travel * max(down, 0.08)
        for first in range(0, width, block):
            x = min(first, width - block)
            across = (x + block / 2 - width / 2) / focal
            dx = focal * (zoom * across + turn * (1 + across * across))
            dy = focal * (zoom + turn * across) * down
            in_picture = min(2 * min(y, height - 1 - y) / (abs(dy) + 1e-9), 1.0)
            dx, dy = np.copysign(np.sqrt((dx * in_picture) ** 2 + shake**2), dx), dy * in_picture
            for tap in range(_TAPS):
                fraction = (tap + 0.5) / _TAPS - 0.5
                column = min(max(int(x + fraction * dx + 0.5), 0), width - block)
                row = min(max(int(y + fraction * dy + 0.5), 0), height - 1)
                starts[tap] = 3 * (row * width + column)
            _average(pixels, starts, smeared, 3 * ((y - top) * width + x), 3 * block)


@jit_inline
def _average(source: Array, starts: Array, target: Array, first: int, count: int) -> None:
    a, b, c, d = starts[0], starts[1], starts[2], starts[3]
    e, f, g, h = starts[4], starts[5], starts[6], starts[7]
    for n in range(np.uint64(count)):
        total = source[a + n] + source[b + n] + source[c + n] + source[d + n]
        total += source[e + n] + source[f + n] + source[g + n] + source[h + n]
        target[np.uint64(first) + n] = np.uint16(total + np.uint16(_TAPS // 2)) >> np.uint16(3)


@jit_nogil
def _scratch(rows: Array) -> tuple[Array, Array]:
    return np.empty(rows.shape[1] // 3, np.uint8), np.empty(rows.shape[1], np.uint8)


@jit_inline
def _rows_alike(alphas: Array) -> int:
    """The number of rows that can have one value of something that changes slowly."""
    return max(len(alphas) // 320, 1)


@jit_inline
def _stain_row(row: Array, depths: Array, first: int, y: int, paint: Paint, work: Any) -> None:
    (to_pattern, texels, colour), (places, alphas, spread) = paint, work
    solid = np.int32(0)
    for x in range(len(alphas)):
        solid |= np.int32(depths[x] < single(_FARTHEST))
    if not solid:
        return
    for x in range(len(alphas)):
        places[x] = _place(to_pattern, first + x, y, depths[x])
    for x in range(len(alphas)):
        alphas[x] = texels[places[x]]
    _blend(row, alphas, spread, colour)


@jit_inline
def _any_chosen(ids: Array, chosen: Array) -> bool:
    lowest = highest = ids[0]
    for x in range(len(ids)):
        lowest, highest = min(lowest, ids[x]), max(highest, ids[x])
    if lowest == highest:
        return bool(chosen[lowest])
    found = False
    for x in range(len(ids)):
        found |= chosen[np.uint32(ids[x])]
    return found


@jit_inline
def _reddest(row: Array) -> int:
    reddest = np.uint8(0)
    for x in range(len(row) // 3):
        reddest = max(reddest, row[3 * x])
    return int(reddest)


@jit_inline
def _blend(row: Array, alphas: Array, spread: Array, colour: Array) -> None:
    for x in range(len(alphas)):
        spread[3 * x] = spread[3 * x + 1] = spread[3 * x + 2] = alphas[x]
    for n in range(len(row)):
        alpha = np.uint16(spread[n])
        row[n] = np.uint16(row[n] * (np.uint16(256) - alpha) + colour[n] * alpha) >> np.uint16(8)


@jit_inline
def _scale(row: Array, gain: float) -> None:
    """Multiply a row by a gain of less than 2."""
    factor = np.uint8(128 * gain)
    for n in range(len(row)):
        row[n] = min(np.uint16(np.uint16(row[n] * factor) >> np.uint16(7)), np.uint16(255))


@jit_inline
def _level(value: single) -> np.int32:
    return min(max(np.int32(value + single(0.5)), np.int32(0)), np.int32(255))


@jit_inline
def _ray(rays: Array, x: int, y: int) -> tuple[single, single, single]:
    column = single(np.int32(x))
    return (
        single(rays[0, 0]) * column + single(rays[0, 1] * y + rays[0, 2]),
        single(rays[1, 0]) * column + single(rays[1, 1] * y + rays[1, 2]),
        single(rays[2, 0]) * column + single(rays[2, 1] * y + rays[2, 2]),
    )


@jit_inline
def _dot(a: tuple[single, single, single], b: tuple[single, single, single]) -> single:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@jit_inline
def _place(to_pattern: Array, x: int, y: int, depth: single) -> np.uint32:
    """The index in a pattern of the point that a pixel shows. The sky's is 0."""
    column, row, is_solid = single(np.int32(x)), single(y), depth < single(_FARTHEST)
    depth = depth if is_solid else single(0)
    u = (
        to_pattern[0, 0] * column + (to_pattern[0, 1] * row + to_pattern[0, 2])
    ) * depth + to_pattern[0, 3]
    v = (
        to_pattern[1, 0] * column + (to_pattern[1, 1] * row + to_pattern[1, 2])
    ) * depth + to_pattern[1, 3]
    place = np.uint32((np.int32(v) & SIDE - 1) * SIDE + (np.int32(u) & SIDE - 1))
    return place if is_solid else np.uint32(0)
