"""Stage three: from runs to pixels."""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Quaternion
from platepatrol.core.jit import jit_inline
from platepatrol.envs.engine.render.fast.atlas import LEVELS, PATCH_BITS
from platepatrol.envs.engine.render.fast.machine import BLOCK, prefetch, put_block, put_pixels
from platepatrol.envs.engine.render.fast.records import BACKDROP
from platepatrol.envs.engine.render.fast.simd import (
    LANES,
    Lanes,
    gather,
    lane_of,
    load,
    spread,
    to_whole,
)
from platepatrol.envs.engine.render.scene import SKY
from platepatrol.envs.engine.render.sky import sky_colour

_TAPS = 4
"""Samples along a pixel's footprint, which keep thin lines on the ground visible far ahead."""
_MOST_BEND = 0.1
"""Pixels by which a texture may slip, where perspective is left out of a stretch of a row."""
_SHORTEST_LEAP = 4
"""Pixels. Any less is not worth another look at the texture."""
_ROWS_AHEAD = 6, 7
"""Of a texture that is too large for the cache: those to fetch now, for the image's next rows."""
_WHITE = 0xFFFFFF
_RED_BLUE, _GREEN = 0xFF00FF, 0x00FF00  # with room between, so one product weights both
_COUNT, _COUNT_SINGLY = np.arange(LANES, dtype=np.int32), np.arange(LANES, dtype=np.float32)
_ONE = 1 << 16  # a texel, in fixed point
_SHRINK = 0.5 ** np.arange(LEVELS)


@jit_inline
def paint_colour(
    runs: Array,
    polygons: Array,
    sheets: Array,
    texels: Array,
    view: tuple[Array, Quaternion, float],
    band: Array,
    image: Array,
) -> None:
    """Each row is made in `band`, and then copied into the image.

    `view` is the sky's shades, and the camera's orientation and focal length.
    """
    height, width, _ = image.shape
    for n in range(len(runs)):
        run = runs[n]
        row, start, end = run.row, run.start, run.end
        polygon, pixels = polygons[max(run.polygon, 0)], band[row & (LANES - 1)]
        if run.polygon == BACKDROP:
            _fill(pixels, start, end, sky_colour(*view, height, row))
        elif polygon.texture < 0:
            _fill(pixels, start, end, polygon.colour)
        else:
            if sheets[polygon.texture, 0].fine_detail:
                _paint_filtered(pixels, start, end, row + 0.5, polygon, texels, sheets)
            else:
                _paint_nearest(pixels, start, end, row + 0.5, polygon, texels, sheets)
            if polygon.colour != _WHITE:
                _dim(pixels, start, end, (polygon.colour & 0xFF) + 1)
        if end == width:
            _copy(pixels, image[row].flat, 3 * width)


@jit_inline
def paint_depth(runs: Array, polygons: Array, depth: Array) -> None:
    for run in runs:
        slope = base = np.float32(0)
        if run.polygon != BACKDROP:
            nearness = polygons[run.polygon].nearness
            slope = np.float32(nearness[0])
            base = np.float32(_at(nearness, run.start + 0.5, run.row + 0.5))
        stretch = depth[run.row, run.start : run.end]
        for n in range(len(stretch)):
            stretch[n] = np.float32(1) / (base + slope * np.float32(np.int32(n)))


@jit_inline
def paint_ids(runs: Array, polygons: Array, ids: Array) -> None:
    for run in runs:
        object_id = SKY if run.polygon == BACKDROP else polygons[run.polygon].object_id
        for column in range(np.uint64(run.start), np.uint64(run.end)):
            ids[run.row, column] = object_id


