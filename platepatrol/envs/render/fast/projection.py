"""Stage one: from the scene's faces to polygons on the image.

Corners stay homogeneous, (x * depth, y * depth, depth). The cross product of two is then the
image line through them even if one is behind the camera, so no face has to be cut up.
"""

import math
from typing import Any

import numpy as np

from platepatrol.compiled import Array, brief, inner
from platepatrol.envs.render.camera import NEAR
from platepatrol.envs.render.fast.records import EDGES, Triple
from platepatrol.envs.render.scene import Scene, area_vectors

SMALLEST_FACE = 0.1
"""Square pixels. A plain face that could not look larger than this is left out."""

_PART = np.dtype(
    [
        ("first_face", np.int64),
        ("end_face", np.int64),
        ("object_id", np.int64),
        ("centre", np.float64, 3),  # of a ball round it
        ("radius", np.float64),
        ("texture_corners", np.float64, (4, 2)),
    ]
)
_FACE = np.dtype(
    [
        ("normal", np.float64, 3),
        ("offset", np.float64),  # of its plane, along the normal
        ("area", np.float64),
        ("colour", np.int64),
        ("corners", np.float64, (4, 3)),
    ]
)


def pack_geometry(scene: Scene) -> tuple[Array, Array]:
    """The parts, and their faces, with each part's largest first."""
    counts = [len(part.mesh.corners) for part in scene.parts]
    owners = np.repeat(np.arange(len(counts)), counts)
    faces = np.empty(len(owners), _FACE)
    faces["corners"] = corners = np.concatenate([part.mesh.corners for part in scene.parts])
    colours = np.concatenate([part.mesh.colours for part in scene.parts])
    faces["colour"] = colours @ np.array([1, 1 << 8, 1 << 16])
    faces["normal"] = normals = area_vectors(corners)
    faces["offset"] = (normals * corners[:, 0]).sum(axis=1)
    faces["area"] = np.linalg.norm(normals, axis=1)

    parts = np.empty(len(counts), _PART)
    parts["end_face"] = np.cumsum(counts)
    parts["first_face"] = firsts = parts["end_face"] - counts
    parts["object_id"] = [part.object_id for part in scene.parts]
    parts["texture_corners"] = [part.texture_corners for part in scene.parts]
    lowest = np.minimum.reduceat(corners.min(axis=1), firsts)
    parts["centre"] = (lowest + np.maximum.reduceat(corners.max(axis=1), firsts)) / 2
    reaches = np.linalg.norm(corners - parts["centre"][owners, None], axis=2).max(axis=1)
    parts["radius"] = np.maximum.reduceat(reaches, firsts)
    return parts, faces[np.lexsort((-faces["area"], owners))]


@brief
def project_scene(
    parts: Array,
    faces: Array,
    poses: Array,
    textures: Array,
    eye: Triple,
    orientation: tuple[float, float, float, float],
    size: tuple[int, int],
    focal_length: float,
    polygons: Array,
) -> int:
    """Fill `polygons` with the faces that may be in view, and return how many there are."""
    camera, matrix = np.zeros((3, 4)), np.zeros((3, 4))
    # From the camera's own frame to (x * depth, y * depth, depth), and then from the world's.
    matrix[0, 0], matrix[1, 0], matrix[2, 0] = size[0] / 2, size[1] / 2, 1.0
    matrix[0, 1] = matrix[1, 2] = -focal_length
    axis, w = orientation[:3], -orientation[3]
    _compose(matrix, _turned((-eye[0], -eye[1], -eye[2]), axis, w), axis, w, camera)
    count = 0
    for index in range(len(parts)):
        part, texture = parts[index], textures[index]
        place = poses[index, 0], poses[index, 1], poses[index, 2]
        axis, w = (poses[index, 3], poses[index, 4], poses[index, 5]), poses[index, 6]
        x, y, z = _turned((part.centre[0], part.centre[1], part.centre[2]), axis, w)
        centre = _seen(camera, (place[0] + x, place[1] + y, place[2] + z))
        if not _ball_in_view(centre, part.radius, size, focal_length):
            continue
        _compose(camera, place, axis, w, matrix)
        own_eye = _turned((eye[0] - place[0], eye[1] - place[1], eye[2] - place[2]), axis, -w)
        pixel = max(centre[2] - part.radius, 0.0) / focal_length
        least_area = 0.0 if texture >= 0 else SMALLEST_FACE * pixel * pixel
        for n in range(np.uint64(part.first_face), np.uint64(part.end_face)):
            face = faces[n]
            if face.area < least_area:
                break
            faces_the_eye = _dot((face.normal[0], face.normal[1], face.normal[2]), own_eye)
            if faces_the_eye > face.offset:
                count += _project_face(face, part, texture, matrix, size, polygons[count])
    return count


