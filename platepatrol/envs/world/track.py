"""A track: a grid of tiles, and what stands or travels on it. Metres, origin at the centre."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import (
    LIGHT_PLACE,
    LINE_WIDTH,
    SIGN_PLACE,
    TILE_SIZE,
    Arrival,
    Cell,
    Side,
    Tile,
    arrivals,
    neighbour,
)
from platepatrol.envs.rules import LAP_POINTS
from platepatrol.envs.world.paving import Paving

CAR_SIZE = (0.2, 0.1, 0.08)
WALL_HEIGHT = 0.5
TRUNK_RADIUS = 0.014
SECONDS_PER_ROAD_TILE = 10.0
"""Of the time limit."""

_SMALL_TOWN = 36  # tiles


@dataclass(frozen=True)
class Grid:
    """Where the tiles lie."""

    columns: int
    rows: int

    @property
    def half_size(self) -> Point:
        return self.columns * TILE_SIZE / 2, self.rows * TILE_SIZE / 2

    def corner(self, column: float, row: float) -> Point:
        """The south-west corner of a tile."""
        return (column - self.columns / 2) * TILE_SIZE, (row - self.rows / 2) * TILE_SIZE

    def centre(self, cell: Cell) -> Point:
        return self.corner(cell[0] + 0.5, cell[1] + 0.5)

    def middle(self, cell: Cell, travel: Side) -> Pose:
        return Pose(*self.centre(cell), travel.heading)

    def cell_at(self, x: float, y: float) -> Cell:
        return (
            math.floor(x / TILE_SIZE + self.columns / 2),
            math.floor(y / TILE_SIZE + self.rows / 2),
        )


@dataclass(frozen=True)
class Stall:
    """A parked car. Its pose points the way that its nose does, away from the panel."""

    number: int
    car: Pose
    points: int

    @cached_property
    def travel(self) -> Side:
        """Of the traffic that sees its panel."""
        return Side.nearest(self.car.heading)

    @cached_property
    def panel(self) -> Pose:
        """The middle of the panel, and the way it faces."""
        return Pose(*self.car.point_at(-CAR_SIZE[0] / 2), self.car.heading + math.pi)


@dataclass(frozen=True)
class Track:
    name: str
    grid: Grid
    tiles: Mapping[Cell, Tile]
    start: Pose
    stalls: tuple[Stall, ...]
    outer_loop: tuple[Cell, ...]
    """Anticlockwise. Each seam between two of its tiles is a marker line of the lap."""
    truck_loops: tuple[tuple[Cell, ...], ...]
    """Each clockwise, with one truck on it."""
    lights: tuple[Cell, ...]
    stop_signs: tuple[Cell, ...]
    """Junctions, with one for each road that enters."""
    cones: tuple[Point, ...]
    text: str
    """The track file's contents, for keeping with whatever was driven on it."""
    has_traffic: bool = True

    def __deepcopy__(self, memo: object) -> "Track":
        return self  # it never changes, so saved states can share it

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def draw(self, seed: int) -> "Track":
        """As a generator of towns does; but this is the same for every seed."""
        return self

    @property
    def max_score(self) -> int:
        return LAP_POINTS + sum(stall.points for stall in self.stalls)

    def without_traffic(self) -> "Track":
        return replace(self, truck_loops=(), has_traffic=False)

    @cached_property
    def time_limit(self) -> float:
        return SECONDS_PER_ROAD_TILE * sum(bool(tile.exits) for tile in self.tiles.values())

    def is_road(self, x: float, y: float) -> bool:
        """Whether a point is inside the white lines."""
        return bool(self.paving.count(Pose(float(x), float(y), 0.0), np.zeros((1, 2))))

    @cached_property
    def paving(self) -> Paving:
        return Paving(self.tiles)

    @cached_property
    def paving_with_lines(self) -> Paving:
        return Paving(self.tiles, LINE_WIDTH)

    @cached_property
    def exits(self) -> NDArray[np.bool_]:
        """For each column, row and side, whether a road leaves that way."""
        exits = np.zeros((self.grid.columns, self.grid.rows, len(Side)), bool)
        for cell, tile in self.tiles.items():
            exits[cell][list(tile.exits)] = True
        return exits

    @cached_property
    def roads(self) -> tuple[Pose, ...]:
        """From each tile's centre, along each road that leaves it."""
        return tuple(
            self.grid.middle(cell, side)
            for cell, tile in self.tiles.items()
            for side in sorted(tile.exits)
        )

    @cached_property
    def traffic_names(self) -> tuple[str, ...]:
        """The pedestrians, and then the trucks."""
        return (
            *(f"pedestrian {n + 1}" for n in range(len(self.pedestrian_crossings))),
            *(f"truck {n + 1}" if n else "truck" for n in range(len(self.truck_loops))),
        )

    def stalls_around(self, cell: Cell) -> list[Stall]:
        """Those whose panels could be read from somewhere on a tile."""
        if cell not in self._stalls_around:
            centre = self.grid.centre(cell)
            self._stalls_around[cell] = [
                stall
                for stall in self.stalls
                if math.dist(stall.panel[:2], centre) < 1.85 * TILE_SIZE
            ]
        return self._stalls_around[cell]

    @cached_property
    def _stalls_around(self) -> dict[Cell, list[Stall]]:
        return {}

    def ways_on(self, arrival: Arrival) -> list[Arrival]:
        """Where one can drive next, without turning round or going against a truck."""
        cell, travel = arrival
        sides = sorted(self.tiles[cell].exits - {travel.turned(2)})
        ways = [(neighbour(cell, side), side) for side in sides]
        return [way for way in ways if way not in self.against_trucks]

    @cached_property
    def against_trucks(self) -> frozenset[Arrival]:
        return frozenset(way for loop in self.truck_loops for way in arrivals(loop[::-1]))

    def signs_at(self, cell: Cell) -> dict[Side, Pose]:
        """For each way of entering a junction: where its light or sign stands, and faces."""
        ahead, left, _ = LIGHT_PLACE if cell in self.lights else SIGN_PLACE
        travels = [side.turned(2) for side in sorted(self.tiles[cell].exits)]
        return {
            way: Pose(*self.grid.middle(cell, way).point_at(ahead, left), way.turned(2).heading)
            for way in travels
        }

    @cached_property
    def pedestrian_crossings(self) -> tuple[Pose, ...]:
        """The middle of each crosswalk, facing across the road and away from the town's centre."""
        poses = []
        for cell, tile in self.tiles.items():
            if tile.crosswalk and self.has_traffic:
                x, y = self.grid.centre(cell)
                across = min(tile.exits).turned(1)
                inward = across.step[0] * x + across.step[1] * y < 0
                poses.append(Pose(x, y, across.turned(2 * inward).heading))
        return tuple(poses)

    @cached_property
    def trees(self) -> tuple[Point, ...]:
        """On each tile without a road, and where four tiles meet, unless that would hide a sign.

        A large town has them at only every other such corner, so as not to be a wood.
        """
        lawns = [self.grid.centre(cell) for cell, tile in self.tiles.items() if not tile.exits]
        signed = {
            (column + east, row + north)
            for column, row in (*self.lights, *self.stop_signs)
            for east in (0, 1)
            for north in (0, 1)
        }
        spacing = 1 if len(self.tiles) <= _SMALL_TOWN else 2
        corners = [
            self.grid.corner(column, row)
            for column, row in self.tiles
            if column and row and (column, row) not in signed and (column + row) % spacing == 0
        ]
        return (*lawns, *corners)
