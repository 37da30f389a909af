"""The town's bodies in PyBullet, and the contacts between them."""

from dataclasses import dataclass
from enum import Enum

from platepatrol.envs.bullet import Bullet
from platepatrol.envs.render.camera import Vector, yaw_and_pitch
from platepatrol.envs.world.robot import Robot
from platepatrol.envs.world.track import CAR_SIZE, TRUNK_RADIUS, WALL_HEIGHT, Track
from platepatrol.envs.world.traffic import PEDESTRIAN_SIZE, TRUCK_SIZE
from platepatrol.geometry import Point, Pose

SUBSTEP = 1 / 60
SOLVER_ITERATIONS = 20
"""With 10, the robot spins out of fast corners."""
TOUCHING_DISTANCE = 0.0005
"""Bullet also lists pairs that are merely near, and lets resting ones hover a hair apart."""
WALL_CLEARANCE = 0.06
"""The robot stops this far from a wall, so that no corner of its near plane pokes through."""


class Kind(Enum):
    PEDESTRIAN = "pedestrian"
    TRUCK = "truck"
    CAR = "car"


@dataclass
class Obstacle:
    """Something that the robot is not to touch."""

    kind: Kind
    name: str
    body: int
    height: float
    pose: Pose


class Physics:
    """Only the robot is moved by forces. The traffic is put where its routes say."""

    def __init__(self, track: Track) -> None:
        self._bullet = bullet = Bullet()
        bullet.setGravity(0, 0, -9.81)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=SUBSTEP,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
        )
        self._build_scenery(track)
        self._obstacles: dict[int, Obstacle] = {}
        for stall in track.stalls:
            self._add_obstacle(Kind.CAR, f"car {stall.number}", CAR_SIZE, stall.car)
        self.traffic = [
            self._add_obstacle(Kind.PEDESTRIAN, f"pedestrian {number}", PEDESTRIAN_SIZE, crossing)
            for number, crossing in enumerate(track.pedestrian_crossings, 1)
        ]
        if track.truck_loop:
            self.traffic.append(self._add_obstacle(Kind.TRUCK, "truck", TRUCK_SIZE, track.start))
        self.robot = Robot(bullet)

    def move(self, obstacle: Obstacle, pose: Pose) -> None:
        obstacle.pose = pose
        position = pose.x, pose.y, obstacle.height / 2
        self._bullet.resetBasePositionAndOrientation(
            obstacle.body, position, yaw_and_pitch(pose.heading)
        )

    def substep(self) -> list[tuple[Obstacle, Point]]:
        """Returns what the robot touched, and where."""
        self._bullet.stepSimulation()
        return [
            (self._obstacles[contact[2]], contact[5][:2])
            for contact in self._bullet.getContactPoints(self.robot.body)
            if contact[2] in self._obstacles and contact[8] <= TOUCHING_DISTANCE
        ]

    def close(self) -> None:
        self._bullet.close()

    def _build_scenery(self, track: Track) -> None:
        bullet = self._bullet
        plane = bullet.createCollisionShape(bullet.GEOM_PLANE)
        ground = bullet.createMultiBody(0, plane, useMaximalCoordinates=True)
        # Bullet multiplies the two surfaces' frictions, so this leaves the tyres' as stated.
        bullet.changeDynamics(ground, -1, lateralFriction=1.0)
        east, north = (half - WALL_CLEARANCE for half in track.grid.half_size)
        for sign in (-2, 2):
            self._add_box((2 * east, 6 * north, WALL_HEIGHT), Pose(sign * east, 0.0, 0.0))
            self._add_box((6 * east, 2 * north, WALL_HEIGHT), Pose(0.0, sign * north, 0.0))
        for x, y in track.trees:
            self._add_box((2 * TRUNK_RADIUS, 2 * TRUNK_RADIUS, WALL_HEIGHT), Pose(x, y, 0.0))

    def _add_obstacle(self, kind: Kind, name: str, size: Vector, pose: Pose) -> Obstacle:
        body = self._add_box(size, pose)
        self._obstacles[body] = Obstacle(kind, name, body, size[2], pose)
        return self._obstacles[body]

    def _add_box(self, size: Vector, pose: Pose) -> int:
        bullet = self._bullet
        shape = bullet.createCollisionShape(
            bullet.GEOM_BOX, halfExtents=[side / 2 for side in size]
        )
        body: int = bullet.createMultiBody(
            baseCollisionShapeIndex=shape,
            basePosition=(pose.x, pose.y, size[2] / 2),
            baseOrientation=yaw_and_pitch(pose.heading),
            useMaximalCoordinates=True,
        )
        # With any friction, the robot climbs what it drives into.
        bullet.changeDynamics(body, -1, lateralFriction=0.0)
        return body
