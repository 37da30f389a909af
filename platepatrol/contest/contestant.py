"""The wrapper through which an episode calls an agent. Any failure becomes an `AgentError`."""

import bdb
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from platepatrol.agents import Agent, Briefing, Command, Observation
from platepatrol.agents.interface import ExternalAgent
from platepatrol.contest.result import Status
from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.core.optics import checked_camera_size
from platepatrol.envs.sensors import checked_sensors
from platepatrol.envs.tasks.rules import Equipment
from platepatrol.support.repeatability import seed_generators
from platepatrol.support.user_code import explain


class AgentError(Exception):
    """An agent has failed its episode, by raising, exiting or breaking a limit."""

    def __init__(
        self, message: str, status: Status = Status.ERROR, limit: str | None = None
    ) -> None:
        super().__init__(message, status, limit)
        self.message, self.status = message, status
        self.limit = limit
        """The field of `Limits` that the agent broke, if any."""
        self.disk_error: str | None = None
        """The operating system's message, if the failure was a disk's error."""
        self.is_doubtful = False
        """Whether the machine may be at fault, so that the failure counts only if it recurs."""


class Contestant(Protocol):
    """An agent that an episode can call, in this process or in another."""

    thinking_seconds: float
    canvas: Image | None
    """The array in which to draw the agent's next frame, if that saves a copy."""

    def load(self) -> Equipment:
        """Make the agent, and return the camera size and the sensors that it asks for."""

    def reset(self, briefing: Briefing, seed: int) -> None: ...

    def act(self, observation: Observation) -> Command: ...

    def close(self) -> None:
        """End whatever was started for the episode."""


class LocalContestant:
    """A contestant whose agent runs in this process, where a debugger can reach it."""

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
        if isinstance(self._loaded, ExternalAgent):
            self.canvas = self._loaded.canvas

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

    def close(self) -> None:
        if isinstance(self.agent, ExternalAgent):
            self.agent.close()


@contextmanager
def blamed_on_agent() -> Iterator[None]:
    """Turn any exception or exit inside the block into an `AgentError`."""
    try:
        yield
    except bdb.BdbQuit:  # leaving the debugger is no fault of the agent's
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        raise AgentError(explain(error)) from error
