"""What the robot can run into, and which of it is within reach."""

import math
from enum import Enum
from typing import NamedTuple

from platepatrol.envs.world.track import CAR_SIZE, TRUNK_RADIUS, WALL_HEIGHT, Track
from platepatrol.envs.world.traffic import PEDESTRIAN_SIZE, TRUCK_SIZE
from platepatrol.geometry import Pose
from platepatrol.tiles import TILE_SIZE

CONE_SIZE = (0.03, 0.03, 0.055)
POLE_WIDTH = 0.006
WALL_CLEARANCE = 0.06
"""The robot stops this far from a wall, so that no corner of its near plane pokes through."""
ROBOT_REACH = 0.25
"""From its centre: its own size, and more than it can travel in a frame."""

_REACH_AT_REST = 0.135  # its corners, and how far its tyres or a blow could push it in a frame
_WALL_THICKNESS = 1.0
_PATCH = 0.1  # of ground, that shares one list of the obstacles near it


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

    def distance(self, x: float, y: float) -> float:
        (ahead, left), (length, width, _) = self.pose.relative(x, y), self.kind.value
        ahead, left = abs(ahead) - length / 2, abs(left) - width / 2
        return math.hypot(ahead if ahead > 0 else 0, left if left > 0 else 0)


class Fixtures:
    """A track's obstacles that never move."""

    def __init__(self, track: Track) -> None:
        east, north = (half - WALL_CLEARANCE + _WALL_THICKNESS / 2 for half in track.grid.half_size)
        self.all = [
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
        self._grid = track.grid
        self._by_tile: dict[tuple[int, int], list[Obstacle]] = {}
        self._by_patch: dict[tuple[int, int], list[Obstacle]] = {}

    def near(self, x: float, y: float, travel: float) -> list[Obstacle]:
        """All that a robot there could touch in a frame in which it coasts by `travel`."""
        patch = round(x / _PATCH), round(y / _PATCH)
        if patch not in self._by_patch:
            middle = patch[0] * _PATCH, patch[1] * _PATCH
            cell = self._grid.cell_at(*middle)
            if cell not in self._by_tile:
                self._by_tile[cell] = _within(self.all, *self._grid.centre(cell), TILE_SIZE)
            self._by_patch[patch] = _within(self._by_tile[cell], *middle, _PATCH * math.sqrt(0.5))
        reach = _REACH_AT_REST + travel
        return [obstacle for obstacle in self._by_patch[patch] if obstacle.distance(x, y) < reach]


def _within(obstacles: list[Obstacle], x: float, y: float, slack: float) -> list[Obstacle]:
    near = [obstacle for obstacle in obstacles if obstacle.distance(x, y) < ROBOT_REACH + slack]
    return sorted(near, key=lambda obstacle: obstacle.distance(x, y))