@jit_inline
def _paint_nearest(
    pixels: Array, start: int, end: int, y: float, polygon: Any, texels: Array, sheets: Array
) -> None:
    """One texel for each pixel, from the level that suits the middle of the run."""
    full = sheets[polygon.texture, 0]
    _, _, du_dx, dv_dx, du_dy, dv_dy = _footprint(polygon, (start + end) / 2, y, full)
    level = _level_for(min(max(abs(du_dx), abs(dv_dx)), max(abs(du_dy), abs(dv_dy))))
    sheet = sheets[polygon.texture, level]
    first, width, height, pitch = sheet.first, sheet.width, sheet.height, sheet.pitch
    single, x = np.float32, start + 0.5
    near, near_step = single(_at(polygon.nearness, x, y)), single(polygon.nearness[0])
    u, u_step = single(_at(polygon.u, x, y) * width), single(polygon.u[0] * width)
    v, v_step = single(_at(polygon.v, x, y) * height), single(polygon.v[0] * height)
    for n in range(0, end - start, LANES):
        steps = load(_COUNT_SINGLY, 0) + n
        depth = 1 / (near + near_step * steps)
        column = to_whole(max(min((u + u_step * steps) * depth, width - 1), 0))
        line = to_whole(max(min((v + v_step * steps) * depth, height - 1), 0))
        places = first + line * pitch + column
        put_pixels(pixels, start + n, gather(texels, places))
        for rows in _ROWS_AHEAD:
            prefetch(texels, lane_of(places, 0) + rows * pitch)


@jit_inline
def _paint_filtered(
    pixels: Array, start: int, end: int, y: float, polygon: Any, texels: Array, sheets: Array
) -> None:
    """In stretches that are straight in the texture. On the ground, most runs are one."""
    nearness, full = polygon.nearness, sheets[polygon.texture, 0]
    while start < end:
        straight = 2 * math.sqrt(_MOST_BEND * abs(_at(nearness, start + 0.5, y) / nearness[0]))
        count = int(_within(straight, end - start - 1.0)) + 1
        u, v, du_dx, dv_dx, du_dy, dv_dy = _footprint(polygon, start + count / 2, y, full)
        across, down = max(abs(du_dx), abs(dv_dx)), max(abs(du_dy), abs(dv_dy))
        level = _level_for(max(min(across, down), max(across, down) / _TAPS))
        sheet, shrink = sheets[polygon.texture, level], _SHRINK[level]
        length = max(across, down) * shrink
        du, dv = (du_dx, dv_dx) if across > down else (du_dy, dv_dy)
        tap = 0.0 if length < 1.5 else shrink * min(1 / _TAPS, 1.5 / length) * _ONE
        _paint_stretch(
            pixels,
            start,
            start + count,
            texels,
            sheet,
            _steps(u * shrink, du_dx * shrink, count, sheet.width),
            _steps(v * shrink, dv_dx * shrink, count, sheet.height),
            (int(du * tap), int(dv * tap)),
        )
        start += count


@jit_inline
def _steps(middle: float, step: float, count: int, size: int) -> tuple[int, int]:
    """The first place and the step, in fixed point, held inside the texture."""
    reach = step * (count - 1) / 2
    first, last = _within(middle - reach, float(size)), _within(middle + reach, float(size))
    return int(first * _ONE), int((last - first) * _ONE / max(count - 1, 1))


@jit_inline
def _paint_stretch(
    pixels: Array,
    column: int,
    end: int,
    texels: Array,
    sheet: Any,
    across: tuple[int, int],
    down: tuple[int, int],
    tap: tuple[int, int],
) -> None:
    """Filter where the texture has detail, and leap across its plain areas."""
    (u, du), (v, dv) = across, down
    first, pitch = sheet.first, sheet.pitch
    patches, patch_pitch = sheet.patches, (sheet.width >> PATCH_BITS) + 1
    pixels_per_texel = int(256 * _ONE / (max(abs(du), abs(dv)) + 1))  # in 256ths
    tap_reach = max(abs(tap[0]), abs(tap[1])) * (_TAPS - 1) // 2 // _ONE
    while column < end:
        texel = texels[
            np.uint64(patches + (v >> 16 + PATCH_BITS) * patch_pitch + (u >> 16 + PATCH_BITS))
        ]
        leap = 1 + (((texel >> 24 & 255) - 1 - tap_reach) * pixels_per_texel >> 8)
        if leap >= min(_SHORTEST_LEAP, end - column):
            _fill(pixels, column, min(column + leap, end), texel)
        else:
            leap, steps = LANES, min(load(_COUNT, 0), end - column - 1)
            us, vs = u + steps * du, v + steps * dv
            if tap[0] | tap[1]:
                put_pixels(pixels, column, _average(texels, first, pitch, us, vs, tap))
            else:
                put_pixels(pixels, column, _bilinear(texels, first, pitch, us, vs))
        column, u, v = column + leap, u + leap * du, v + leap * dv


