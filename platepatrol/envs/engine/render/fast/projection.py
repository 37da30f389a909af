"""Stage one: from the scene's faces to polygons on the image.

Corners stay homogeneous, (x * depth, y * depth, depth). The cross product of two is then the
image line through them even if one is behind the camera, so no face has to be cut up.
"""

import math
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Quaternion, Vector
from platepatrol.core.jit import jit_inline
from platepatrol.core.optics import NEAR
from platepatrol.envs.engine.render.fast import simd
from platepatrol.envs.engine.render.fast.simd import LANES, Simd
from platepatrol.envs.engine.render.scene import Scene, area_vectors

Eye = tuple[Vector, Quaternion, tuple[int, int], float]
"""A camera's position, orientation, size and focal length."""

PART = np.dtype(
    [
        ("first_group", np.int64),
        ("end_group", np.int64),
        ("object_id", np.int64),
        ("centre", np.float64, 3),  # of its bounding sphere
        ("radius", np.float64),
        ("texture_corners", np.float64, (4, 2)),
    ]
)
FACES = np.dtype(
    [
        ("area", np.float32, LANES),
        ("normal", np.float32, (3, LANES)),
        ("offset", np.float32, LANES),  # of its plane, along the normal
        ("corners", np.float32, (4, 3, LANES)),
        ("colour", np.int32, LANES),
    ]
)
"""A group of one part's faces, with one in each lane."""

EDGES = 5
"""A polygon's edges: its four sides, and the near plane."""

POLYGON = np.dtype(
    [
        ("colour", np.int32),
        ("object_id", np.int32),
        ("texture", np.int64),
        # slope, left, right: inside is from x = slope * y + left to x = slope * y + right
        ("edges", np.float64, (EDGES, 3)),
        # Each of these is a * x + b * y + c over the image.
        ("nearness", np.float64, 3),  # 1 / depth
        ("u", np.float64, 3),  # fraction of the texture's width / depth
        ("v", np.float64, 3),  # fraction of its height / depth
    ]
)
TOP, BOTTOM = 0, 1
"""The rows of the polygons' extents: the first row that each may cover, and one past the last."""

SMALLEST_FACE = 0.1
"""A plain face that could not look larger than this, in square pixels, is left out."""

_Triple = tuple[Any, Any, Any]
"""Three numbers, or three SIMD vectors."""
_Quad = tuple[_Triple, _Triple, _Triple, _Triple]
_Matrix = tuple[_Triple, _Triple, _Triple, _Triple]
"""The map from a point to its homogeneous place on the image: three rows, and an offset."""


