"""What every environment of ours has: a camera, weather, sensors and render modes."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Self, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces

from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.core.optics import Intrinsics
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.seeding import EpisodeSeeds, checked_seed
from platepatrol.envs.sensors import checked_sensors
from platepatrol.envs.sensors.rig import Rig, sensor_spaces
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.robot import RobotState

if TYPE_CHECKING:
    from platepatrol.viewer.window import Window

Info = dict[str, Any]
Acted = TypeVar("Acted")


class CameraEnv(gymnasium.Env[Any, Acted], ABC):
    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": FRAME_RATE}  # noqa: RUF012

    def __init__(
        self,
        intrinsics: Intrinsics,
        render_mode: str | None,
        conditions: str,
        sensors: Collection[str],
        sensor_noise: bool,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"No render mode {render_mode!r}. Use 'rgb_array' or 'human'.")
        self.render_mode = render_mode
        self.intrinsics = intrinsics
        self.conditions = Conditions.parse(conditions)
        self.sensors = checked_sensors(sensors)
        self._has_sensor_noise = sensor_noise
        self._window: Window | None = None
        self._canvas: Image | None = None
        self._draws_later = False
        camera = spaces.Box(0, 255, (intrinsics.height, intrinsics.width, 3), np.uint8)
        others = self._other_spaces() | sensor_spaces(self.sensors, intrinsics)
        self.observation_space = spaces.Dict({"camera": camera} | others) if others else camera

    def close(self) -> None:
        if self._window:
            self._window.close()

    def sibling(self) -> Self:
        """Another like this one, for the same thread. It shares whatever is safe to share."""
        return copy.copy(self)

    def draw_next_frame_in(self, canvas: Image | None, *, later: bool = False) -> None:
        """Make the next observation's picture in this array, in place of a new one.

        If `later`, it is left blank, for the caller to fill with `camera_image`.
        """
        self._canvas, self._draws_later = canvas, later

    def camera_image(self, canvas: Image | None = None) -> Image:
        return self.weather.photograph(self.vantage(), canvas)

    def camera_view(self) -> View:
        """In clear weather, with exact depth and object ids that the scene's `names` explain."""
        vantage = self.vantage()
        return vantage.renderer.view(vantage.camera)

    @abstractmethod
    def vantage(self) -> Vantage: ...

    def picture(self, camera_image: Image) -> Image:
        """What `render` shows."""
        return camera_image

    def render(self) -> Image | None:
        return self.picture(self.camera_image()) if self.render_mode == "rgb_array" else None

    def _other_spaces(self) -> dict[str, spaces.Space[Any]]:
        """Of what is observed besides the camera and the sensors."""
        return {}

    def _other_observations(self) -> dict[str, Any]:
        return {}

    def _seed(
        self, seed: int | None, options: dict[str, Any] | None, known: Collection[str]
    ) -> dict[str, Any]:
        """The first step of a reset. Returns its options, if they are all `known`."""
        super().reset(seed=None if seed is None else checked_seed(seed))
        if unknown := set(options or {}) - set(known):
            raise InputError(
                f"No reset option {unknown.pop()!r}. Use {' or '.join(map(repr, known))}."
            )
        self._seeds = EpisodeSeeds.draw(self.np_random)
        self.weather = Weather(self.conditions, self._seeds.weather)
        return options or {}

    def _mount_sensors(self, robot: RobotState) -> None:
        seed = self._seeds.sensors if self._has_sensor_noise else None
        self._rig = Rig(self.sensors, robot, self.weather, seed)

    def _observe(self) -> Any:
        """The camera's picture if that is all there is, or else a dict."""
        image, is_put_off = self._canvas, self._draws_later and self.render_mode != "human"
        self._canvas, self._draws_later = None, False
        if image is None or not is_put_off:
            image = self.camera_image(image)
        if self.render_mode == "human":
            self._show(self.picture(image))
        others = self._other_observations()
        if self.sensors:
            others |= self._rig.read(self.vantage())
        return {"camera": image, **others} if others else image

    def _show(self, picture: Image) -> None:
        if self._window is None:
            from platepatrol.viewer.window import Window

            self._window = Window()
        self._window.show(picture)
