"""Sensors that give a picture of the camera's size."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.optics import Intrinsics
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.sensors.depth_noise import MAX_DEPTH, measured_depth
from platepatrol.envs.sensors.segmentation import CLASSES, classes_seen
from platepatrol.envs.sensors.sensor import Random, Sensor
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.robot import STEREO_BASELINE, RobotState


class Depth(Sensor):
    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return spaces.Box(0.0, MAX_DEPTH, (lens.height, lens.width), np.float32)

    def read(self, vantage: Vantage, random: Random) -> Array:
        return measured_depth(vantage.renderer.depth(vantage.camera), random)


class Segmentation(Sensor):
    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return spaces.Box(0, len(CLASSES) - 1, (lens.height, lens.width), np.uint8)

    def read(self, vantage: Vantage, random: Random) -> Array:
        return classes_seen(vantage)


class Stereo(Sensor):
    """The right-hand picture; the main camera is the left."""

    def __init__(self, robot: RobotState, weather: Weather, random: Random) -> None:
        self._weather = weather

    @staticmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]:
        return spaces.Box(0, 255, (lens.height, lens.width, 3), np.uint8)

    def read(self, vantage: Vantage, random: Random) -> Array:
        left = vantage.camera
        right = replace(left, position=left.point_at(0.0, -STEREO_BASELINE, 0.0))
        return self._weather.photograph(replace(vantage, camera=right), eye=1)
