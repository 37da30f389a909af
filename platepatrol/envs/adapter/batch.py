"""What `gymnasium.make_vec` gives: a batch of environments, dealt out among the cores.

PyBullet holds the interpreter's lock while it steps, so the other cores get processes.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space, iterate

from platepatrol.core.errors import InputError
from platepatrol.envs.adapter.env import Info, TaskEnv
from platepatrol.envs.adapter.time_limit import checked_steps
from platepatrol.envs.adapter.workers import Group, Order, RemoteGroup, Reset
from platepatrol.envs.engine.render.threads import CORES_ARE_TAKEN, cores
from platepatrol.envs.engine.seeding import checked_seed

MAX_ENVIRONMENTS = 4096
ENVIRONMENTS_FOR_A_PROCESS = 2


def make_batch(
    make: Callable[..., TaskEnv],
    num_envs: int = 1,
    jobs: int | None = None,
    max_episode_steps: int | None = None,
    disable_env_checker: bool | None = None,
    **keywords: Any,
) -> VectorEnv[Any, Any, Any]:
    """So many environments, in `jobs` processes with this one; by default, one for each core.

    No checker wraps them, so there is none to disable.
    """
    if not 1 <= num_envs <= MAX_ENVIRONMENTS or (jobs is not None and jobs < 1):
        raise InputError(f"Ask for 1 to {MAX_ENVIRONMENTS} environments, and 1 job or more.")
    most_steps = checked_steps(max_episode_steps)
    first = make(**keywords, **({"max_episode_steps": most_steps} if most_steps else {}))
    if (type(first).step, type(first).reset) != (TaskEnv.step, TaskEnv.reset):
        # A `Batch` draws the frames after all the steps, which is too late for a subclass's own.
        return SyncVectorEnv([first.sibling] * num_envs)
    return Batch(first, num_envs, jobs)


class Batch(VectorEnv[Any, Any, Any]):
    """Returns just what `SyncVectorEnv` would. An episode that ends is reset by the next step."""

    def __init__(self, first: TaskEnv, num_envs: int, jobs: int | None) -> None:
        self._first, self._remotes = first, list[RemoteGroup]()
        self.num_envs, self.render_mode = num_envs, first.render_mode
        self.metadata = first.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_action_space = first.action_space
        self.single_observation_space = first.observation_space
        self.action_space = batch_space(first.action_space, num_envs)
        self.observation_space = batch_space(first.observation_space, num_envs)
        self._frame_shape = (first.intrinsics.height, first.intrinsics.width, 3)

        jobs = min(jobs or min(cores(), num_envs // ENVIRONMENTS_FOR_A_PROCESS), num_envs)
        if sys.platform == "win32" or self.render_mode == "human" or not jobs:
            jobs = 1
        bounds = [num_envs * job // jobs for job in range(jobs + 1)]
        self._own, *self._slices = map(slice, bounds, bounds[1:])
        self._open()

    def _open(self) -> None:
        self._remotes = [RemoteGroup(self._first, rows.stop - rows.start) for rows in self._slices]
        self._group, self.closed = Group(self._first, self._own.stop), False
        self._has_ended: list[bool] = []

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        seeds: Sequence[int | None] = [None] * self.num_envs
        if isinstance(seed, Sequence | np.ndarray):
            seeds = seed
        elif seed is not None:
            seeds = range(checked_seed(seed), checked_seed(seed) + self.num_envs)
        if len(seeds) != self.num_envs:
            raise InputError(f"Give one seed, or {self.num_envs}; not {len(seeds)}.")
        if self.closed:
            self._open()
        observations, *_, info = self._step_all([Reset(each, options) for each in seeds])
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        if self.closed or not self._has_ended:
            raise gymnasium.error.ResetNeeded("Call `reset` before `step`.")
        is_plain = isinstance(self.action_space, spaces.Box)
        each = (
            np.asarray(actions).tolist() if is_plain else list(iterate(self.action_space, actions))
        )
        if not isinstance(each, list) or len(each) != self.num_envs:
            raise InputError(f"Give {self.num_envs} actions, one for each environment.")
        return self._step_all(
            [
                Reset() if ended else action
                for ended, action in zip(self._has_ended, each, strict=True)
            ]
        )

    def render(self) -> tuple[Any, ...]:
        for remote in self._remotes:
            remote.ask(None)
        answers = [self._group.render(), *(remote.answer() for remote in self._remotes)]
        return tuple(picture for answer in answers for picture in answer)

    def close_extras(self, **_: Any) -> None:
        for remote in self._remotes:
            remote.close()
        self._group.close()

    def _step_all(self, orders: list[Order]) -> tuple[Any, Any, Any, Any, Info]:
        frames = np.empty((self.num_envs, *self._frame_shape), np.uint8)
        for remote, rows in zip(self._remotes, self._slices, strict=True):
            remote.ask(orders[rows])
        token = CORES_ARE_TAKEN.set(bool(self._remotes))
        try:
            outcomes = self._group.step(orders[self._own], frames[self._own])
        finally:
            CORES_ARE_TAKEN.reset(token)
        for remote, rows in zip(self._remotes, self._slices, strict=True):
            outcomes += remote.answer()
            frames[rows] = remote.frames
        others, rewards, terminated, truncated, infos = zip(*outcomes, strict=True)
        self._has_ended = list(map(max, terminated, truncated))
        observations = _stacked(others) | {"camera": frames} if others[0] else frames
        info = _stacked(infos)
        info |= {f"_{name}": np.ones(self.num_envs, bool) for name in info}
        return observations, np.array(rewards), np.array(terminated), np.array(truncated), info


def _stacked(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {
        name: np.array([row[name] for row in rows], object if isinstance(value, str) else None)
        for name, value in rows[0].items()
    }