def pack_geometry(scene: Scene) -> tuple[Array, Array]:
    """Pack a scene as `PART` and `FACES` records, with each part's largest faces first."""
    counts = np.array([len(part.mesh.corners) for part in scene.parts])
    owners, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
    corners = np.concatenate([part.mesh.corners for part in scene.parts])

    parts, sizes = np.empty(len(counts), PART), -(-counts // LANES)
    parts["end_group"] = np.cumsum(sizes)
    parts["first_group"] = parts["end_group"] - sizes
    parts["object_id"] = scene.object_ids
    parts["texture_corners"] = [part.texture_corners for part in scene.parts]
    lowest = np.minimum.reduceat(corners.min(axis=1), firsts)
    parts["centre"] = (lowest + np.maximum.reduceat(corners.max(axis=1), firsts)) / 2
    reaches = np.linalg.norm(corners - parts["centre"][owners, None], axis=2).max(axis=1)
    parts["radius"] = np.maximum.reduceat(reaches, firsts)

    normals = area_vectors(corners)
    areas = np.linalg.norm(normals, axis=1)
    colours = np.concatenate([part.mesh.colours for part in scene.parts])
    fields = {
        "area": areas,
        "normal": normals,
        "offset": (normals * corners[:, 0]).sum(axis=1),
        "corners": corners,
        "colour": colours @ np.array([1, 1 << 8, 1 << 16]),
    }
    order, ranks = np.lexsort((-areas, owners)), np.arange(len(owners)) - firsts[owners]
    groups = np.zeros(sizes.sum(), FACES)  # a spare lane has no normal, so it never faces the eye
    rows, lanes = parts["first_group"][owners] + ranks // LANES, ranks % LANES
    for name, values in fields.items():
        groups[name][rows, ..., lanes] = values[order]
    return parts, groups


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
    camera = _composed(lens, _rotate((-origin[0], -origin[1], -origin[2]), axis, w), axis, w)
    count = 0
    for index in range(len(parts)):
        part, texture = parts[index], textures[index]
        place = poses[index, 0], poses[index, 1], poses[index, 2]
        axis, w = (poses[index, 3], poses[index, 4], poses[index, 5]), poses[index, 6]
        x, y, z = _rotate((part.centre[0], part.centre[1], part.centre[2]), axis, w)
        centre = _project(camera, (place[0] + x, place[1] + y, place[2] + z))
        if not _sphere_in_view(centre, part.radius, size, focal_length):
            continue
        matrix = _composed(camera, place, axis, w)
        own_eye = _rotate(
            (origin[0] - place[0], origin[1] - place[1], origin[2] - place[2]), axis, -w
        )
        pixel = max(centre[2] - part.radius, 0.0) / focal_length
        least_area = 0.0 if texture >= 0 else SMALLEST_FACE * pixel * pixel
        for n in range(np.uint64(part.first_group), np.uint64(part.end_group)):
            faces = groups[n]
            if faces.area[0] < least_area:
                break
            shown = simd.bitmask(_facing(faces, own_eye) & (simd.load(faces.area, 0) >= least_area))
            if shown:
                count = _add_faces(
                    faces, shown, part, texture, matrix, size, polygons, extents, count
                )
    return count


@jit_inline
def _facing(faces: Any, eye: _Triple) -> Simd:
    return simd.to_float64(simd.load(faces.offset, 0)) < _dot(_load(faces.normal, 0), eye)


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
    """Add those of the lanes in `shown` that cover any pixel's centre. Return the new count."""
    a, b = _project(matrix, _load(faces.corners, 0)), _project(matrix, _load(faces.corners, 1))
    c, d = _project(matrix, _load(faces.corners, 2)), _project(matrix, _load(faces.corners, 3))
    left, right, top, bottom = _bounds((a, b, c, d))
    left, right = math.ceil(max(left, 0) - 0.501), math.ceil(min(right, size[0]) - 0.499)
    top, bottom = math.ceil(max(top, 0) - 0.5), math.ceil(min(bottom, size[1]) - 0.5)
    shown &= simd.bitmask((left < right) & (top < bottom))
    while shown:
        lane, polygon = simd.lowest_bit(shown), polygons[np.uint64(count)]
        shown &= shown - 1
        corners = _extract(a, lane), _extract(b, lane), _extract(c, lane), _extract(d, lane)
        polygon.colour, polygon.object_id = faces.colour[lane], part.object_id
        extents[TOP, count] = simd.extract(top, lane)
        extents[BOTTOM, count] = simd.extract(bottom, lane)
        count += _shape(polygon, corners, texture, part.texture_corners)
    return count


@jit_inline
def _bounds(corners: _Quad) -> tuple[Simd, Simd, Simd, Simd]:
    """Left, right, top and bottom of what lies beyond the near plane."""
    bounds = (
        simd.broadcast(math.inf),
        simd.broadcast(-math.inf),
        simd.broadcast(math.inf),
        simd.broadcast(-math.inf),
    )
    for n in range(4):
        (x, y, depth), (next_x, next_y, next_depth) = corners[n], corners[(n + 1) % 4]
        nearness = 1 / depth
        bounds = _widened(bounds, x * nearness, y * nearness, depth >= NEAR)
        crosses = (depth >= NEAR) != (next_depth >= NEAR)
        if simd.bitmask(crosses):
            fraction = (NEAR - depth) / (next_depth - depth)
            column, row = (x + fraction * (next_x - x)) / NEAR, (y + fraction * (next_y - y)) / NEAR
            bounds = _widened(bounds, column, row, crosses)
    return bounds


@jit_inline
def _widened(bounds: Any, x: Simd, y: Simd, counts: Simd) -> Any:
    x, y = simd.where(counts, x, math.nan), simd.where(counts, y, math.nan)
    return min(x, bounds[0]), max(x, bounds[1]), min(y, bounds[2]), max(y, bounds[3])


@jit_inline
def _shape(polygon: Any, corners: _Quad, texture: int, uv: Array) -> bool:
    """Set a polygon's planes and edges, and return False if it is seen edge on."""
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
    """Set an edge from a line, positive inside. The rows already bound a level edge."""
    across, down, constant = line
    scale, tolerance = -1 / across, 1e-9 * abs(down)
    edge[0] = down * scale
    edge[1] = constant * scale if across > tolerance else -math.inf
    edge[2] = constant * scale if across < -tolerance else math.inf


@jit_inline
def _sphere_in_view(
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
    """The matrix for points in the frame of a body at `place` that is turned by a quaternion."""
    x, y, depth, _ = matrix
    return (
        _rotate(x, axis, -w),
        _rotate(y, axis, -w),
        _rotate(depth, axis, -w),
        _project(matrix, place),
    )


@jit_inline
def _rotate(vector: _Triple, axis: _Triple, w: float) -> _Triple:
    """A vector turned by a quaternion. With `w` negated, that turns it back."""
    once = _cross(axis, vector)
    twice = _cross(axis, once)
    return (
        vector[0] + 2 * (w * once[0] + twice[0]),
        vector[1] + 2 * (w * once[1] + twice[1]),
        vector[2] + 2 * (w * once[2] + twice[2]),
    )


@jit_inline
def _project(matrix: _Matrix, point: _Triple) -> _Triple:
    x, y, depth, added = matrix
    return _dot(x, point) + added[0], _dot(y, point) + added[1], _dot(depth, point) + added[2]


@jit_inline
def _load(vectors: Array, index: int) -> _Triple:
    first = 3 * LANES * index
    x = simd.load(vectors, first)
    y = simd.load(vectors, first + LANES)
    z = simd.load(vectors, first + 2 * LANES)
    return simd.to_float64(x), simd.to_float64(y), simd.to_float64(z)


@jit_inline
def _extract(vectors: _Triple, lane: int) -> _Triple:
    x, y, z = vectors
    return simd.extract(x, lane), simd.extract(y, lane), simd.extract(z, lane)


@jit_inline
def _cross(a: _Triple, b: _Triple) -> _Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jit_inline
def _dot(a: _Triple, b: _Triple) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
