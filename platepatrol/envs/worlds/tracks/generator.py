"""Sampling a town from a seed. It is written as a track file, and read back like any other."""

import re
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from platepatrol.core.errors import InputError
from platepatrol.core.tiles import Cell, Grid, Side, Tile, neighbour
from platepatrol.envs.worlds.tracks import parking, text_map
from platepatrol.envs.worlds.tracks.file import STALL_NUMBERS, parse_track, track_text
from platepatrol.envs.worlds.tracks.streets import Streets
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


@dataclass(frozen=True)
class TownGenerator:
    """Makes a new town of so many tiles for each seed."""

    columns: int = 7
    rows: int = 7

    @classmethod
    def named(cls, name: str) -> Self:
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
            town = _Town(Streets(Grid(self.columns, self.rows), random), random)
            if (not is_signed or town.add_signs()) and town.add_crosswalks() and town.add_start():
                stalls = town.add_cars(parse_track(track_text(self.name, town.map())))
                if len(stalls) >= 4:
                    return parse_track(track_text(self.name, town.map(), stalls))


class _Town:
    """Furnishes the streets. A step says False if there is no room, and the town is begun anew."""

    def __init__(self, streets: Streets, random: np.random.Generator) -> None:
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
        """With a quiet tile ahead, so that nothing has to be decided in the first frames."""
        quiet = self._free()
        for cell in quiet:
            for side in self._shuffled(sorted(self._streets.exits[cell])):
                if neighbour(cell, side) in quiet:
                    self._marks[cell] = ">^<v"[side]
                    return True
        return False

    def add_cars(self, track: Track) -> list[Stall]:
        ways, random = parking.open_ways(track), self._random
        numbers = self._shuffled(list(STALL_NUMBERS))[: min(self._count(_CARS), _MOST_CARS)]
        stalls: list[Stall] = []
        for cell in self._shuffled(list(self._marks)):
            is_free = self._marks[cell] == text_map.ROAD and cell != parking.first_arrival(track)[0]
            cars = parking.parking_places(track, cell, ways) if is_free and numbers else []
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
        """Never two in a row, so that a robot has room to wait between them."""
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
