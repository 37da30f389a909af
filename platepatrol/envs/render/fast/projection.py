"""Stage one: from the scene's faces to polygons on the image.

Corners stay homogeneous, (x * depth, y * depth, depth). The cross product of two is then the
image line through them even if one is behind the camera, so no face has to be cut up.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from platepatrol.compiled import Array, kernel
from platepatrol.envs.render.camera import NEAR
from platepatrol.envs.render.fast.records import EDGES, Triple
from platepatrol.envs.render.scene import Scene


class Geometry(NamedTuple):
    corners: Array
    first_faces: Array
    """Part n owns the faces from entry n up to entry n + 1."""
    spheres: Array
    """Centre and radius of a ball round each part."""
    texture_corners: Array


def pack_geometry(scene: Scene) -> Geometry:
    meshes = [part.mesh.corners for part in scene.parts]
    centres = [(mesh.min(axis=(0, 1)) + mesh.max(axis=(0, 1))) / 2 for mesh in meshes]
    radii = [
        np.linalg.norm(m - centre, axis=2).max() for m, centre in zip(meshes, centres, strict=True)
    ]
    return Geometry(
        np.concatenate(meshes),
        np.cumsum([0, *map(len, meshes)]),
        np.column_stack([centres, radii]),
        np.array([part.texture_corners for part in scene.parts]),
    )


@kernel
def project_scene(
    geometry: Geometry,
    poses: Array,
    textures: Array,
    camera: Array,
    width: int,
    height: int,
    polygons: Array,
) -> int:
    """Fill `polygons` with the faces that may be in view, and return how many there are."""
    corners, first_faces, spheres, texture_corners = geometry
    matrix = np.empty((3, 4))
    count = 0
    for part in range(len(poses)):
        _compose(camera, poses[part], matrix)
        if not _sphere_in_view(matrix, spheres[part], width, height):
            continue
        for face in range(first_faces[part], first_faces[part + 1]):
            a, b = _corner(matrix, corners, face, 0), _corner(matrix, corners, face, 1)
            c = _corner(matrix, corners, face, 2)
            if _dot(a, _cross(c, b)) <= 1e-12:  # it faces away
                continue
            d = _corner(matrix, corners, face, 3)
            polygon = polygons[count]
            if _set_rows(polygon, (a, b, c, d), width, height):
                polygon.face, polygon.part = face, part
                _set_plane(polygon.nearness, a, b, c, (1.0, 1.0, 1.0))
                _set_edges(polygon, a, b, c, d)
                if textures[part] >= 0:
                    uv = texture_corners[part]
                    _set_plane(polygon.u, a, b, c, (uv[0, 0], uv[1, 0], uv[2, 0]))
                    _set_plane(polygon.v, a, b, c, (uv[0, 1], uv[1, 1], uv[2, 1]))
                count += 1
    return count


@kernel
def _compose(camera: Array, pose: Array, matrix: Array) -> None:
    """The camera's matrix for points in a part's own frame."""
    axis, w = (-pose[3], -pose[4], -pose[5]), pose[6]
    for n in range(3):
        row = camera[n, 0], camera[n, 1], camera[n, 2]
        once = _cross(axis, row)
        twice = _cross(axis, once)
        for k in range(3):  # the row, turned back by the part's quaternion
            matrix[n, k] = row[k] + 2 * (w * once[k] + twice[k])
        matrix[n, 3] = _dot(row, (pose[0], pose[1], pose[2])) + camera[n, 3]


@kernel
def _sphere_in_view(matrix: Array, sphere: Array, width: int, height: int) -> bool:
    for row, sign, reach in ((0, 1, 0), (0, -1, width), (1, 1, 0), (1, -1, height)):
        distance, length = sign * matrix[row, 3] + reach * matrix[2, 3], 0.0
        for k in range(3):
            normal = sign * matrix[row, k] + reach * matrix[2, k]
            distance += normal * sphere[k]
            length += normal * normal
        if distance < -sphere[3] * math.sqrt(length):
            return False
    return True


@kernel
def _corner(matrix: Array, corners: Array, face: int, n: int) -> Triple:
    x, y, z = corners[face, n, 0], corners[face, n, 1], corners[face, n, 2]
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@kernel
def _set_rows(polygon: Any, corners: tuple[Triple, ...], width: int, height: int) -> bool:
    """Bound what lies beyond the near plane. False if that covers no pixel's centre."""
    left = top = math.inf
    right = bottom = -math.inf
    for n in range(4):
        x, y, depth = corners[n]
        if depth >= NEAR:
            left, right = min(left, x / depth), max(right, x / depth)
            top, bottom = min(top, y / depth), max(bottom, y / depth)
        next_x, next_y, next_depth = corners[(n + 1) % 4]
        if (depth >= NEAR) != (next_depth >= NEAR):
            share = (NEAR - depth) / (next_depth - depth)
            x, y = (x + share * (next_x - x)) / NEAR, (y + share * (next_y - y)) / NEAR
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    if right < 0 or left > width or bottom < 0 or top > height:
        return False
    polygon.top, polygon.bottom = math.ceil(max(top, 0) - 0.5), math.ceil(min(bottom, height) - 0.5)
    return bool(polygon.top < polygon.bottom)


@kernel
def _set_plane(plane: Array, a: Triple, b: Triple, c: Triple, values: Triple) -> None:
    """The plane over the image of a quantity / depth, from its values at three corners."""
    facing_a, facing_b, facing_c = _cross(b, c), _cross(c, a), _cross(a, b)
    scale = 1 / _dot(a, facing_a)
    for k in range(3):
        plane[k] = _dot(values, (facing_a[k], facing_b[k], facing_c[k])) * scale


@kernel
def _set_edges(polygon: Any, a: Triple, b: Triple, c: Triple, d: Triple) -> None:
    nearness = polygon.nearness
    near_plane = -nearness[0], -nearness[1], 1 / NEAR - nearness[2]
    lefts = rights = 0
    for across, down, constant in (
        _cross(b, a),
        _cross(c, b),
        _cross(d, c),
        _cross(a, d),
        near_plane,
    ):
        # Inside is where across * x + down * y + constant >= 0. The rows already bound level edges.
        if abs(across) <= 1e-9 * abs(down):
            continue
        if across > 0:
            slot, lefts = lefts, lefts + 1
        else:
            slot, rights = EDGES - 1 - rights, rights + 1
        polygon.edges[slot, 0], polygon.edges[slot, 1] = -down / across, -constant / across
    polygon.left_edges, polygon.right_edges = lefts, rights


@kernel
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
