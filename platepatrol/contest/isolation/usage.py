"""What an agent's processes use, measured so that the machine's other work makes no difference."""

import contextlib
import re
import time
from pathlib import Path

import psutil

POLL_SECONDS = 0.05

_LISTING_SECONDS = 0.5  # listing the processes reads all of /proc, so it is done less often
_OWN_MEMORY = re.compile(r"^(?:Pss_Anon|Pss_Shmem|SwapPss): +(\d+) kB", re.MULTILINE)


class Family:
    """Everything below a host: the agent's process, and all that it has started."""

    def __init__(self, host: int, members: list[psutil.Process] | None = None) -> None:
        self._host = psutil.Process(host)
        self._members = members or self._host.children(recursive=True)
        self._listed_at = time.monotonic()

    def members(self, *, afresh: bool = False) -> list[psutil.Process]:
        if afresh or time.monotonic() - self._listed_at > _LISTING_SECONDS:
            self._members, self._listed_at = self._host.children(recursive=True), time.monotonic()
        return self._members

    def processor_seconds(self) -> float:
        """With those of children that have ended."""
        total = 0.0
        for process in self.members():
            with contextlib.suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def waits_for_machine(self) -> bool:
        """Whether any thread is running, or is queueing for a core or a disk. Only Linux says."""
        return any(map(_is_busy, self.members())) or any(map(_is_busy, self.members(afresh=True)))

    def may_be_held_up(self) -> bool:
        """From outside: by a SIGSTOP, or by the killing of a worker that a pool then waits for."""
        with contextlib.suppress(psutil.Error):
            return [p.status() for p in self.members()] != [psutil.STATUS_SLEEPING]
        return True

    def takes_over(self, limit: float) -> bool:
        """In bytes of memory. What they share counts once, and what a file backs does not count."""
        resident = 0
        for process in self.members():
            with contextlib.suppress(psutil.Error):
                resident += process.memory_info().rss
        # The exact figure is slow to read, and too high if a process ends meanwhile.
        return resident > limit and all(
            sum(map(_own_bytes, self.members())) > limit for _ in range(2)
        )


class Stopwatch:
    """Times one call to an agent. Call `update` every `POLL_SECONDS`."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._first = family.processor_seconds()
        self._updated_at = time.monotonic()
        self.working = 0.0
        """Processor seconds."""
        self.blocked = 0.0
        """Seconds asleep, or waiting for anything but the machine."""

    def update(self) -> None:
        now, working = time.monotonic(), self._family.processor_seconds() - self._first
        if not self._family.waits_for_machine():
            # A longer gap means that this process was held up too, as when a laptop sleeps.
            gap = min(now - self._updated_at, 2 * POLL_SECONDS)
            self.blocked += max(gap - max(working - self.working, 0), 0)
        self._updated_at, self.working = now, max(working, self.working)


def _is_busy(process: psutil.Process) -> bool:
    with contextlib.suppress(OSError):  # it has just ended, so the next look will tell
        for stat in Path(f"/proc/{process.pid}/task").glob("*/stat"):
            if stat.read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D"):
                return True
    return False


def _own_bytes(process: psutil.Process) -> int:
    with contextlib.suppress(OSError, psutil.Error):
        if not psutil.LINUX:
            return int(process.memory_info().rss)
        summary = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
        return 1024 * sum(map(int, _OWN_MEMORY.findall(summary)))
    return 0
