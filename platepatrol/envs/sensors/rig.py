"""The sensors that one episode carries, and their noise."""

from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.optics import Intrinsics
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.sensors import SENSORS
from platepatrol.envs.sensors.cameras import Depth, Segmentation, Stereo
from platepatrol.envs.sensors.motion import Gps, Imu, Odometry
from platepatrol.envs.sensors.ranging import Lidar, Radar, Ultrasonic
from platepatrol.envs.sensors.sensor import Random, Sensor
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.robot import RobotState

_KINDS: dict[str, type[Sensor]] = {
    kind.__name__.lower(): kind
    for kind in (Depth, Segmentation, Stereo, Lidar, Ultrasonic, Radar, Imu, Odometry, Gps)
}
_MAKING, _FOLLOWING, _READING = range(3)


def sensor_spaces(names: tuple[str, ...], lens: Intrinsics) -> dict[str, spaces.Space[Any]]:
    return {name: _KINDS[name].space(lens) for name in names}


class Rig:
    """A sensor's noise depends on the seed and the frame, and not on which others there are."""

    def __init__(
        self, names: tuple[str, ...], robot: RobotState, weather: Weather, seed: int | None
    ) -> None:
        self._seed = seed
        self._sensors = {
            name: _KINDS[name](robot, weather, self._random(name, _MAKING, 0)) for name in names
        }

    def follow(self, robot: RobotState, frame: int) -> None:
        for name, sensor in self._sensors.items():
            sensor.follow(robot, self._random(name, _FOLLOWING, frame))

    def read(self, vantage: Vantage) -> dict[str, Array]:
        return {
            name: sensor.read(vantage, self._random(name, _READING, vantage.frame))
            for name, sensor in self._sensors.items()
        }

    def _random(self, name: str, purpose: int, frame: int) -> Random:
        if self._seed is None:
            return None
        return np.random.default_rng([self._seed, SENSORS.index(name), purpose, frame])
