"""Geometry in metres and radians. Angles grow anticlockwise from +x, and z is up."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from platepatrol.core.arrays import Floats

Point = tuple[float, float]
"""A place on the ground: x and y, in metres."""
Vector = tuple[float, float, float]
"""A place or a direction in space: x, y and z."""
Quaternion = tuple[float, float, float, float]
"""A rotation as x, y, z and w, which is PyBullet's order."""


def wrap_angle(angle: float) -> float:
    """An angle in radians, brought to between -pi and pi."""
    return math.remainder(angle, math.tau)


class Pose(NamedTuple):
    """A place in metres, and a heading in radians anticlockwise from east."""

    x: float
    y: float
    heading: float

    def point_at(self, ahead: float, left: float = 0.0) -> Point:
        """Where a point given in this pose's own frame lies."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return self.x + ahead * cos - left * sin, self.y + ahead * sin + left * cos

    def relative(self, x: float, y: float) -> Point:
        """How far ahead of this pose a point lies, and how far to its left."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        dx, dy = x - self.x, y - self.y
        return dx * cos + dy * sin, dy * cos - dx * sin

    def advanced(self, distance: float, turn: float = 0.0) -> "Pose":
        """The pose after travelling `distance` along an arc that turns by `turn`."""
        half = turn / 2
        chord = distance * math.sin(half) / half if half else distance
        x, y = self.point_at(chord * math.cos(half), chord * math.sin(half))
        return Pose(x, y, wrap_angle(self.heading + turn))


@dataclass(frozen=True)
class Stretch:
    """A straight line or an arc, which begins `offset` metres along its path."""

    start: Pose
    length: float
    curvature: float
    offset: float

    def pose_at(self, along: float) -> Pose:
        return self.start.advanced(along, along * self.curvature)

    def nearest(self, x: float, y: float) -> float:
        """How far along this stretch it comes nearest to a point."""
        along, left = self.start.relative(x, y)
        if bend := self.curvature:
            along = math.atan2(along * bend, 1 - left * bend) / bend
        return min(max(along, 0.0), self.length)


class RoundedPath:
    """Straight lines through waypoints, with every corner rounded to one radius."""

    def __init__(self, waypoints: Sequence[Point], radius: float) -> None:
        headings = [math.atan2(y1 - y0, x1 - x0) for (x0, y0), (x1, y1) in pairwise(waypoints)]
        turns = [wrap_angle(after - before) for before, after in pairwise(headings)]
        self.stretches: list[Stretch] = []
        self.length = 0.0
        self.is_cramped = False
        """Whether any side is too short for the corners at its ends."""
        self._end = Pose(*waypoints[0], headings[0])
        for corner, turn in zip(waypoints[1:], [*turns, 0.0], strict=True):
            self._extend(self._end.relative(*corner)[0] - radius * math.tan(abs(turn) / 2), 0.0)
            self._extend(radius * abs(turn), math.copysign(1 / radius, turn))
        self._offsets = [stretch.offset for stretch in self.stretches]

    def _extend(self, length: float, curvature: float) -> None:
        self.is_cramped |= length < -1e-9
        if length > 1e-9:
            self.stretches.append(Stretch(self._end, length, curvature, self.length))
            self._end = self.stretches[-1].pose_at(length)
            self.length += length

    def stretch_at(self, distance: float) -> Stretch:
        return self.stretches[self._index_at(distance)]

    def _index_at(self, distance: float) -> int:
        return max(bisect_right(self._offsets, distance) - 1, 0)

    def pose_at(self, distance: float) -> Pose:
        stretch = self.stretch_at(distance)
        return stretch.pose_at(distance - stretch.offset)

    def nearest(self, x: float, y: float, start: float = 0.0, end: float = math.inf) -> float:
        """The distance along the path, between `start` and `end`, that is nearest to a point."""
        candidates = [
            min(max(stretch.offset + stretch.nearest(x, y), start), end)
            for stretch in self.stretches[self._index_at(start) : self._index_at(end) + 1]
        ]
        return min(candidates, key=lambda along: math.dist(self.pose_at(along)[:2], (x, y)))


def yaw_and_pitch(yaw: float, pitch: float = 0.0) -> Quaternion:
    """The rotation that turns to the left by `yaw`, and then dips the nose by `pitch`."""
    cos_yaw, sin_yaw = math.cos(yaw / 2), math.sin(yaw / 2)
    cos_pitch, sin_pitch = math.cos(pitch / 2), math.sin(pitch / 2)
    return -sin_yaw * sin_pitch, cos_yaw * sin_pitch, sin_yaw * cos_pitch, cos_yaw * cos_pitch


def composed(first: Quaternion, second: Quaternion) -> Quaternion:
    """The rotation that turns a body by `first`, and then by `second` about its own axes."""
    (x0, y0, z0, w0), (x1, y1, z1, w1) = first, second
    return (
        w0 * x1 + x0 * w1 + y0 * z1 - z0 * y1,
        w0 * y1 - x0 * z1 + y0 * w1 + z0 * x1,
        w0 * z1 + x0 * y1 - y0 * x1 + z0 * w1,
        w0 * w1 - x0 * x1 - y0 * y1 - z0 * z1,
    )


def axes_of(orientation: Quaternion) -> tuple[Vector, Vector, Vector]:
    """The directions of a body's ahead, left and up, in the world's axes."""
    x, y, z, w = orientation
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


def rotation_matrix(orientation: Quaternion) -> Floats:
    """The matrix that turns a vector from a body's axes to the world's."""
    return np.array(axes_of(orientation)).T
