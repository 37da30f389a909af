"""`PlatePatrolDrive-v0`."""

import math
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from platepatrol.envs.actions import decode_drive, drive_space
from platepatrol.envs.base import Info
from platepatrol.envs.coverage import RoadCoverage
from platepatrol.envs.render.scene import Image
from platepatrol.envs.scoresheet import EventKind
from platepatrol.envs.town import TownEnv
from platepatrol.envs.world.tile import ROAD_WIDTH, TILE_SIZE
from platepatrol.envs.world.track import Track
from platepatrol.geometry import Pose

TIME_LIMIT = 30.0
OFF_CENTRE_COST = 0.5
"""The share of a step's progress that is lost at the road's edge."""
CRASH_REWARD = -1.0
OFF_ROAD_REWARD = -1.0

START_SHIFT = 0.03
START_TWIST = math.radians(15)
START_CLEARANCE = 0.4
"""From any traffic, so that no episode is lost before it begins."""

_NO_REWARD = {"progress": 0.0, "off_centre": 0.0, "crash": 0.0, "off_road": 0.0}


class DriveEnv(TownEnv[Image, NDArray[np.float32]]):
    """Cover as much road as possible by camera, from a random start, and touch nothing.

    Observation: the camera, (84, 84, 3) uint8, RGB.
    Action: two values in [-1, 1], shares of 1.5 m/s forward and of 8 rad/s to the left.

    The reward is the sum of four terms, each in `info` as `reward_<name>`:
        progress    metres of road covered that were not among the last 4 m covered
        off_centre  takes back up to half of that, by the squared distance from the centre line
        crash       -1 for touching a pedestrian or a vehicle, as the competition judges it
        off_road    -1 for leaving the road, likewise

    Either of the last two terminates the episode, and 30 s truncates it. `info["distance"]` is
    the sum of the progress so far. The arguments are those of `TownEnv`.
    """

    _changing = (*TownEnv._changing, "_coverage", "_terms")

    def __init__(
        self,
        camera_size: tuple[int, int] = (84, 84),
        renderer: str = "fast",
        track: str | PathLike[str] | Track = "classic",
        traffic: bool = True,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(camera_size, renderer, track, traffic, render_mode)
        self.action_space = drive_space()
        self.observation_space = self._camera_space()
        self._roads = [
            Pose(*self.track.grid.centre(cell), side.heading)
            for cell, tile in self.track.tiles.items()
            for side in sorted(tile.exits)
        ]

    def step(self, action: NDArray[np.float32]) -> tuple[Image, float, bool, bool, Info]:
        speed, turn = decode_drive(action)
        self._terms = _NO_REWARD
        if not any(self._endings()):
            self._drive(speed, turn)
            self._terms = self._reward_terms()
        terminated, truncated = self._endings()
        return self._observe(), sum(self._terms.values()), terminated, truncated, self._info()

    def _endings(self) -> tuple[bool, bool]:
        return bool(self.referee.sheet.penalties), self.state.time >= TIME_LIMIT

    def _reward_terms(self) -> dict[str, float]:
        progress = self._coverage.move_to(self.state.robot.pose[:2])
        towards_edge = min(self._coverage.off_centre / (ROAD_WIDTH / 2), 1.0)
        offences = {event.kind for event in self.referee.sheet.penalties}
        return {
            "progress": progress,
            "off_centre": -OFF_CENTRE_COST * towards_edge**2 * progress,
            "crash": CRASH_REWARD if offences - {EventKind.OFF_ROAD} else 0.0,
            "off_road": OFF_ROAD_REWARD if EventKind.OFF_ROAD in offences else 0.0,
        }

    def _begin(self, start: Pose | None) -> None:
        start = start or self._random_start()
        super()._begin(start)
        self._coverage = RoadCoverage(self.track, start[:2])
        self._terms = _NO_REWARD

    def _random_start(self) -> Pose:
        """Anywhere on any road, facing along it either way."""
        random = self.np_random
        while True:
            road = self._roads[random.integers(len(self._roads))]
            place = road.point_at(
                random.uniform(0, TILE_SIZE / 2), random.uniform(-START_SHIFT, START_SHIFT)
            )
            heading = (
                road.heading
                + math.pi * random.integers(2)
                + random.uniform(-START_TWIST, START_TWIST)
            )
            start = Pose(*place, float(heading))
            clear = all(
                math.dist(place, mover.pose[:2]) > START_CLEARANCE for mover in self.state.traffic
            )
            if clear and self.track.is_road(*start.point_at(ROAD_WIDTH)):
                return start

    def _observation(self, camera_image: Image) -> Image:
        return camera_image

    def _info(self) -> Info:
        terms = {f"reward_{name}": value for name, value in self._terms.items()}
        return {**terms, "distance": self._coverage.metres}
