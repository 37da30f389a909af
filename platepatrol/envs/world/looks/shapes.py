"""Convex solids to build props from, and the sun that shades them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Pose, Vector, rotation_matrix, yaw_and_pitch
from platepatrol.envs.engine.render.scene import Mesh, area_vectors

Range = tuple[float, float]

SUN = np.array([0.485, -0.098, 0.869])
"""High in the east. It gives the three published shades of the cars and their panels."""


def face(corners: ArrayLike, colour: Colour = (255, 255, 255)) -> Mesh:
    return Mesh(np.array([corners], np.float64), np.array([colour], np.uint8))


def loft(rings: ArrayLike, colour: Colour) -> Mesh:
    """The convex solid whose sections are `rings`, each with the same number of corners."""
    sections = np.asarray(rings, np.float64)
    onward = np.roll(sections, -1, axis=1)
    sides = np.stack([sections[:-1], onward[:-1], onward[1:], sections[1:]], axis=2)
    last = sections.shape[1] - 1
    fan = [(0, n, n + 1, min(n + 2, last)) for n in range(1, last, 2)]
    corners = np.concatenate([sides.reshape(-1, 4, 3), sections[0][fan], sections[-1][fan]])
    # Where a ring shrinks to a point, its faces are triangles, or nothing at all.
    corners = corners[np.linalg.norm(area_vectors(corners), axis=1) > 1e-12]
    inward = np.sum(area_vectors(corners) * (corners.mean(1) - sections.mean((0, 1))), axis=1) < 0
    corners[inward] = corners[inward, ::-1]
    return Mesh(_repeats_last(corners), np.tile(np.array(colour, np.uint8), (len(corners), 1)))


def prism(outline: Sequence[tuple[float, float]], y: Range, colour: Colour) -> Mesh:
    """A convex outline in x and z, drawn out sideways."""
    return loft([[(x, side, z) for x, z in outline] for side in y], colour)


def box(x: Range, y: Range, z: Range, colour: Colour) -> Mesh:
    return prism([(x[0], z[0]), (x[1], z[0]), (x[1], z[1]), (x[0], z[1])], y, colour)


def block(centre: Vector, size: Vector, colour: Colour) -> Mesh:
    """A box, made quickly enough for worlds that are new at each reset."""
    return Mesh(_unit_cube().corners * size + centre, np.full((6, 3), colour, np.uint8))


@cache
def _unit_cube() -> Mesh:
    return box((-0.5, 0.5), (-0.5, 0.5), (-0.5, 0.5), (0, 0, 0))


def wheel(x: float, y: Range, radius: float, tyre: Colour, hub: Colour) -> Mesh:
    """Standing on the ground, with a hub that shows on both sides."""

    def disc(size: float, sides: int, proud: float, colour: Colour) -> Mesh:
        outline = _circle(sides) * size + (x, radius)
        return prism(outline.tolist(), (min(y) - proud, max(y) + proud), colour)

    return disc(radius, 12, 0.0, tyre) + disc(radius / 2, 6, 0.0006, hub)


def lathe(profile: Sequence[tuple[float, float]], sides: int, colour: Colour) -> Mesh:
    """A convex profile of (radius, height), spun round the z axis."""
    return loft([[(x, y, z) for x, y in _circle(sides) * radius] for radius, z in profile], colour)


def joined(*meshes: Mesh) -> Mesh:
    corners, colours = [mesh.corners for mesh in meshes], [mesh.colours for mesh in meshes]
    return Mesh(np.concatenate(corners), np.concatenate(colours))


def with_mirror_image(mesh: Mesh) -> Mesh:
    """The mesh, and its twin on the other side of y = 0."""
    return mesh + Mesh(_repeats_last(mesh.corners[:, ::-1] * (1, -1, 1)), mesh.colours)


def placed(mesh: Mesh, pose: Pose, height: float = 0.0, scale: float = 1.0) -> Mesh:
    turn = rotation_matrix(yaw_and_pitch(pose.heading))
    return Mesh(mesh.corners @ turn.T * scale + (pose.x, pose.y, height), mesh.colours)


def sunlit(mesh: Mesh) -> Mesh:
    """Soft shading, which keeps every colour recognisable on the shaded side."""
    light = 0.76 + 0.24 * _towards_sun(mesh)
    return Mesh(mesh.corners, np.rint(mesh.colours * light).astype(np.uint8))


def glossy(mesh: Mesh) -> Mesh:
    """The cars' shading: 40% of the paint's colour, plus white where the sun falls."""
    colours = 0.4 * mesh.colours + 204 * np.maximum(_towards_sun(mesh), 0)
    return Mesh(mesh.corners, np.rint(np.minimum(colours, 255)).astype(np.uint8))


def _repeats_last(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Begin each triangle at the corner that puts its repeated one last, as a `Mesh` needs."""
    repeats = (corners == corners[:, [3, 0, 1, 2]]).all(axis=2)
    first = np.where(repeats.any(axis=1), repeats.argmax(axis=1) + 1, 0)
    return np.take_along_axis(corners, (first[:, None, None] + np.arange(4)[:, None]) % 4, axis=1)


def _towards_sun(mesh: Mesh) -> NDArray[np.float64]:
    normals = area_vectors(mesh.corners)
    return np.asarray(normals @ SUN / np.linalg.norm(normals, axis=1))[:, None]


def _circle(sides: int) -> NDArray[np.float64]:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([np.cos(angles), np.sin(angles)])
