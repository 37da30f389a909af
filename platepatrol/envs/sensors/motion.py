"""Sensors of the robot's own place and motion."""

import math

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Pose, Quaternion, composed, rotation_matrix, wrap_angle
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.physics import GRAVITY
from platepatrol.envs.sensors import Sensor
from platepatrol.envs.sensors.context import SensorContext

_IMU_LIMITS = np.repeat([160.0, 35.0], 3)  # 16 g and 2,000 degrees a second, as on common chips
_IMU_BIASES = np.repeat([0.03, 0.003], 3)
_IMU_SIGMAS = np.repeat([0.05, 0.005], 3)
_WHEEL_SIZE_SIGMA = 0.001  # as fractions of the distance that a wheel rolls
_WHEEL_SLIP_SIGMA = 0.005
_ODOMETRY_LIMITS = np.array([1e4, 1e4, math.pi, 10.0, 100.0])
_GPS_LIMITS = np.array([10.0, 10.0])
_GPS_SIGMA, _GPS_DRIFT_SIGMA = 0.01, 0.02
_GPS_DRIFT_KEPT = math.exp(-1 / (10 * FRAME_RATE))  # it forgets in about 10 s


class Imu(Sensor):
    """Specific force and then turn rates, in the robot's frame, as means over the last frame."""

    name = "imu"

    def reset(self, context: SensorContext) -> None:
        self._bias = context.errors(_IMU_BIASES)
        self._robot = context.robot
        self._acceleration = self._rates = np.zeros(3)

    def space(self, model: Model) -> spaces.Box:
        return _box(_IMU_LIMITS)

    def update(self, context: SensorContext) -> None:
        robot = context.robot
        self._acceleration = np.subtract(robot.velocity, self._robot.velocity) * FRAME_RATE
        self._rates = _rotation_between(self._robot.orientation, robot.orientation) * FRAME_RATE
        self._robot = robot

    def read(self, context: SensorContext) -> Array:
        force = np.add(self._acceleration, (0, 0, GRAVITY))
        true = np.concatenate([force @ rotation_matrix(context.robot.orientation), self._rates])
        return _held(true + self._bias + context.errors(_IMU_SIGMAS), _IMU_LIMITS)


class Odometry(Sensor):
    """x, y and heading from the start, and speed and turn rate; all as the wheels have it."""

    name = "odometry"

    def reset(self, context: SensorContext) -> None:
        self._drive = context.state.model.robot.drive
        self._radii = self._drive.wheel_radius * (1 + context.errors([_WHEEL_SIZE_SIGMA] * 2))
        self._pose = Pose(0.0, 0.0, 0.0)
        self._rates = 0.0, 0.0

    def space(self, model: Model) -> spaces.Box:
        return _box(_ODOMETRY_LIMITS)

    def update(self, context: SensorContext) -> None:
        slip = 1 + context.errors([_WHEEL_SLIP_SIGMA] * 2)
        left, right = (self._radii * slip * context.robot.wheel_turns).tolist()
        distance, turn = (left + right) / 2, (right - left) / self._drive.wheel_spacing
        self._pose = self._pose.advanced(distance, turn)
        self._rates = distance * FRAME_RATE, turn * FRAME_RATE

    def read(self, context: SensorContext) -> Array:
        x, y, heading = self._pose
        return _held(np.array([x, y, wrap_angle(heading), *self._rates]), _ODOMETRY_LIMITS)


class Gps(Sensor):
    """x and y of the robot's centre in the world."""

    name = "gps"

    def reset(self, context: SensorContext) -> None:
        self._drift = context.errors([_GPS_DRIFT_SIGMA] * 2)

    def space(self, model: Model) -> spaces.Box:
        return _box(_GPS_LIMITS)

    def update(self, context: SensorContext) -> None:
        fresh = _GPS_DRIFT_SIGMA * math.sqrt(1 - _GPS_DRIFT_KEPT**2)
        self._drift = _GPS_DRIFT_KEPT * self._drift + context.errors([fresh] * 2)

    def read(self, context: SensorContext) -> Array:
        error = self._drift + context.errors([_GPS_SIGMA] * 2)
        return _held(error + context.robot.position[:2], _GPS_LIMITS)


def _rotation_between(first: Quaternion, second: Quaternion) -> Array:
    """The axis, in the body's frame, times the angle that takes one orientation to the other."""
    x, y, z, w = composed((-first[0], -first[1], -first[2], first[3]), second)
    sine = math.hypot(x, y, z)  # of half the angle
    angle = math.copysign(2 * math.atan2(sine, abs(w)), w)
    return np.multiply((x, y, z), angle / (sine or 1.0))


def _held(values: Array, limits: Array) -> Array:
    return np.asarray(values.clip(-limits, limits), np.float32)


def _box(limits: Array) -> spaces.Box:
    return spaces.Box(-limits.astype(np.float32), limits.astype(np.float32))
