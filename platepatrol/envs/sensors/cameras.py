"""The depth camera and the stereo camera."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_nogil
from platepatrol.envs.conditions.patterns import GAUSSIAN, row_offsets
from platepatrol.envs.engine.model import Model
from platepatrol.envs.sensors import Sensor
from platepatrol.envs.sensors.context import SensorContext

MAX_DEPTH = 10.0
NOISE_FLOOR = 0.0005
NOISE_GROWTH = 0.002
"""Metres of sigma for each square metre of depth, as in any sensor that triangulates."""


class Depth(Sensor):
    """Each pixel's metres along the optical axis, or 0 where there is no return."""

    name = "depth"

    def space(self, model: Model) -> spaces.Box:
        return spaces.Box(
            0.0, MAX_DEPTH, (model.intrinsics.height, model.intrinsics.width), np.float32
        )

    def read(self, context: SensorContext) -> Array:
        return measured_depth(context.graphics.renderer.depth(context.camera()), context.random)


class Stereo(Sensor):
    """The right-hand picture of a pair. The main camera is the left."""

    name = "stereo"

    def space(self, model: Model) -> spaces.Box:
        return spaces.Box(0, 255, (model.intrinsics.height, model.intrinsics.width, 3), np.uint8)

    def read(self, context: SensorContext) -> Array:
        camera = context.camera()
        camera.position = camera.point_at(0.0, -context.state.model.robot.stereo_baseline, 0.0)
        return context.weather.photograph(context.graphics, camera=camera, eye=1)


def measured_depth(
    depth: NDArray[np.float32], random: np.random.Generator | None
) -> NDArray[np.float32]:
    """What a depth camera makes of the true depth. Without `random`, it has no noise."""
    offsets = row_offsets(random, len(depth)) if random else np.zeros(len(depth), np.int64)
    measured = np.empty_like(depth)
    _measure(depth, GAUSSIAN, offsets, random is not None, measured)
    return measured


@jit_nogil
def _measure(
    depth: Array, gaussian: Array, offsets: Array, is_noisy: bool, measured: Array
) -> None:
    floor, growth = np.float32(is_noisy * NOISE_FLOOR), np.float32(is_noisy * NOISE_GROWTH)
    most = np.float32(MAX_DEPTH)
    for row in range(len(depth)):
        noise = gaussian[offsets[row] :]
        for column in range(depth.shape[1]):
            true = depth[row, column]
            seen = true + noise[column] * (floor + growth * true * true)
            measured[row, column] = seen if (true <= most) & (seen <= most) else np.float32(0)
