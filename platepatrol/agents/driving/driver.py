"""Following a route of tiles, at speeds that the tyres can hold.

A place is a distance in metres along the lane, and a seam is the place where a tile begins.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from platepatrol.agents.driving.localisation import centre_of
from platepatrol.agents.interface import Briefing
from platepatrol.agents.lanes import CORNER_RADIUS, TURN_SPENT, lane_through, seams_along, turn_rate
from platepatrol.core.geometry import Point, Pose, wrap_angle
from platepatrol.core.tiles import Arrival, Cell, Side, cells_along, way_back

SPIN_RATE = 7.5
SPIN_STEP = 3.75
"""The most that the turn rate changes in a frame, in rad/s, while turning round on the spot."""
TURNING_PLACE = 0.08
"""Metres past a seam at which to turn round, for a good look at a car on the tile before."""
NO_LIMIT = math.inf

_GRIP = 5.5  # m/s², roughly
_ACCELERATION_FRACTION = 0.88  # of braking, since speeding up takes weight off the wheels


@dataclass(frozen=True)
class MotionLimits:
    """How fast an agent drives, with speeds in m/s."""

    top_speed: float
    corner_speed: float
    acceleration: float
    """In m/s², for braking too. It is within the tyres' grip, so commands can serve as odometry."""


class Driver:
    """Chooses each frame's speed and turn rate along a `route`, through which `lane` runs."""

    def __init__(self, motion: MotionLimits, briefing: Briefing) -> None:
        top = min(motion.top_speed, briefing.max_speed)
        corner = min(motion.corner_speed, top, TURN_SPENT * briefing.max_turn * CORNER_RADIUS)
        self.motion = MotionLimits(top, corner, motion.acceleration)
        self._frame_time = briefing.frame_time
        # A robot that can spin is asked for more than it has only when it is lost already.
        self._max_turn = briefing.max_turn if briefing.max_turn < SPIN_RATE else math.inf
        self.speed = self.turn = 0.0
        self.is_turning_round = False
        self.odometry = 0.0, 0.0, 0.0
        """The last command's distance in metres, turn in radians, and fraction of the grip used."""

    def follow(
        self, route: list[Arrival], index: int, pose: Pose, cones: Iterable[Point] = ()
    ) -> None:
        """Take a new route, and so a new lane. The robot is on or near the tile at `index`."""
        self.route = route
        centres = [centre_of(cell) for cell in cells_along(route)]
        self.lane = lane_through(centres, cones)
        self.seams = seams_along(self.lane, centres)
        seam = self.seams[index]
        self.place = self.lane.nearest(pose.x, pose.y, seam - 0.3, seam + 0.9)

    def locate(self, pose: Pose) -> None:
        """Set `place` to the point on the lane that is nearest to a pose."""
        self.place = self.lane.nearest(pose.x, pose.y, self.place - 0.3, self.place + 0.3)

    @property
    def index(self) -> int:
        """The index in `route` of the tile that the robot is on."""
        return max(bisect_right(self.seams, self.place) - 1, 0)

    def tiles_ahead(self, metres: float) -> Iterator[tuple[float, Cell, Side]]:
        """The seam, cell and direction of travel of this tile and of those within `metres`."""
        for index in range(self.index, bisect_right(self.seams, self.place + metres)):
            yield self.seams[index], *self.route[index]

    def speed_to_reach(self, place: float, final_speed: float = 0.0) -> float:
        """The highest speed now, in m/s, from which it can slow to `final_speed` by a place."""
        room, step = place - self.place, 0.85 * self.motion.acceleration * self._frame_time
        if room <= 0.004:
            return final_speed
        # This frame's travel, and then braking by `step` in each frame, just fill the room.
        braking = math.sqrt((final_speed + step / 2) ** 2 + 2 * step * room / self._frame_time)
        return min(braking - step / 2 - 0.25 * step, max(room / self._frame_time, final_speed))

    def can_stop_by(self, place: float) -> bool:
        """Whether braking now would stop the robot by a place."""
        return self.place + self.speed**2 / (2 * self.motion.acceleration) <= place

    def seconds_to(self, place: float, top_speed: float) -> float:
        """The time to reach a place, accelerating all the way to no more than `top_speed`."""
        distance, top_speed = max(place - self.place, 0.0), min(top_speed, self.motion.top_speed)
        rate = _ACCELERATION_FRACTION * self.motion.acceleration
        speed = min(self.speed, top_speed)
        final = min(math.sqrt(speed**2 + 2 * rate * distance), top_speed)
        return (final - speed) / rate + (distance - (final**2 - speed**2) / (2 * rate)) / top_speed

    def drive(self, pose: Pose, speed_limit: float) -> tuple[float, float]:
        """The speed in m/s and the turn rate in rad/s to command in this frame."""
        if self.is_turning_round:
            return self._command(0.0, self._spin(pose))
        step = self.motion.acceleration * self._frame_time
        # The grip that a turn takes is not there for speeding up.
        spare = max(_ACCELERATION_FRACTION - 0.2 * abs(self.turn), 0.0 if self.speed == 0 else 0.4)
        wanted = min(self.speed + spare * step, speed_limit, self._speed_for_bends())
        speed = max(self.speed - 1.25 * step, wanted, 0.0)
        return self._command(speed, turn_rate(self.lane, self.place, pose, speed, self._frame_time))

    def has_halted_at(self, place: float) -> bool:
        """Whether the robot has reached a place, slowly enough to stop in this frame."""
        return self.place > place - 0.03 and self.speed < 0.35

    def turn_round(self, pose: Pose, cones: Iterable[Point] = ()) -> None:
        """Start a half turn on the spot, from rest. The route leads back until `follow`."""
        index = self.index
        leaving = self.route[min(index + 1, len(self.route) - 1)][1]
        back = [(self.route[index][0], leaving.turned(2)), way_back(self.route[index])]
        self.follow(back, 0, pose, cones)
        self.is_turning_round = True

    def _spin(self, pose: Pose) -> float:
        """The turn rate on the spot. It is always leftward, so half a turn is never ambiguous."""
        left = wrap_angle(self.lane.pose_at(self.place).heading - pose.heading - 2.5) + 2.5
        last_step = abs(left) <= min(SPIN_STEP, self._max_turn) * self._frame_time
        self.is_turning_round = not last_step
        at_once = left / self._frame_time
        wanted = at_once if last_step else max(at_once - SPIN_STEP, SPIN_STEP)
        return min(wanted, self.turn + SPIN_STEP, SPIN_RATE)

    def _speed_for_bends(self) -> float:
        if self.lane.stretch_at(self.place + 0.03).curvature:
            return self.motion.corner_speed
        ahead = (
            self.lane.stretch_at(self.place + distance) for distance in (0.07, 0.14, 0.21, 0.28)
        )
        bend = next((stretch.offset for stretch in ahead if stretch.curvature), NO_LIMIT)
        return min(self.motion.top_speed, self.speed_to_reach(bend, self.motion.corner_speed))

    def _command(self, speed: float, turn: float) -> tuple[float, float]:
        """Record a command and its odometry. The tyres take part of the frame to make a change."""
        turn = min(max(turn, -self._max_turn), self._max_turn)
        seconds, change, swerve = self._frame_time, speed - self.speed, turn - self.turn
        effort = (abs(change) + 0.04 * abs(swerve)) / (_GRIP * seconds)
        lag = min(effort, 1.0) / 2
        grip_used = effort + (speed * turn / _GRIP) ** 2
        self.odometry = (speed - lag * change) * seconds, (turn - lag * swerve) * seconds, grip_used
        self.speed, self.turn = speed, turn
        return speed, turn
