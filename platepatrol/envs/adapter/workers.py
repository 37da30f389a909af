"""The environments of a batch that one process steps: in this one, or in another.

Another draws its frames in shared memory. It is started as a program of its own, so a user's
script needs no `__main__` guard.
"""

import contextlib
import math
import os
import subprocess
import sys
import weakref
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.envs.adapter.env import Info, TaskEnv
from platepatrol.support.descriptors import answers_within, mapped, memory_file

_PROGRAM = f"from {__name__} import serve; serve()"


class Reset(NamedTuple):
    """The order to reset an environment."""

    seed: int | None = None
    options: Info | None = None


Order = Any
"""An action, or a `Reset`."""
Outcome = tuple[dict[str, Any], float, bool, bool, Info]
"""What `step` returns, but with the camera's frame left out of the observation."""


class Group:
    """Environments in this process."""

    def __init__(self, first: TaskEnv, count: int) -> None:
        self._envs = [first.sibling() for _ in range(count)]

    def step(self, orders: list[Order], frames: Image) -> list[Outcome]:
        outcomes = []
        for env, order, frame in zip(self._envs, orders, frames, strict=True):
            env.draw_next_frame_in(frame, later=True)
            if isinstance(order, Reset):
                observation, info = env.reset(seed=order.seed, options=order.options)
                reward, terminated, truncated = 0.0, False, False
            else:
                observation, reward, terminated, truncated, info = env.step(order)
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


class RemoteGroup:
    """A `Group` in a process of its own."""

    def __init__(self, first: TaskEnv, count: int) -> None:
        description = cloudpickle.dumps((first, count))  # which holds a script's own classes too
        self._line, theirs = Pipe()
        with theirs, memory_file() as file:
            self.frames = _frames_in(file.fileno(), first, count)
            descriptors = theirs.fileno(), file.fileno()
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, *map(str, descriptors)],
                pass_fds=descriptors,
                env=os.environ | {"NUMBA_NUM_THREADS": "1", "PYTHONPATH": _package_path()},
                stdin=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the parent; this one ends with the line
            )
        self.close = weakref.finalize(self, _end, process, self._line, os.getpid())
        self._line.send_bytes(description)
        self._unanswered = 0

    def ask(self, orders: list[Order] | None) -> None:
        """Ask it to carry out the orders, or with None to render."""
        while self._unanswered:  # the last call was cut short
            self._receive()
        self._line.send(orders)
        self._unanswered += 1

    def answer(self) -> Any:
        if isinstance(answer := self._receive(), Exception):
            raise answer
        return answer

    def _receive(self) -> Any:
        try:
            answer = _next_message(self._line)
        except (EOFError, ConnectionError):
            raise RuntimeError(
                "A process of the vector environment died, perhaps for lack of memory. "
                "Make a new one, with fewer environments or jobs."
            ) from None
        self._unanswered -= 1
        return answer


def serve() -> None:
    line = Connection(int(sys.argv[1]))
    with contextlib.suppress(EOFError, ConnectionError):
        first, count = line.recv()
        group, frames = Group(first, count), _frames_in(int(sys.argv[2]), first, count)
        while True:
            orders = _next_message(line)
            try:
                answer = group.render() if orders is None else group.step(orders, frames)
            except Exception as error:
                line.send(error)
            else:
                line.send(answer)


def _next_message(line: Connection) -> Any:
    answers_within(line)
    return line.recv()


def _frames_in(file: int, env: TaskEnv, count: int) -> Image:
    shape = count, env.intrinsics.height, env.intrinsics.width, 3
    return np.frombuffer(mapped(file, math.prod(shape)), np.uint8).reshape(shape)


def _package_path() -> str:
    """Wherever this process found its packages, the other finds them too."""
    return os.pathsep.join(folder or str(Path.cwd()) for folder in sys.path[1:] + sys.path[:1])


def _end(process: "subprocess.Popen[bytes]", line: Connection, owner: int) -> None:
    line.close()
    if os.getpid() == owner:
        process.kill()
        process.wait()
