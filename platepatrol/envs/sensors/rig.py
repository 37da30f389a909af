"""The sensors that one episode carries, with their noise and their delays."""

import copy
import reprlib
import zlib
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.state import State
from platepatrol.envs.sensors import SENSORS, Sensor
from platepatrol.envs.sensors.cameras import Depth, Stereo
from platepatrol.envs.sensors.context import SensorContext
from platepatrol.envs.sensors.motion import Gps, Imu, Odometry
from platepatrol.envs.sensors.ranging import Lidar, Radar, Ultrasonic
from platepatrol.envs.sensors.segmentation import Segmentation

_SHIPPED: dict[str, Any] = {
    kind.name: kind
    for kind in (Depth, Segmentation, Stereo, Lidar, Ultrasonic, Radar, Imu, Odometry, Gps)
}
_RESETTING, _UPDATING, _READING = range(3)


def sensor_spaces(
    sensors: Iterable[str | Sensor], model: Model, taken: set[str]
) -> dict[str, spaces.Space[Any]]:
    """Each sensor's space, by its name, which must not be one that is taken."""
    found: dict[str, spaces.Space[Any]] = {}
    for sensor in map(_fresh, sensors):
        if sensor.name in taken or sensor.name in found:
            raise InputError(
                f"Two things in the observation are called {sensor.name!r}. Rename one."
            )
        kind = type(sensor).__name__
        found[sensor.name] = space = (
            sensor.space(model) if callable(sensor.space) else spaces.Space()
        )
        if not isinstance(space, spaces.Box):
            raise InputError(f"{kind}.space must be a method that returns a gymnasium.spaces.Box.")
        if np.shape(sensor.noise) not in ((), space.shape) or np.min(sensor.noise) < 0:
            raise InputError(f"{kind}'s noise must be one sigma from 0 up, or one for each value.")
    return found


class Rig:
    """A sensor's noise depends on the seed and the frame, and not on which others there are."""

    def __init__(self, sensors: Iterable[str | Sensor], seed: int | None) -> None:
        self._seed, self._frame = seed, -1
        self._sensors = [(_fresh(sensor), isinstance(sensor, str)) for sensor in sensors]
        self._spaces: dict[str, spaces.Box] = {}
        self._late: dict[str, deque[Array]] = {}

    def read(self, state: State, graphics: Graphics, weather: Weather) -> dict[str, Array]:
        """Every sensor's reading in the frame that is shown. Call it for each frame in turn."""
        frame, readings = graphics.frame.number, {}
        is_first, is_new, self._frame = self._frame < 0, frame != self._frame, frame
        for sensor, is_shipped in self._sensors:
            given = state, graphics, weather, sensor.mount_on(state.model.robot)
            if is_first:
                sensor.reset(SensorContext(*given, self._seed_for(sensor, _RESETTING, 0)))
            elif is_new:
                sensor.update(SensorContext(*given, self._seed_for(sensor, _UPDATING, frame)))
            context = SensorContext(*given, self._seed_for(sensor, _READING, frame))
            reading: Any = sensor.read(context)
            if not is_shipped:
                reading = self._delayed(sensor, self._with_noise(sensor, reading, context), is_new)
            readings[sensor.name] = reading
        return readings

    def _with_noise(self, sensor: Sensor, reading: Any, context: SensorContext) -> Array:
        """The reading with the sensor's `noise`, and held to its space."""
        if sensor.name not in self._spaces:
            self._spaces[sensor.name] = sensor.space(context.state.model)
        space = self._spaces[sensor.name]
        try:
            values = np.asarray(reading, float).reshape(space.shape)
        except (TypeError, ValueError):
            values = np.array(np.nan)
        if np.isnan(values).any():
            raise InputError(
                f"{type(sensor).__name__}.read must return numbers in the shape of its space, "
                f"{space.shape}, not {reprlib.repr(reading)}."
            )
        if np.any(sensor.noise):
            values = values + context.errors(np.broadcast_to(sensor.noise, space.shape))
        if space.low.dtype.kind != "f":
            values = np.rint(values)
        return np.array(np.clip(values, space.low, space.high), space.dtype)

    def _delayed(self, sensor: Sensor, reading: Array, is_new: bool) -> Array:
        """Until the delay has passed, this is the episode's first reading."""
        late = self._late.setdefault(
            sensor.name, deque(maxlen=round(sensor.delay * FRAME_RATE) + 1)
        )
        if is_new:
            late.append(reading)
        return late[0].copy()

    def _seed_for(self, sensor: Sensor, purpose: int, frame: int) -> list[int] | None:
        name = sensor.name
        stream = SENSORS.index(name) if name in SENSORS else zlib.crc32(name.encode())
        return None if self._seed is None else [self._seed, stream, purpose, frame]


def _fresh(sensor: str | Sensor) -> Sensor:
    return _SHIPPED[sensor]() if isinstance(sensor, str) else copy.deepcopy(sensor)
