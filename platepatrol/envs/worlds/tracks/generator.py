"""Sampling a town from a seed. It is written as a track file, and read back like any other."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise, product
from typing import ClassVar, Self, TypeVar

import numpy as np

from platepatrol.core.errors import InputError
from platepatrol.core.tiles import Cell, Grid, Side, Tile, neighbour, side_towards
from platepatrol.envs.worlds.tracks import layout, text_map
from platepatrol.envs.worlds.tracks.file import STALL_NUMBERS, parse_track, track_text
from platepatrol.envs.worlds.tracks.track import SECONDS_PER_ROAD_TILE, Stall, Track

GENERATED = "generated"
SIDES = range(5, text_map.MAX_TILES_ACROSS + 1)

SIGNED_FRACTION = 0.5
"""The fraction of towns that have lights, stop signs and cones."""
# Road tiles for each, at the densest and the sparsest. The classic course has 3 and 12.
_CARS, _CROSSWALKS, _CONES = (3.2, 5.0), (11.0, 22.0), (12.0, 24.0)
_MOST_CARS = 40
_CONTROLLED_FRACTION = 0.45  # of junctions, in a signed town

Item = TypeVar("Item")

_NOTCH_CHANCE = 0.3  # for each corner of the outer loop
_TILES_FOR_A_TRUCK = 60
_RING_SIDES = (3, 6)
_ROAD_FRACTIONS = (0.4, 0.62)  # of the tiles inside the outer loop
_BEND_CHANCE = 0.2
_TRIES = 40

Exits = defaultdict[Cell, set[Side]]


@dataclass(frozen=True)
class TownGenerator:
    """Makes a new town of so many tiles for each seed."""

    columns: int = 7
    rows: int = 7
    robot: ClassVar[str] = Track.robot
    theme: ClassVar[str] = Track.theme

    @classmethod
    def named(cls, name: str) -> Self:
        """The generator for a name such as `generated` or `generated:9x9`."""
        if name == GENERATED:
            return cls()
        match = re.fullmatch(rf"{GENERATED}: *([0-9]{{1,3}}) *[x\u00d7] *([0-9]{{1,3}})", name)
        if not match or not all(int(side) in SIDES for side in match.groups()):
            raise InputError(
                f"No track '{name}'. Give a size such as {GENERATED}:9x9, "
                f"with each side from {SIDES[0]} to {SIDES[-1]}."
            )
        return cls(int(match[1]), int(match[2]))

    @property
    def name(self) -> str:
        return f"{GENERATED}:{self.columns}x{self.rows}"

    @property
    def text(self) -> str:
        """What saved work keeps of a generator, in place of a track file's contents."""
        return self.name

    @property
    def time_limit(self) -> float:
        """The longest time limit that a town of this size can have, in seconds."""
        return SECONDS_PER_ROAD_TILE * self.columns * self.rows

    def sample(self, seed: int) -> Track:
        """The town that a seed gives."""
        random = np.random.default_rng(seed)
        is_signed = random.random() < SIGNED_FRACTION
        while True:
            town = _Town(_Streets(Grid(self.columns, self.rows), random), random)
            if (not is_signed or town.add_signs()) and town.add_crosswalks() and town.add_start():
                stalls = town.add_cars(parse_track(track_text(self.name, town.map())))
                if len(stalls) >= 4:
                    return parse_track(track_text(self.name, town.map(), stalls))


