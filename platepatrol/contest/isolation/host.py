"""The host: forks a process for each episode, watches it, and leaves nothing of it behind."""

import contextlib
import ctypes
import gc
import os
import shutil
import signal
import sys
import time
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import recv_handle

import cv2
import psutil

from platepatrol.agents.scripted.warm_up import warm_up
from platepatrol.contest.isolation import agent_process
from platepatrol.contest.isolation.protocol import Begin, Ending, Stop
from platepatrol.contest.settings import Limits

LOG_BYTES = 32_000
"""Kept from the start of an agent's output, and as many from its end."""

_POLL_SECONDS = 0.05
_FAMILY_SECONDS = 0.5  # listing an agent's children reads all of /proc, so it is done less often
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


class Log:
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
    control, scratch = Connection(int(sys.argv[1])), sys.argv[2]
    _ask_linux(_SET_CHILD_SUBREAPER, 1)  # an agent's orphans come to us, however they hide
    cv2.setNumThreads(1)  # a fork hangs if it has to stop threads that it has not inherited
    warm_up()
    gc.freeze()  # or the collector would copy every page into each fork
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            control.send("ready")
            while True:
                _host_episode(control.recv(), control)
    finally:
        _kill_descendants()
        shutil.rmtree(scratch, ignore_errors=True)


def _host_episode(begin: Begin, control: Connection) -> None:
    line, frame_file = recv_handle(control), recv_handle(control)
    log_pipe, log_end = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setsid()
            _ask_linux(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
            agent_process.serve(begin.entrant, Connection(line), frame_file, log_end)
        finally:
            os._exit(1)
    for descriptor in (line, frame_file, log_end):
        os.close(descriptor)

    log = Log(log_pipe)
    offence = _watch(psutil.Process(pid), begin.limits, control, log)
    stop: Stop | None = control.recv() if control.poll() else None
    if stop and stop.show_stack:
        os.kill(pid, agent_process.SHOW_STACK)
        time.sleep(_POLL_SECONDS)
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    _kill_descendants()
    while log.read():
        pass
    os.close(log_pipe)
    if stop is None:
        control.recv()
    death = (
        f"was killed by {signal.Signals(-code).name}"
        if -code in set(signal.Signals)
        else f"exited with code {code}"
    )
    control.send(Ending(offence or f"The agent's process {death}.", log.text()))


def _watch(agent: psutil.Process, limits: Limits, control: Connection, log: Log) -> str | None:
    """Until the world calls, or the agent ends or breaks a limit. Returns the limit it broke."""
    family, listed_at, weighed_at = [agent], time.monotonic(), time.monotonic()
    while control not in wait([control, log.pipe] if log.is_open else [control], _POLL_SECONDS):
        log.read()
        if log.size > limits.output_mb * 1e6:
            return (
                f"The agent printed over {limits.output_mb:g} MB. Print less, "
                "or raise --output-limit."
            )
        now = time.monotonic()
        if now - listed_at > _FAMILY_SECONDS:
            family, listed_at = psutil.Process().children(recursive=True), now
        if now - weighed_at >= _POLL_SECONDS:
            weighed_at = now
            if agent.status() == psutil.STATUS_ZOMBIE:
                break
            if _resident_bytes(family) > limits.memory_gb * 1e9:
                return (
                    f"The agent took over {limits.memory_gb:g} GB of memory. Keep less, "
                    "or raise --memory-limit."
                )
    return None


def _resident_bytes(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _kill_descendants() -> None:
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(descendants, timeout=0.1)


def _ask_linux(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)


if __name__ == "__main__":
    main()
