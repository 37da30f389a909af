"""What a sensor is given in each frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array
from platepatrol.core.errors import InputError
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.engine.robot import Mount, RobotState
from platepatrol.envs.engine.state import State


@dataclass
class SensorContext:
    """The world in one frame, as one sensor meets it."""

    state: State
    """The state of its environment, as a batch of one."""
    graphics: Graphics
    """The scene, with everything where it is in this frame, and its renderer."""
    weather: Weather
    mount: Mount
    """Where the sensor sits."""
    seed: list[int] | None
    """None when the noise is switched off."""

    @property
    def robot(self) -> RobotState:
        """Where the robot is, and how it moves."""
        return self.graphics.frame.robot

    @cached_property
    def random(self) -> np.random.Generator | None:
        """A generator for this sensor and this frame; None when the noise is switched off."""
        return None if self.seed is None else np.random.default_rng(self.seed)

    def errors(self, sigmas: ArrayLike) -> Array:
        """Gaussian errors with those sigmas, or zeros when the noise is switched off."""
        if self.random is None:
            return np.zeros(np.shape(sigmas))
        return np.asarray(self.random.normal(0, np.asarray(sigmas)))

    def camera(self, intrinsics: Intrinsics | None = None) -> Camera:
        """A camera on the sensor's mount. Its `position` is the sensor's place in the world."""
        return self.graphics.camera(intrinsics, self.mount)

    def look(self, width: int, height: int, field_of_view: float) -> View:
        """The colour, depth and object ids from the sensor's mount, across so many radians."""
        if not 0 < field_of_view < math.pi:
            raise InputError(f"A field of view is in radians, below pi; not {field_of_view}.")
        camera = self.camera(Intrinsics.from_field_of_view(width, height, field_of_view))
        return self.graphics.renderer.view(camera)
