"""Sensors of the robot's own place and motion."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.compiled import Array
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.render.camera import rotation_matrix
from platepatrol.envs.rules import FRAME_RATE
from platepatrol.envs.sensors.sensor import Random, Sensor, box, errors
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.physics import GRAVITY
from platepatrol.envs.world.robot import WHEEL_RADIUS, WHEEL_SPACING, RobotState
from platepatrol.geometry import Pose, wrap_angle
from platepatrol.optics import Intrinsics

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
    """Specific force, as its mean over the last frame, then turn rates; in the robot's frame."""

    def __init__(self, robot: RobotState, weather: Weather, random: Random) -> None:
        self._bias = errors(_IMU_BIASES, random)
        self._velocity = robot.velocity
        self._acceleration = np.zeros(3)

    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return box(-_IMU_LIMITS, _IMU_LIMITS)

    def follow(self, robot: RobotState, random: Random) -> None:
        self._acceleration = np.subtract(robot.velocity, self._velocity) * FRAME_RATE
        self._velocity = robot.velocity

    def read(self, vantage: Vantage, random: Random) -> Array:
        robot, force = vantage.robot, np.add(self._acceleration, (0, 0, GRAVITY))
        true = np.array([force, robot.angular_velocity]) @ rotation_matrix(robot.orientation)
        return _held(true.ravel() + self._bias + errors(_IMU_SIGMAS, random), _IMU_LIMITS)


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


def _held(values: Array, limits: Array) -> Array:
    return np.asarray(values.clip(-limits, limits), np.float32)
