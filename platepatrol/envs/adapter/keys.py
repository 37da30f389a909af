"""The keys that drive the robot in `gymnasium.utils.play`."""

from itertools import product

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.envs.engine.robot import Robot
from platepatrol.envs.engine.task import Task

_KEYS = [tuple(b"wsad"), (0x40000052, 0x40000051, 0x40000050, 0x4000004F)]  # SDL's arrows
_KEY_DRIVE = 0.3  # of the robot's limits


def drives_by_keys(robot: Robot) -> dict[tuple[int, ...], Array]:
    """The speed and the turn that each key, or pair of keys, asks for."""
    limits = Task().action_space(robot).high  # type: ignore[attr-defined]
    return {
        keys: np.array([ahead, left], np.float32) * _KEY_DRIVE * limits
        for up, down, *sides in _KEYS
        for (first, ahead), (second, left) in product(
            zip((None, up, down), (0, 1, -1), strict=True),
            zip((None, *sides), (0, 1, -1), strict=True),
        )
        if (keys := tuple(filter(None, (first, second))))
    }
