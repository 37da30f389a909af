"""The quickest speeds along a route that keep clear of traffic and red lights, which are foreseen.

Places and speeds are whole steps, so a breadth-first search over the frames finds the best.
"""

import copy
import math

import numpy as np

from platepatrol.agents.lanes import CORNER_RADIUS, TURN_SPENT
from platepatrol.agents.oracle.route import Route
from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE, TICKS
from platepatrol.envs.engine.physics import GRAVITY
from platepatrol.envs.engine.robot import SPEED_UNIT, Robot
from platepatrol.envs.engine.state import State
from platepatrol.envs.tasks import rules
from platepatrol.envs.worlds.props.signs import Lamp, lamp_for

SPEED_STEP = 0.25
"""The most that the speed changes in a frame, in m/s. A slow robot has smaller steps."""
CORNER_SPEED = 1.25
SWERVE_SPEED = 1.0
GRIP_SPENT = 0.5
"""The fraction that four wheels may use of the acceleration at which they would slide or tip."""
BLIND_TRAVEL = 0.16
"""The most metres to drive, in a bend, before a command acts."""
PEDESTRIAN_CLEARANCE = 0.18
TRUCK_CLEARANCE = 0.2
"""Clearances are metres from the robot's centre, and allow for its travel between frames."""
TRUCK_SPINE = (-0.055, 0.0, 0.055)
LINE_CLEARANCE = 0.085
"""Metres kept from a stop line while its light is red. A halt for a sign is just short of this."""
HALT_FRAMES = round(rules.HALT_SECONDS * FRAME_RATE) + 3

_LEAST_ACCELERATION = 0.5  # m/s², for a robot that has hardly any grip or balance
_PEDESTRIAN_RADIUS = 0.03
_LONGEST = 60_000  # frames, which ends the search when there is no time limit
_WINDOW = 256
"""Steps behind the farthest that are kept in the search, so a long route costs no more for each."""


def safe_accelerations(robot: Robot) -> tuple[float, float]:
    """The m/s² that a robot can be given along its way and across it, and keep its footing."""
    drive = robot.drive
    if not drive.wheelbase:
        return math.inf, math.inf  # its skids hold it up, and the speeds above suit its grip
    height = max(robot.centre_height + robot.mass_above, drive.wheel_radius / 2)
    along = min(drive.friction, (drive.wheelbase / 2 - abs(robot.mass_ahead)) / height)
    across = min(drive.friction * drive.sideways_grip, drive.tread / 2 / height)
    along, across = (max(GRIP_SPENT * GRAVITY * g, _LEAST_ACCELERATION) for g in (along, across))
    return along, across


