"""One line of an evaluation's results."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from platepatrol.contest.result import FORMAT_VERSION, Result
from platepatrol.contest.settings import Limits
from platepatrol.envs.rules import DIVISIONS


class Record(Result, frozen=True, kw_only=True):
    fingerprint: str
    limits: Limits
    frames: Annotated[int, Meta(ge=1)]
    thinking_ms: float
    """The mean for one frame. Of all the fields, only this varies from run to run."""
    replay: str
    log: str | None
    """Paths within the evaluation's folder. An agent that printed nothing has no log."""
    started: bool = True
    """Whether the agent loaded, and came through its `reset`."""
    limit_hit: str | None = None
    """The field of `Limits` that ended the episode."""

    def __post_init__(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError("it is from a newer Plate Patrol")
        if self.division not in DIVISIONS:
            raise ValueError(f"there is no division {self.division!r}")

    def was_cut_short(self, limits: Limits) -> bool:
        """Whether it hit a limit that is higher now."""
        name = self.limit_hit
        return name is not None and getattr(limits, name, 0) > getattr(self.limits, name, 0)

    @property
    def failed_to_load(self) -> bool:
        """The agent, or a library that it imports later. Another try may go better."""
        lacks_library = re.search(r"(?m)^(ModuleNotFound|Import)Error", self.error or "")
        return not self.started or bool(lacks_library)


class Outcome(Struct, frozen=True):
    """All that comes back from a worker for one episode."""

    record: Record
    replay: bytes
    log: str


class Setback(Struct, frozen=True):
    """What comes back in its place if the machine spoiled every try."""

    agent: str
    reason: str
