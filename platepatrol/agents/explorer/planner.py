"""Choosing where to go next: to tiles not yet mapped, to cars not yet read, then round a lap."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

from platepatrol.agents.driving.localisation import TownMap
from platepatrol.agents.driving.plate_log import PlateLog
from platepatrol.agents.lanes import shortest_way
from platepatrol.core.tiles import Arrival, Cell, Side, arrivals, cells_along, neighbour, trace_loop
from platepatrol.envs.tasks.lap import LapCounter

# Costs are in tiles of plain driving.
TURNING_ROUND_COST = 3.0
SIGNAL_COST = 2.0
ONCOMING_TRUCK_COST = 40.0
TURN_COSTS = {0: 0.0, 1: 0.02, 3: 0.04, 2: TURNING_ROUND_COST}
"""By quarter turns to the left. Joining a truck's loop from outside, left is the truck's way."""
TRIES_AT_A_CAR = 2
"""The most passes of a car from each direction."""


class Planner:
    """Plans the cheapest route to the explorer's next goal on the map so far."""

    def __init__(
        self,
        town: TownMap,
        plate_log: PlateLog,
        stalls: tuple[int, ...],
        has_signal: Callable[[Cell], bool],
    ) -> None:
        self._town, self._plate_log = town, plate_log
        self._stalls, self._has_signal = set(stalls), has_signal

    def plan(self, driven: list[Arrival], oncoming: dict[Arrival, float]) -> list[Arrival]:
        """The route on from `driven`; empty if nothing is left, or its last tile is unmapped."""

        def cost(before: Arrival, after: Arrival) -> float:
            turning = TURN_COSTS[(after[1] - before[1]) % 4]
            delays = turning + SIGNAL_COST * self._has_signal(after[0])
            return 1 + delays + ONCOMING_TRUCK_COST * oncoming.get(after, 0)

        route: list[Arrival] = []
        while len(route) < 3:  # far enough that the robot need not slow down for its end
            so_far = driven + route
            if so_far[-1][0] not in self._town.tiles:
                break
            legs = (
                shortest_way(so_far[-1], goals, self._ways_on, cost)
                for goals in self._goals(so_far, oncoming)
            )
            if not (leg := next(filter(None, legs), None)):
                break
            route += leg
        return route

    def _goals(
        self, driven: list[Arrival], oncoming: dict[Arrival, float]
    ) -> Iterator[set[Arrival]]:
        """Sets of goals in order of priority. Each matters only if no earlier one is in reach."""
        tiles, passes = self._town.tiles, Counter(driven)
        ways = {
            (neighbour(cell, side), side) for cell, tile in tiles.items() for side in tile.exits
        }
        unmapped = {way for way in ways if way[0] not in tiles and passes[way] < TRIES_AT_A_CAR}
        is_reading = not self._stalls <= self._plate_log.sure_stalls()
        cars = {
            way for way in ways if is_reading and self._may_face(way) and oncoming.get(way, 0) < 1
        }
        yield unmapped | {way for way in cars if not passes[way]}
        if is_reading:
            visited = {cell for cell, _ in driven}
            yield {way for way in cars if passes[way] < TRIES_AT_A_CAR}
            if self._plate_log.cars_found() < len(self._stalls):
                yield {way for way in ways if way[0] not in visited}
        yield self._lap_goals(driven)

    def _may_face(self, way: Arrival) -> bool:
        """Whether a car there is still in doubt, and its panel may be towards this traffic."""
        cell, travel = way
        bays = self._town.tiles[cell].bays if cell in self._town.tiles else ()
        entries = (self._plate_log.entries[cell, side] for side in bays if (side - travel) % 2)
        return any(not entry.is_sure and entry.travel in (None, travel) for entry in entries)

    def _lap_goals(self, driven: list[Arrival]) -> set[Arrival]:
        loop = self._outer_loop()
        counter = LapCounter(loop, cells_along(driven)[0])
        for cell, _ in driven:
            counter.update(cell)
        if counter.complete or len(loop) < 4:
            return set()
        if not counter.crossed:
            return {*arrivals(loop), *arrivals(loop[::-1])}
        onward = (counter.end_of_chain + (1 if counter.crossed > 0 else -1)) % len(loop)
        return {arrivals([loop[counter.end_of_chain], loop[onward]])[0]}

    def _outer_loop(self) -> list[Cell]:
        """The outer loop of the roads that both of their tiles agree on, less any dead ends."""
        exits = {cell: set(tile.exits) for cell, tile in self._town.tiles.items()}
        while True:
            joined = {
                cell: {
                    side for side in sides if side.turned(2) in exits.get(neighbour(cell, side), ())
                }
                for cell, sides in exits.items()
                if len(sides) > 1
            }
            if joined == exits:
                walk = trace_loop(exits, min(exits)) if exits else []
                return walk and walk[walk.index(walk[-1]) : -1]
            exits = joined

    def _ways_on(self, arrival: Arrival) -> list[Arrival]:
        cell, back = arrival[0], arrival[1].turned(2)
        if not (tile := self._town.tiles.get(cell)):
            return []
        is_plain = not (tile.crosswalk or cell in self._town.cones or self._has_signal(cell))
        sides = (tile.exits | {back}) if is_plain or len(tile.exits) < 2 else tile.exits - {back}
        return [(neighbour(cell, side), side) for side in sorted(sides)]


def up_to_turning_round(route: list[Arrival]) -> tuple[list[Arrival], bool]:
    """A route as far as the tile in which it turns round, and whether it does."""
    for count, (before, after) in enumerate(pairwise(route), 1):
        if after[1] == Side.turned(before[1], 2):
            return route[:count], True
    return route, False
