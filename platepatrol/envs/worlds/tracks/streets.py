"""A random network of roads: an outer loop, rings for trucks inside it, and streets between."""

from collections import defaultdict
from itertools import pairwise, product

import numpy as np

from platepatrol.core.tiles import Cell, Grid, Side, neighbour, side_towards

_NOTCH_CHANCE = 0.3  # for each corner of the outer loop
_TILES_FOR_A_TRUCK = 60
_RING_SIDES = (3, 6)
_ROAD_FRACTIONS = (0.4, 0.62)  # of the tiles inside the outer loop
_BEND_CHANCE = 0.2
_TRIES = 40

Exits = defaultdict[Cell, set[Side]]


class Streets:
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
        """A rectangle, with a bite out of some corners. Returns the tiles inside it."""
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
        """Joined to the rest twice at least, so that a robot can get on and off it."""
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
        """From one of `starts` across the grass to another road: one of `ends` if given."""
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
    """Every tile on the way, ending on the first again."""
    ring = [corners[0]]
    for x, y in [*corners[1:], corners[0]]:
        while (here := ring[-1]) != (x, y):
            ring.append((here[0] + int(np.sign(x - here[0])), here[1] + int(np.sign(y - here[1]))))
    return ring


def _lay(exits: Exits, road: list[Cell]) -> None:
    for cell, following in pairwise(road):
        exits[cell].add(side_towards(cell, following))
        exits[following].add(side_towards(following, cell))
