"""Stage one: from the scene's faces to polygons on the image.

Corners stay homogeneous, (x * depth, y * depth, depth). The cross product of two is then the
image line through them even if one is behind the camera, so no face has to be cut up.
"""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_inline
from platepatrol.core.optics import NEAR
from platepatrol.envs.engine.render.fast.machine import lowest_bit
from platepatrol.envs.engine.render.fast.records import BOTTOM, TOP, Eye
from platepatrol.envs.engine.render.fast.simd import (
    LANES,
    Lanes,
    bits,
    lane_of,
    load,
    spread,
    to_double,
    where,
)

SMALLEST_FACE = 0.1
"""Square pixels. A plain face that could not look larger than this is left out."""

_Triple = tuple[Any, Any, Any]
"""Of numbers, or of lanes."""
_Quad = tuple[_Triple, _Triple, _Triple, _Triple]
_Matrix = tuple[_Triple, _Triple, _Triple, _Triple]
"""From a point to its homogeneous place on the image: three rows, and what is added to them."""


@jit_inline
def project_scene(
    scene: tuple[Array, Array, Array, Array], eye: Eye, polygons: Array, extents: Array
) -> int:
    """Fill `polygons` and `extents` with the faces that may be in view, and count them."""
    parts, groups, poses, textures = scene
    origin, orientation, size, focal_length = eye
    across, down = (size[0] / 2, -focal_length, 0.0), (size[1] / 2, 0.0, -focal_length)
    lens = across, down, (1.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    axis, w = orientation[:3], -orientation[3]
    camera = _composed(lens, _turned((-origin[0], -origin[1], -origin[2]), axis, w), axis, w)
    count = 0
    for index in range(len(parts)):
        part, texture = parts[index], textures[index]
        place = poses[index, 0], poses[index, 1], poses[index, 2]
        axis, w = (poses[index, 3], poses[index, 4], poses[index, 5]), poses[index, 6]
        x, y, z = _turned((part.centre[0], part.centre[1], part.centre[2]), axis, w)
        centre = _seen(camera, (place[0] + x, place[1] + y, place[2] + z))
        if not _ball_in_view(centre, part.radius, size, focal_length):
            continue
        matrix = _composed(camera, place, axis, w)
        own_eye = _turned(
            (origin[0] - place[0], origin[1] - place[1], origin[2] - place[2]), axis, -w
        )
        pixel = max(centre[2] - part.radius, 0.0) / focal_length
        least_area = 0.0 if texture >= 0 else SMALLEST_FACE * pixel * pixel
        for n in range(np.uint64(part.first_group), np.uint64(part.end_group)):
            faces = groups[n]
            if faces.area[0] < least_area:
                break
            shown = bits(_facing(faces, own_eye) & (load(faces.area, 0) >= least_area))
            if shown:
                count = _add_faces(
                    faces, shown, part, texture, matrix, size, polygons, extents, count
                )
    return count


@jit_inline
def _facing(faces: Any, eye: _Triple) -> Lanes:
    return to_double(load(faces.offset, 0)) < _dot(_loaded(faces.normal, 0), eye)


@jit_inline
def _add_faces(
    faces: Any,
    shown: int,
    part: Any,
    texture: int,
    matrix: _Matrix,
    size: tuple[int, int],
    polygons: Array,
    extents: Array,
    count: int,
) -> int:
    """Add those of the lanes in `shown` that cover any pixel's centre. Returns the new count."""
    a, b = _seen(matrix, _loaded(faces.corners, 0)), _seen(matrix, _loaded(faces.corners, 1))
    c, d = _seen(matrix, _loaded(faces.corners, 2)), _seen(matrix, _loaded(faces.corners, 3))
    left, right, top, bottom = _bounds((a, b, c, d))
    left, right = math.ceil(max(left, 0) - 0.501), math.ceil(min(right, size[0]) - 0.499)
    top, bottom = math.ceil(max(top, 0) - 0.5), math.ceil(min(bottom, size[1]) - 0.5)
    shown &= bits((left < right) & (top < bottom))
    while shown:
        lane, shown, polygon = lowest_bit(shown), shown & (shown - 1), polygons[np.uint64(count)]
        corners = _one_of(a, lane), _one_of(b, lane), _one_of(c, lane), _one_of(d, lane)
        polygon.colour, polygon.object_id = faces.colour[lane], part.object_id
        extents[TOP, count], extents[BOTTOM, count] = lane_of(top, lane), lane_of(bottom, lane)
        count += _shape(polygon, corners, texture, part.texture_corners)
    return count


@jit_inline
def _bounds(corners: _Quad) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Left, right, top and bottom of what lies beyond the near plane."""
    bounds = spread(math.inf), spread(-math.inf), spread(math.inf), spread(-math.inf)
    for n in range(4):
        (x, y, depth), (next_x, next_y, next_depth) = corners[n], corners[(n + 1) % 4]
        nearness = 1 / depth
        bounds = _widened(bounds, x * nearness, y * nearness, depth >= NEAR)
        crosses = (depth >= NEAR) != (next_depth >= NEAR)
        if bits(crosses):
            share = (NEAR - depth) / (next_depth - depth)
            column, row = (x + share * (next_x - x)) / NEAR, (y + share * (next_y - y)) / NEAR
            bounds = _widened(bounds, column, row, crosses)
    return bounds


@jit_inline
def _widened(bounds: Any, x: Lanes, y: Lanes, counts: Lanes) -> Any:
    x, y = where(counts, x, math.nan), where(counts, y, math.nan)
    return min(x, bounds[0]), max(x, bounds[1]), min(y, bounds[2]), max(y, bounds[3])


@jit_inline
def _shape(polygon: Any, corners: _Quad, texture: int, uv: Array) -> bool:
    """Set its planes and edges. False if it is seen edge on."""
    a, b, c, d = corners
    sides = _cross(c, b), _cross(a, c), _cross(b, a)
    volume, polygon.texture = _dot(a, sides[0]), texture
    _set_plane(polygon.nearness, sides, volume, (1.0, 1.0, 1.0))
    if texture >= 0:
        _set_plane(polygon.u, sides, volume, (uv[0, 0], uv[1, 0], uv[2, 0]))
        _set_plane(polygon.v, sides, volume, (uv[0, 1], uv[1, 1], uv[2, 1]))
    nearness = polygon.nearness
    _set_edge(polygon.edges[0], sides[2])
    _set_edge(polygon.edges[1], sides[0])
    _set_edge(polygon.edges[2], _cross(d, c))
    _set_edge(polygon.edges[3], _cross(a, d))
    _set_edge(polygon.edges[4], (-nearness[0], -nearness[1], 1 / NEAR - nearness[2]))
    return bool(volume > 1e-12)


@jit_inline
def _set_plane(plane: Array, sides: _Triple, volume: float, values: _Triple) -> None:
    """The plane over the image of a quantity / depth, from its values at three corners."""
    for k in range(3):
        plane[k] = _dot(values, (sides[0][k], sides[1][k], sides[2][k])) * (1 / volume)


@jit_inline
def _set_edge(edge: Array, line: _Triple) -> None:
    """Inside is where across * x + down * y + constant >= 0. The rows already bound level edges."""
    across, down, constant = line
    scale, tolerance = -1 / across, 1e-9 * abs(down)
    edge[0] = down * scale
    edge[1] = constant * scale if across > tolerance else -math.inf
    edge[2] = constant * scale if across < -tolerance else math.inf


@jit_inline
def _ball_in_view(
    centre: _Triple, radius: float, size: tuple[int, int], focal_length: float
) -> bool:
    x, y, depth = centre
    across, down = size[0] / 2, size[1] / 2
    beside, beyond = abs(x - across * depth) - across * depth, abs(y - down * depth) - down * depth
    return bool(
        (beside < radius * math.sqrt(focal_length**2 + across**2))
        & (beyond < radius * math.sqrt(focal_length**2 + down**2))
    )


@jit_inline
def _composed(matrix: _Matrix, place: _Triple, axis: _Triple, w: float) -> _Matrix:
    """The same, for points in the frame of a body at `place` that is turned by a quaternion."""
    x, y, depth, _ = matrix
    return (
        _turned(x, axis, -w),
        _turned(y, axis, -w),
        _turned(depth, axis, -w),
        _seen(matrix, place),
    )


@jit_inline
def _turned(vector: _Triple, axis: _Triple, w: float) -> _Triple:
    """By a quaternion. With `w` negated, that turns it back."""
    once = _cross(axis, vector)
    twice = _cross(axis, once)
    return (
        vector[0] + 2 * (w * once[0] + twice[0]),
        vector[1] + 2 * (w * once[1] + twice[1]),
        vector[2] + 2 * (w * once[2] + twice[2]),
    )


@jit_inline
def _seen(matrix: _Matrix, point: _Triple) -> _Triple:
    x, y, depth, added = matrix
    return _dot(x, point) + added[0], _dot(y, point) + added[1], _dot(depth, point) + added[2]


@jit_inline
def _loaded(vectors: Array, index: int) -> _Triple:
    first = 3 * LANES * index
    x, y, z = load(vectors, first), load(vectors, first + LANES), load(vectors, first + 2 * LANES)
    return to_double(x), to_double(y), to_double(z)


@jit_inline
def _one_of(vectors: _Triple, lane: int) -> _Triple:
    return lane_of(vectors[0], lane), lane_of(vectors[1], lane), lane_of(vectors[2], lane)


@jit_inline
def _cross(a: _Triple, b: _Triple) -> _Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jit_inline
def _dot(a: _Triple, b: _Triple) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
