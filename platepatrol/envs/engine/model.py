"""What never changes in an episode: a world, a robot and a theme, and the arrays made from them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Pose, Vector
from platepatrol.core.jit import jit_inline
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.robot import Robot
from platepatrol.envs.engine.terrain import Terrain
from platepatrol.envs.engine.theme import Theme

DETOUR_SPEED = 1.2
"""The least m/s at which a mover walks round the robot. It soon makes up the time."""

BOX = np.dtype(
    [
        ("mover", np.int64),  # -1 for a prop
        ("is_solid", np.int64),
        ("is_scenery", np.int64),
        ("place", np.float64, 3),  # of the middle of its base; a mover's is in the state
        ("facing", np.float64, 2),  # the cosine and sine of its heading
        ("size", np.float64, 3),
        ("reach", np.float64),  # from a mover's centre, with its travel in a frame
    ]
)
"""The box of an entity that can be touched."""
LEG = np.dtype(
    [
        ("start", np.float64, 3),
        ("length", np.float64),
        ("turn", np.float64),
        ("speeds", np.float64, 2),
        ("pauses", np.float64, 2),
        ("resamples", np.int64),
        ("following", np.int64),
        ("berth", np.float64),  # kept from the robot's centre in walking round it; 0 if it waits
        ("detour_speed", np.float64),
    ]
)
"""A `Leg`, in the one array of all routes."""

_BERTH_MARGIN = 0.016
_ALL_BUT_THE_END = 1 - 1e-6  # of a line of sight, so that a box does not hide its own surface

Derived = TypeVar("Derived")


class World:
    """A terrain and the entities on it. A track is one kind of world."""

    terrain: Terrain
    entities: Sequence[Entity]
    robot = "patrol"
    """The name of the robot that drives here, unless the user gives another."""
    theme = "classic"
    """The name of its theme, unless the user gives another."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What events and scenes call each entity."""
        counts, names = Counter[str](), []
        for entity in self.entities:
            counts[entity.label] += 1
            names.append(entity.name or f"{entity.label} {counts[entity.label]}")
        return tuple(names)

    def sample(self, seed: int) -> Self:
        """The world of an episode. A generator makes a new one; this is the same for every seed."""
        return self

    def without_traffic(self) -> "World":
        """This world with nothing in it that moves."""
        return self

    def sample_start(self, random: np.random.Generator) -> Pose:
        """Where the robot begins an episode."""
        return Pose(0.0, 0.0, 0.0)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Collider(NamedTuple):
    """An entity's box, where it stands at some moment."""

    entity: int
    size: Vector
    pose: Pose
    ground: float


