"""Convex solids to build meshes from. Lengths are metres, x is ahead, y is left and z is up."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.core.arrays import Colour
from platepatrol.core.drawing import ORANGE
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose, Vector, rotation_matrix, yaw_and_pitch
from platepatrol.envs.engine.render.scene import Mesh, area_vectors
from platepatrol.envs.engine.robot import WHEEL_WIDTH, Robot

Range = tuple[float, float]

BLACK, RUBBER, STEEL = (14, 14, 14), (58, 58, 60), (190, 194, 198)
GLASS, HEADLAMP, TAIL_LAMP = (104, 150, 158), (255, 255, 250), (214, 36, 30)


def checked_colour(colour: Any) -> Colour:
    """Red, green and blue as plain numbers, if each is a whole number from 0 to 255."""
    try:
        red, green, blue = bytes(list(colour))
    except (TypeError, ValueError):
        raise InputError(
            f"A colour is three whole numbers from 0 to 255, not {colour!r}."
        ) from None
    return red, green, blue


def face(corners: ArrayLike, colour: Colour = (255, 255, 255)) -> Mesh:
    """One flat face. It is seen from the side on which its four corners go anticlockwise."""
    return Mesh(np.array([corners], np.float64), np.array([checked_colour(colour)], np.uint8))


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
    return Mesh(
        _repeats_last(corners), np.full((len(corners), 3), checked_colour(colour), np.uint8)
    )


def prism(outline: Sequence[tuple[float, float]], y: Range, colour: Colour) -> Mesh:
    """A convex outline in x and z, drawn out sideways."""
    return loft([[(x, side, z) for x, z in outline] for side in y], colour)


def box(x: Range, y: Range, z: Range, colour: Colour) -> Mesh:
    """A box, from its least to its most in each of x, y and z."""
    return prism([(x[0], z[0]), (x[1], z[0]), (x[1], z[1]), (x[0], z[1])], y, colour)


def block(centre: Vector, size: Vector, colour: Colour) -> Mesh:
    """A box, from its centre and its size."""
    return Mesh(
        _unit_cube().corners * size + centre, np.full((6, 3), checked_colour(colour), np.uint8)
    )


@cache
def _unit_cube() -> Mesh:
    return box((-0.5, 0.5), (-0.5, 0.5), (-0.5, 0.5), (0, 0, 0))


def wheel(x: float, y: Range, radius: float, tyre: Colour, hub: Colour) -> Mesh:
    """A wheel that stands on the ground at x, with a hub that shows on both sides."""

    def disc(size: float, sides: int, proud: float, colour: Colour) -> Mesh:
        outline = _circle(sides) * size + (x, radius)
        return prism(outline.tolist(), (min(y) - proud, max(y) + proud), colour)

    return disc(radius, 12, 0.0, tyre) + disc(radius / 2, 6, 0.0006, hub)


def lathe(profile: Sequence[tuple[float, float]], sides: int, colour: Colour) -> Mesh:
    """A convex profile of (radius, height), spun round the z axis."""
    return loft([[(x, y, z) for x, y in _circle(sides) * radius] for radius, z in profile], colour)


def rod(start: Vector, end: Vector, radii: Range, sides: int, colour: Colour) -> Mesh:
    """A round bar between two points, with a radius at each."""
    along = np.subtract(end, start)
    first = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    across = np.array([first, np.cross(along, first)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    ends = zip((start, end), radii, strict=True)
    return loft([_circle(sides) * radius @ across + place for place, radius in ends], colour)


def stretched(mesh: Mesh, scales: ArrayLike, shift: ArrayLike = 0.0) -> Mesh:
    """The mesh scaled along each of x, y and z, and then moved."""
    return Mesh(mesh.corners * np.asarray(scales) + np.asarray(shift), mesh.colours)


def joined(*meshes: Mesh) -> Mesh:
    """Several meshes as one."""
    corners, colours = [mesh.corners for mesh in meshes], [mesh.colours for mesh in meshes]
    return Mesh(np.concatenate(corners), np.concatenate(colours))


def with_mirror_image(mesh: Mesh) -> Mesh:
    """The mesh, and its twin on the other side of y = 0."""
    return mesh + Mesh(_repeats_last(mesh.corners[:, ::-1] * (1, -1, 1)), mesh.colours)


def placed(mesh: Mesh, pose: Pose, height: float = 0.0, scale: float = 1.0) -> Mesh:
    """The mesh scaled, turned to a pose's heading, and moved to its place and a height."""
    turn = rotation_matrix(yaw_and_pitch(pose.heading))
    return Mesh(mesh.corners @ turn.T * scale + (pose.x, pose.y, height), mesh.colours)


def robot_mesh(robot: Robot) -> Mesh:
    """A patrol car stretched to a robot's size, on that robot's wheels."""

    def deck(length: float, width: float, z: float) -> list[tuple[float, float, float]]:
        cut = 0.014
        corner = [(length, width - cut), (length - cut, width)]
        side = [*corner, *[(-x, y) for x, y in corner[::-1]]]
        return [(x, y, z) for x, y in [*side, *[(-x, -y) for x, y in side]]]

    hull = [
        deck(0.06, 0.055, 0.01),
        deck(0.065, 0.06, 0.018),
        deck(0.065, 0.06, 0.046),
        deck(0.054, 0.05, 0.06),
    ]
    lamps = joined(
        box((0.06, 0.0656), (0.022, 0.04), (0.03, 0.04), HEADLAMP),
        box((-0.0656, -0.06), (0.022, 0.04), (0.032, 0.04), TAIL_LAMP),
    )
    body = joined(
        loft(hull, ORANGE),
        box((-0.044, 0.016), (-0.034, 0.034), (0.06, 0.066), HEADLAMP),
        box((-0.024, -0.008), (-0.026, 0.0), (0.066, 0.076), TAIL_LAMP),
        box((-0.024, -0.008), (0.0, 0.026), (0.066, 0.076), (60, 150, 255)),
        box((0.036, 0.048), (-0.008, 0.008), (0.06, 0.074), STEEL),
        box((0.032, 0.062), (-0.02, 0.02), (0.073, 0.092), RUBBER),
        box((0.062, 0.068), (-0.007, 0.007), (0.0765, 0.0885), GLASS),
        with_mirror_image(lamps),
    )
    drive = robot.drive
    tread = (drive.wheel_spacing - WHEEL_WIDTH) / 2, (drive.wheel_spacing + WHEEL_WIDTH) / 2
    axles = sorted({drive.wheelbase / 2, -drive.wheelbase / 2})
    wheels = joined(*(wheel(x, tread, drive.wheel_radius, RUBBER, HEADLAMP) for x in axles))
    return stretched(body, np.divide(robot.size, Robot.size)) + with_mirror_image(wheels)


def _repeats_last(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Begin each triangle at the corner that puts its repeated one last, as a `Mesh` needs."""
    repeats = (corners == corners[:, [3, 0, 1, 2]]).all(axis=2)
    first = np.where(repeats.any(axis=1), repeats.argmax(axis=1) + 1, 0)
    return np.take_along_axis(corners, (first[:, None, None] + np.arange(4)[:, None]) % 4, axis=1)


def _circle(sides: int) -> NDArray[np.float64]:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([np.cos(angles), np.sin(angles)])
