"""Stage three: from runs to pixels, with mipmapped textures and the sky behind them."""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Quaternion
from platepatrol.core.jit import jit, jit_inline
from platepatrol.envs.engine.render.fast import simd
from platepatrol.envs.engine.render.fast.atlas import LEVELS, PATCH_BITS
from platepatrol.envs.engine.render.fast.simd import LANES, Simd
from platepatrol.envs.engine.render.fast.visibility import BACKDROP
from platepatrol.envs.engine.render.scene import SKY

_TAPS = 4
"""Samples along a pixel's footprint, which keep thin lines on the ground visible far ahead."""
_ONE_TAP = 0.7
"""A lone tap covers this much of a footprint, and so blurs as much as trilinear filtering does."""
_MOST_BEND = 0.1
"""Pixels by which a texture may slip, where perspective is left out of a stretch of a row."""
_SKY_STEP = 0.028
"""The radians of a row that share a shade of a dome, over which it changes by less than a level."""
_SHORTEST_LEAP = 4
"""A leap of fewer pixels is not worth another look at the texture."""
_ROWS_AHEAD = 6, 7
"""The rows of a texture to prefetch for the image's next rows, as it is too large to cache."""
SkyView = tuple[tuple[Array, bool, float], Quaternion, float]
"""The fields of a `Sky`, and the camera's orientation and focal length."""

_WHITE = 0xFFFFFF
_RED_BLUE, _GREEN = 0xFF00FF, 0x00FF00  # with room between, so one product weights both
_COUNT, _COUNT_FLOAT = np.arange(LANES, dtype=np.int32), np.arange(LANES, dtype=np.float32)
_ONE = 1 << 16  # a texel, in fixed point
_SHRINK = 0.5 ** np.arange(LEVELS)


@jit_inline
def paint_colour(
    runs: Array,
    polygons: Array,
    mipmaps: Array,
    texels: Array,
    view: SkyView,
    band: Array,
    image: Array,
) -> None:
    """Paint runs into `band`, and copy each finished row into the image."""
    height, width, _ = image.shape
    for n in range(len(runs)):
        run = runs[n]
        row, start, end = run.row, run.start, run.end
        polygon, pixels = polygons[max(run.polygon, 0)], band[row & (LANES - 1)]
        if run.polygon == BACKDROP:
            _paint_sky(pixels, start, end, row, (width, height), view)
        elif polygon.texture < 0:
            _fill(pixels, start, end, polygon.colour)
        else:
            if mipmaps[polygon.texture, 0].fine_detail:
                _paint_filtered(pixels, start, end, row + 0.5, polygon, texels, mipmaps)
            else:
                _paint_nearest(pixels, start, end, row + 0.5, polygon, texels, mipmaps)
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
    pixels: Array, start: int, end: int, y: float, polygon: Any, texels: Array, mipmaps: Array
) -> None:
    """Paint one texel for each pixel, from the level that suits the middle of the run."""
    full = mipmaps[polygon.texture, 0]
    _, _, du_dx, dv_dx, du_dy, dv_dy = _footprint(polygon, (start + end) / 2, y, full)
    level = _level_for(min(max(abs(du_dx), abs(dv_dx)), max(abs(du_dy), abs(dv_dy))))
    mipmap = mipmaps[polygon.texture, level]
    first, width, height, pitch = mipmap.first, mipmap.width, mipmap.height, mipmap.pitch
    single, x = np.float32, start + 0.5
    near, near_step = single(_at(polygon.nearness, x, y)), single(polygon.nearness[0])
    u, u_step = single(_at(polygon.u, x, y) * width), single(polygon.u[0] * width)
    v, v_step = single(_at(polygon.v, x, y) * height), single(polygon.v[0] * height)
    for n in range(0, end - start, LANES):
        steps = simd.load(_COUNT_FLOAT, 0) + n
        depth = 1 / (near + near_step * steps)
        column = simd.to_int32(max(min((u + u_step * steps) * depth, width - 1), 0))
        line = simd.to_int32(max(min((v + v_step * steps) * depth, height - 1), 0))
        places = first + line * pitch + column
        simd.put_pixels(pixels, start + n, simd.gather(texels, places))
        for rows in _ROWS_AHEAD:
            simd.prefetch(texels, simd.extract(places, 0) + rows * pitch)


@jit_inline
def _paint_filtered(
    pixels: Array, start: int, end: int, y: float, polygon: Any, texels: Array, mipmaps: Array
) -> None:
    """Filter a run in stretches that are straight in the texture. On the ground, most are one."""
    nearness, full = polygon.nearness, mipmaps[polygon.texture, 0]
    share = 1 / _TAPS if full.anisotropic else _ONE_TAP  # of a footprint's length, for each tap
    while start < end:
        straight = 2 * math.sqrt(_MOST_BEND * abs(_at(nearness, start + 0.5, y) / nearness[0]))
        count = int(_within(straight, end - start - 1.0)) + 1
        u, v, du_dx, dv_dx, du_dy, dv_dy = _footprint(polygon, start + count / 2, y, full)
        across, down = max(abs(du_dx), abs(dv_dx)), max(abs(du_dy), abs(dv_dy))
        level = _level_for(max(min(across, down), max(across, down) * share))
        mipmap, shrink = mipmaps[polygon.texture, level], _SHRINK[level]
        length = max(across, down) * shrink
        du, dv = (du_dx, dv_dx) if across > down else (du_dy, dv_dy)
        tap = 0.0 if length < 1.5 else shrink * min(1 / _TAPS, 1.5 / length) * _ONE
        _paint_stretch(
            pixels,
            start,
            start + count,
            texels,
            mipmap,
            _steps(u * shrink, du_dx * shrink, count, mipmap.width),
            _steps(v * shrink, dv_dx * shrink, count, mipmap.height),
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
    mipmap: Any,
    across: tuple[int, int],
    down: tuple[int, int],
    tap: tuple[int, int],
) -> None:
    """Filter where the texture has detail, and leap across its plain areas."""
    (u, du), (v, dv) = across, down
    first, pitch = mipmap.first, mipmap.pitch
    patches, patch_pitch = mipmap.patches, (mipmap.width >> PATCH_BITS) + 1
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
            leap, steps = LANES, min(simd.load(_COUNT, 0), end - column - 1)
            us, vs = u + steps * du, v + steps * dv
            if tap[0] | tap[1]:
                simd.put_pixels(pixels, column, _average(texels, first, pitch, us, vs, tap))
            else:
                simd.put_pixels(pixels, column, _bilinear(texels, first, pitch, us, vs))
        column, u, v = column + leap, u + leap * du, v + leap * dv


