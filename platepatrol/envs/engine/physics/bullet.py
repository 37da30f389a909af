"""The physics of record: the robot in PyBullet, with the ground and whatever is near it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE, TICK, TICKS
from platepatrol.core.geometry import Point, Pose, Vector, axes_of, composed, yaw_and_pitch
from platepatrol.core.jit import bound, jit_in_place
from platepatrol.envs.engine.bullet_client import BulletClient, pybullet
from platepatrol.envs.engine.model import Collider, Model, boxes_near
from platepatrol.envs.engine.physics import CONTACT, GRAVITY, Physics
from platepatrol.envs.engine.physics.body import RobotBody
from platepatrol.envs.engine.robot import VELOCITY, RobotState
from platepatrol.envs.engine.state import State
from platepatrol.envs.engine.traffic import NOWHERE, advance_movers, any_minding

SOLVER_ITERATIONS = 20
"""With 10, the robot spins out of fast corners."""
SKID_STEERING_ITERATIONS = 60
"""Four tyres work against each other in a turn. With fewer, slow turns are left half solved."""
TOUCHING_DISTANCE = 0.0005
"""Bullet also lists pairs that are merely near, and lets resting ones hover a hair apart."""
STALL_SPEED = 0.001
"""A command that asks less than this of both tyres, in m/s, is a stop."""
REVERSING_SPEED = -0.05
"""Slower than this backwards is only the rocking of a robot that has just stopped."""

_BREAKING_DISTANCE = 0.02  # Bullet's default, which any client can change for the whole process
_PUSH = 0.044  # how far its tyres or a blow could move the robot in a frame, from rest
_ROCKING = 0.01, 0.15, 0.0005  # the most speed, turn rate and travel in a frame that it makes
_LANDING = 0.0002  # radians in a frame: a robot that tilts by more has yet to land
_VELOCITY = VELOCITY.start
_SPARE_BOXES = 2  # of each size
_MOST_KEPT_BOXES = 200  # from earlier worlds, each of which may have sizes of its own
_ANY_LINKS = -2, -2
_PUT_AWAY = (0.0, 0.0, -100.0), yaw_and_pitch(0.0)
_NO_CONTACTS = np.empty(0, CONTACT)


class BulletPhysics(Physics):
    """Only the robot is moved by forces. A few boxes take the places of the entities near it.

    So a step costs the same in any town. Each frame begins by writing the robot's state into
    PyBullet, so no episode can inherit anything from another.
    """

    def __init__(self) -> None:
        self._bullet: _BulletWorld | None = None

    def step(self, state: State, commands: Sequence[Sequence[Any]]) -> Array:
        contacts: list[tuple[Any, ...]] = []
        for env, command in enumerate(commands):
            if state.is_running[env]:
                contacts += self._advance(state, env, command[0], command[1])
        return np.array(contacts, CONTACT) if contacts else _NO_CONTACTS

    def close(self) -> None:
        if self._bullet:
            self._bullet.client.close()
        self._bullet = None

    def _advance(self, state: State, env: int, speed: float, turn: float) -> list[tuple[Any, ...]]:
        model, before = state.model, state.robot_state(env)
        begin_frame, indices = state.derived(_beginning)
        commands, count, is_minded, is_quiet = begin_frame(env, speed, turn)
        near = [model.colliders[index] for index in indices[:count].tolist()] if count else []
        if not (bullet := self._bullet) or (
            (near or model is not bullet.model) and not bullet.suits(model, near)
        ):
            bullet = self._rebuilt(model, near)
        bullet.begin_frame(before, TICKS if is_quiet else 1)
        speed, turn = commands[0]
        contacts = []
        if is_quiet:
            bullet.place(near)
            bullet.body.drive(speed, turn, TICKS)
            for collider, _ in bullet.step():
                state.touched[env, collider.entity] = True
        else:
            contacts = _tick_by_tick(bullet, state, env, commands, near, is_minded)
        after = bullet.read_robot()
        is_stopped = abs(speed) + abs(turn) * model.robot.drive.wheel_spacing / 2 < STALL_SPEED
        if is_stopped and bullet.only_rocks(before, after):
            after = RobotState(before.position, before.orientation)
        state.set_robot(env, after)
        state.frame[env] += 1
        return contacts

    def _rebuilt(self, model: Model, near: list[Collider]) -> "_BulletWorld":
        """A new client, with this model's robot and ground, and enough boxes."""
        bullet = self._bullet
        self.close()
        wanted = Counter({collider.size: _SPARE_BOXES for collider in model.colliders})
        wanted |= Counter(collider.size for collider in near * 2)
        if bullet and (bullet.model is model or bullet.box_counts.total() < _MOST_KEPT_BOXES):
            wanted |= bullet.box_counts
        kind = _SkidSteeringWorld if model.robot.drive.wheelbase else _BulletWorld
        self._bullet = kind(model, wanted)
        return self._bullet


