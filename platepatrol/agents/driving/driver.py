"""Following a route of tiles, at speeds that the tyres can hold.

A place is a distance in metres along the lane, and a seam is the place where a tile begins.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from platepatrol.agents.driving.localisation import FIRST_GUESS, centre_of
from platepatrol.agents.driving.odometry import CommandLog, Response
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

TIPPING_PITCH = 0.03
"""Radians of pitch beyond which an axle has left the ground."""
SLIDING_ANGLE = 0.18
"""Radians between heading and travel in a bend, beyond which the tyres have lost their grip."""

_GRAVITY = 9.81
_CRAWL = 0.3  # m/s
_GENTLEST = 0.7  # m/s or m/s², below which a limit is eased no further
_BRAKING_PLANNED, _BRAKING_COUNTED_ON = 0.7, 0.8  # of the hardest, which leaves some for errors


@dataclass(frozen=True)
class MotionLimits:
    """How fast an agent drives, in m/s and m/s². It is all within the grip of the tyres."""

    top_speed: float
    corner_speed: float
    acceleration: float
    braking: float

    @property
    def stopping_distance(self) -> float:
        """The metres that a planned stop takes from the top speed."""
        return self.top_speed**2 / (2 * _BRAKING_PLANNED * self.braking)

    def for_robot(self, briefing: Briefing) -> "MotionLimits":
        """These limits, lowered to what a robot can do without tipping over."""
        top = min(self.top_speed, briefing.max_speed)
        corner = min(self.corner_speed, top, TURN_SPENT * briefing.max_turn * CORNER_RADIUS)
        # Four wheels have no skids to fall on. The centre of mass is taken to be half way up, and
        # a quarter of the wheelbase from an axle. Commands come in steps, so it needs a margin.
        lever = briefing.wheelbase / 4 or math.inf
        tipping = _GRAVITY * lever / (briefing.robot_size[2] / 2)
        return MotionLimits(
            top, corner, min(self.acceleration, 0.7 * tipping), min(self.braking, 0.6 * tipping)
        )

    def eased(self, pitch: float, slip: float) -> "MotionLimits":
        """These limits, lowered if the robot's pitch or its `Response.slip` is too great."""
        if pitch > TIPPING_PITCH:
            return replace(self, braking=_gentler(self.braking))
        if pitch < -TIPPING_PITCH:
            return replace(self, acceleration=_gentler(self.acceleration))
        if slip * self.corner_speed / CORNER_RADIUS > SLIDING_ANGLE:
            return replace(self, corner_speed=_gentler(self.corner_speed))
        return self


def _gentler(limit: float) -> float:
    return 0.9 * limit if limit > _GENTLEST else limit


