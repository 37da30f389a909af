"""The host, which forks, watches and cleans up after each episode's agent, and that fork's loop."""

import contextlib
import ctypes
import faulthandler
import gc
import itertools
import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
import psutil

from platepatrol.agents import PrivilegedAgent
from platepatrol.agents.registry import preload
from platepatrol.contest.contestant import AgentError, LocalContestant
from platepatrol.contest.entrants.loading import make_agent
from platepatrol.contest.isolation.monitoring import (
    POLL_SECONDS,
    OwnSignals,
    ProcessTree,
    cause_of_exit,
    note_machine_causes,
)
from platepatrol.contest.isolation.protocol import (
    SPARE,
    Call,
    ExitReport,
    SharedFrames,
    StartRequest,
    StopReason,
)
from platepatrol.contest.isolation.workspace import remove_tree
from platepatrol.contest.settings import LIMIT_OPTIONS, Limits
from platepatrol.envs.tasks.rules import UNRANKED
from platepatrol.support.descriptors import Channel

LOG_BYTES = 32_000
"""The bytes kept from the start of an agent's output, and from its end."""

_PATIENCE = 40  # polls
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_SHOW_STACK = signal.SIGUSR1

Answer = TypeVar("Answer")


class Log:
    """The start and the end of what an agent prints into a pipe."""

    def __init__(self, pipe: int) -> None:
        os.set_blocking(pipe, False)
        self.pipe = pipe
        self.size = 0
        self.is_open = True
        self._head = self._tail = b""

    def read(self) -> bool:
        """Take what is waiting, and say whether there was any."""
        try:
            chunk = os.read(self.pipe, 1 << 16)
        except BlockingIOError:
            return False
        room = LOG_BYTES - len(self._head)
        self._head, self._tail = self._head + chunk[:room], (self._tail + chunk[room:])[-LOG_BYTES:]
        self.size += len(chunk)
        self.is_open = bool(chunk)
        return self.is_open

    def text(self) -> str:
        cut = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{cut:,} bytes left out]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")


def main() -> None:
    control, workspace = Connection(int(sys.argv[1])), Path(sys.argv[2])
    _prctl(_SET_CHILD_SUBREAPER, 1)  # an agent's orphans come to us, however they hide
    try:
        cv2.setNumThreads(1)  # a fork hangs if it has to stop threads that it has not inherited
        preload()
        gc.freeze()  # or the collector would copy every page into each fork
        with contextlib.suppress(EOFError, ConnectionError):
            control.send("ready")
            while True:
                _host_episode(control.recv(), control)
    finally:
        _kill_descendants()
        remove_tree(workspace)


