"""What every environment of ours has: a camera, render modes, and checks on its arguments."""

from collections.abc import Collection
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces

from platepatrol.envs.render.scene import Image
from platepatrol.envs.world.world import FRAME_RATE
from platepatrol.errors import InputError
from platepatrol.optics import Intrinsics

if TYPE_CHECKING:
    from platepatrol.envs.display.window import Window

Info = dict[str, Any]
Observed = TypeVar("Observed")
Acted = TypeVar("Acted")


class CameraEnv(gymnasium.Env[Observed, Acted]):
    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": FRAME_RATE}  # noqa: RUF012

    def __init__(self, intrinsics: Intrinsics, render_mode: str | None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"No render mode {render_mode!r}. Use 'rgb_array' or 'human'.")
        self.render_mode = render_mode
        self.intrinsics = intrinsics
        self._window: Window | None = None

    def close(self) -> None:
        if self._window:
            self._window.close()

    def _camera_space(self) -> spaces.Space[Any]:
        return spaces.Box(0, 255, (self.intrinsics.height, self.intrinsics.width, 3), np.uint8)

    def _seed(
        self, seed: int | None, options: dict[str, Any] | None, known: Collection[str]
    ) -> dict[str, Any]:
        """The first step of a reset. Returns its options, if they are all `known`."""
        super().reset(seed=None if seed is None else checked_seed(seed))
        if unknown := set(options or {}) - set(known):
            raise InputError(
                f"No reset option {unknown.pop()!r}. Use {' or '.join(map(repr, known))}."
            )
        return options or {}

    def _show(self, picture: Image) -> None:
        if self._window is None:
            from platepatrol.envs.display.window import Window

            self._window = Window()
        self._window.show(picture)


def checked_seed(seed: Any) -> int:
    """Gymnasium refuses numpy's integers, which dataset libraries seed with."""
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"A seed is a whole number from 0 up, not {seed!r}.")
    return int(seed)
