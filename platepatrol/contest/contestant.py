"""An agent as an episode meets it: every way that it can go wrong becomes an `AgentError`."""

import bdb
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from platepatrol.agents import Agent, Briefing, Command, Observation
from platepatrol.contest.repeatability import seed_generators
from platepatrol.contest.result import Status
from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.core.optics import checked_camera_size
from platepatrol.envs.sensors import checked_sensors
from platepatrol.envs.tasks.rules import Equipment
from platepatrol.support.user_code import explain


class AgentError(Exception):
    """The agent has failed its episode."""

    def __init__(
        self, message: str, status: Status = Status.ERROR, limit: str | None = None
    ) -> None:
        super().__init__(message, status, limit)
        self.message, self.status = message, status
        self.limit = limit
        """The field of `Limits` that it broke."""
        self.disk_error: str | None = None
        """The system's words, if it was a disk that failed the agent."""
        self.is_doubtful = False
        """Whether it may have been the machine's doing, so that it counts only if it recurs."""


class Contestant(Protocol):
    thinking_seconds: float
    canvas: Image | None
    """Where to draw its next frame, if that saves it a copy."""

    def load(self) -> Equipment:
        """Make the agent, and return what it asks for."""

    def reset(self, briefing: Briefing, seed: int) -> None: ...

    def act(self, observation: Observation) -> Command: ...


class LocalContestant:
    """Runs its agent in this process, where a debugger can reach it."""

    def __init__(self, make_agent: Callable[[], Agent]) -> None:
        self._make_agent = make_agent
        self.agent: Agent | None = None
        self.thinking_seconds = 0.0
        self.canvas: Image | None = None

    def load(self) -> Equipment:
        seed_generators(0)
        with blamed_on_agent():
            self.agent = self._loaded = self._make_agent()
            return Equipment(
                checked_camera_size(self.agent.camera_size), checked_sensors(self.agent.sensors)
            )

    def reset(self, briefing: Briefing, seed: int) -> None:
        seed_generators(seed)
        with blamed_on_agent():
            self._loaded.reset(briefing)

    def act(self, observation: Observation) -> Command:
        began = time.perf_counter()
        with blamed_on_agent():
            command = self._loaded.act(observation)
            if not isinstance(command, Command):
                raise InputError(
                    f"`act` returned {type(command).__name__}, not a Command. "
                    "End every path through it with `return Command(speed, turn)`."
                )
        self.thinking_seconds += time.perf_counter() - began
        return command


@contextmanager
def blamed_on_agent() -> Iterator[None]:
    try:
        yield
    except bdb.BdbQuit:  # leaving the debugger is no fault of the agent's
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        raise AgentError(explain(error)) from error
