"""Sensors that measure distance in a level fan. Each is a depth camera one pixel high."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Quaternion
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.sensors.sensor import Random, Sensor, box, errors
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.robot import CAMERA_AHEAD, CAMERA_HEIGHT

FAN_HEIGHT = 0.045
"""Low enough to meet a cone and a pedestrian."""
BEAMS = 360
LIDAR_RANGE = 6.0
FASTEST_CLOSING = 5.0

# Each quarter of the circle has so many pixels that one lies within 0.03 degrees of any beam.
_QUARTER = Intrinsics(2001, 1, 1000.0)
_QUARTER_ANGLES = np.radians(np.arange(-45, 45))
_QUARTER_PIXELS = np.rint(1000 * (1 - np.tan(_QUARTER_ANGLES))).astype(int)


class Lidar(Sensor):
    """A range for each degree, anticlockwise from straight ahead, from the robot's centre."""

    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return box(np.zeros(BEAMS), np.full(BEAMS, LIDAR_RANGE))

    def read(self, vantage: Vantage, random: Random) -> Array:
        camera = vantage.camera
        centre = camera.point_at(-CAMERA_AHEAD, 0.0, FAN_HEIGHT - CAMERA_HEIGHT)
        quarters = [
            vantage.renderer.depth(Camera(_QUARTER, centre, _turned_left(camera.orientation, n)))
            for n in range(4)
        ]
        ranges = np.concatenate(quarters)[:, _QUARTER_PIXELS] / np.cos(_QUARTER_ANGLES)
        ranges = np.roll(ranges.ravel(), -BEAMS // 8).clip(max=2 * LIDAR_RANGE)
        noisy = ranges + errors(0.001 + 0.002 * ranges, random)
        return np.asarray(noisy.clip(0, LIDAR_RANGE), np.float32)


class RangeFinder(Sensor):
    """The range from the robot's nose to the nearest thing in its fan, and how fast it closes."""

    fan: Intrinsics
    reach: float
    sigmas: tuple[float, float]

    @classmethod
    def space(cls, lens: Intrinsics) -> spaces.Space[Any]:
        return box((0, -FASTEST_CLOSING), (cls.reach, FASTEST_CLOSING))

    def read(self, vantage: Vantage, random: Random) -> Array:
        fan, eye = self.fan, vantage.camera
        nose = replace(eye, intrinsics=fan, position=eye.point_at(0, 0, FAN_HEIGHT - CAMERA_HEIGHT))
        depth, ids = np.empty(nose.shape, np.float32), np.empty(nose.shape, np.int32)
        vantage.renderer.draw(nose, None, depth, ids)
        across, _, first, _ = nose.rays().T
        rays = first + across * np.arange(fan.width)[:, None]
        lengths = np.linalg.norm(rays, axis=1)
        nearest = int((depth[0] * lengths).argmin())
        if (distance := depth[0, nearest] * lengths[nearest]) > self.reach:
            return np.array([self.reach, 0.0], np.float32)
        robot, name = vantage.robot, vantage.scene.names[ids[0, nearest]]
        own = robot.velocity + np.cross(
            robot.angular_velocity, np.subtract(nose.position, robot.position)
        )
        closing = (own - _velocity_of(name, vantage)) @ rays[nearest] / lengths[nearest]
        reading = errors(self.sigmas, random) + np.array([distance, closing])
        limits = (0, -FASTEST_CLOSING), (self.reach, FASTEST_CLOSING)
        return np.asarray(reading.clip(*limits), np.float32)


class Ultrasonic(RangeFinder):
    fan = Intrinsics.from_field_of_view(101, 1, math.radians(30))
    reach = 1.0
    sigmas = 0.003, 0.06


class Radar(RangeFinder):
    fan = Intrinsics.from_field_of_view(101, 1, math.radians(12))
    reach = 4.0
    sigmas = 0.01, 0.01


def _velocity_of(name: str, vantage: Vantage) -> Array:
    world = vantage.world
    if not world or name not in world.traffic.routes.names:
        return np.zeros(3)
    index = world.traffic.routes.names.index(name)
    is_waiting = name in world.touched and index not in world.traffic.detours
    return np.zeros(3) if is_waiting else np.array([*world.traffic.velocity(index), 0.0])


def _turned_left(orientation: Quaternion, quarters: int) -> Quaternion:
    """About the body's own upright axis."""
    x, y, z, w = orientation
    cos, sin = math.cos(quarters * math.pi / 4), math.sin(quarters * math.pi / 4)
    return x * cos + y * sin, y * cos - x * sin, z * cos + w * sin, w * cos - z * sin
