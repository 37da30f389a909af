"""One line of an evaluation's results."""

from msgspec import Struct

from platepatrol.contest.result import Result
from platepatrol.contest.settings import Limits


class Record(Result, frozen=True, kw_only=True):
    fingerprint: str
    limits: Limits
    frames: int
    thinking_ms: float
    """The mean for one frame. Of all the fields, only this varies from run to run."""
    replay: str
    log: str | None
    """Paths within the evaluation's folder. An agent that printed nothing has no log."""
    started: bool = True
    """Whether the agent loaded, and came through its `reset`."""
    limit_hit: str | None = None
    """The field of `Limits` that ended the episode."""

    def was_cut_short(self, limits: Limits) -> bool:
        """Whether it hit a limit that is higher now."""
        name = self.limit_hit
        return name is not None and getattr(limits, name, 0) > getattr(self.limits, name, 0)

    @property
    def failed_to_load(self) -> bool:
        """The agent, or a library that it imports later. Another try may go better."""
        last_line = (self.error or "").rpartition("\n")[2]
        return not self.started or last_line.startswith(("ModuleNotFoundError", "ImportError"))


class Outcome(Struct, frozen=True):
    """All that comes back from a worker for one episode."""

    record: Record
    replay: bytes
    log: str


class Setback(Struct, frozen=True):
    """What comes back in its place if the machine spoiled every try."""

    agent: str
    reason: str
