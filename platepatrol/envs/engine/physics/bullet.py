"""The physics of record: the robot in PyBullet, with the ground and whatever is near it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE, TICKS
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.jit import bound, jit_in_place
from platepatrol.envs.engine.model import Collider, Model, boxes_near
from platepatrol.envs.engine.physics import CONTACT, Physics
from platepatrol.envs.engine.physics.bullet_world import BulletWorld, SkidSteeringWorld
from platepatrol.envs.engine.robot import VELOCITY, RobotState
from platepatrol.envs.engine.state import State
from platepatrol.envs.engine.traffic import NOWHERE, advance_movers, any_minding

STALL_SPEED = 0.001
"""A command that asks less than this of both tyres, in m/s, is a stop."""
REVERSING_SPEED = -0.05
"""Slower than this backwards is only the rocking of a robot that has just stopped."""

_PUSH = 0.044  # how far its tyres or a blow could move the robot in a frame, from rest
_VELOCITY = VELOCITY.start
_SPARE_BOXES = 2  # of each size
_MOST_KEPT_BOXES = 200  # from earlier worlds, each of which may have sizes of its own
_NO_CONTACTS = np.empty(0, CONTACT)


class BulletPhysics(Physics):
    """Only the robot is moved by forces. A few boxes take the places of the entities near it.

    So a step costs the same in any town. Each frame begins by writing the robot's state into
    PyBullet, so no episode can inherit anything from another.
    """

    def __init__(self) -> None:
        self._bullet: BulletWorld | None = None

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

    def _rebuilt(self, model: Model, near: list[Collider]) -> BulletWorld:
        """A new client, with this model's robot and ground, and enough boxes."""
        bullet = self._bullet
        self.close()
        wanted = Counter({collider.size: _SPARE_BOXES for collider in model.colliders})
        wanted |= Counter(collider.size for collider in near * 2)
        if bullet and (bullet.model is model or bullet.box_counts.total() < _MOST_KEPT_BOXES):
            wanted |= bullet.box_counts
        kind = SkidSteeringWorld if model.robot.drive.wheelbase else BulletWorld
        self._bullet = kind(model, wanted)
        return self._bullet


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
    bullet: BulletWorld,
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
