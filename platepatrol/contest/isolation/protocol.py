"""What the world's process, the host and the agent's process send one another, and how."""

import weakref
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from platepatrol.contest.contestant import AgentError
from platepatrol.contest.entrants.loading import Entrant
from platepatrol.contest.isolation.monitoring import MachineError
from platepatrol.contest.result import Status
from platepatrol.contest.settings import LIMIT_OPTIONS, Limits
from platepatrol.core.arrays import Image
from platepatrol.support.descriptors import mapped

SLOTS = 4
SPARE = SLOTS - 1
"""The slot that is only copied from, for an agent that keeps all the others."""


@dataclass(frozen=True)
class StartRequest:
    """Asks the host for an agent's process. The channel's and the frames' descriptors follow."""

    entrant: Entrant
    limits: Limits
    folder: Path
    """The agent's working folder."""


class StopReason(Enum):
    """Asks the host to end the agent's process, and to answer with an `ExitReport`."""

    DONE = auto()
    STUCK = auto()
    """The agent is stuck, and should first log where."""
    HUNG_UP = auto()
    """The agent's channel has closed, and the world wants to know why."""


@dataclass(frozen=True)
class ExitReport:
    """The host's account of how an agent's process ended, and what it printed."""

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


class SharedFrames:
    """Slots for camera frames, in memory that the world's process and the agent's both map.

    The world draws straight into a slot, and the agent is handed that very memory. A slot is drawn
    in again only once the agent has let go of its frame, so the agent may keep frames.
    """

    def __init__(self, file: int, camera_size: tuple[int, int]) -> None:
        width, height = camera_size
        self._shape, self._size = (height, width, 3), height * width * 3
        self._memory = mapped(file, SLOTS * self._size)
        self._lent: dict[int, weakref.ref[Image]] = {}

    def lend(self, slot: int) -> Image:
        # Every view of the frame has this array as its base, and so keeps it alive.
        pixels = np.frombuffer(self._memory, np.uint8, self._size, slot * self._size)
        self._lent[slot] = weakref.ref(pixels)
        return pixels.reshape(self._shape)

    def free_slot(self) -> int:
        for slot in range(SPARE):
            if slot not in self._lent or self._lent[slot]() is None:
                return slot
        return SPARE
