"""An agent as an episode meets it: every way that it can go wrong becomes an `AgentError`."""

import bdb
import random
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np

from platepatrol.agents import Agent, Briefing, Command, Observation
from platepatrol.contest.result import Status
from platepatrol.envs.rules import checked_camera_size
from platepatrol.errors import InputError

_LONGEST_MESSAGE = 8000
_PACKAGE = str(Path(__file__).parents[1])
_MACHINERY = (str(Path(__file__).parent), contextmanager.__code__.co_filename, "<frozen importlib")


class AgentError(Exception):
    """The agent has failed its episode."""

    def __init__(self, message: str, status: Status = Status.ERROR) -> None:
        super().__init__(message, status)
        self.message, self.status = message, status


class Contestant(Protocol):
    thinking_seconds: float

    def load(self) -> tuple[int, int]:
        """Make the agent, and return the size of its camera."""

    def reset(self, briefing: Briefing, seed: int) -> None: ...

    def act(self, observation: Observation) -> Command: ...


class LocalContestant:
    """Runs its agent in this process, where a debugger can reach it."""

    def __init__(self, make_agent: Callable[[], Agent]) -> None:
        self._make_agent = make_agent
        self.agent: Agent | None = None
        self.thinking_seconds = 0.0

    def load(self) -> tuple[int, int]:
        _seed_generators(0)
        with blamed_on_agent():
            self.agent = self._loaded = self._make_agent()
            return checked_camera_size(self.agent.camera_size)

    def reset(self, briefing: Briefing, seed: int) -> None:
        _seed_generators(seed)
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
        return Command(command.speed, command.turn, command.report, command.finished)


@contextmanager
def blamed_on_agent() -> Iterator[None]:
    try:
        yield
    except bdb.BdbQuit:  # leaving the debugger is no fault of the agent's
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        message = _explain(error).rstrip().encode(errors="replace").decode()
        if len(message) > _LONGEST_MESSAGE:
            message = (
                f"{message[: _LONGEST_MESSAGE // 2]}\n...\n{message[-_LONGEST_MESSAGE // 2 :]}"
            )
        raise AgentError(message) from error


def _explain(error: BaseException) -> str:
    """A known mistake in a line, and anything else as the agent's own part of the traceback."""
    report = traceback.TracebackException.from_exception(error)
    frames = [
        f
        for f in report.stack
        if not f.filename.startswith(_MACHINERY) and f.name != "import_module"
    ]
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith(_PACKAGE) and frame.filename != "<string>"
    ]
    if isinstance(error, InputError):
        return f"{error} ({own[-1].filename}, line {own[-1].lineno})" if own else str(error)
    report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format())


def _seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - the global one is what agents draw from unawares
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
