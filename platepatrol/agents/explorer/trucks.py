"""Keeping out of the way of trucks, and learning which way round their loops they go."""

import math
from collections import Counter, deque
from collections.abc import Iterable

from platepatrol.agents.driving.driver import NO_LIMIT, Driver
from platepatrol.agents.driving.town_map import TownMap, cell_at, centre_of
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import TILE_SIZE, Arrival, Side, Tile, neighbour, way_back

SIGHT = 1.6
FORGET_AFTER = 0.7
"""Seconds out of sight, for which a truck is taken to carry on as it was."""
FOLLOWING_GAP = 0.33
ON_THE_LANE = 0.17
YIELD_WITHIN = 1.0
"""Metres from a junction's centre, of a truck that is not leaving it."""
WAIT_BEFORE = 0.1
"""A junction's tile."""
SURE, LIKELY = 1.0, 0.4

_HISTORY = 0.47  # seconds over which a truck's velocity is taken
_MOVING = 0.14  # m/s; under half of the slowest truck's speed


class Truck:
    def __init__(self) -> None:
        self.seen: deque[tuple[float, complex]] = deque()
        self.place = self.velocity = 0j

    def see(self, place: complex, time: float) -> None:
        self.seen.append((time, place))
        while len(self.seen) > 2 and time - self.seen[0][0] > _HISTORY:
            self.seen.popleft()
        first_time, first_place = self.seen[0]
        self.place = place
        if time - first_time > _HISTORY / 3:
            self.velocity = (place - first_place) / (time - first_time)

    def heads(self, direction: complex) -> float:
        """Its speed in a direction."""
        return (self.velocity * direction.conjugate()).real / (abs(direction) or 1)


class TruckWatch:
    def __init__(self, town: TownMap) -> None:
        self._town = town
        self._trucks: list[Truck] = []
        self._time = 0.0
        self._votes: Counter[Arrival] = Counter()
        self._ways: set[Arrival] = set()

    def see(self, eye: Point, places: Iterable[Point], time: float) -> bool:
        """Returns whether it has learnt more of where trucks drive."""
        self._trucks = [truck for truck in self._trucks if time - truck.seen[-1][0] < FORGET_AFTER]
        for truck in self._trucks:
            truck.place += truck.velocity * (time - self._time)
        self._time = time
        for near_side in places:
            ray = complex(*near_side) - complex(*eye)
            if not 0 < abs(ray) < SIGHT:
                continue
            place = complex(*near_side) + 0.06 * ray / abs(ray)
            known = [t for t in self._trucks if abs(t.place - place) < 0.2 + 0.12 * abs(ray)]
            self._trucks += [] if known else [Truck()]
            truck = known[0] if known else self._trucks[-1]
            truck.see(place, time)
            self._vote(truck)
        before = self._ways
        self._ways = {
            way for way, votes in self._votes.items() if votes > 2 + 2 * self._votes[way_back(way)]
        }
        return self._ways != before

    def oncoming_ways(self) -> dict[Arrival, float]:
        """How sure it is that a truck comes the other way. They turn only right, or go straight."""
        sureness = dict.fromkeys(self._ways, SURE)
        for is_onward in (True, False):
            waiting = [(way if is_onward else way_back(way), SURE) for way in self._ways]
            while waiting:
                (cell, travel), sure = waiting.pop()
                exits = self._town.tiles.get(cell, Tile()).exits
                choices = exits & {travel, travel.turned(-1 if is_onward else 1)}
                sure *= 1 if len(choices) == 1 else LIKELY
                for side in choices:
                    onward = neighbour(cell, side), side
                    way = onward if is_onward else way_back(onward)
                    if (
                        sure >= LIKELY
                        and sure > sureness.get(way, 0)
                        and way_back(way) not in self._ways
                    ):
                        sureness[way] = sure
                        waiting.append((onward, sure))
        return {way_back(way): sure for way, sure in sureness.items()}

    def is_head_on(self, driver: Driver, oncoming: dict[Arrival, float]) -> bool:
        """Whether a truck is coming down this lane, or is about to turn into it."""
        for truck in self._trucks:
            place, tangent = self._on_lane(truck, driver)
            if place and place > driver.place + 0.1 and truck.heads(tangent) < -_MOVING:
                return True
            for seam, cell, travel in driver.tiles_ahead(0.45):
                to_centre = complex(*centre_of(cell)) - truck.place
                is_nearing = abs(to_centre) < 0.8 and truck.heads(to_centre) > _MOVING
                if seam > driver.place - 0.1 and is_nearing and (cell, travel) in oncoming:
                    return True
        return False

    def speed_limit(self, driver: Driver) -> float:
        limit = NO_LIMIT
        for truck in self._trucks:
            place, tangent = self._on_lane(truck, driver)
            if place and place > driver.place:
                limit = min(limit, driver.speed_to_reach(place - FOLLOWING_GAP))
            if place and truck.heads(tangent) > _MOVING:
                continue
            for seam, cell, _ in driver.tiles_ahead(0.6):
                tile = self._town.tiles.get(cell)
                to_centre = complex(*centre_of(cell)) - truck.place
                may_join = tile is None or len(tile.exits) > 2
                is_leaving = abs(to_centre) > 0.2 and truck.heads(to_centre) < -_MOVING
                is_on_a_road_to_it = (
                    min(abs(to_centre.real), abs(to_centre.imag)) < 0.25 or abs(to_centre) < 0.85
                )
                if (
                    may_join
                    and abs(to_centre) < YIELD_WITHIN
                    and is_on_a_road_to_it
                    and not is_leaving
                    and driver.can_stop_by(seam + 0.1)
                ):
                    limit = min(limit, driver.speed_to_reach(seam - WAIT_BEFORE))
        return limit

    def _on_lane(self, truck: Truck, driver: Driver) -> tuple[float | None, complex]:
        x, y = truck.place.real, truck.place.imag
        place = driver.lane.nearest(x, y, driver.place, driver.place + SIGHT)
        pose = driver.lane.pose_at(place)
        is_on_it = math.dist(pose[:2], (x, y)) < ON_THE_LANE
        return place if is_on_it else None, complex(math.cos(pose.heading), math.sin(pose.heading))

    def _vote(self, truck: Truck) -> None:
        """For the seam that it is nearest, if it is plainly driving along a road."""
        travel = Side.nearest(math.atan2(truck.velocity.imag, truck.velocity.real))
        speed = truck.heads(complex(*travel.step))
        if len(truck.seen) > 4 and 0.2 < speed < 1.2 and speed > 0.9 * abs(truck.velocity):
            way = Pose(truck.place.real, truck.place.imag, travel.heading)
            cell = cell_at(*way.point_at(TILE_SIZE / 2 - 0.12))
            along, left = way.relative(*centre_of(cell))
            self._votes[cell, travel] += abs(left) < 0.15 and -0.05 < along < TILE_SIZE - 0.2
