"""A track: a grid of tiles, and what stands or travels on it. Metres, origin at the centre."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from platepatrol.envs.world.tile import TILE_SIZE, Side, Tile, is_paved
from platepatrol.geometry import Point, Pose

CAR_SIZE = (0.2, 0.1, 0.08)
WALL_HEIGHT = 0.5
TRUNK_RADIUS = 0.014

Cell = tuple[int, int]
"""Column from the west, and row from the south."""


def neighbour(cell: Cell, side: Side) -> Cell:
    return cell[0] + side.step[0], cell[1] + side.step[1]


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
    truck_loop: tuple[Cell, ...]
    """Clockwise; empty if there is no truck."""
    text: str
    """The track file's contents, for keeping with whatever was driven on it."""
    has_pedestrians: bool = True

    def __deepcopy__(self, memo: object) -> "Track":
        return self  # it never changes, so saved states can share it

    def without_traffic(self) -> "Track":
        return replace(self, truck_loop=(), has_pedestrians=False)

    def is_road(self, x: float, y: float) -> bool:
        """Whether a point is inside the white lines."""
        cell = self.grid.cell_at(x, y)
        centre_x, centre_y = self.grid.centre(cell)
        return cell in self.tiles and is_paved(self.tiles[cell], x - centre_x, y - centre_y)

    @cached_property
    def pedestrian_crossings(self) -> tuple[Pose, ...]:
        """The middle of each crosswalk, facing across the road and away from the town's centre."""
        poses = []
        for cell, tile in self.tiles.items():
            if tile.crosswalk and self.has_pedestrians:
                x, y = self.grid.centre(cell)
                across = min(tile.exits).turned(1)
                inward = across.step[0] * x + across.step[1] * y < 0
                poses.append(Pose(x, y, across.turned(2 * inward).heading))
        return tuple(poses)

    @cached_property
    def trees(self) -> tuple[Point, ...]:
        """On every tile without a road, and wherever four tiles meet, which no road reaches."""
        lawns = [self.grid.centre(cell) for cell, tile in self.tiles.items() if not tile.exits]
        corners = [self.grid.corner(column, row) for column, row in self.tiles if column and row]
        return (*lawns, *corners)


def trace_loop(tiles: Mapping[Cell, Tile], cells: Collection[Cell]) -> tuple[Cell, ...]:
    """Drive anticlockwise round the outside of some road tiles, always keeping to the right."""
    loop = [min(cells)]
    travel = Side.SOUTH
    while True:
        here = loop[-1]
        ways = [travel.turned(quarters) for quarters in (-1, 0, 1)]
        ways = [way for way in ways if way in tiles[here].exits and neighbour(here, way) in cells]
        if not ways:
            return ()
        travel = ways[0]
        if (ahead := neighbour(here, travel)) in loop:
            return tuple(loop) if ahead == loop[0] else ()
        loop.append(ahead)
