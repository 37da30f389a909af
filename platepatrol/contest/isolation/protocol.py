"""What the world's process, the host and the agent's process say to one another."""

from dataclasses import dataclass

from platepatrol.contest.entrants.naming import Entrant
from platepatrol.contest.settings import Limits


@dataclass(frozen=True)
class Begin:
    """To the host. Two file descriptors follow: the line to the agent, and the shared frame."""

    entrant: Entrant
    limits: Limits


@dataclass(frozen=True)
class Stop:
    """To the host, which answers with an `Ending`."""

    show_stack: bool
    """Whether the agent is stuck, and should first log where."""


@dataclass(frozen=True)
class Ending:
    cause: str
    """Why the process ended, for when it did so before it was asked to."""
    log: str