def _host_episode(request: StartRequest, control: Connection) -> None:
    channel, frame_file = recv_handle(control), recv_handle(control)
    (log_pipe, log_end), own_signals = os.pipe(), OwnSignals()
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setsid()
            _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
            own_signals.listen()
            _serve_agent(request, Channel(channel), frame_file, log_end)
        finally:
            os._exit(1)
    for descriptor in (channel, frame_file, log_end):
        os.close(descriptor)

    agent, log = psutil.Process(pid), Log(log_pipe)
    offence = _watch(agent, request.limits, control, log)
    stop: StopReason | None = control.recv() if control.poll() else None
    if stop is StopReason.STUCK:
        os.kill(pid, _SHOW_STACK)
        _wait_briefly(log.read)
        time.sleep(POLL_SECONDS)
    elif stop is StopReason.HUNG_UP and not (offence or _wait_briefly(partial(_has_ended, agent))):
        offence = AgentError("The agent closed a file that it had not opened. Close only its own.")
        offence.is_doubtful = True  # it may only be slow to die
    os.kill(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    _kill_descendants()
    if sys.platform != "linux":  # where no orphans come to us
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    while log.read():
        pass
    os.close(log_pipe)
    if stop is None:
        control.recv()
    control.send(ExitReport(offence or cause_of_exit(code, own_signals), log.text()))


def _watch(
    agent: psutil.Process, limits: Limits, control: Connection, log: Log
) -> AgentError | None:
    """Wait until the world calls, or the agent ends or breaks a limit, which is then returned."""
    tree, checked_at = ProcessTree(os.getpid(), [agent]), time.monotonic()
    while control not in wait([control, log.pipe] if log.is_open else [control], POLL_SECONDS):
        log.read()
        if log.size > limits.output_mb * 1e6:
            return _over("output_mb", f"printed over {limits.output_mb:g} MB. Print less")
        if time.monotonic() - checked_at >= POLL_SECONDS:
            if _has_ended(agent):
                break
            if tree.exceeds_memory(limits.memory_gb * 1e9):
                return _over("memory_gb", f"took over {limits.memory_gb:g} GB of memory. Keep less")
            checked_at = time.monotonic()
    return None


def _over(limit: str, offence: str) -> AgentError:
    return AgentError(f"The agent {offence}, or raise {LIMIT_OPTIONS[limit]}.", limit=limit)


def _has_ended(process: psutil.Process) -> bool:
    return process.status() == psutil.STATUS_ZOMBIE


def _wait_briefly(condition: Callable[[], bool]) -> bool:
    """Whether a condition comes true within `_PATIENCE` polls."""
    for _ in range(_PATIENCE):
        if condition():
            return True
        time.sleep(POLL_SECONDS)
    return False


def _kill_descendants() -> None:
    """Kill all below the host. Resource trackers get a moment first, to free shared memory."""
    for tries in itertools.count():
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return
        descendants = psutil.Process().children(recursive=True)
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                if tries >= _PATIENCE or "resource_tracker" not in "".join(process.cmdline()):
                    process.kill()
        psutil.wait_procs(descendants, timeout=POLL_SECONDS)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)


def _serve_agent(request: StartRequest, channel: Channel, frame_file: int, log: int) -> None:
    """In the agent's process: load it, and answer the world's calls until the world hangs up."""
    for stream in (1, 2):
        os.dup2(log, stream)
    faulthandler.enable()
    faulthandler.register(_SHOW_STACK)
    os.chdir(request.folder)
    os.environ["PWD"] = str(request.folder)

    def timed(call: Call, method: Callable[..., Answer], *arguments: Any) -> Answer:
        """The world stops a call that runs on. This makes the limit exact for one that ends."""
        began = time.process_time()
        answer = method(*arguments)
        if time.process_time() - began > call.seconds(request.limits):
            raise call.overtime(request.limits)
        return answer

    contestant = LocalContestant(partial(make_agent, request.entrant))
    try:
        equipment = timed(Call.LOAD, contestant.load)
        if isinstance(contestant.agent, PrivilegedAgent) or equipment.division == UNRANKED:
            raise AgentError(
                "A PrivilegedAgent, or an agent's own Sensor, could read the seeds, so an "
                "evaluation takes neither. Subclass Agent and name shipped sensors, or use "
                "`platepatrol run`."
            )
        frames, slot = SharedFrames(frame_file, equipment.camera_size), 0
        channel.send(equipment)
        timed(Call.RESET, contestant.reset, *channel.receive())
        channel.send(None)
        while True:
            frame = frames.lend(slot)  # while the world is drawing in it
            now, readings = channel.receive()
            seen = {"camera": frame.copy() if slot == SPARE else frame, "time": np.array(now)}
            command = timed(Call.ACT, contestant.act, seen | readings)
            del frame, seen  # so that the slot is free, unless the agent has kept its frame
            slot = frames.free_slot()
            fields = command.speed, command.turn, command.report, command.finished, command.started
            channel.send((fields, slot, contestant.thinking_seconds))
    except AgentError as failure:
        note_machine_causes(failure)
        channel.send(failure)


if __name__ == "__main__":
    main()
