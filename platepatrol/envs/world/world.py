"""The town in motion: the robot, the traffic, the lights and the plates of one episode."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE, TICKS
from platepatrol.core.geometry import Point, Pose, Vector
from platepatrol.core.plates import PLATE_SLOTS
from platepatrol.envs.world.lights import PHASE_AT
from platepatrol.envs.world.obstacles import Fixtures, Kind, Obstacle
from platepatrol.envs.world.physics import Physics
from platepatrol.envs.world.robot import RobotState, settled
from platepatrol.envs.world.track import Track
from platepatrol.envs.world.traffic import Routes, Traffic

START_SHIFT = 0.01
START_TWIST = math.radians(3)
REVERSING_SPEED = -0.05
"""Slower than this backwards is only the rocking of a robot that has just stopped."""

_TRAFFIC_REACH = 0.41  # half of the robot and of a truck, and more than both travel in a frame
_SLOT_SIZES = np.array([len(slot) for slot in PLATE_SLOTS])


@dataclass(frozen=True)
class Contact:
    """The robot touching what it should not, at one tick."""

    kind: Kind
    name: str
    point: Point
    """Ahead of the robot's centre, and to its left."""
    heading_difference: float
    robot_reversing: bool


class Moment(NamedTuple):
    """Where everything is in one frame: all that it takes to draw it."""

    robot: RobotState
    traffic: Array
    """As `Traffic.poses`."""
    lights: Array
    """The phase at each junction that has them."""


@dataclass
class WorldState:
    """Everything that changes. The physics engine keeps nothing from one frame to the next."""

    plates: dict[int, str]
    robot: RobotState
    traffic: Traffic
    light_offsets: Array
    frame: int = 0
    touched: frozenset[str] = frozenset()

    @property
    def time(self) -> float:
        return self.frame / FRAME_RATE

    def light_phases(self, frames_on: int = 0) -> Array:
        if not len(self.light_offsets):
            return self.light_offsets
        return PHASE_AT.take(self.light_offsets + (self.frame + frames_on), mode="wrap")

    def moment(self) -> Moment:
        return Moment(self.robot, self.traffic.poses.copy(), self.light_phases())


class World:
    """Built once for a track; an episode's own part of it is a `WorldState`."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self._routes = Routes(track)
        self._fixtures = Fixtures(track)

    def draw_state(self, random: np.random.Generator) -> WorldState:
        """Everything that varies between episodes is drawn from `random`."""
        track = self.track
        picks = (random.random((len(track.stalls), len(PLATE_SLOTS))) * _SLOT_SIZES).astype(int)
        plates = {
            stall.number: "".join(map(str.__getitem__, PLATE_SLOTS, row))
            for stall, row in zip(track.stalls, picks.tolist(), strict=True)
        }
        shift = random.uniform(-1, 1, 3) * (START_SHIFT, START_SHIFT, START_TWIST)
        robot = RobotState.at_rest(Pose(*(shift + track.start).tolist()))
        lights = (random.random(len(track.lights)) * len(PHASE_AT)).astype(int)
        return WorldState(plates, robot, Traffic(self._routes, random), lights)

    def advance(
        self, physics: Physics, state: WorldState, speed: float, turn: float
    ) -> list[Contact]:
        """Hold a command for one frame, and return every contact made on the way."""
        traffic, (x, y, _) = state.traffic, state.robot.pose
        fixtures = self._fixtures.near(x, y, math.hypot(*state.robot.velocity[:2]) / FRAME_RATE)
        movers = traffic.near(x, y, _TRAFFIC_REACH)
        if traffic.detours:
            movers += traffic.detours.keys() - movers
        if not movers:
            traffic.advance(TICKS)
            physics.surround_with(fixtures)
        # A touch can be over within a frame, so it is looked for at each tick if one is possible.
        ticks = 1 if movers or (fixtures and any(fixture.name for fixture in fixtures)) else TICKS
        physics.drive(state.robot, speed, turn, ticks)
        contacts = []
        for _ in range(TICKS // ticks):
            if movers:
                if state.touched or traffic.detours:
                    traffic.react(state.touched, physics.robot.read_state().pose[:2])
                else:
                    traffic.advance(1)
                physics.surround_with(fixtures + [self._mover(traffic, index) for index in movers])
            touches = physics.step()
            if touches or state.touched:
                state.touched = frozenset(obstacle.name for obstacle, _ in touches)
                robot = physics.robot.read_state()
                contacts += [_contact(robot, obstacle, place, speed) for obstacle, place in touches]
        state.frame += 1
        state.robot = settled(state.robot, physics.robot.read_state(), speed, turn)
        return contacts

    def is_hidden(self, state: WorldState, eye: Vector, points: Sequence[Vector]) -> bool:
        """Whether anything solid stands between the eye and any of the points."""
        x, y, _ = eye
        reach = max(math.dist(eye, point) for point in points)
        movers = state.traffic.near(x, y, reach + _TRAFFIC_REACH)
        obstacles = self._fixtures.near(x, y, reach)
        obstacles += [self._mover(state.traffic, index) for index in movers]
        return any(obstacle.blocks(eye, point) for obstacle in obstacles for point in points)

    def _mover(self, traffic: Traffic, index: int) -> Obstacle:
        kind = Kind.PEDESTRIAN if index < self._routes.pedestrians else Kind.TRUCK
        return Obstacle(kind, self._routes.names[index], traffic.pose(index))


def _contact(
    robot: RobotState, obstacle: Obstacle, place: Point, commanded_speed: float
) -> Contact:
    # The command counts too, because the blow itself takes the speed away.
    reversing = commanded_speed < 0 or robot.forward_speed < REVERSING_SPEED
    difference = obstacle.pose.heading - robot.pose.heading
    return Contact(obstacle.kind, obstacle.name, robot.pose.relative(*place), difference, reversing)