class _BulletWorld:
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


class _SkidSteeringWorld(_BulletWorld):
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


def _beginning(state: State) -> tuple[Callable[..., Any], Array]:
    model, near = state.model, np.empty(len(state.model.boxes), np.int64)
    arrays = state.robot, state.queue, state.touched, state.movers, state.mover_poses
    tables = model.boxes, model.legs, model.robot.radius + _PUSH, model.robot.latency_ticks % TICKS
    return bound(_begin_frame, *arrays, *tables, near, then=(0, 0.0, 0.0)), near


@jit_in_place
def _begin_frame(
    robots: Array,
    queues: Array,
    touched: Array,
    movers: Array,
    poses: Array,
    boxes: Array,
    legs: Array,
    reach: float,
    late_ticks: int,
    near: Array,
    env: int,
    speed: float,
    turn: float,
) -> tuple[tuple[Point, Point], int, bool, bool]:
    """Queue a command, and list in `near` the boxes that the robot could touch in this frame.

    Returns the command that is due and the one before it; the number of those boxes; whether any
    mover is minding the robot; and whether the frame is quiet enough to be taken in one step, in
    which case the movers have been moved on already.
    """
    queue, touched[env] = queues[env], False
    for age in range(len(queue) - 1, 0, -1):
        queue[age, 0], queue[age, 1] = queue[age - 1, 0], queue[age - 1, 1]
    queue[0, 0], queue[0, 1] = speed, turn
    robot, velocity = robots[env], robots[env, _VELOCITY:]
    reach += math.hypot(velocity[0], velocity[1]) / FRAME_RATE
    count = boxes_near(boxes, poses[env], robot[0], robot[1], reach, near)
    is_minded = any_minding(movers[env])
    is_quiet = not (is_minded or late_ticks)
    for index in near[:count]:
        is_quiet &= boxes[index].is_scenery != 0
    if is_quiet:
        advance_movers(legs, movers[env], poses[env], TICKS, NOWHERE)
    return ((queue[-2, 0], queue[-2, 1]), (queue[-1, 0], queue[-1, 1])), count, is_minded, is_quiet


def _tick_by_tick(
    bullet: _BulletWorld,
    state: State,
    env: int,
    commands: tuple[Point, Point],
    near: list[Collider],
    is_minded: bool,
) -> list[tuple[Any, ...]]:
    """The contacts of a frame in which the command changes, or a touch could come and go."""
    model, traffic, contacts = state.model, state.traffic(env), []
    movers = {c.entity: model.movers.index(c.entity) for c in near if c.entity in model.movers}
    props = [c for c in near if c.entity not in movers]
    late_ticks = model.robot.latency_ticks % TICKS
    for tick in range(TICKS):
        if tick in (0, late_ticks):
            speed, turn = commands[tick < late_ticks]
            bullet.body.drive(speed, turn, 1)
        if is_minded:
            traffic.advance(1, bullet.read_robot().pose[:2])
            traffic.movers["is_touching"] = False
        else:
            traffic.advance(1)
        colliders = props + [model.collider(e, traffic.pose(n)) for e, n in movers.items()]
        bullet.place([c for c in colliders if model.entities[c.entity].is_solid])
        touches = bullet.step()
        if passable := [c for c in colliders if not model.entities[c.entity].is_solid]:
            pose = bullet.read_robot().pose
            touches += [(c, pose[:2]) for c in passable if _overlap(pose, model.robot.footprint, c)]
        for collider, point in touches:
            state.touched[env, entity := collider.entity] = True
            if model.entities[entity].is_scenery:
                continue
            robot = bullet.read_robot()
            # The command counts too, because the blow itself takes the speed away.
            is_reversing = speed < 0 or robot.forward_speed < REVERSING_SPEED
            turned = collider.pose.heading - robot.pose.heading
            contacts.append((env, entity, robot.pose.relative(*point)[0], turned, is_reversing))
            if entity in movers and model.entities[entity].is_solid:
                traffic.movers["is_touching"][movers[entity]] = is_minded = True
    return contacts


def _overlap(pose: Pose, size: Point, collider: Collider) -> bool:
    """Whether a rectangle and a collider meet as seen from above, by their separating axes."""
    pairs = (pose, size), (collider.pose, collider.size)
    cos, sin = (abs(ratio(pose.heading - collider.pose.heading)) for ratio in (math.cos, math.sin))
    return all(
        2 * abs(gap) <= own[axis] + other[axis] * cos + other[1 - axis] * sin
        for (here, own), (there, other) in (pairs, pairs[::-1])
        for axis, gap in enumerate(here.relative(there.x, there.y))
    )
