"""What PyBullet holds: the ground, the robot, and a few boxes for whatever is near it."""

import math
from collections import Counter

from platepatrol.core.arrays import Array
from platepatrol.core.clock import TICK, TICKS
from platepatrol.core.geometry import Point, Pose, Vector, axes_of, composed, yaw_and_pitch
from platepatrol.envs.engine.bullet_client import BulletClient, pybullet
from platepatrol.envs.engine.model import Collider, Model
from platepatrol.envs.engine.physics import GRAVITY
from platepatrol.envs.engine.physics.body import RobotBody
from platepatrol.envs.engine.robot import RobotState

SOLVER_ITERATIONS = 20
"""With 10, the robot spins out of fast corners."""
SKID_STEERING_ITERATIONS = 60
"""Four tyres work against each other in a turn. With fewer, slow turns are left half solved."""
TOUCHING_DISTANCE = 0.0005
"""Bullet also lists pairs that are merely near, and lets resting ones hover a hair apart."""

_BREAKING_DISTANCE = 0.02  # Bullet's default, which any client can change for the whole process
_ROCKING = 0.01, 0.15, 0.0005  # the most speed, turn rate and travel in a frame that it makes
_LANDING = 0.0002  # radians in a frame: a robot that tilts by more has yet to land
_ANY_LINKS = -2, -2
_PUT_AWAY = (0.0, 0.0, -100.0), yaw_and_pitch(0.0)


class BulletWorld:
    """A PyBullet client that holds the ground, some spare boxes and the robot."""

    def __init__(self, model: Model, box_counts: Counter[Vector]) -> None:
        self.model, self.box_counts = model, box_counts
        self.client = client = BulletClient()
        client.setGravity(0, 0, -GRAVITY)
        client.setPhysicsEngineParameter(
            fixedTimeStep=TICK,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
        )
        self._ground, self._ground_origin = self._add_ground(
            model.terrain.heights, model.terrain.half_size
        )
        # Bullet solves contacts in the order of their bodies, so that must not depend on the past.
        sizes = sorted(box_counts, key=lambda size: size[::-1])
        self._boxes = {s: [self._add_box(s) for _ in range(box_counts[s])] for s in sizes}
        self._asked_for: list[Collider] = []
        self._placed: dict[int, Collider] = {}
        self.body = RobotBody(client, model.robot)

    def suits(self, model: Model, near: list[Collider]) -> bool:
        mine, sizes = self.model, [collider.size for collider in near]
        is_alike = model is mine or (
            model.robot == mine.robot and model.terrain.heights is mine.terrain.heights
        )
        return is_alike and not [
            size for size in sizes if sizes.count(size) > self.box_counts[size]
        ]

    def begin_frame(self, robot: RobotState, ticks: int) -> None:
        """Each step of the frame will be of so many ticks."""
        self.client.setPhysicsEngineParameter(
            fixedTimeStep=ticks * TICK,
            numSubSteps=ticks,
            contactBreakingThreshold=_BREAKING_DISTANCE,
        )
        self.body.write_state(robot)

    def read_robot(self) -> RobotState:
        return self.body.read_state()

    def only_rocks(self, before: RobotState, after: RobotState) -> bool:
        """Whether a robot that has been told to stop moved so little in a frame that it may sleep.

        Real tyres' rolling resistance holds a stopped robot still. Bullet's costs a quarter of
        every step and still creeps, so the robot is put to sleep in its place.
        """
        most_speed, most_spin, most_travel = _ROCKING
        return math.dist(before.position, after.position) < most_travel and all(
            math.hypot(*state.velocity) < most_speed
            and math.hypot(*state.angular_velocity) < most_spin
            for state in (before, after)
        )

    def place(self, colliders: list[Collider]) -> None:
        if colliders == self._asked_for:
            return
        before, self._placed, self._asked_for = self._placed, {}, colliders
        for collider in colliders:
            box = next(box for box in self._boxes[collider.size] if box not in self._placed)
            self._placed[box] = collider
        move, client = pybullet.resetBasePositionAndOrientation, self.client.id
        for box in before.keys() - self._placed.keys():
            move(box, *_PUT_AWAY, client)
        for box, collider in self._placed.items():
            if before.get(box) != collider:
                (x, y, heading), z = collider.pose, collider.ground + collider.size[2] / 2
                move(box, (x, y, z), yaw_and_pitch(heading), client)

    def step(self) -> list[tuple[Collider, Point]]:
        """Returns what the robot is then touching, and where."""
        pybullet.stepSimulation(self.client.id)
        if not self._placed:
            return []
        return [
            (collider, contact[5][:2])
            for box, collider in self._placed.items()
            for contact in pybullet.getContactPoints(self.body.id, box, *_ANY_LINKS, self.client.id)
            if contact[8] <= TOUCHING_DISTANCE
        ]

    def _add_ground(self, heights: Array, half_size: Point) -> tuple[int, Vector]:
        client, (rows, columns) = self.client, heights.shape
        if heights.any():
            shape = client.createCollisionShape(
                client.GEOM_HEIGHTFIELD,
                meshScale=(2 * half_size[0] / (columns - 1), 2 * half_size[1] / (rows - 1), 1),
                heightfieldData=heights.ravel().tolist(),
                numHeightfieldRows=columns,  # PyBullet's rows run along x
                numHeightfieldColumns=rows,
            )
        else:
            shape = client.createCollisionShape(client.GEOM_PLANE)
        middle = 0.0, 0.0, (heights.min() + heights.max()) / 2  # which is a heightfield's origin
        ground = client.createMultiBody(0, shape, basePosition=middle, useMaximalCoordinates=True)
        # Bullet multiplies the two surfaces' frictions, so this leaves the tyres' as stated.
        client.changeDynamics(ground, -1, lateralFriction=1.0)
        return ground, middle

    def _add_box(self, size: Vector) -> int:
        client = self.client
        shape = client.createCollisionShape(
            client.GEOM_BOX, halfExtents=[side / 2 for side in size]
        )
        body: int = client.createMultiBody(
            baseCollisionShapeIndex=shape, basePosition=_PUT_AWAY[0], useMaximalCoordinates=True
        )
        # With any friction, the robot climbs what it drives into.
        client.changeDynamics(body, -1, lateralFriction=0.0)
        # Asleep it is as solid as before, but Bullet no longer reports on it after each step.
        client.changeDynamics(body, -1, activationState=client.ACTIVATION_STATE_SLEEP)
        return body


