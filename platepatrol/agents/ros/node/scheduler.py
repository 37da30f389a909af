"""A node's simulated clock, and its threads taking turns by it.

One thread runs at a time, until it waits. The next is then the one that has waited longest of those
that can go on. When none can, time moves on. So the order never depends on the machine.
"""

import math
import os
from _thread import allocate_lock, get_ident
from collections.abc import Callable
from typing import Any

from platepatrol.agents.ros.protocol import NEVER
from platepatrol.agents.ros.times import SECOND

POLLS_IN_A_ROW, POLLS_TAKE = 100, 0.002
"""So many looks at the clock, or messages published, at one instant take so many seconds."""


def _never() -> bool:
    return False


class Turn:
    """One thread's place in the order."""

    def __init__(self) -> None:
        self.baton = allocate_lock()
        self.baton.acquire()
        self.can_go_on: Callable[[], Any] = _never
        self.deadline = 0
        self.polls = 0
        """How often the thread has looked at the clock or the like, as a busy loop would."""
        self.polls_at = -1, 0
        """An instant, and the value of `polls` when the thread first polled in it."""
        self.is_callback = self.is_done = False


class Scheduler:
    """Runs the threads of this process in simulated time."""

    def __init__(self) -> None:
        self.now = self.horizon = 0
        """In nanoseconds. Until the horizon, nothing outside this node can affect it."""
        self.idle: Callable[[int], None]
        """Gives the other nodes their turns, until a deadline or until there is news."""
        self.current = Turn()
        self.running: int | None = get_ident()
        """The identity of the thread whose turn it is."""
        self._waiting: list[Turn] = []
        os.register_at_fork(after_in_child=lambda: setattr(self, "running", None))

    @property
    def has_this_thread(self) -> bool:
        """False in a thread that a library has started for itself, which runs in real time."""
        return self.running == get_ident()

    def wait(self, can_go_on: Callable[[], Any] = _never, seconds: float | None = None) -> bool:
        """Let the others run until a condition holds, or for so long. Says whether it holds."""
        is_endless = seconds is None or seconds * SECOND >= NEVER
        return self.wait_until(
            NEVER if is_endless else self.now + math.ceil(round((seconds or 0) * SECOND, 3)),
            can_go_on,
        )

    def wait_until(self, deadline: int, can_go_on: Callable[[], Any] = _never) -> bool:
        """The same, up to a time in nanoseconds."""
        turn = self.current
        turn.can_go_on, turn.deadline = can_go_on, deadline
        self._waiting.append(turn)
        self._pass_on()
        self.await_turn(turn)
        return bool(can_go_on())

    def poll(self) -> None:
        """Note a call that a loop may be spinning on, and let time pass if one seems to be."""
        if self.has_this_thread:
            turn = self.current
            turn.polls += 1
            if turn.polls_at[0] != self.now:
                turn.polls_at = self.now, turn.polls
            elif turn.polls - turn.polls_at[1] >= POLLS_IN_A_ROW:
                self.wait(seconds=POLLS_TAKE)

    def add(self) -> Turn:
        """A place for a new thread, which must begin with `await_turn` and end with `finish`."""
        self._waiting.append(turn := Turn())
        return turn

    def await_turn(self, turn: Turn) -> None:
        turn.baton.acquire()
        self.current, self.running = turn, get_ident()

    def finish(self) -> None:
        self.current.is_done = True
        self._pass_on()

    def _pass_on(self) -> None:
        while True:
            for turn in self._waiting:
                if turn.deadline <= self.now or turn.can_go_on():
                    self._waiting.remove(turn)
                    self.running = None
                    turn.baton.release()
                    return
            deadline = min(turn.deadline for turn in self._waiting)
            if deadline < self.horizon:
                self.now = deadline
            else:
                self.idle(deadline)


scheduler = Scheduler()