class Timetable:
    def __init__(self, route: Route, start: float, state: State) -> None:
        self._route, self._future, lane = route, copy.deepcopy(state), route.lane
        self._last_frame = min(state.last_frame.item(), _LONGEST)
        self._movers, self._offsets, self._clearances = _spines(state)
        self._widest = self._clearances.max(initial=TRUCK_CLEARANCE)
        robot = state.model.robot
        along, across = safe_accelerations(robot)
        turning_speed = min(
            TURN_SPENT * robot.max_turn * CORNER_RADIUS,
            math.sqrt(across * CORNER_RADIUS),
            BLIND_TRAVEL / robot.latency if robot.latency else math.inf,
        )
        largest_step = min(SPEED_STEP, along / FRAME_RATE)
        self._gears = round(SPEED_UNIT / largest_step) + 1
        speed_step = min(largest_step, robot.max_speed, turning_speed)
        self._step = speed_step / FRAME_RATE
        self._places = np.arange(start, lane.length + _WINDOW * self._step, self._step)
        self._points = np.array([complex(*lane.pose_at(place)[:2]) for place in self._places])
        bends = [min(speed, turning_speed) for speed in (SWERVE_SPEED, CORNER_SPEED)]
        stretches = map(lane.stretch_at, self._places)
        limits = [bends[s.length > 0.3] if s.curvature else np.inf for s in stretches]
        speeds = np.arange(self._gears)[:, None] * speed_step
        self._allowed = speeds <= np.minimum(limits, robot.max_speed)
        self._bodies = self._half_a_frame_on()

    def places(self) -> list[float]:
        """Where along the route to be in each frame, from this one to the route's end."""
        steps = [0]
        self._wait(steps, self._future.model.robot.latency_ticks // TICKS)
        for line in self._route.stop_lines:
            halt = int(np.searchsorted(self._places, line - LINE_CLEARANCE))
            steps += self._leg(steps[-1], max(halt - 1, steps[-1]), halts=True)
            self._wait(steps, HALT_FRAMES)
        end = int(np.searchsorted(self._places, self._route.lane.length))
        return list(self._places[steps + self._leg(steps[-1], end, halts=False)].tolist())

    def _wait(self, steps: list[int], frames: int) -> None:
        for _ in range(frames):
            self._next_frame()
            steps.append(steps[-1])

    def _leg(self, start: int, goal: int, *, halts: bool) -> list[int]:
        """The quickest steps from rest at `start` to `goal`, one for each frame."""
        first, reached = start, np.zeros((self._gears, _WINDOW), bool)
        reached[0, 0] = True
        searches = [(first, reached)]  # for each frame: its first step, and the gears at each
        while self._future.frame.item() < self._last_frame:
            if reached[0, goal - first :].any() if halts else reached[:, goal - first :].any():
                break
            farthest = int(np.flatnonzero(reached.any(axis=0))[-1])
            shift = max(farthest + self._gears - _WINDOW, 0)
            first += shift
            window = slice(first, first + _WINDOW)
            moves = _one_frame_on(reached, shift)
            options = moves & self._allowed[:, window]
            if halts:
                options[:, goal + 1 - first :] = False
            free = options & ~self._blocked(window)
            # It may have to drive out of the traffic's way, or take a bend too fast after that.
            reached = next(some for some in (free, options, moves) if some.any())
            searches.append((first, reached))
        return _trace_back(searches)[1:]

    def _blocked(self, window: slice) -> Array:
        """In the next frame: the places that traffic is near within half a frame, or on a red."""
        bodies, clearances = self._next_frame()
        points, places = self._points[window], self._places[window]
        near = abs(bodies - points[_WINDOW // 2]) < _WINDOW * self._step / 2 + self._widest
        blocked = (abs(points[:, None] - bodies[near]) < clearances[near]).any(axis=1)
        for line, junction, travel in self._route.lights:
            if places[0] - LINE_CLEARANCE < line < places[-1] + LINE_CLEARANCE:
                phases = (self._future.phases(0, frames)[junction] for frames in (-1, 1))
                if any(lamp_for(travel, phase) == Lamp.RED for phase in phases):
                    blocked |= abs(places - line) < LINE_CLEARANCE
        return np.asarray(blocked)

    def _next_frame(self) -> tuple[Array, Array]:
        """Points on the traffic through the next frame, and the clearance that each needs."""
        self._future.frame += 1
        before, during = self._bodies, self._half_a_frame_on()
        self._bodies = self._half_a_frame_on()
        return np.concatenate([before, during, self._bodies]), np.tile(self._clearances, 3)

    def _half_a_frame_on(self) -> Array:
        """Points on the traffic, as complex numbers."""
        traffic = self._future.traffic(0)
        traffic.advance(TICKS // 2)
        x, y, heading, _ = traffic.poses[self._movers.astype(int)].T
        return np.asarray(x + 1j * y + np.exp(1j * heading) * self._offsets)


def _spines(state: State) -> Array:
    """For each point that is kept clear of: its mover, how far ahead on it, and its clearance."""
    model, points = state.model, []
    for mover, entity in enumerate(model.entities[index] for index in model.movers):
        if entity.label == "truck":
            points += [(mover, ahead, TRUCK_CLEARANCE) for ahead in TRUCK_SPINE]
        elif entity.is_solid:
            wider_by = max(math.hypot(*entity.size[:2]) / 2 - _PEDESTRIAN_RADIUS, 0.0)
            points.append((mover, 0.0, PEDESTRIAN_CLEARANCE + wider_by))
    larger_by = max(model.robot.radius - Robot().radius, 0.0)
    return np.transpose(np.reshape(points, (-1, 3)) + np.array([0, 0, larger_by]))


def _one_frame_on(reached: Array, shift: int) -> Array:
    could_change = reached.copy()
    could_change[1:] |= reached[:-1]
    could_change[:-1] |= reached[1:]
    onward = np.zeros((len(reached), _WINDOW + len(reached)), bool)
    for gear in range(len(reached)):
        onward[gear, gear : gear + _WINDOW] = could_change[gear]
    return onward[:, shift : shift + _WINDOW]


def _trace_back(searches: list[tuple[int, Array]]) -> list[int]:
    first, reached = searches[-1]
    step = first + int(np.flatnonzero(reached.any(axis=0))[-1])
    gear = int(reached[:, step - first].argmax())
    steps = [step]
    for first, reached in searches[-2::-1]:
        step -= gear
        # Holding the speed is preferred, for a smooth ride.
        near = (g for g in (gear, gear - 1, gear + 1) if 0 <= g < len(reached))
        gear = next(g for g in near if reached[g, step - first])
        steps.append(step)
    return steps[::-1]
