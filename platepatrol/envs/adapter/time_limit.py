"""Keeping an environment's time limit in step with Gymnasium's `max_episode_steps`.

`gymnasium.make` keeps that argument to itself, and leaves the counting to a `TimeLimit` wrapper.
But the limit is a rule of our games: it differs from track to track, the referee logs it, and a
restored state goes back before it. So the environment counts, and these two functions look up the
call stack to learn what was asked for, and to keep the wrapper from counting as well.
"""

import sys
from collections.abc import Iterator
from numbers import Integral
from types import FrameType

import gymnasium
from gymnasium.wrappers import TimeLimit

from platepatrol.core.errors import InputError

NO_LIMIT = -1
"""The `max_episode_steps` that removes the limit."""


class TaskLimit(int):
    """A registered `max_episode_steps` that stands for the task's own limit, on whatever track."""


def checked_steps(steps: int | None) -> int | None:
    """A user's `max_episode_steps`, or None for the task's own limit."""
    if steps is None or isinstance(steps, TaskLimit):
        return None
    if isinstance(steps, Integral) and (steps > 0 or steps == NO_LIMIT):
        return steps
    raise InputError(
        f"max_episode_steps must be a whole number above 0, or -1 for no limit; not {steps!r}."
    )


def steps_asked_for(env: object) -> int | None:
    """The `max_episode_steps` of the `gymnasium.make` that is making this environment, if any."""
    for caller in _callers():
        if caller.f_locals.get("self") is not env:
            break
    if caller.f_code is not gymnasium.make.__code__:
        return None
    asked: int | None = caller.f_locals["max_episode_steps"]
    return caller.f_locals["env_spec"].max_episode_steps if asked is None else asked


def relieve_wrapper(asked: int | None) -> None:
    """In a reset: stop the `TimeLimit` that stands for the environment's own from counting."""
    for frame in _callers():
        if frame.f_code is TimeLimit.reset.__code__:
            wrapper = frame.f_locals["self"]
            if isinstance(steps := wrapper._max_episode_steps, TaskLimit) or steps == asked:
                wrapper._elapsed_steps = -(2**62)
            return


def _callers() -> Iterator[FrameType]:
    """The stack's frames from the innermost, beginning with the one that called into this file."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        yield frame
        frame = frame.f_back
