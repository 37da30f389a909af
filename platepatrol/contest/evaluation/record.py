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


class Outcome(Struct, frozen=True):
    """All that comes back from a worker for one episode."""

    record: Record
    replay: bytes
    log: str