@jit_inline
def _footprint(polygon: Any, x: float, y: float, mipmap: Any) -> tuple[float, ...]:
    """The place in a mipmap's texels, and how that place changes across and down."""
    nearness, width, height = polygon.nearness, mipmap.width, mipmap.height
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
def _bilinear(texels: Array, first: int, pitch: int, u: Simd, v: Simd) -> Simd:
    u, v = u - _ONE // 2, v - _ONE // 2
    above, right = first + (v >> 16) * pitch + (u >> 16), u >> 8 & 255
    below = above + pitch
    top = _mix(simd.gather(texels, above), simd.gather(texels, above + 1), right)
    bottom = _mix(simd.gather(texels, below), simd.gather(texels, below + 1), right)
    return _mix(top, bottom, v >> 8 & 255)


@jit_inline
def _average(texels: Array, first: int, pitch: int, u: Simd, v: Simd, tap: tuple[int, int]) -> Simd:
    """The mean of texels spaced evenly along a long, thin footprint."""
    u, v = u - (tap[0] * (_TAPS - 1) >> 1), v - (tap[1] * (_TAPS - 1) >> 1)
    red_blue = green = simd.broadcast(np.int32(0))
    for _ in range(_TAPS):
        texel = simd.gather(texels, first + (v >> 16) * pitch + (u >> 16))
        red_blue, green = red_blue + (texel & _RED_BLUE), green + (texel & _GREEN)
        u, v = u + tap[0], v + tap[1]
    return _packed(red_blue * (256 // _TAPS), green * (256 // _TAPS))


@jit_inline
def _mix(a: Simd, b: Simd, weight_of_b: Simd) -> Simd:
    weight_of_a = 256 - weight_of_b
    return _packed(
        (a & _RED_BLUE) * weight_of_a + (b & _RED_BLUE) * weight_of_b,
        (a & _GREEN) * weight_of_a + (b & _GREEN) * weight_of_b,
    )


@jit_inline
def _packed(red_blue: Simd, green: Simd) -> Simd:
    """A colour, from sums whose weights add up to 256."""
    return red_blue >> 8 & _RED_BLUE | green >> 8 & _GREEN


@jit_inline
def _within(value: Any, most: Any) -> Any:
    """A value clamped from 0 to `most`, even if it is not a number."""
    value = value if value < most else most
    return value if value > 0 else np.float32(0)


@jit_inline
def _at(plane: Array, x: float, y: float) -> float:
    return float(plane[0] * x + plane[1] * y + plane[2])


@jit_inline
def _fill(pixels: Array, start: int, end: int, colour: int) -> None:
    while True:
        simd.put_block(pixels, start, colour)
        start += simd.BLOCK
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


@jit
def paint_sky(view: SkyView, image: Array) -> None:
    """Fill a whole image with the sky."""
    height, width, _ = image.shape
    pixels = np.empty(3 * width + simd.SPILL, np.uint8)
    for row in range(height):
        _paint_sky(pixels, 0, width, row, (width, height), view)
        _copy(pixels, image[row].flat, 3 * width)


@jit_inline
def _paint_sky(
    pixels: Array, start: int, end: int, row: int, size: tuple[int, int], view: SkyView
) -> None:
    (shades, is_dome, lean), (x, y, z, w), focal_length = view
    top, slope = len(shades) - 1, (size[1] / 2 - 0.5 - row) / focal_length
    # How far the ray through the middle of the row goes up, for each metre along the optical axis.
    rise = 2 * (x * z - y * w) + (1 - 2 * (x * x + y * y)) * slope
    if not is_dome:
        sine = max(rise / math.sqrt(1 + slope * slope), 0.0)
        _fill(pixels, start, end, shades[min(int(sine * top), top)])
        return
    north = 2 * (x * y + z * w) + 2 * (y * z - x * w) * slope
    left_rise, left_north = 2 * (y * z + x * w), 1 - 2 * (x * x + z * z)
    step = min(int(focal_length * _SKY_STEP) + 1, simd.BLOCK)
    for first in range(start - start % step, end, LANES * step):
        middles = first + step * (simd.load(_COUNT_FLOAT, 0) + 0.5)
        left = (size[0] / 2 - middles) * (1 / focal_length)
        scale = 1 / math.sqrt(1 + slope * slope + left * left)
        sines = (rise + left_rise * left) * scale * (1 - lean * (north + left_north * left) * scale)
        colours = simd.gather(shades, simd.to_int32(max(min(sines * top, top), 0)))
        for lane in range(min((end - first + step - 1) // step, LANES)):
            simd.put_block(pixels, max(first + lane * step, start), simd.extract(colours, lane))
