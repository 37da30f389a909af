"""Driving along a chain of tiles, with commands that the tyres can follow."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from platepatrol.agents.driving.town_map import centre_of
from platepatrol.agents.lanes import lane_through, seams_along
from platepatrol.agents.steering import turn_rate
from platepatrol.core.geometry import Point, Pose, wrap_angle
from platepatrol.core.tiles import Arrival, Cell, Side, cells_along, way_back

CORNER_RADIUS = 0.3
"""As wide as the cut corners allow."""
SPIN_RATE = 7.5
SPIN_STEP = 3.75
"""The most that the turn rate changes in a frame, while turning round on the spot."""
TURNING_PLACE = 0.08
"""Past a seam: where to turn round, to have a good look at a car on the tile before."""
NO_LIMIT = math.inf

_GRIP = 5.5  # m/s², roughly
_SPEEDING_UP = 0.88  # as a share of braking, since it takes weight off the wheels


@dataclass(frozen=True)
class Pace:
    top_speed: float
    corner_speed: float
    acceleration: float
    """In m/s², for braking too. Within the tyres' grip, so that the commands measure the way."""


class Driver:
    """Places are metres along its `lane`, which changes with each `follow`."""

    def __init__(self, pace: Pace, frame_time: float) -> None:
        self.pace, self._frame_time = pace, frame_time
        self.speed = self.turn = 0.0
        self.is_turning_round = False
        self.last_move = 0.0, 0.0, 0.0
        """Distance, turn, and how hard it was on the tyres."""

    def follow(
        self, way: list[Arrival], index: int, pose: Pose, cones: Iterable[Point] = ()
    ) -> None:
        """The robot is on, or near, the tile at `index`."""
        self.way = way
        centres = [centre_of(cell) for cell in cells_along(way)]
        self.lane = lane_through(centres, cones, CORNER_RADIUS)
        self.seams = seams_along(self.lane, centres)
        seam = self.seams[index]
        self.place = self.lane.nearest(pose.x, pose.y, seam - 0.3, seam + 0.9)

    def locate(self, pose: Pose) -> None:
        self.place = self.lane.nearest(pose.x, pose.y, self.place - 0.3, self.place + 0.3)

    @property
    def index(self) -> int:
        """Of the tile that the robot is on."""
        return max(bisect_right(self.seams, self.place) - 1, 0)

    def tiles_ahead(self, metres: float) -> Iterator[tuple[float, Cell, Side]]:
        """This tile, and those that begin within so far: where each begins, and the travel."""
        for index in range(self.index, bisect_right(self.seams, self.place + metres)):
            yield self.seams[index], *self.way[index]

    def speed_to_reach(self, place: float, final_speed: float = 0.0) -> float:
        """The fastest for this frame that still leaves room to slow down by a place."""
        room, step = place - self.place, 0.85 * self.pace.acceleration * self._frame_time
        if room <= 0.004:
            return final_speed
        # This frame's travel, and then braking by `step` in each frame, just fill the room.
        braking = math.sqrt((final_speed + step / 2) ** 2 + 2 * step * room / self._frame_time)
        return min(braking - step / 2 - 0.25 * step, max(room / self._frame_time, final_speed))

    def can_stop_by(self, place: float) -> bool:
        return self.place + self.speed**2 / (2 * self.pace.acceleration) <= place

    def seconds_to(self, place: float, top_speed: float) -> float:
        """Speeding up all the way, to no more than `top_speed`."""
        distance, rate = max(place - self.place, 0.0), _SPEEDING_UP * self.pace.acceleration
        speed = min(self.speed, top_speed)
        final = min(math.sqrt(speed**2 + 2 * rate * distance), top_speed)
        return (final - speed) / rate + (distance - (final**2 - speed**2) / (2 * rate)) / top_speed

    def drive(self, pose: Pose, speed_limit: float) -> tuple[float, float]:
        """The speed and turn rate for this frame."""
        if self.is_turning_round:
            return self._command(0.0, self._spin(pose))
        step = self.pace.acceleration * self._frame_time
        # The grip that a turn takes is not there for speeding up.
        spare = max(_SPEEDING_UP - 0.2 * abs(self.turn), 0.0 if self.speed == 0 else 0.4)
        wanted = min(self.speed + spare * step, speed_limit, self._speed_for_bends())
        speed = max(self.speed - 1.25 * step, wanted, 0.0)
        return self._command(speed, turn_rate(self.lane, self.place, pose, speed, self._frame_time))

    def has_halted_at(self, place: float) -> bool:
        """Or nearly enough to do so in this frame."""
        return self.place > place - 0.03 and self.speed < 0.35

    def turn_round(self, pose: Pose, cones: Iterable[Point] = ()) -> None:
        """On the spot, from rest. The way becomes the way back, until the next `follow`."""
        index = self.index
        leaving = self.way[min(index + 1, len(self.way) - 1)][1]
        back = [(self.way[index][0], leaving.turned(2)), way_back(self.way[index])]
        self.follow(back, 0, pose, cones)
        self.is_turning_round = True

    def _spin(self, pose: Pose) -> float:
        """Always to the left, so that half a turn is never in doubt."""
        left = wrap_angle(self.lane.pose_at(self.place).heading - pose.heading - 2.5) + 2.5
        last_step = abs(left) <= SPIN_STEP * self._frame_time
        self.is_turning_round = not last_step
        at_once = left / self._frame_time
        wanted = at_once if last_step else max(at_once - SPIN_STEP, SPIN_STEP)
        return min(wanted, self.turn + SPIN_STEP, SPIN_RATE)

    def _speed_for_bends(self) -> float:
        if self.lane.stretch_at(self.place + 0.03).curvature:
            return self.pace.corner_speed
        ahead = (
            self.lane.stretch_at(self.place + distance) for distance in (0.07, 0.14, 0.21, 0.28)
        )
        bend = next((stretch.offset for stretch in ahead if stretch.curvature), NO_LIMIT)
        return min(self.pace.top_speed, self.speed_to_reach(bend, self.pace.corner_speed))

    def _command(self, speed: float, turn: float) -> tuple[float, float]:
        """The tyres take part of the frame to make a change."""
        seconds, change, swerve = self._frame_time, speed - self.speed, turn - self.turn
        effort = (abs(change) + 0.04 * abs(swerve)) / (_GRIP * seconds)
        lag = min(effort, 1.0) / 2
        jolt = effort + (speed * turn / _GRIP) ** 2
        self.last_move = (speed - lag * change) * seconds, (turn - lag * swerve) * seconds, jolt
        self.speed, self.turn = speed, turn
        return speed, turn
