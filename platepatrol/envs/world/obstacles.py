"""What the robot can run into, and which of it is within reach."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Pose, Vector
from platepatrol.core.jit import jit
from platepatrol.envs.world.track import CAR_SIZE, TRUNK_RADIUS, WALL_HEIGHT, Track
from platepatrol.envs.world.traffic import PEDESTRIAN_SIZE, TRUCK_SIZE

CONE_SIZE = (0.03, 0.03, 0.055)
POLE_WIDTH = 0.006
WALL_CLEARANCE = 0.06
"""The robot stops this far from a wall, so that no corner of its near plane pokes through."""

_REACH_AT_REST = 0.135  # its corners, and how far its tyres or a blow could push it in a frame
_WALL_THICKNESS = 1.0
_ALL_BUT_THE_END = 1 - 1e-6  # of a line of sight, so that a box does not hide its own surface


class Kind(Enum):
    """With the size of its box."""

    PEDESTRIAN = PEDESTRIAN_SIZE
    TRUCK = TRUCK_SIZE
    CAR = CAR_SIZE
    CONE = CONE_SIZE
    TRUNK = (2 * TRUNK_RADIUS, 2 * TRUNK_RADIUS, WALL_HEIGHT)
    POLE = (POLE_WIDTH, POLE_WIDTH, WALL_HEIGHT)
    WALL = (_WALL_THICKNESS, 30.0, WALL_HEIGHT)


class Obstacle(NamedTuple):
    kind: Kind
    name: str
    """Empty if touching it is no offence."""
    pose: Pose

    def blocks(self, eye: Vector, point: Vector) -> bool:
        """Whether the line from the eye passes through this box before it reaches the point."""
        size = self.kind.value
        start, end = ((*self.pose.relative(x, y), z - size[2] / 2) for x, y, z in (eye, point))
        enters, leaves = 0.0, _ALL_BUT_THE_END
        for side, first, last in zip(size, start, end, strict=True):
            change = last - first or math.ulp(side)
            near, far = sorted(((-side / 2 - first) / change, (side / 2 - first) / change))
            enters, leaves = max(enters, near), min(leaves, far)
        return enters < leaves


class Fixtures:
    """A track's obstacles that never move."""

    def __init__(self, track: Track) -> None:
        east, north = (half - WALL_CLEARANCE + _WALL_THICKNESS / 2 for half in track.grid.half_size)
        self._all = [
            *(Obstacle(Kind.CAR, f"car {stall.number}", stall.car) for stall in track.stalls),
            *(
                Obstacle(Kind.CONE, f"cone {n}", Pose(*at, 0))
                for n, at in enumerate(track.cones, 1)
            ),
            *(Obstacle(Kind.TRUNK, "", Pose(*place, 0)) for place in track.trees),
            *(
                Obstacle(Kind.POLE, "", pose)
                for cell in (*track.lights, *track.stop_signs)
                for pose in track.signs_at(cell).values()
            ),
            *(Obstacle(Kind.WALL, "", Pose(x, 0, 0)) for x in (-east, east)),
            *(Obstacle(Kind.WALL, "", Pose(0, y, math.pi / 2)) for y in (-north, north)),
        ]
        self._boxes = np.array(
            [
                (x, y, math.cos(heading), math.sin(heading), kind.value[0] / 2, kind.value[1] / 2)
                for kind, _, (x, y, heading) in self._all
            ]
        )

    def near(self, x: float, y: float, travel: float) -> list[Obstacle]:
        """All that a robot there could touch in a frame in which it coasts by `travel`."""
        return [self._all[n] for n in _within(self._boxes, x, y, _REACH_AT_REST + travel)]


@jit
def _within(boxes: Array, x: float, y: float, reach: float) -> list[int]:
    near = []
    for n in range(len(boxes)):
        east, north, cos, sin = x - boxes[n, 0], y - boxes[n, 1], boxes[n, 2], boxes[n, 3]
        ahead = max(abs(east * cos + north * sin) - boxes[n, 4], 0.0)
        beside = max(abs(north * cos - east * sin) - boxes[n, 5], 0.0)
        if ahead * ahead + beside * beside < reach * reach:
            near.append(n)
    return near
