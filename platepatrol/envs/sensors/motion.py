"""Sensors of the robot's own place and motion."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Pose, Quaternion, rotation_matrix, wrap_angle
from platepatrol.core.optics import Intrinsics
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.sensors.sensor import Random, Sensor, box, errors
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.physics import GRAVITY
from platepatrol.envs.world.robot import WHEEL_RADIUS, WHEEL_SPACING, RobotState

_IMU_LIMITS = np.repeat([160.0, 35.0], 3)  # 16 g and 2,000 degrees a second, as on common chips
_IMU_BIASES = np.repeat([0.03, 0.003], 3)
_IMU_SIGMAS = np.repeat([0.05, 0.005], 3)
_WHEEL_SIZE_SIGMA = 0.001  # as shares of the distance that a wheel rolls
_WHEEL_SLIP_SIGMA = 0.005
_ODOMETRY_LIMITS = np.array([1e4, 1e4, math.pi, 10.0, 100.0])
_GPS_LIMITS = np.array([10.0, 10.0])
_GPS_SIGMA, _GPS_DRIFT_SIGMA = 0.01, 0.02
_GPS_DRIFT_KEPT = math.exp(-1 / (10 * FRAME_RATE))  # it forgets in about 10 s


class Imu(Sensor):
    """Specific force and then turn rates, in the robot's frame, as means over the last frame."""

    def __init__(self, robot: RobotState, weather: Weather, random: Random) -> None:
        self._bias = errors(_IMU_BIASES, random)
        self._robot = robot
        self._acceleration = self._rates = np.zeros(3)

    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return box(-_IMU_LIMITS, _IMU_LIMITS)

    def follow(self, robot: RobotState, random: Random) -> None:
        self._acceleration = np.subtract(robot.velocity, self._robot.velocity) * FRAME_RATE
        self._rates = _rotation_between(self._robot.orientation, robot.orientation) * FRAME_RATE
        self._robot = robot

    def read(self, vantage: Vantage, random: Random) -> Array:
        force = np.add(self._acceleration, (0, 0, GRAVITY))
        true = np.concatenate([force @ rotation_matrix(vantage.robot.orientation), self._rates])
        return _held(true + self._bias + errors(_IMU_SIGMAS, random), _IMU_LIMITS)


class Odometry(Sensor):
    """x, y and heading from the start, and speed and turn rate; all as the wheels have it."""

    def __init__(self, robot: RobotState, weather: Weather, random: Random) -> None:
        self._radii = WHEEL_RADIUS * (1 + errors([_WHEEL_SIZE_SIGMA] * 2, random))
        self._pose = Pose(0.0, 0.0, 0.0)
        self._rates = 0.0, 0.0

    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return box(-_ODOMETRY_LIMITS, _ODOMETRY_LIMITS)

    def follow(self, robot: RobotState, random: Random) -> None:
        slip = 1 + errors([_WHEEL_SLIP_SIGMA] * 2, random)
        left, right = (self._radii * slip * robot.wheel_turns).tolist()
        distance, turn = (left + right) / 2, (right - left) / WHEEL_SPACING
        self._pose = self._pose.advanced(distance, turn)
        self._rates = distance * FRAME_RATE, turn * FRAME_RATE

    def read(self, vantage: Vantage, random: Random) -> Array:
        x, y, heading = self._pose
        return _held(np.array([x, y, wrap_angle(heading), *self._rates]), _ODOMETRY_LIMITS)


class Gps(Sensor):
    """x and y of the robot's centre in the world."""

    def __init__(self, robot: RobotState, weather: Weather, random: Random) -> None:
        self._drift = errors([_GPS_DRIFT_SIGMA] * 2, random)

    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return box(-_GPS_LIMITS, _GPS_LIMITS)

    def follow(self, robot: RobotState, random: Random) -> None:
        fresh = _GPS_DRIFT_SIGMA * math.sqrt(1 - _GPS_DRIFT_KEPT**2)
        self._drift = _GPS_DRIFT_KEPT * self._drift + errors([fresh] * 2, random)

    def read(self, vantage: Vantage, random: Random) -> Array:
        error = self._drift + errors([_GPS_SIGMA] * 2, random)
        return _held(error + vantage.robot.position[:2], _GPS_LIMITS)


def _rotation_between(first: Quaternion, second: Quaternion) -> Array:
    """The axis, in the body's frame, times the angle that takes one orientation to the other."""
    (x0, y0, z0, w0), (x1, y1, z1, w1) = first, second
    x = w0 * x1 - x0 * w1 - y0 * z1 + z0 * y1
    y = w0 * y1 + x0 * z1 - y0 * w1 - z0 * x1
    z = w0 * z1 - x0 * y1 + y0 * x1 - z0 * w1
    w = w0 * w1 + x0 * x1 + y0 * y1 + z0 * z1
    sine = math.hypot(x, y, z)  # of half the angle
    angle = math.copysign(2 * math.atan2(sine, abs(w)), w)
    return np.multiply((x, y, z), angle / (sine or 1.0))


def _held(values: Array, limits: Array) -> Array:
    return np.asarray(values.clip(-limits, limits), np.float32)