@jit_inline
def _footprint(polygon: Any, x: float, y: float, sheet: Any) -> tuple[float, ...]:
    """The place in a sheet's texels, and how that place changes across and down."""
    nearness, width, height = polygon.nearness, sheet.width, sheet.height
    depth = 1 / _at(nearness, x, y)
    u, v = _at(polygon.u, x, y) * depth, _at(polygon.v, x, y) * depth
    return (
        u * width,
        v * height,
        (polygon.u[0] - u * nearness[0]) * depth * width,
        (polygon.v[0] - v * nearness[0]) * depth * height,
        (polygon.u[1] - u * nearness[1]) * depth * width,
        (polygon.v[1] - v * nearness[1]) * depth * height,
    )


@jit_inline
def _level_for(footprint: float) -> int:
    """The level at which a footprint, in full-size texels, is nearest to one texel."""
    level = 0
    for n in range(LEVELS - 1):
        level += footprint > 1.5 * (1 << n)
    return level


@jit_inline
def _bilinear(texels: Array, first: int, pitch: int, u: Lanes, v: Lanes) -> Lanes:
    u, v = u - _ONE // 2, v - _ONE // 2
    above, right = first + (v >> 16) * pitch + (u >> 16), u >> 8 & 255
    below = above + pitch
    top = _mix(gather(texels, above), gather(texels, above + 1), right)
    bottom = _mix(gather(texels, below), gather(texels, below + 1), right)
    return _mix(top, bottom, v >> 8 & 255)


@jit_inline
def _average(
    texels: Array, first: int, pitch: int, u: Lanes, v: Lanes, tap: tuple[int, int]
) -> Lanes:
    """The mean of texels spaced evenly along a long, thin footprint."""
    u, v = u - (tap[0] * (_TAPS - 1) >> 1), v - (tap[1] * (_TAPS - 1) >> 1)
    red_blue = green = spread(np.int32(0))
    for _ in range(_TAPS):
        texel = gather(texels, first + (v >> 16) * pitch + (u >> 16))
        red_blue, green = red_blue + (texel & _RED_BLUE), green + (texel & _GREEN)
        u, v = u + tap[0], v + tap[1]
    return _packed(red_blue * (256 // _TAPS), green * (256 // _TAPS))


@jit_inline
def _mix(a: Lanes, b: Lanes, share_of_b: Lanes) -> Lanes:
    share_of_a = 256 - share_of_b
    return _packed(
        (a & _RED_BLUE) * share_of_a + (b & _RED_BLUE) * share_of_b,
        (a & _GREEN) * share_of_a + (b & _GREEN) * share_of_b,
    )


@jit_inline
def _packed(red_blue: Lanes, green: Lanes) -> Lanes:
    """A colour, from sums whose weights add up to 256."""
    return red_blue >> 8 & _RED_BLUE | green >> 8 & _GREEN


@jit_inline
def _within(value: Any, most: Any) -> Any:
    """From 0 to `most`, even if `value` is not a number."""
    value = value if value < most else most
    return value if value > 0 else np.float32(0)


@jit_inline
def _at(plane: Array, x: float, y: float) -> float:
    return float(plane[0] * x + plane[1] * y + plane[2])


@jit_inline
def _fill(pixels: Array, start: int, end: int, colour: int) -> None:
    while True:
        put_block(pixels, start, colour)
        start += BLOCK
        if start >= end:
            return


# These count in unsigned numbers: a loop that might index from the end does not vectorise.


@jit_inline
def _dim(pixels: Array, start: int, end: int, brightness: int) -> None:
    for n in range(np.uint64(3 * start), np.uint64(3 * end)):
        pixels[n] = pixels[n] * brightness >> 8


@jit_inline
def _copy(source: Array, target: Array, count: int) -> None:
    for n in range(np.uint64(count)):
        target[n] = source[n]
