"""`PlatePatrolDrive-v0`."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import ROAD_WIDTH, TILE_SIZE
from platepatrol.envs.actions import decode_drive, drive_space
from platepatrol.envs.base import Info
from platepatrol.envs.coverage import RoadCoverage
from platepatrol.envs.scoresheet import EventKind
from platepatrol.envs.town import TownEnv

TIME_LIMIT = 30.0
OFF_CENTRE_COST = 0.5
"""The share of a step's progress that is lost at the road's edge."""
OFFENCE_REWARD = -1.0

START_SHIFT = 0.03
START_TWIST = math.radians(15)
START_CLEARANCE = 0.4
"""From any traffic or cone, so that no episode is lost before it begins."""

_LAST_FRAME = round(TIME_LIMIT * FRAME_RATE)
_NO_REWARD = {
    f"reward_{name}": 0.0 for name in ("progress", "off_centre", "crash", "off_road", "sign")
}
_OFFENCES = {
    EventKind.OFF_ROAD: "reward_off_road",
    EventKind.RED_LIGHT: "reward_sign",
    EventKind.STOP_SIGN: "reward_sign",
}


class DriveEnv(TownEnv[NDArray[np.float32]]):
    """Cover as much road as possible by camera, from a random start, and touch nothing.

    Observation: the camera, (84, 84, 3) uint8, RGB; with `sensors`, a dict of it and them.
    Action: two values in [-1, 1], shares of 1.5 m/s forward and of 8 rad/s to the left.

    The reward is the sum of five terms, each in `info` as `reward_<name>`:
        progress    metres of road covered that were not among the last 4 m covered
        off_centre  takes back up to half of that, by the squared distance from the centre line
        crash       -1 for touching a pedestrian, a vehicle or a cone, as the competition judges it
        off_road    -1 for leaving the road, likewise
        sign        -1 for running a red light or a stop sign, likewise

    Any of the last three terminates the episode, and 30 s truncates it. `info["distance"]` is
    the sum of the progress so far. The arguments are those of `TownEnv`.
    """

    _changing = (*TownEnv._changing, "_coverage", "_terms")

    default_camera_size = (84, 84)

    def step(self, action: NDArray[np.float32]) -> tuple[Any, float, bool, bool, Info]:
        speed, turn = decode_drive(action)
        state, penalties = self.state, self.referee.sheet.penalties
        self._terms = _NO_REWARD
        if not penalties and state.frame < _LAST_FRAME:
            self._drive(speed, turn)
            self._terms = self._reward_terms()
        reward = sum(self._terms.values())
        return self._observe(), reward, bool(penalties), state.frame >= _LAST_FRAME, self._info()

    def _reward_terms(self) -> dict[str, float]:
        progress = self._coverage.move_to(self.state.robot.pose[:2])
        towards_edge = min(self._coverage.off_centre / (ROAD_WIDTH / 2), 1.0)
        terms = _NO_REWARD | {
            "reward_progress": progress,
            "reward_off_centre": -OFF_CENTRE_COST * towards_edge**2 * progress,
        }
        for event in self.referee.sheet.penalties:
            terms[_OFFENCES.get(event.kind, "reward_crash")] = OFFENCE_REWARD
        return terms

    def _begin(self, start: Pose | None) -> None:
        start = start or self._random_start()
        super()._begin(start)
        self._coverage = RoadCoverage(self.track, start[:2])
        self._terms = _NO_REWARD

    def _random_start(self) -> Pose:
        """Anywhere on any road, facing along it either way."""
        track = self.track
        in_the_way = [*self.state.traffic.poses[:, :2].tolist(), *track.cones]
        while True:
            pick, along, shift, way, twist = self.np_random.random(5).tolist()
            road = track.roads[int(pick * len(track.roads))]
            place = road.point_at(along * TILE_SIZE / 2, (2 * shift - 1) * START_SHIFT)
            start = Pose(
                *place, road.heading + math.pi * (way < 0.5) + (2 * twist - 1) * START_TWIST
            )
            is_clear = all(math.dist(place, other) > START_CLEARANCE for other in in_the_way)
            if is_clear and track.is_road(*start.point_at(ROAD_WIDTH)):
                return start

    def _action_space(self) -> spaces.Space[Any]:
        return drive_space()

    def _info(self) -> Info:
        return {**self._terms, "distance": self._coverage.metres}
