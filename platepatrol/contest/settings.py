"""The terms on which an episode is run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from platepatrol.core.geometry import Pose

if TYPE_CHECKING:
    from platepatrol.envs.worlds.robots import RobotName
    from platepatrol.envs.worlds.tracks import TrackName


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The world, the robot and the weather of an episode."""

    renderer: str = "fast"
    """Either "fast", or "pybullet", the reference."""
    track: "TrackName" = "classic"
    """A name such as "plain" or "generated:9x9", a track file's path, or a `Track`."""
    conditions: str = "clear"
    """Such as "fog", "dusk:0.8" or "random"."""
    robot: "RobotName | None" = None
    """A name such as "patrol", a robot file's path, or a `Robot`. None is the track's own."""
    theme: str | None = None
    """Either "classic" or "gazebo". None is the track's own."""
    latency: float | None = None
    """Seconds from a frame until its command acts. None is the robot's own."""
    traffic: bool = True
    """False leaves out everything that moves."""
    start: Pose | None = None
    """The robot's x, y and heading at the start, in place of the track's own."""

    @property
    def is_practice(self) -> bool:
        """Whether it is easier than the competition, and so never ranked."""
        return self.start is not None or not self.traffic


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What an agent's process may take in one episode of an evaluation."""

    load_seconds: float = 60.0
    """The processor time to import and construct the agent, and as much again for `reset`."""
    act_seconds: float = 5.0
    """The processor time for one call of `act`."""
    memory_gb: float = 4.0
    """The memory of the agent and any processes that it starts. What they share counts once."""
    output_mb: float = 20.0
    """How much it may print."""


LIMIT_OPTIONS = {
    "load_seconds": "--load-limit",
    "act_seconds": "--act-limit",
    "memory_gb": "--memory-limit",
    "output_mb": "--output-limit",
}
"""The command line's name for each field of `Limits`."""
