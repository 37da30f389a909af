"""What the world's process, the host and the agent's process say to one another."""

import os
import pickle
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from platepatrol.contest.contestant import AgentError
from platepatrol.contest.entrants.naming import Entrant
from platepatrol.contest.isolation.blame import MachineError
from platepatrol.contest.result import Status
from platepatrol.contest.settings import LIMIT_OPTIONS, Limits


class Line:
    """Between the world and the agent, who speak in turn.

    A message goes in each direction in every frame, and `multiprocessing`'s own connection adds a
    pickler and a second read to each.
    """

    def __init__(self, socket: int) -> None:
        self._socket = socket
        self._reader = os.fdopen(socket, "rb")

    def fileno(self) -> int:
        return self._socket

    def send(self, message: object) -> None:
        rest = memoryview(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        while rest:
            rest = rest[os.write(self._socket, rest) :]

    def receive(self) -> Any:
        """Raises EOFError if the other end has gone."""
        try:
            return pickle.load(self._reader)
        except (ConnectionError, pickle.UnpicklingError):
            raise EOFError from None

    def close(self) -> None:
        self._reader.close()


@dataclass(frozen=True)
class Begin:
    """To the host. Two file descriptors follow: the line to the agent, and the shared frame."""

    entrant: Entrant
    limits: Limits
    folder: Path
    """The agent's working folder."""


class Stop(Enum):
    """To the host, which ends the agent's process and answers with an `Ending`."""

    DONE = auto()
    STUCK = auto()
    """The agent should first log where."""
    HUNG_UP = auto()
    """The agent's line has closed, and the world wants to know why."""


@dataclass(frozen=True)
class Ending:
    cause: AgentError | MachineError
    """Why the process ended, for when it did so before it was asked to."""
    log: str


class Call(Enum):
    """What the world asks of an agent: the field of `Limits` that bounds it, and words for it."""

    LOAD = "load_seconds", "to load"
    RESET = "load_seconds", "in `reset`"
    ACT = "act_seconds", "in one `act`"

    def seconds(self, limits: Limits) -> float:
        return float(getattr(limits, self.value[0]))

    def overtime(self, limits: Limits) -> AgentError:
        offence = f"took over {self.seconds(limits):g} s of processor time"
        return self.timeout(offence, "Speed it up")

    def timeout(self, offence: str, remedy: str) -> AgentError:
        limit, doing = self.value
        message = f"The agent {offence} {doing}. {remedy}, or raise {LIMIT_OPTIONS[limit]}."
        return AgentError(message, Status.TIMEOUT, limit)