class SkidSteeringWorld(BulletWorld):
    """The client for a robot with four wheels, in which the world is turned to suit the robot.

    Bullet solves friction along its own x and y axes, so sliding tyres would grip differently on
    each heading. Each frame is therefore simulated with the robot heading along x.
    """

    def __init__(self, model: Model, box_counts: Counter[Vector]) -> None:
        super().__init__(model, box_counts)
        self.client.setPhysicsEngineParameter(
            numSolverIterations=SKID_STEERING_ITERATIONS, enableConeFriction=0
        )
        self._is_hilly = bool(model.terrain.heights.any())
        self._heading = 0.0  # of Bullet's x axis in the world

    def begin_frame(self, robot: RobotState, ticks: int) -> None:
        mean_turn = robot.angular_velocity[2] * TICK * (TICKS - 1) / 2  # over the frame's ticks
        self._heading = robot.pose.heading + mean_turn
        if self._is_hilly:
            place = self._ground_origin, yaw_and_pitch(-self._heading)
            self.client.resetBasePositionAndOrientation(self._ground, *place)
        super().begin_frame(_turned_robot(robot, -self._heading), ticks)

    def read_robot(self) -> RobotState:
        return _turned_robot(super().read_robot(), self._heading)

    def only_rocks(self, before: RobotState, after: RobotState) -> bool:
        # At the top of a small bounce it is still, but has two wheels in the air.
        tilt = math.dist(axes_of(before.orientation)[2], axes_of(after.orientation)[2])
        return tilt < _LANDING and super().only_rocks(before, after)

    def place(self, colliders: list[Collider]) -> None:
        super().place([_turned_collider(collider, -self._heading) for collider in colliders])

    def step(self) -> list[tuple[Collider, Point]]:
        return [
            (_turned_collider(collider, self._heading), _turned_point(*point, self._heading))
            for collider, point in super().step()
        ]


def _turned_point(x: float, y: float, angle: float) -> Point:
    """A point after the whole world is turned anticlockwise about its origin."""
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x - sin * y, sin * x + cos * y


def _turned_collider(collider: Collider, angle: float) -> Collider:
    x, y, heading = collider.pose
    return collider._replace(pose=Pose(*_turned_point(x, y, angle), heading + angle))


def _turned_robot(robot: RobotState, angle: float) -> RobotState:
    position, velocity, spin = [
        (*_turned_point(x, y, angle), z)
        for x, y, z in (robot.position, robot.velocity, robot.angular_velocity)
    ]
    orientation = composed(yaw_and_pitch(angle), robot.orientation)
    return RobotState(position, orientation, velocity, spin, robot.wheel_speeds, robot.wheel_turns)
