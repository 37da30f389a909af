"""The robot in PyBullet, with the ground and whichever obstacles are near it."""

from platepatrol.core.clock import TICK
from platepatrol.core.geometry import Point, Vector, yaw_and_pitch
from platepatrol.envs.bullet import Bullet
from platepatrol.envs.world.obstacles import Kind, Obstacle
from platepatrol.envs.world.robot import Robot, RobotState

GRAVITY = 9.81
SOLVER_ITERATIONS = 20
"""With 10, the robot spins out of fast corners."""
TOUCHING_DISTANCE = 0.0005
"""Bullet also lists pairs that are merely near, and lets resting ones hover a hair apart."""

_BOXES_OF_A_KIND = 2  # the robot is too small to touch three cars, or three of anything
_PUT_AWAY = (0.0, 0.0, -100.0), yaw_and_pitch(0.0)


class Physics:
    """Only the robot is moved by forces. A few boxes take the places of the obstacles near it.

    So a step costs the same in any town, and one of these can serve any number of episodes.
    """

    def __init__(self) -> None:
        self._bullet = bullet = Bullet()
        bullet.setGravity(0, 0, -GRAVITY)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=TICK,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
        )
        plane = bullet.createCollisionShape(bullet.GEOM_PLANE)
        ground = bullet.createMultiBody(0, plane, useMaximalCoordinates=True)
        # Bullet multiplies the two surfaces' frictions, so this leaves the tyres' as stated.
        bullet.changeDynamics(ground, -1, lateralFriction=1.0)
        self._boxes = {
            kind: [self._add_box(kind.value) for _ in range(_BOXES_OF_A_KIND)] for kind in Kind
        }
        self._asked_for: list[Obstacle] = []
        self._placed: dict[int, Obstacle] = {}
        self._ticks = 1
        self.robot = Robot(bullet)

    def surround_with(self, obstacles: list[Obstacle]) -> None:
        if obstacles == self._asked_for:
            return
        before, self._placed, self._asked_for = self._placed, {}, obstacles
        for obstacle in obstacles:
            for box in self._boxes[obstacle.kind]:
                if box not in self._placed:
                    self._placed[box] = obstacle
                    break
        place = self._bullet.resetBasePositionAndOrientation
        for box in before.keys() - self._placed.keys():
            place(box, *_PUT_AWAY)
        for box, obstacle in self._placed.items():
            if before.get(box) != obstacle:
                x, y, heading = obstacle.pose
                place(box, (x, y, obstacle.kind.value[2] / 2), yaw_and_pitch(heading))

    def drive(self, robot: RobotState, speed: float, turn: float, ticks: int) -> None:
        """Begin a frame, whose steps will each be of so many ticks."""
        if ticks != self._ticks:
            self._ticks = ticks
            self._bullet.setPhysicsEngineParameter(fixedTimeStep=ticks * TICK, numSubSteps=ticks)
        self.robot.write_state(robot)
        self.robot.drive(speed, turn, ticks)

    def step(self) -> list[tuple[Obstacle, Point]]:
        """Returns what the robot is then touching that it should not, and where."""
        self._bullet.stepSimulation()
        return [
            (obstacle, contact[5][:2])
            for box, obstacle in self._placed.items()
            if obstacle.name
            for contact in self._bullet.getContactPoints(self.robot.body, box)
            if contact[8] <= TOUCHING_DISTANCE
        ]

    def close(self) -> None:
        self._bullet.close()

    def _add_box(self, size: Vector) -> int:
        bullet = self._bullet
        shape = bullet.createCollisionShape(
            bullet.GEOM_BOX, halfExtents=[side / 2 for side in size]
        )
        body: int = bullet.createMultiBody(
            baseCollisionShapeIndex=shape, basePosition=_PUT_AWAY[0], useMaximalCoordinates=True
        )
        # With any friction, the robot climbs what it drives into.
        bullet.changeDynamics(body, -1, lateralFriction=0.0)
        # Asleep it is as solid as before, but Bullet no longer reports on it after each step.
        bullet.changeDynamics(body, -1, activationState=bullet.ACTIVATION_STATE_SLEEP)
        return body