class Model:
    """Everything that no step changes. Any number of states and environments can share one."""

    def __init__(
        self, world: World, robot: Robot, theme: Theme, camera_size: tuple[int, int]
    ) -> None:
        self.world, self.robot, self.theme = world, robot, theme
        self.terrain, self.entities = world.terrain, tuple(world.entities)
        self.intrinsics = robot.intrinsics(*camera_size)
        """The intrinsics of the robot's camera."""
        self.movers = [index for index, entity in enumerate(self.entities) if entity.route]
        """The indices of the entities that have routes."""
        self.signals = list(dict.fromkeys(e.signal for e in self.entities if e.signal))
        self.alphabets = [alphabet for entity in self.entities for alphabet in entity.alphabets]
        """One for each character that is written anywhere, in the order of the entities."""
        self.colliders = [
            self.collider(i, e.pose)
            for i, e in enumerate(self.entities)
            if e.is_solid or not e.is_scenery
        ]
        self.boxes = np.array([self._box(collider) for collider in self.colliders], BOX)
        self.first_legs, self.legs = self._routes()
        self._derived: dict[object, Any] = {}

    def indices(self, label: str) -> list[int]:
        """The indices in `entities` of all those with a label."""
        return [index for index, entity in enumerate(self.entities) if entity.label == label]

    def derived(self, make: Callable[["Model"], Derived]) -> Derived:
        """`make(model)`, worked out only once. Tasks keep their own tables this way."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]  # type: ignore[no-any-return]

    def collider(self, index: int, pose: Pose) -> Collider:
        """The box of an entity when it is at that pose."""
        entity, ground = self.entities[index], self.terrain.height_at(pose.x, pose.y)
        return Collider(index, entity.size, pose, ground)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        size = self.intrinsics.width, self.intrinsics.height
        return Model, (self.world, self.robot, self.theme, size)

    def _box(self, collider: Collider) -> tuple[Any, ...]:
        index, size, (x, y, heading), ground = collider
        entity, mover, reach = self.entities[index], -1, 0.0
        if route := entity.route:
            fastest = max(DETOUR_SPEED, *(max(leg.speeds) for leg in route.legs))
            mover = self.movers.index(index)
            reach = math.hypot(*size[:2]) / 2 + 1.2 * fastest / FRAME_RATE
        return (
            mover,
            entity.is_solid,
            entity.is_scenery,
            (x, y, ground),
            (math.cos(heading), math.sin(heading)),
            size,
            reach,
        )

    def _routes(self) -> tuple[list[int], Array]:
        firsts, rows = [], list[Any]()
        for entity in (self.entities[index] for index in self.movers):
            assert entity.route
            legs, first = entity.route.legs, len(rows)
            berth = round(self.robot.radius + math.hypot(*entity.size[:2]) / 2 + _BERTH_MARGIN, 3)
            speed = DETOUR_SPEED * max(1.0, *(max(leg.speeds) for leg in legs))
            firsts.append(first)
            rows += [
                (*leg, first + (n + 1) % len(legs), berth * entity.route.walks_round, speed)
                for n, leg in enumerate(legs)
            ]
        return firsts, np.array(rows, LEG)


@jit_inline
def boxes_near(boxes: Array, movers: Array, x: float, y: float, reach: float, near: Array) -> int:
    """List in `near` the boxes within `reach` of a point, now or in the next frame. Count them."""
    count = 0
    for index, box in enumerate(boxes):
        if box.mover < 0:
            ahead, left = _relative(box.place[0], box.place[1], box.facing[0], box.facing[1], x, y)
            gaps = max(abs(ahead) - box.size[0] / 2, 0.0), max(abs(left) - box.size[1] / 2, 0.0)
        else:
            gaps = movers[box.mover, 0] - x, movers[box.mover, 1] - y
        if gaps[0] ** 2 + gaps[1] ** 2 < (reach + box.reach) ** 2:
            near[count], count = index, count + 1
    return count


@jit_inline
def is_hidden(boxes: Array, movers: Array, eye: Vector, point: Vector) -> bool:
    """Whether any box stands between the eye and a point. `movers` are the movers' poses."""
    for box in boxes:
        x, y, cos, sin = box.place[0], box.place[1], box.facing[0], box.facing[1]
        if box.mover >= 0:
            x, y, heading = movers[box.mover, 0], movers[box.mover, 1], movers[box.mover, 2]
            cos, sin = math.cos(heading), math.sin(heading)
        middle = box.place[2] + box.size[2] / 2
        start = (*_relative(x, y, cos, sin, eye[0], eye[1]), eye[2] - middle)
        end = (*_relative(x, y, cos, sin, point[0], point[1]), point[2] - middle)
        enters, leaves = 0.0, _ALL_BUT_THE_END
        for axis in range(3):
            change, half = end[axis] - start[axis] or 1e-18, box.size[axis] / 2
            one, other = (-half - start[axis]) / change, (half - start[axis]) / change
            enters, leaves = max(enters, min(one, other)), min(leaves, max(one, other))
        if enters < leaves and box.is_solid:
            return True
    return False


@jit_inline
def _relative(
    origin_x: float, origin_y: float, cos: float, sin: float, x: float, y: float
) -> tuple[float, float]:
    east, north = x - origin_x, y - origin_y
    return east * cos + north * sin, north * cos - east * sin
