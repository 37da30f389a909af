"""What moves the robot, and finds what it touches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.envs.engine.state import State

GRAVITY = 9.81

CONTACT = np.dtype(
    [
        ("env", np.int64),
        ("entity", np.int64),
        ("ahead", np.float64),  # of the robot's centre
        ("heading_difference", np.float64),
        ("is_reversing", np.bool_),
    ],
    align=True,
)
"""The robot touching an entity at one point, in one tick."""


class Physics(ABC):
    """It keeps nothing of an episode, so one can serve every environment on a thread."""

    @abstractmethod
    def step(self, state: State, commands: Sequence[Sequence[Any]]) -> Array:
        """Move each running environment on by a frame, and return the `CONTACT`s made, in order.

        Each command begins with a speed in m/s and a turn rate in rad/s.
        """

    def close(self) -> None:  # noqa: B027
        """Let go of whatever it holds. It can still be used afterwards."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()
