"""What an episode came to."""

from enum import StrEnum

from msgspec import Struct

from platepatrol.envs.scoresheet import Event, StallScore

FORMAT_VERSION = 1
MOST_IGNORED_REPORTS = 10


class Status(StrEnum):
    FINISHED = "finished"
    TIME_LIMIT = "time_limit"
    ERROR = "error"
    TIMEOUT = "timeout"


class Result(Struct, frozen=True, kw_only=True):
    """The same agent, seed and settings always give an equal result."""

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
    """The first few that were malformed, or for an unknown stall."""
    error: str | None
    division: str
    """"camera", "open" or "unranked"."""
    track: str
    track_text: str
    """The track itself, as a track file's contents."""
    conditions: str
    """As they were: `random` stands as the one that it drew."""
    sensors: tuple[str, ...]
    renderer: str
    rules_version: int
    format_version: int

    @property
    def is_perfect(self) -> bool:
        return self.score == self.max_score
