"""The world's side: an agent in another process, behind the same calls as one in this."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from multiprocessing import Pipe
from multiprocessing.connection import wait
from multiprocessing.reduction import send_handle
from typing import Any

from platepatrol.agents import Briefing, Command, Observation
from platepatrol.contest.contestant import AgentError
from platepatrol.contest.isolation.monitoring import (
    POLL_SECONDS,
    MachineError,
    ProcessTree,
    Stopwatch,
)
from platepatrol.contest.isolation.protocol import (
    SLOTS,
    Call,
    ExitReport,
    SharedFrames,
    StartRequest,
    StopReason,
)
from platepatrol.contest.isolation.workspace import Workspace, remove_tree
from platepatrol.core.arrays import Image
from platepatrol.envs.tasks.rules import Equipment
from platepatrol.support.descriptors import Channel, answers_within, memory_file
from platepatrol.support.repeatability import AGENT_ENVIRONMENT

WAITING_ALLOWANCE = 5.0
"""Seconds beyond a call's limit for which the agent may sleep or block in it."""


class Host:
    """A handle on the host's process, which ends and deletes its workspace on `close` or a kill."""

    def __init__(self) -> None:
        self.workspace = Workspace()
        self._control, theirs = Pipe()
        # The working folders are left out, as they lead to the results and so to the seeds.
        inherited = {k: v for k, v in os.environ.items() if k not in ("PWD", "OLDPWD")}
        own = {"TMPDIR": str(self.workspace.temporary)}
        # -P keeps a student's `random.py` in the working folder from standing in for the real one.
        command = [sys.executable, "-P", "-u", "-m", f"{__package__}.host"]
        with theirs:
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno()), str(self.workspace.root)],
                pass_fds=[theirs.fileno()],
                env=inherited | AGENT_ENVIRONMENT | own,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self.pid = self._process.pid
        self._is_ready = False

    def start_agent(self, request: StartRequest, channel: int, frame_file: int) -> None:
        with self._talking():
            self._is_ready = self._is_ready or bool(self._control.recv())
            self._control.send(request)
            for descriptor in (channel, frame_file):
                send_handle(self._control, descriptor, self.pid)

    def stop_agent(self, reason: StopReason) -> ExitReport:
        with self._talking():
            self._control.send(reason)
            report: ExitReport = self._control.recv()
            return report

    def close(self) -> None:
        """End the host. This is safe from any thread, even in the middle of an episode."""
        with (
            contextlib.suppress(OSError),
            socket.socket(fileno=os.dup(self._control.fileno())) as channel,
        ):
            channel.shutdown(socket.SHUT_RDWR)
        self._process.wait()
        remove_tree(self.workspace.root)  # in case the host was killed

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            raise MachineError("the process that watches it was lost") from error


class RemoteContestant:
    """An agent in its own process, for one episode. Call `finish` after it, whatever happened."""

    def __init__(self, host: Host, request: StartRequest) -> None:
        self._host, self._limits = host, request.limits
        self._exit: ExitReport | None = None
        self.thinking_seconds = 0.0
        self.canvas: Image | None = None
        self._frame_file = memory_file()
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours.detach())
        with theirs:
            host.start_agent(request, theirs.fileno(), self._frame_file.fileno())

    def load(self) -> Equipment:
        equipment: Equipment = self._answer(Call.LOAD)
        frames = SharedFrames(self._frame_file.fileno(), equipment.camera_size)
        self._slots = [frames.lend(slot) for slot in range(SLOTS)]
        self.canvas = self._slots[0]
        self._sensors = equipment.sensors
        return equipment

    def reset(self, briefing: Briefing, seed: int) -> None:
        self._ask((briefing, seed))
        self._answer(Call.RESET)

    def act(self, observation: Observation) -> Command:
        if observation["camera"] is not self.canvas:  # the first frame, which was drawn in a reset
            self._slots[0][:] = observation["camera"]
        self._ask((float(observation["time"]), {name: observation[name] for name in self._sensors}))
        fields, slot, self.thinking_seconds = self._answer(Call.ACT)
        self.canvas = self._slots[slot]
        return Command(*fields)

    def close(self) -> None:
        """The host ends the agent's processes, at `finish`."""

    def finish(self, reason: StopReason = StopReason.DONE) -> ExitReport:
        if self._exit is None:
            with contextlib.closing(self._channel), contextlib.closing(self._frame_file):
                self._exit = self._host.stop_agent(reason)
        return self._exit

    def _ask(self, question: object) -> None:
        with contextlib.suppress(ConnectionError):  # the answer will say why
            self._channel.send(question)

    def _answer(self, call: Call) -> Any:
        if not answers_within(self._channel.fileno(), POLL_SECONDS):
            self._wait_for(call)
        try:
            answer = self._channel.receive()
        except EOFError:
            raise self.finish(StopReason.HUNG_UP).cause from None
        if isinstance(answer, AgentError):
            raise answer
        return answer

    def _wait_for(self, call: Call) -> None:
        """Wait for an answer, and raise if the agent works or is blocked for too long."""
        tree, seconds = ProcessTree(self._host.pid), call.seconds(self._limits)
        stopwatch = Stopwatch(tree)
        while not wait([self._channel.fileno()], POLL_SECONDS):
            stopwatch.update()
            if stopwatch.working > seconds:
                self.finish(StopReason.STUCK)
                raise call.overtime(self._limits)
            if stopwatch.blocked > seconds + WAITING_ALLOWANCE:
                offence = f"was blocked for over {seconds + WAITING_ALLOWANCE:g} s"
                failure = call.timeout(offence, "See in its log what it waits for")
                failure.is_doubtful = tree.may_be_held_up()
                self.finish(StopReason.STUCK)
                raise failure
