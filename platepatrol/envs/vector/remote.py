"""A group of environments in another process, which draws its frames in shared memory.

It is started as a program of its own, so a user's script needs no `__main__` guard.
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
from typing import Any

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.envs.base import CameraEnv
from platepatrol.envs.vector.group import Group, Order
from platepatrol.support.descriptors import answers_within, mapped, memory_file

_PROGRAM = f"from {__name__} import serve; serve()"


class RemoteGroup:
    def __init__(self, first: CameraEnv[Any], count: int) -> None:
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
        self._line.send((first, count))
        self._unanswered = 0

    def ask(self, orders: list[Order] | None) -> None:
        """To obey them, or with None to render."""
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
                answer = group.render() if orders is None else group.obey(orders, frames)
            except Exception as error:
                line.send(error)
            else:
                line.send(answer)


def _next_message(line: Connection) -> Any:
    answers_within(line)
    return line.recv()


def _frames_in(file: int, env: CameraEnv[Any], count: int) -> Image:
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