class Driver:
    """Chooses each frame's speed and turn rate along a `route`, through which `lane` runs.

    It drives from the future: its `pose` and `place` are where the robot will be when this frame's
    command acts. Its `speed` and `turn` are what the last command will then have brought about.
    """

    def __init__(self, motion: MotionLimits, briefing: Briefing, start: Pose) -> None:
        self.motion = motion.for_robot(briefing)
        self._frame_time, self._has_skids = briefing.frame_time, not briefing.wheelbase
        self._max_speed, self._max_turn = briefing.max_speed, briefing.max_turn
        self.commands, self.response = CommandLog(briefing.frame_time), FIRST_GUESS
        self.pose = start
        self.speed = self.turn = self._acceleration = 0.0
        self.is_turning_round = self._is_tipping = False

    def follow(self, route: list[Arrival], index: int, cones: Iterable[Point] = ()) -> None:
        """Take a new route, and so a new lane. The robot is on or near the tile at `index`."""
        self.route = route
        centres = [centre_of(cell) for cell in cells_along(route)]
        self.lane = lane_through(centres, cones)
        self.seams = seams_along(self.lane, centres)
        seam = self.seams[index]
        self.place = self.lane.nearest(*self.pose[:2], seam - 0.3, seam + 0.9)

    def locate(self, pose: Pose, pitch: float, response: Response) -> None:
        """Take in this frame's estimates, and look ahead over the commands that have yet to act."""
        # Skids let it rock but not fall. At a crawl, it leans only because something pushes it.
        pitch = 0.0 if self._has_skids or self.speed < _CRAWL else pitch
        self.motion = self.motion.eased(pitch, response.slip)
        self._is_tipping = abs(pitch) > TIPPING_PITCH
        self.speed *= response.speed_gain / self.response.speed_gain
        self.pose, self.response = self.commands.pose_after(pose, response), response
        self.place = self.lane.nearest(*self.pose[:2], self.place - 0.3, self.place + 0.3)

    @property
    def index(self) -> int:
        """The index in `route` of the tile that the robot is on."""
        return max(bisect_right(self.seams, self.place) - 1, 0)

    def tiles_ahead(self, metres: float) -> Iterator[tuple[float, Cell, Side]]:
        """Each tile's seam, cell and way of travel, from here to `metres` past a planned stop."""
        horizon = self.place + self.motion.stopping_distance + metres
        for index in range(self.index, bisect_right(self.seams, horizon)):
            yield self.seams[index], *self.route[index]

    def speed_to_reach(self, place: float, final_speed: float = 0.0) -> float:
        """The highest speed now, in m/s, from which it can slow to `final_speed` by a place."""
        room, step = place - self.place, _BRAKING_PLANNED * self.motion.braking * self._frame_time
        if room <= 0.004:
            return final_speed
        # This frame's travel, and then braking by `step` in each frame, just fill the room.
        braking = math.sqrt((final_speed + step / 2) ** 2 + 2 * step * room / self._frame_time)
        return min(braking - step / 2 - 0.25 * step, max(room / self._frame_time, final_speed))

    def can_stop_by(self, place: float) -> bool:
        """Whether braking now would stop the robot by a place."""
        return self.place + self.speed**2 / (2 * _BRAKING_COUNTED_ON * self.motion.braking) <= place

    def seconds_to(self, place: float, top_speed: float) -> float:
        """The time from this frame to reach a place, speeding up to at most `top_speed`."""
        distance, top_speed = max(place - self.place, 0.0), min(top_speed, self.motion.top_speed)
        rate = self.motion.acceleration
        speed = min(self.speed, top_speed)
        final = min(math.sqrt(speed**2 + 2 * rate * distance), top_speed)
        cruising = distance - (final**2 - speed**2) / (2 * rate)
        return self.response.delay + (final - speed) / rate + cruising / top_speed

    def seconds_to_turn_round(self, place: float) -> float:
        """The time from this frame to drive through bends to a place, turn round and get away."""
        speed = self.motion.corner_speed
        stopping = speed / (2 * _BRAKING_PLANNED * self.motion.braking)
        starting = speed / (2 * self.motion.acceleration)
        spinning = math.pi / min(SPIN_RATE, self._fastest_turn) + self._frame_time
        return self.seconds_to(place, speed) + stopping + spinning + starting

    def drive(self, speed_limit: float) -> tuple[float, float]:
        """The speed in m/s and the turn rate in rad/s to command in this frame."""
        if self.is_turning_round:
            return self._command(0.0, self._spin())
        # The grip that a turn takes is not there for speeding up.
        spare = max(1 - 0.23 * abs(self.turn), 0.0 if self.speed == 0 else 0.45)
        # Going straight from braking to speeding up would rock the body.
        surge = min(spare * self.motion.acceleration, self._acceleration + self.motion.braking)
        fastest = self.speed + surge * self._frame_time
        slowest = max(self.speed - self.motion.braking * self._frame_time, 0.0)
        speed = max(min(fastest, speed_limit, self._speed_for_bends()), slowest)
        if self._is_tipping:  # coasting lets it fall back on its wheels
            speed = self.speed
        # The nose must lead the lane by the slip.
        slip, wanted = self.response.slip, self.lane.pose_at(self.place).heading
        led = wrap_angle(self.lane.pose_at(self.place + slip * speed).heading - wanted)
        course = self.pose._replace(heading=self.pose.heading - led)
        turn = turn_rate(
            self.lane, self.place, course, speed, self._frame_time, slip / self._frame_time
        )
        return self._command(speed, turn)

    @property
    def present_place(self) -> float:
        """Roughly the place at this frame, before the commands that are on their way have acted."""
        return self.place - self.speed * self.response.delay

    @property
    def present_speed(self) -> float:
        """The speed in m/s at this frame, before the commands that are on their way have acted."""
        return self.response.speed_gain * self.commands.at(self.response.delay)[0]

    @property
    def can_halt(self) -> bool:
        """Whether the robot is slow enough to stop in one frame."""
        return self.speed < self.motion.braking * self._frame_time

    def has_halted_at(self, place: float) -> bool:
        """Whether the robot has reached a place, slowly enough to stop in this frame."""
        return self.place > place - 0.03 and self.can_halt

    def turn_round(self, cones: Iterable[Point] = ()) -> None:
        """Start a half turn on the spot, from rest. The route leads back until `follow`."""
        index = self.index
        leaving = self.route[min(index + 1, len(self.route) - 1)][1]
        back = [(self.route[index][0], leaving.turned(2)), way_back(self.route[index])]
        self.follow(back, 0, cones)
        self.is_turning_round = True

    @property
    def _fastest_turn(self) -> float:
        return self.response.turn_gain * self._max_turn

    def _spin(self) -> float:
        """The turn rate on the spot. It is always leftward, so half a turn is never ambiguous."""
        left = wrap_angle(self.lane.pose_at(self.place).heading - self.pose.heading - 2.5) + 2.5
        last_step = abs(left) <= min(SPIN_STEP, self._fastest_turn) * self._frame_time
        self.is_turning_round = not last_step
        at_once = left / self._frame_time
        wanted = at_once if last_step else max(at_once - SPIN_STEP, SPIN_STEP)
        return min(wanted, self.turn + SPIN_STEP, SPIN_RATE)

    def _speed_for_bends(self) -> float:
        if self.lane.stretch_at(self.place + 0.03).curvature:
            return self.motion.corner_speed
        ahead = (self.lane.stretch_at(self.place + 0.07 * n) for n in range(1, 7))
        bend = next((stretch.offset for stretch in ahead if stretch.curvature), NO_LIMIT)
        return min(self.motion.top_speed, self.speed_to_reach(bend, self.motion.corner_speed))

    def _command(self, speed: float, turn: float) -> tuple[float, float]:
        """Record and return the command that brings about a speed and a turn rate, if one can."""
        _, speed_gain, turn_gain, _ = self.response
        speed = min(speed / speed_gain, self._max_speed)
        turn = min(max(turn / turn_gain, -self._max_turn), self._max_turn)
        self.commands.add(speed, turn)
        self._acceleration = (speed * speed_gain - self.speed) / self._frame_time
        self.speed, self.turn = speed * speed_gain, turn * turn_gain
        return speed, turn
