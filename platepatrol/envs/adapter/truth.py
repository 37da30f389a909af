"""The ground truth of an episode, as `env.state` shows it."""

from platepatrol.core.clock import FRAME_RATE
from platepatrol.envs.engine.robot import RobotState
from platepatrol.envs.engine.state import State
from platepatrol.envs.engine.traffic import Traffic
from platepatrol.envs.worlds.tracks import Track


class Truth:
    """The state of one environment in plain values. It follows the episode as that goes on."""

    def __init__(self, arrays: State) -> None:
        self.arrays = arrays
        """The `State` that it reads, which is a batch of one."""

    @property
    def frame(self) -> int:
        """The number of frames driven so far."""
        return int(self.arrays.frame.item())

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self.frame / FRAME_RATE

    @property
    def robot(self) -> RobotState:
        """Where the robot is, and how it moves."""
        return self.arrays.robot_state(0)

    @property
    def traffic(self) -> Traffic:
        """The movers. `traffic.poses` has a row for each of the track's `traffic_names`."""
        return self.arrays.traffic(0)

    @property
    def plates(self) -> dict[int, str]:
        """The plate of the car in each stall."""
        track = self.arrays.model.world
        return track.plates(self.arrays.symbols[0].tolist()) if isinstance(track, Track) else {}