class _Streets:
    """A random network of roads: an outer loop, rings for trucks inside it, and streets between."""

    def __init__(self, grid: Grid, random: np.random.Generator) -> None:
        self.grid, self._random = grid, random
        self.exits: Exits = defaultdict(set)
        self.truck_exits: Exits = defaultdict(set)
        self._inside = self._add_outer_loop()
        for _ in range(round(len(self._inside) / _TILES_FOR_A_TRUCK + random.uniform(0.1, 1.0))):
            self._add_ring()
        wanted = random.uniform(*_ROAD_FRACTIONS) * len(self._inside)
        for _ in range(_TRIES * grid.columns):
            if len(self._inside & self.exits.keys()) < wanted:
                self._add_street(sorted(self.exits))

    def _add_outer_loop(self) -> set[Cell]:
        """Add a rectangle with a bite out of some corners, and return the tiles inside it."""
        east, north = self.grid.columns - 1, self.grid.rows - 1
        inside = set(product(range(1, east), range(1, north)))
        corners: list[Cell] = []
        for x, y in ((0, 0), (east, 0), (east, north), (0, north)):
            if self._random.random() >= _NOTCH_CHANCE:
                corners.append((x, y))
                continue
            across, up = self._random.integers(1, ((east - 1) // 2 + 1, (north - 1) // 2 + 1))
            inner_x, inner_y = abs(x - int(across)), abs(y - int(up))
            notch = [(x, inner_y), (inner_x, inner_y), (inner_x, y)]
            corners += notch if bool(x) == bool(y) else notch[::-1]
            inside -= set(product(_span(x, inner_x), _span(y, inner_y)))
        _lay(self.exits, _ring_through(corners))
        return inside

    def _add_ring(self) -> None:
        """Add a truck's ring, joined to the rest at least twice so that a robot can get off it."""
        free = self._inside - self.exits.keys()
        for _ in range(_TRIES if free else 0):
            west, south = sorted(free)[self._random.integers(len(free))]
            across, up = self._random.integers(*_RING_SIDES, 2).tolist()
            east, north = west + across - 1, south + up - 1
            if set(product(_span(west, east), _span(south, north))) <= free:
                ring = _ring_through([(west, south), (east, south), (east, north), (west, north)])
                before = {cell: set(sides) for cell, sides in self.exits.items()}
                _lay(self.exits, ring)
                joins, wanted = 0, int(self._random.integers(2, 5))
                for _ in range(_TRIES):
                    joins += joins < wanted and self._add_street(ring, set(before))
                if joins >= 2:
                    _lay(self.truck_exits, ring)
                    return
                self.exits = defaultdict(set, before)

    def _add_street(self, starts: list[Cell], ends: set[Cell] | None = None) -> bool:
        """Try a street from one of `starts` to another road, which is one of `ends` if given."""
        random = self._random
        street, travel = [starts[random.integers(len(starts))]], Side(int(random.integers(4)))
        if travel in self.exits[street[0]]:
            return False
        while (ahead := neighbour(street[-1], travel)) not in self.exits:
            if ahead not in self._inside or ahead in street:
                return False
            street.append(ahead)
            if random.random() < _BEND_CHANCE:
                travel = travel.turned(random.choice((-1, 1)))
        street.append(ahead)
        is_crowded = any(
            len(self.exits[neighbour(end, side)]) > 2
            for end in (street[0], ahead)
            for side in self.exits[end]
        )
        if ahead == street[0] or is_crowded or (ahead not in ends if ends else len(street) < 3):
            return False
        _lay(self.exits, street)
        return True


def _span(one: int, other: int) -> range:
    return range(min(one, other), max(one, other) + 1)


def _ring_through(corners: list[Cell]) -> list[Cell]:
    """Every tile of a ring through some corners, ending on the first again."""
    ring = [corners[0]]
    for x, y in [*corners[1:], corners[0]]:
        while (here := ring[-1]) != (x, y):
            ring.append((here[0] + int(np.sign(x - here[0])), here[1] + int(np.sign(y - here[1]))))
    return ring


def _lay(exits: Exits, road: list[Cell]) -> None:
    for cell, following in pairwise(road):
        exits[cell].add(side_towards(cell, following))
        exits[following].add(side_towards(following, cell))


class _Town:
    """Furnishes the streets. A step says False if there is no room, and the town is begun anew."""

    def __init__(self, streets: _Streets, random: np.random.Generator) -> None:
        self._streets, self._random = streets, random
        self._marks = dict.fromkeys(sorted(streets.exits), text_map.ROAD)

    def map(self) -> str:
        streets = self._streets
        return text_map.write_map(streets.grid, self._marks, streets.exits, streets.truck_exits)

    def add_signs(self) -> bool:
        junctions = [cell for cell in self._free() if len(self._streets.exits[cell]) > 2]
        wanted = max(round(_CONTROLLED_FRACTION * len(junctions)), 2)
        kinds = text_map.LIGHTS + text_map.STOP_SIGNS
        placed = self._scatter(junctions, kinds * wanted, wanted)
        return placed >= 2 and self._scatter_on_straights(text_map.CONE, _CONES)

    def add_crosswalks(self) -> bool:
        return self._scatter_on_straights(text_map.CROSSWALK, _CROSSWALKS)

    def add_start(self) -> bool:
        """Place the start with a quiet tile ahead, so that the first frames need no decision."""
        quiet = self._free()
        for cell in quiet:
            for side in self._shuffled(sorted(self._streets.exits[cell])):
                if neighbour(cell, side) in quiet:
                    self._marks[cell] = ">^<v"[side]
                    return True
        return False

    def add_cars(self, track: Track) -> list[Stall]:
        ways, random = layout.open_ways(track), self._random
        numbers = self._shuffled(list(STALL_NUMBERS))[: min(self._count(_CARS), _MOST_CARS)]
        stalls: list[Stall] = []
        for cell in self._shuffled(list(self._marks)):
            is_free = self._marks[cell] == text_map.ROAD and cell != layout.first_arrival(track)[0]
            cars = layout.parking_places(track, cell, ways) if is_free and numbers else []
            # Two bays that met across a seam would look like a road.
            cars = [
                car
                for car in cars
                if all(abs(car.x - s.car.x) + abs(car.y - s.car.y) > 0.3 for s in stalls)
            ]
            if cars:
                self._marks[cell] = text_map.PARKING
                stalls.append(Stall(numbers.pop(), cars[random.integers(len(cars))], 0))
        return sorted(stalls, key=lambda stall: stall.number)

    def _scatter_on_straights(self, mark: str, tiles_for_each: tuple[float, float]) -> bool:
        exits, wanted = self._streets.exits, self._count(tiles_for_each)
        straights = [cell for cell in self._free() if Tile(frozenset(exits[cell])).is_straight]
        return self._scatter(straights, mark * wanted, wanted) > 0

    def _scatter(self, cells: list[Cell], marks: str, wanted: int) -> int:
        """Mark tiles and count them. No two are in a row, so a robot has room to wait between."""
        placed = 0
        for cell in cells:
            around = [neighbour(cell, side) for side in Side if side in self._streets.exits[cell]]
            if placed < wanted and all(
                self._marks[near] == text_map.ROAD and near not in self._streets.truck_exits
                for near in around
            ):
                self._marks[cell] = marks[placed]
                placed += 1
        return placed

    def _free(self) -> list[Cell]:
        """Plain road that no truck drives on, in a random order."""
        plain = [cell for cell, mark in self._marks.items() if mark == text_map.ROAD]
        return self._shuffled([cell for cell in plain if cell not in self._streets.truck_exits])

    def _count(self, tiles_for_each: tuple[float, float]) -> int:
        return max(round(len(self._marks) / self._random.uniform(*tiles_for_each)), 1)

    def _shuffled(self, items: list[Item]) -> list[Item]:
        return [items[index] for index in self._random.permutation(len(items))]
