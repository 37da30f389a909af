"""The environments of a batch that one process steps."""

from typing import Any, NamedTuple

from platepatrol.core.arrays import Image
from platepatrol.envs.base import CameraEnv, Info


class Reset(NamedTuple):
    seed: int | None = None
    options: Info | None = None


Order = Any
"""An action, or a `Reset`."""
Outcome = tuple[dict[str, Any], float, bool, bool, Info]
"""As from `step`, but its observation is without the camera's frame."""


class Group:
    def __init__(self, first: CameraEnv[Any], count: int) -> None:
        self._envs = [first, *(first.sibling() for _ in range(count - 1))]

    def obey(self, orders: list[Order], frames: Image) -> list[Outcome]:
        outcomes = []
        for env, order, frame in zip(self._envs, orders, frames, strict=True):
            env.draw_next_frame_in(frame, later=True)
            if isinstance(order, Reset):
                observation, info = env.reset(seed=order.seed, options=order.options)
                reward, terminated, truncated = 0.0, False, False
            else:
                observation, reward, terminated, truncated, info = env.step(order)  # type: ignore[assignment]
            others = {} if observation is frame else observation
            others.pop("camera", None)
            outcomes.append((others, reward, terminated, truncated, info))
        # All the physics and then all the drawing, so that each finds its code still in the cache.
        for env, frame in zip(self._envs, frames, strict=True):
            env.camera_image(frame)
        return outcomes

    def render(self) -> list[Image | None]:
        return [env.render() for env in self._envs]

    def close(self) -> None:
        for env in self._envs:
            env.close()
