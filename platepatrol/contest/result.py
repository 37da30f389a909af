"""The result of an episode: its score, its time, and what it was run with."""

from enum import StrEnum

from msgspec import Struct

from platepatrol.envs.tasks.scoresheet import Event, StallScore
from platepatrol.envs.worlds.robots import PATROL, parse_robot

FORMAT_VERSION = 2
MOST_IGNORED_REPORTS = 10


class Status(StrEnum):
    """How an episode ended."""

    FINISHED = "finished"
    TIME_LIMIT = "time_limit"
    ERROR = "error"
    TIMEOUT = "timeout"


class Result(Struct, frozen=True, kw_only=True):
    """An episode's score and details. The same agent, seed and settings give an equal result."""

    agent: str
    seed: int
    score: int
    max_score: int
    """The points for a lap and every plate, which is 0 on a field such as `plain`."""
    time: float
    """Simulated seconds on the clock; the time limit for an agent that failed."""
    distance: float | None = None
    """Metres driven, to the millimetre. Results in format 1 do not have it."""
    status: Status
    penalties: list[Event]
    lap_done: bool
    stalls: list[StallScore]
    ignored_reports: list[Event]
    """The first few reports that were malformed, or for an unknown stall."""
    error: str | None
    """Why the agent failed, if it did."""
    division: str
    """The division in which the agent is ranked: "camera", "open" or "unranked"."""
    track: str
    track_text: str
    """The track itself, as a track file's contents."""
    conditions: str
    """The episode's conditions. For `random`, this is the one that was sampled."""
    sensors: tuple[str, ...]
    renderer: str
    theme: str = "classic"
    robot: str = "patrol"
    """The name of a shipped robot, or all the fields of any other `Robot` as JSON."""
    latency: float = 0.0
    """Seconds from a frame until its command acted."""
    rules_version: int
    format_version: int

    @property
    def is_perfect(self) -> bool:
        """Whether the agent won every point, and did not fail."""
        return self.score == self.max_score and self.error is None


def robot_in_words(robot: str, latency: float) -> str:
    """A result's robot and latency, for a person to read; empty if they are the defaults."""
    name = parse_robot(robot, latency).name
    if latency:
        return f"{name}, with {latency:g} s of latency"
    return "" if robot == PATROL.name else name
