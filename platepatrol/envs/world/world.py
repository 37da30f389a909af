"""The town in motion: the robot, the traffic and the plates of one episode."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from platepatrol.envs.world.physics import SUBSTEP, Kind, Obstacle, Physics
from platepatrol.envs.world.robot import RobotState
from platepatrol.envs.world.track import Track
from platepatrol.envs.world.traffic import Pedestrian, Truck, truck_route
from platepatrol.geometry import Point, Pose
from platepatrol.plates import PLATE_SLOTS

FRAME_RATE = 15
SUBSTEPS = round(1 / (FRAME_RATE * SUBSTEP))
START_SHIFT = 0.01
START_TWIST = math.radians(3)
REVERSING_SPEED = -0.05
"""Slower than this backwards is only the rocking of a robot at rest."""


@dataclass(frozen=True)
class Contact:
    """The robot touching somebody or some vehicle, at one substep."""

    kind: Kind
    name: str
    point: Point
    """Ahead of the robot's centre, and to its left."""
    heading_difference: float
    robot_reversing: bool


@dataclass(frozen=True)
class Moment:
    """Where everything is in one frame: all that it takes to draw it."""

    robot: RobotState
    pedestrians: tuple[tuple[Pose, float], ...]
    """With the share of the crossing that each has done."""
    trucks: tuple[Pose, ...]


@dataclass
class WorldState:
    """Everything that changes. The physics engine keeps nothing from one frame to the next."""

    plates: dict[int, str]
    robot: RobotState
    pedestrians: list[Pedestrian]
    trucks: list[Truck]
    frame: int = 0
    touched: frozenset[str] = frozenset()

    @classmethod
    def draw(cls, track: Track, random: np.random.Generator) -> Self:
        """Everything that varies between episodes is drawn from `random`."""

        def own_stream() -> np.random.Generator:
            # So that what the robot does to one of them never changes another's draws.
            return np.random.default_rng(random.integers(2**63))

        plates = {
            stall.number: "".join(slot[random.integers(len(slot))] for slot in PLATE_SLOTS)
            for stall in track.stalls
        }
        shift = random.uniform(-1, 1, 3) * (START_SHIFT, START_SHIFT, START_TWIST)
        return cls(
            plates,
            RobotState.at_rest(Pose(*(shift + track.start).tolist())),
            [Pedestrian(crossing, own_stream()) for crossing in track.pedestrian_crossings],
            [Truck(truck_route(track), own_stream())] if track.truck_loop else [],
        )

    @property
    def time(self) -> float:
        return self.frame / FRAME_RATE

    @property
    def traffic(self) -> list[Pedestrian | Truck]:
        return [*self.pedestrians, *self.trucks]

    def moment(self) -> Moment:
        pedestrians = tuple((walker.pose, walker.crossed) for walker in self.pedestrians)
        return Moment(self.robot, pedestrians, tuple(truck.pose for truck in self.trucks))


class World:
    """Built once for a track; an episode's own part of it is a `WorldState`."""

    def __init__(self, track: Track) -> None:
        self._physics = Physics(track)

    def advance(self, state: WorldState, speed: float, turn: float) -> list[Contact]:
        """Hold a command for one frame, and return every contact made on the way."""
        physics = self._physics
        physics.robot.write_state(state.robot)
        physics.robot.drive(speed, turn)
        traffic = list(zip(state.traffic, physics.traffic, strict=True))
        contacts = []
        for _ in range(SUBSTEPS):
            for mover, obstacle in traffic:
                if obstacle.name not in state.touched:
                    mover.advance(SUBSTEP)
                physics.move(obstacle, mover.pose)
            # Asked at every substep, since a pedestrian's touch can be over within a frame.
            touches = physics.substep()
            state.touched = frozenset(obstacle.name for obstacle, _ in touches)
            contacts += [self._contact(obstacle, place, speed) for obstacle, place in touches]
        state.frame += 1
        state.robot = physics.robot.read_state()
        return contacts

    def close(self) -> None:
        self._physics.close()

    def _contact(self, obstacle: Obstacle, place: Point, commanded_speed: float) -> Contact:
        robot = self._physics.robot.read_state()
        # The command counts too, because the blow itself takes the speed away.
        reversing = commanded_speed < 0 or robot.forward_speed < REVERSING_SPEED
        difference = obstacle.pose.heading - robot.pose.heading
        return Contact(
            obstacle.kind, obstacle.name, robot.pose.relative(*place), difference, reversing
        )
