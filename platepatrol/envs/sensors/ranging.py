"""Sensors that measure distance in a level fan. Each is a depth camera one pixel high."""

import math

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import composed, yaw_and_pitch
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.robot import Mount, Robot
from platepatrol.envs.sensors import Sensor
from platepatrol.envs.sensors.context import SensorContext

BEAMS = 360
LIDAR_RANGE = 6.0
FASTEST_CLOSING = 5.0

# Each quarter of the circle has so many pixels that one lies within 0.03 degrees of any beam.
_QUARTER = Intrinsics(2001, 1, 1000.0)
_QUARTER_TURNS = [yaw_and_pitch(n * math.pi / 2) for n in range(4)]
_QUARTER_ANGLES = np.radians(np.arange(-45, 45))
_QUARTER_PIXELS = np.rint(1000 * (1 - np.tan(_QUARTER_ANGLES))).astype(int)


class Lidar(Sensor):
    """A range for each degree, anticlockwise from straight ahead, from the robot's centre."""

    name = "lidar"

    def space(self, model: Model) -> spaces.Box:
        return spaces.Box(0.0, LIDAR_RANGE, (BEAMS,), np.float32)

    def mount_on(self, robot: Robot) -> Mount:
        return self.mount or robot.lidar

    def read(self, context: SensorContext) -> Array:
        centre = context.camera()
        quarters = [
            context.graphics.renderer.depth(
                Camera(_QUARTER, centre.position, composed(centre.orientation, turn))
            )
            for turn in _QUARTER_TURNS
        ]
        ranges = np.concatenate(quarters)[:, _QUARTER_PIXELS] / np.cos(_QUARTER_ANGLES)
        ranges = np.roll(ranges.ravel(), -BEAMS // 8).clip(max=2 * LIDAR_RANGE)
        noisy = ranges + context.errors(0.001 + 0.002 * ranges)
        return np.asarray(noisy.clip(0, LIDAR_RANGE), np.float32)


class RangeFinder(Sensor):
    """The range from the robot's nose to the nearest thing in its fan, and how fast it closes."""

    fan: Intrinsics
    reach: float
    sigmas: tuple[float, float]

    def space(self, model: Model) -> spaces.Box:
        return spaces.Box(
            *np.array([(0, -FASTEST_CLOSING), (self.reach, FASTEST_CLOSING)], np.float32)
        )

    def mount_on(self, robot: Robot) -> Mount:
        return self.mount or robot.range_finders

    def read(self, context: SensorContext) -> Array:
        fan, nose = self.fan, context.camera(self.fan)
        depth, ids = np.empty(nose.shape, np.float32), np.empty(nose.shape, np.int32)
        context.graphics.renderer.draw(nose, None, depth, ids)
        across, _, first, _ = nose.rays().T
        rays = first + across * np.arange(fan.width)[:, None]
        lengths = np.linalg.norm(rays, axis=1)
        nearest = int((depth[0] * lengths).argmin())
        if (distance := depth[0, nearest] * lengths[nearest]) > self.reach:
            return np.array([self.reach, 0.0], np.float32)
        robot, entity = context.robot, context.graphics.scene.objects[ids[0, nearest]].entity
        own = robot.velocity + np.cross(
            robot.angular_velocity, np.subtract(nose.position, robot.position)
        )
        closing = (own - _velocity_of(entity, context)) @ rays[nearest] / lengths[nearest]
        reading = context.errors(self.sigmas) + np.array([distance, closing])
        limits = (0, -FASTEST_CLOSING), (self.reach, FASTEST_CLOSING)
        return np.asarray(reading.clip(*limits), np.float32)


class Ultrasonic(RangeFinder):
    """A wide fan, with a short reach and a rough speed."""

    name = "ultrasonic"
    fan = Intrinsics.from_field_of_view(101, 1, math.radians(30))
    reach = 1.0
    sigmas = 0.003, 0.06


class Radar(RangeFinder):
    """A narrow fan, with a long reach and a fine speed."""

    name = "radar"
    fan = Intrinsics.from_field_of_view(101, 1, math.radians(12))
    reach = 4.0
    sigmas = 0.01, 0.01


def _velocity_of(entity: int, context: SensorContext) -> Array:
    movers = context.state.model.movers
    if entity not in movers:
        return np.zeros(3)
    return np.array([*context.state.traffic(0).velocity(movers.index(entity)), 0.0])
