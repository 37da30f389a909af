"""The world's side: an agent in another process, behind the same calls as one in this."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any

from platepatrol.agents import Briefing, Command, Observation
from platepatrol.contest.contestant import AgentError
from platepatrol.contest.entrants.loading import ONE_THREAD
from platepatrol.contest.entrants.naming import Entrant
from platepatrol.contest.isolation.protocol import Begin, Ending, Stop
from platepatrol.contest.isolation.shared_frames import SharedFrames
from platepatrol.contest.result import Status
from platepatrol.contest.settings import Limits
from platepatrol.envs.render.scene import Image
from platepatrol.envs.rules import Equipment
from platepatrol.interprocess import answers_within, memory_file

# Or glibc hands an agent's image-sized temporaries back to the system, and faults them in again.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
}


class HostLostError(Exception):
    """The host itself is gone, which is not usually an agent's doing."""


class Host:
    """The host's process. It ends, and deletes `scratch`, when this closes or dies."""

    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="platepatrol-"))
        self._control, theirs = Pipe()
        # -P keeps a student's `random.py` in the working folder from standing in for the real one.
        command = [sys.executable, "-P", "-u", "-m", f"{__package__}.host"]
        with theirs:
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno()), str(self.scratch)],
                pass_fds=[theirs.fileno()],
                env=ONE_THREAD | _KEEP_FREED_MEMORY | dict(os.environ) | {"PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._is_ready = False

    def begin(self, begin: Begin, line: Connection, frame_file: int) -> None:
        with self._talking():
            self._is_ready = self._is_ready or bool(self._control.recv())
            self._control.send(begin)
            for descriptor in (line.fileno(), frame_file):
                send_handle(self._control, descriptor, self._process.pid)

    def stop(self, stop: Stop) -> Ending:
        with self._talking():
            self._control.send(stop)
            ending: Ending = self._control.recv()
            return ending

    def close(self) -> None:
        """Safe from any thread, even in the middle of an episode."""
        with (
            contextlib.suppress(OSError),
            socket.socket(fileno=os.dup(self._control.fileno())) as line,
        ):
            line.shutdown(socket.SHUT_RDWR)
        self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)  # in case the host was killed

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            raise HostLostError from error


class RemoteContestant:
    """For one episode. Call `finish` after it, whatever happened."""

    def __init__(self, host: Host, entrant: Entrant, limits: Limits) -> None:
        self._host, self._limits = host, limits
        self._ending: Ending | None = None
        self.thinking_seconds = 0.0
        self.canvas: Image | None = None
        self._frame_file = memory_file()
        self._line, theirs = Pipe()
        with theirs:
            host.begin(Begin(entrant, limits), theirs, self._frame_file.fileno())

    def load(self) -> Equipment:
        equipment: Equipment = self._answer(self._limits.load_seconds, "to load", "--load-limit")
        self._frames = SharedFrames(self._frame_file.fileno(), equipment.camera_size)
        self.canvas = self._frames.frame(0)
        self._sensors = equipment.sensors
        return equipment

    def reset(self, briefing: Briefing, seed: int) -> None:
        self._ask((briefing, seed))
        self._answer(self._limits.load_seconds, "in `reset`", "--load-limit")

    def act(self, observation: Observation) -> Command:
        if observation["camera"] is not self.canvas:  # the first frame, which was drawn in a reset
            self._frames.frame(0)[:] = observation["camera"]
        self._ask((float(observation["time"]), {name: observation[name] for name in self._sensors}))
        fields, slot, self.thinking_seconds = self._answer(
            self._limits.act_seconds, "in one `act`", "--act-limit"
        )
        self.canvas = self._frames.frame(slot)
        return Command(*fields)

    def finish(self, *, is_stuck: bool = False) -> Ending:
        if self._ending is None:
            with self._line, self._frame_file:
                self._ending = self._host.stop(Stop(show_stack=is_stuck))
        return self._ending

    def _ask(self, question: object) -> None:
        with contextlib.suppress(ConnectionError):  # the answer will say why
            self._line.send(question)

    def _answer(self, seconds: float, doing: str, option: str) -> Any:
        if not answers_within(self._line, seconds):
            self.finish(is_stuck=True)
            message = (
                f"The agent took over {seconds:g} s {doing}. Its log shows where. Speed it up, "
                f"or raise {option}."
            )
            raise AgentError(message, Status.TIMEOUT)
        try:
            answer = self._line.recv()
        except (EOFError, ConnectionError):
            raise AgentError(self.finish().cause) from None
        if isinstance(answer, AgentError):
            raise answer
        return answer