@inner
def _project_face(
    face: Any, part: Any, texture: int, matrix: Array, size: tuple[int, int], polygon: Any
) -> bool:
    a, b = _corner(matrix, face, 0), _corner(matrix, face, 1)
    c, d = _corner(matrix, face, 2), _corner(matrix, face, 3)
    is_edge_on = _dot(a, _cross(c, b)) <= 1e-12
    if is_edge_on or not _set_rows(polygon, (a, b, c, d), size[0], size[1]):
        return False
    polygon.colour, polygon.object_id, polygon.texture = face.colour, part.object_id, texture
    _set_plane(polygon.nearness, a, b, c, (1.0, 1.0, 1.0))
    _set_edges(polygon, a, b, c, d)
    if texture >= 0:
        uv = part.texture_corners
        _set_plane(polygon.u, a, b, c, (uv[0, 0], uv[1, 0], uv[2, 0]))
        _set_plane(polygon.v, a, b, c, (uv[0, 1], uv[1, 1], uv[2, 1]))
    return True


@inner
def _compose(camera: Array, place: Triple, axis: Triple, w: float, matrix: Array) -> None:
    """The camera's matrix for points in a part's own frame."""
    for n in range(3):
        row = camera[n, 0], camera[n, 1], camera[n, 2]
        matrix[n, 0], matrix[n, 1], matrix[n, 2] = _turned(row, axis, -w)
        matrix[n, 3] = _dot(row, place) + camera[n, 3]


@inner
def _turned(vector: Triple, axis: Triple, w: float) -> Triple:
    """By a quaternion. With `w` negated, that turns it back."""
    once = _cross(axis, vector)
    twice = _cross(axis, once)
    return (
        vector[0] + 2 * (w * once[0] + twice[0]),
        vector[1] + 2 * (w * once[1] + twice[1]),
        vector[2] + 2 * (w * once[2] + twice[2]),
    )


@inner
def _ball_in_view(
    centre: Triple, radius: float, size: tuple[int, int], focal_length: float
) -> bool:
    x, y, depth = centre
    across, down = size[0] / 2, size[1] / 2
    beside, beyond = abs(x - across * depth) - across * depth, abs(y - down * depth) - down * depth
    return (beside < radius * math.sqrt(focal_length**2 + across**2)) & (
        beyond < radius * math.sqrt(focal_length**2 + down**2)
    )


@inner
def _corner(matrix: Array, face: Any, n: int) -> Triple:
    return _seen(matrix, (face.corners[n, 0], face.corners[n, 1], face.corners[n, 2]))


@inner
def _seen(matrix: Array, point: Triple) -> Triple:
    x, y, z = point
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@inner
def _set_rows(polygon: Any, corners: tuple[Triple, ...], width: int, height: int) -> bool:
    """Bound what lies beyond the near plane. False if that covers no pixel's centre."""
    left = top = math.inf
    right = bottom = -math.inf
    for n in range(4):
        x, y, depth = corners[n]
        if depth >= NEAR:
            column, row = x / depth, y / depth
            left, right = min(left, column), max(right, column)
            top, bottom = min(top, row), max(bottom, row)
        next_x, next_y, next_depth = corners[(n + 1) % 4]
        if (depth >= NEAR) != (next_depth >= NEAR):
            share = (NEAR - depth) / (next_depth - depth)
            x, y = (x + share * (next_x - x)) / NEAR, (y + share * (next_y - y)) / NEAR
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    if right < 0 or left > width or bottom < 0 or top > height:
        return False
    if np.ceil(left - 0.501) == np.ceil(right - 0.499):
        return False
    polygon.top, polygon.bottom = math.ceil(max(top, 0) - 0.5), math.ceil(min(bottom, height) - 0.5)
    return bool(polygon.top < polygon.bottom)


@inner
def _set_plane(plane: Array, a: Triple, b: Triple, c: Triple, values: Triple) -> None:
    """The plane over the image of a quantity / depth, from its values at three corners."""
    facing_a, facing_b, facing_c = _cross(b, c), _cross(c, a), _cross(a, b)
    scale = 1 / _dot(a, facing_a)
    for k in range(3):
        plane[k] = _dot(values, (facing_a[k], facing_b[k], facing_c[k])) * scale


@inner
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


@inner
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def _dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
