"""What every sensor has."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array
from platepatrol.core.optics import Intrinsics
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.robot import RobotState

Random = np.random.Generator | None
"""None when the noise is switched off."""


class Sensor(ABC):
    """One is made for each episode."""

    def __init__(self, robot: RobotState, weather: Weather, random: Random) -> None:  # noqa: B027
        """`random` is for errors that last the whole episode."""

    @staticmethod
    @abstractmethod
    def space(lens: Intrinsics) -> spaces.Space[Any]: ...

    def follow(self, robot: RobotState, random: Random) -> None:  # noqa: B027
        """Called once after each frame of motion."""

    @abstractmethod
    def read(self, vantage: Vantage, random: Random) -> Array:
        """In a new array. This changes nothing."""


def errors(sigmas: ArrayLike, random: Random) -> Array:
    return (
        np.asarray(random.normal(0, np.asarray(sigmas))) if random else np.zeros(np.shape(sigmas))
    )


def box(low: ArrayLike, high: ArrayLike) -> spaces.Space[Any]:
    return spaces.Box(np.asarray(low, np.float32), np.asarray(high, np.float32))
