"""Stage three: from runs to pixels."""

from typing import Any

import numpy as np

from platepatrol.compiled import Array, kernel
from platepatrol.envs.render.fast.atlas import LEVELS, Atlas
from platepatrol.envs.render.fast.records import BACKDROP
from platepatrol.envs.render.scene import SKY

_MOST_TAPS = 4
"""Samples along a pixel's footprint, which keep thin lines on the ground visible far ahead."""
_STRIDE = 4
"""Pixels filtered at a time, so few that perspective hardly bends them."""
_WHITE = 0xFFFFFF
# Spread out to 16 bits each, all three channels are weighted by one multiplication.
_SPREAD = 0x00FF00FF00FF


@kernel
def paint_colour(
    runs: Array,
    polygons: Array,
    colours: Array,
    textures: Array,
    atlas: Atlas,
    sky: Array,
    image: Array,
) -> None:
    """`image` has one row of bytes for each row of pixels."""
    texels, levels, fine_detail = atlas
    width = image.shape[1] // 3
    pixels, scratch = np.empty(width, np.uint32), np.empty(width, np.uint32)
    row = start = 0
    for run in runs:
        if run.polygon == BACKDROP:
            _fill(pixels, start, run.end, sky[row, 0] | sky[row, 1] << 8 | sky[row, 2] << 16)
        else:
            polygon = polygons[run.polygon]
            colour, texture = colours[polygon.face], textures[polygon.part]
            if texture < 0:
                _fill(pixels, start, run.end, colour)
            else:
                if fine_detail[texture]:
                    _paint_filtered(
                        pixels, start, run.end, row + 0.5, polygon, texels, levels[texture]
                    )
                else:
                    _paint_nearest(
                        pixels, start, run.end, row + 0.5, polygon, texels, levels[texture], scratch
                    )
                if colour != _WHITE:
                    _dim(pixels, start, run.end, (colour & 0xFF) + 1)
        start = run.end
        if start == width:
            _unpack(pixels, image[row])
            row, start = row + 1, 0


@kernel
def paint_depth_and_ids(
    runs: Array, polygons: Array, object_ids: Array, depth: Array, ids: Array
) -> None:
    row = start = 0
    for run in runs:
        object_id, slope, base = SKY, 0.0, 0.0
        if run.polygon != BACKDROP:
            polygon = polygons[run.polygon]
            object_id = object_ids[polygon.part]
            slope, base = polygon.nearness[0], _at(polygon.nearness, 0.5, row + 0.5)
        for column in range(np.uint32(start), np.uint32(run.end)):
            depth[row, column], ids[row, column] = 1 / (base + slope * column), object_id
        row, start = (row + 1, 0) if run.end == depth.shape[1] else (row, run.end)


@kernel
def _paint_nearest(
    pixels: Array,
    start: int,
    end: int,
    y: float,
    polygon: Any,
    texels: Array,
    levels: Array,
    scratch: Array,
) -> None:
    """One texel for each pixel, from the level that suits the middle of the run."""
    _, _, _, du_dx, dv_dx, du_dy, dv_dy = _footprint(polygon, (start + end) / 2, y, levels)
    level = _level_for(min(max(abs(du_dx), abs(dv_dx)), max(abs(du_dy), abs(dv_dy))))
    first, width, height = levels[level, 0], levels[level, 1], levels[level, 2]
    single, x = np.float32, start + 0.5
    near, near_step = single(_at(polygon.nearness, x, y)), single(polygon.nearness[0])
    u, u_step = single(_at(polygon.u, x, y) * width), single(polygon.u[0] * width)
    v, v_step = single(_at(polygon.v, x, y) * height), single(polygon.v[0] * height)
    zero, last_u, last_v = single(0), single(width - 1), single(height - 1)
    # Finding all the texels first, in single precision, lets that loop run eight wide.
    for n in range(end - start):
        step = single(np.int32(n))
        depth = single(1) / (near + near_step * step)
        column = np.int32(min(max((u + u_step * step) * depth, zero), last_u))
        line = np.int32(min(max((v + v_step * step) * depth, zero), last_v))
        scratch[n] = first + line * width + column
    for n in range(end - start):
        pixels[np.uint32(start + n)] = texels[scratch[n]]


