"""The terms on which an episode is run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from platepatrol.core.geometry import Pose

if TYPE_CHECKING:
    from platepatrol.envs.tracks import TrackName


@dataclass(frozen=True, kw_only=True)
class Settings:
    renderer: str = "fast"
    track: "TrackName" = "classic"
    conditions: str = "clear"
    traffic: bool = True
    start: Pose | None = None
    """In place of the track's own."""

    @property
    def is_practice(self) -> bool:
        """Easier than the competition, and so never ranked."""
        return self.start is not None or not self.traffic


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What an agent's process may take in one episode of an evaluation."""

    load_seconds: float = 60.0
    """Of processor time, to import and construct it, and as much again for `reset`."""
    act_seconds: float = 5.0
    """Of processor time."""
    memory_gb: float = 4.0
    """With any processes that it starts. What they share counts once."""
    output_mb: float = 20.0


LIMIT_OPTIONS = {
    "load_seconds": "--load-limit",
    "act_seconds": "--act-limit",
    "memory_gb": "--memory-limit",
    "output_mb": "--output-limit",
}
"""The command line's name for each field of `Limits`."""
