"""Putting Python's clocks, threads and locks under the scheduler.

Events, conditions, semaphores, queues, timers and thread pools are all built on these.
"""

import datetime
import queue
import sys
import threading
import time
import timeit
from _thread import allocate_lock
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, Self

from platepatrol.agents.ros.node.loops import HOOK
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.times import SECOND

EPOCH = 1_600_000_000 * SECOND
"""What the wall's clock says as an episode begins: 13 September 2020."""
READING_TAKES = 1000
"""Nanoseconds between two readings of the wall's clock, since code divides by their difference."""

_IN_REAL_TIME = ("subprocess", "multiprocessing", "concurrent.futures.process", "asyncio")
"""Their threads, clocks and waits are real, as what they wait for is outside the simulation."""

_start, _is_alive, _join = threading.Thread.start, threading.Thread.is_alive, threading.Thread.join
_sleep = time.sleep
_living: list[threading.Thread] = []
_last_readings: dict[str | None, int] = {}


def install() -> None:
    """Replace the standard library's own, for the rest of this process."""
    for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time"):
        origin = EPOCH if name == "time" else 0
        setattr(time, name, partial(_read, getattr(time, name), origin, SECOND))
        setattr(time, f"{name}_ns", partial(_read, getattr(time, f"{name}_ns"), origin, None))
    replacements: dict[Any, dict[str, Any]] = {
        time: {"sleep": sleep},
        timeit: {"default_timer": time.perf_counter},
        queue: {"time": time.monotonic, "SimpleQueue": vars(queue)["_PySimpleQueue"]},
        threading: {"Lock": Lock, "_allocate_lock": Lock, "_CRLock": None, "_time": time.monotonic},
        threading.Thread: {"start": _start_in_turn, "is_alive": _has_turn, "join": _join_in_turn},
    }
    for owner, members in replacements.items():
        for name, value in members.items():
            setattr(owner, name, value)


def spawn(function: Callable[..., object], *arguments: Any) -> None:
    """Call a function in a new thread, which does not keep the node alive."""
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    _start_in_turn(thread, is_simulated=True)


def wait_for_other_threads() -> None:
    """Do what Python does when its main thread is done: wait for all that are not daemons."""
    for end_pool in reversed(vars(threading)["_threading_atexits"]):
        end_pool()
    scheduler.wait(lambda: all(thread.daemon for thread in _living))


def sleep(seconds: float, /) -> None:
    """`time.sleep`, in simulated time."""
    if seconds < 0 or not _is_simulated():
        _sleep(seconds)  # which refuses a negative time
    else:
        scheduler.poll()
        scheduler.wait(seconds=seconds)


class Lock:
    """A `threading.Lock` that waits in simulated time, and is given out in the order asked for."""

    def __init__(self) -> None:
        self._at_fork_reinit()

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if not (blocking and self._waiters) and self._lock.acquire(False):
            return True
        if not (blocking and _is_simulated()):
            return self._lock.acquire(blocking, timeout)
        self._waiters += 1
        scheduler.wait(lambda: not self._lock.locked(), None if timeout < 0 else timeout)
        self._waiters -= 1
        return self._lock.acquire(False)

    def release(self) -> None:
        self._lock.release()

    def locked(self) -> bool:
        return self._lock.locked()

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _at_fork_reinit(self) -> None:
        self._lock, self._waiters = allocate_lock(), 0


class _SimulatedDatetime(datetime.datetime):
    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Self:
        return cls.fromtimestamp(time.time(), tz)

    @classmethod
    def utcnow(cls) -> Self:
        return cls.now(datetime.UTC).replace(tzinfo=None)


DATETIME = ModuleType("datetime")
"""The module for the team's own files. Compiled libraries need the real one."""
vars(DATETIME).update(vars(datetime), datetime=_SimulatedDatetime)


def _read(real: Callable[[], float], origin: int, unit: int | None) -> float:
    """Each library is counted apart, since how often one looks may depend on its caches."""
    caller = sys._getframe(1)
    module = caller.f_globals.get("__name__", "")
    if not scheduler.has_this_thread or module.startswith(_IN_REAL_TIME):
        return real()
    is_teams = HOOK in caller.f_builtins or caller.f_code is _SimulatedDatetime.now.__code__
    if is_teams:
        scheduler.poll()
    reader = None if is_teams else module
    now = _last_readings[reader] = max(_last_readings.get(reader, 0) + READING_TAKES, scheduler.now)
    return (origin + now) / unit if unit else origin + now


def _is_simulated() -> bool:
    frame = sys._getframe(1).f_back
    while frame and not frame.f_globals.get("__name__", "").startswith(_IN_REAL_TIME):
        frame = frame.f_back
    return frame is None and scheduler.has_this_thread


def _start_in_turn(thread: threading.Thread, *, is_simulated: bool = False) -> None:
    run = thread.run

    def run_in_turn() -> None:
        scheduler.await_turn(turn)
        try:
            run()
        except BaseException:
            threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), thread)))
        finally:
            _living.remove(thread)
            scheduler.finish()

    if thread.ident is None and (is_simulated or _is_simulated()):
        turn = vars(thread)["_turn"] = scheduler.add()
        _living.append(thread)
        thread.run = run_in_turn  # type: ignore[method-assign]
    if not scheduler.has_this_thread:
        return _start(thread)
    running, scheduler.running = scheduler.running, None  # the wait for it to begin is real
    try:
        return _start(thread)
    finally:
        scheduler.running = running


def _has_turn(thread: threading.Thread) -> bool:
    scheduler.poll()
    turn = vars(thread).get("_turn")
    return not turn.is_done if turn else _is_alive(thread)


def _join_in_turn(thread: threading.Thread, timeout: float | None = None) -> None:
    turn = vars(thread).get("_turn")
    if turn and turn is not scheduler.current and scheduler.has_this_thread:
        scheduler.wait(lambda: turn.is_done, timeout)
    else:
        _join(thread, timeout)
