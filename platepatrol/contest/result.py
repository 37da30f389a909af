"""What an episode came to."""

from enum import StrEnum

from msgspec import Struct

from platepatrol.envs.tasks.scoresheet import Event, StallScore

FORMAT_VERSION = 2
MOST_IGNORED_REPORTS = 10


class Status(StrEnum):
    """How an episode ended."""

    FINISHED = "finished"
    TIME_LIMIT = "time_limit"
    ERROR = "error"
    TIMEOUT = "timeout"


class Result(Struct, frozen=True, kw_only=True):
    """What an episode came to. The same agent, seed and settings always give an equal one."""

    agent: str
    seed: int
    score: int
    max_score: int
    time: float
    """Simulated seconds; the time limit for an agent that failed."""
    status: Status
    penalties: list[Event]
    lap_done: bool
    stalls: list[StallScore]
    ignored_reports: list[Event]
    """The first few reports that were malformed, or for an unknown stall."""
    error: str | None
    """Why the agent failed, if it did."""
    division: str
    """Where it is ranked: "camera", "open" or "unranked"."""
    track: str
    track_text: str
    """The track itself, as a track file's contents."""
    conditions: str
    """The conditions as they were, so `random` stands as the one that it picked."""
    sensors: tuple[str, ...]
    renderer: str
    robot: str = "patrol"
    """A shipped robot's name, or all the figures of any other as JSON."""
    latency: float = 0.0
    """Seconds from a frame until its command acted."""
    rules_version: int
    format_version: int

    @property
    def is_perfect(self) -> bool:
        """Whether it has every point."""
        return self.score == self.max_score