@kernel
def _paint_filtered(
    pixels: Array, start: int, end: int, y: float, polygon: Any, texels: Array, levels: Array
) -> None:
    """Filter where the texture has detail, and leap across its plain areas."""
    while start < end:
        depth, u, v, du_dx, dv_dx, du_dy, dv_dy = _footprint(polygon, start + 0.5, y, levels)
        across, down = max(abs(du_dx), abs(dv_dx)), max(abs(du_dy), abs(dv_dy))
        longest = max(across, down)
        level = _level_for(max(min(across, down), longest / _MOST_TAPS))
        sheet = levels[level, 0], levels[level, 1], levels[level, 2]
        shrink = _SHRINK[level]
        texel = _texel(texels, sheet, int(u * shrink), int(v * shrink))
        room = ((texel >> 24) << level) - longest / 2
        if room > _STRIDE * across:
            # Perspective lengthens the steps as the surface recedes.
            leap = room / (across + room * max(-polygon.nearness[0] * depth, 0.0))
            stop = start + 1 + int(min(leap, end - start - 1))
            _fill(pixels, start, stop, texel)
        else:
            stop = min(start + _STRIDE, end)
            taps = min(int(longest * shrink + 0.5), _MOST_TAPS)
            du, dv = (du_dx, dv_dx) if across > down else (du_dy, dv_dy)
            for column in range(start, stop):
                if taps <= 1:
                    colour = _bilinear(texels, sheet, u * shrink, v * shrink)
                else:
                    colour = _average(
                        texels, sheet, u * shrink, v * shrink, du * shrink, dv * shrink
                    )
                pixels[np.uint32(column)] = colour
                u, v = u + du_dx, v + dv_dx
        start = stop


_SHRINK = 0.5 ** np.arange(LEVELS)


@kernel
def _footprint(polygon: Any, x: float, y: float, levels: Array) -> tuple[float, ...]:
    """Depth, the place in full-size texels, and how that place changes across and down."""
    nearness, width, height = polygon.nearness, levels[0, 1], levels[0, 2]
    depth = 1 / _at(nearness, x, y)
    u, v = _at(polygon.u, x, y) * depth, _at(polygon.v, x, y) * depth
    return (
        depth,
        u * width,
        v * height,
        (polygon.u[0] - u * nearness[0]) * depth * width,
        (polygon.v[0] - v * nearness[0]) * depth * height,
        (polygon.u[1] - u * nearness[1]) * depth * width,
        (polygon.v[1] - v * nearness[1]) * depth * height,
    )


@kernel
def _level_for(footprint: float) -> int:
    """The level at which a footprint, in full-size texels, is nearest to one texel."""
    level = 0
    while footprint > 1.5 and level < LEVELS - 1:
        footprint, level = footprint / 2, level + 1
    return level


@kernel
def _bilinear(texels: Array, sheet: tuple[int, int, int], u: float, v: float) -> int:
    # In 256ths of a texel, from the centre of the first.
    across, down = int(u * 256) - 128, int(v * 256) - 128
    column, line, right, lower = across >> 8, down >> 8, across & 255, down & 255
    top = _mix(
        _spread(_texel(texels, sheet, column, line)),
        _spread(_texel(texels, sheet, column + 1, line)),
        right,
    )
    line += 1
    bottom = _mix(
        _spread(_texel(texels, sheet, column, line)),
        _spread(_texel(texels, sheet, column + 1, line)),
        right,
    )
    return _gather(_mix(top, bottom, lower))


@kernel
def _average(
    texels: Array, sheet: tuple[int, int, int], u: float, v: float, du: float, dv: float
) -> int:
    """The mean of texels spaced evenly along a long, thin footprint."""
    total = 0
    for tap in range(_MOST_TAPS):
        along = (tap + 0.5) / _MOST_TAPS - 0.5
        total += _spread(_texel(texels, sheet, int(u + along * du), int(v + along * dv)))
    return _gather((total * (256 // _MOST_TAPS) >> 8) & _SPREAD)


@kernel
def _texel(texels: Array, sheet: tuple[int, int, int], column: int, line: int) -> int:
    first, width, height = sheet
    index = first + min(max(line, 0), height - 1) * width + min(max(column, 0), width - 1)
    return int(np.int64(texels[np.uint64(index)]))


@kernel
def _spread(colour: int) -> int:
    return (colour & 0xFF00FF) | (colour & 0xFF00) << 24


@kernel
def _gather(spread: int) -> int:
    return (spread & 0xFF00FF) | spread >> 24 & 0xFF00


@kernel
def _mix(a: int, b: int, share_of_b: int) -> int:
    return (a * (256 - share_of_b) + b * share_of_b) >> 8 & _SPREAD


@kernel
def _at(plane: Array, x: float, y: float) -> float:
    return float(plane[0] * x + plane[1] * y + plane[2])


# These count in unsigned numbers: a loop that might index from the end does not vectorise.


@kernel
def _fill(pixels: Array, start: int, end: int, colour: int) -> None:
    for column in range(np.uint64(start), np.uint64(end)):
        pixels[column] = colour


@kernel
def _dim(pixels: Array, start: int, end: int, brightness: int) -> None:
    for column in range(np.uint64(start), np.uint64(end)):
        pixels[column] = _gather(_mix(0, _spread(pixels[column]), brightness))


@kernel
def _unpack(pixels: Array, rgb: Array) -> None:
    for column in range(len(pixels)):
        pixel = pixels[column]
        rgb[3 * column], rgb[3 * column + 1], rgb[3 * column + 2] = pixel, pixel >> 8, pixel >> 16
