"""The explorer's rules of the road: obeying lights and stop signs, and keeping clear of trucks."""

import math
from collections import Counter, deque
from collections.abc import Iterable

from platepatrol.agents.driving.driver import NO_LIMIT, Driver
from platepatrol.agents.driving.localisation import TownMap, cell_at, centre_of, middle_of
from platepatrol.agents.driving.traffic import Sighting
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import (
    LIGHT_PLACE,
    SIGN_PLACE,
    STOP_LINE,
    TILE_SIZE,
    Arrival,
    Cell,
    Side,
    Tile,
    neighbour,
    way_back,
)
from platepatrol.envs.tasks.rules import HALT_SECONDS
from platepatrol.perception.ground import GroundCamera

WAIT_BEFORE_LINE = 0.12  # metres
LOOKING_DISTANCE = 0.5
"""Signals are looked for from these metres before their tile, plus the stopping distance."""
SIGHTINGS_TO_BELIEVE = 2
STALE_AFTER = 0.5
"""Seconds for which a light that was green may still be passed. Amber lasts twice as long."""
GIVE_UP_AFTER = 9.0
"""Seconds to wait at a light that cannot be made out, which is more than its whole cycle."""

_SIGN, _GREEN = "stop_sign", "green_light"
_KINDS = {_SIGN: (SIGN_PLACE, 0.06), "light": (LIGHT_PLACE, 0.086)}  # with their heights
_HALT_FRAMES = round(HALT_SECONDS * FRAME_RATE) + 2
_TOLERANCE = 0.05  # metres, between where one is seen and where it should be

TRUCK_SIGHT = 1.6
FORGET_AFTER = 0.7
"""Seconds out of sight, for which a truck is taken to carry on as it was."""
FOLLOWING_GAP = 0.33
ON_THE_LANE = 0.17
YIELD_WITHIN = 1.0
"""The robot gives way to a truck within this many metres of a junction, unless it is leaving."""
WAIT_BEFORE_JUNCTION = 0.1  # metres before its tile
PHANTOM_AFTER = 3.0
"""Seconds in one place after which it is no truck, as they stop only while touching the robot."""
SURE, LIKELY = 1.0, 0.4

_HISTORY = 0.47  # seconds over which a truck's velocity is taken
_MOVING = 0.14  # m/s; under half of the slowest truck's speed


class SignalTracker:
    """Learns which junctions have lights or stop signs, and stops the robot for them."""

    def __init__(self, town: TownMap, camera: GroundCamera) -> None:
        self._town, self._camera = town, camera
        self._counts: Counter[tuple[Cell, str]] = Counter()
        self._green_at: dict[Arrival, float] = {}
        self._frames_waited: Counter[Arrival] = Counter()

    def _has(self, cell: Cell, kind: str) -> bool:
        return self._counts[cell, kind] >= SIGHTINGS_TO_BELIEVE and self._town.may_be_junction(cell)

    def controls(self, cell: Cell) -> bool:
        """Whether a tile is known to have a stop line, a stop sign or a light."""
        is_marked = self._town.tiles.get(cell, Tile()).stop_lines
        return is_marked or any(self._has(cell, kind) for kind in _KINDS)

    def speed_limit(
        self, driver: Driver, pose: Pose, sightings: list[Sighting], time: float
    ) -> float:
        """Take in this frame's sightings, and return the speed limit in m/s for the signals."""
        limit, waiting_at = NO_LIMIT, None
        for seam, cell, travel in driver.tiles_ahead(LOOKING_DISTANCE):
            line, arrival = seam + TILE_SIZE / 2 - STOP_LINE, (cell, travel)
            if driver.place > line:
                continue
            self._look_for_signals(arrival, pose, sightings, time)
            waited = self._frames_waited[arrival]
            since_green = time - self._green_at.get(arrival, -math.inf)
            is_green, was_green = since_green < 1.5 / FRAME_RATE, since_green < STALE_AFTER
            # A sign on the inside of a bend never comes into view, but its line does.
            if self.controls(cell) and not self._has(cell, "light"):
                must_stop = waited < _HALT_FRAMES
            else:
                may_go = is_green or (was_green and not driver.can_stop_by(line - 0.05))
                may_go |= waited >= GIVE_UP_AFTER * FRAME_RATE
                must_stop = self._has(cell, "light") and not may_go
            halt = line - WAIT_BEFORE_LINE
            is_there = driver.place > halt - 0.03
            waiting_at = arrival if is_there else waiting_at
            if must_stop:
                self._frames_waited[arrival] += is_there and driver.speed == driver.turn == 0
                limit = min(limit, 0.0 if is_there else driver.speed_to_reach(halt))
        if waiting_at is None:
            self._frames_waited.clear()
        return limit

    def _look_for_signals(
        self, arrival: Arrival, pose: Pose, sightings: list[Sighting], time: float
    ) -> None:
        """Count signals only where one for this road would stand, as others are in view too."""
        (cell, travel), camera = arrival, self._camera
        for kind, ((along, across, up), height) in _KINDS.items():
            ahead, left = pose.relative(*middle_of(cell, travel).point_at(along, across))
            if ahead < camera.ahead + 0.05:
                continue
            x, y = map(float, camera.to_image(ahead, left, up))
            scale = camera.intrinsics.focal_length / (ahead - camera.ahead)
            slant = math.hypot(1, left / (ahead - camera.ahead))
            for label, (x0, y0, x1, y1), _ in sightings:
                error = math.hypot(((x0 + x1) / 2 - x) / slant, (y0 + y1) / 2 - y)
                is_there = error < _TOLERANCE * scale and 0.7 < (y1 - y0) / (height * scale) < 1.4
                if is_there and label.endswith(kind):
                    self._counts[cell, kind] += 1
                    if label == _GREEN:
                        self._green_at[arrival] = time


class TruckTrack:
    """One truck's position and velocity on the map, as complex numbers in metres and m/s."""

    def __init__(self) -> None:
        self.seen: deque[tuple[float, complex]] = deque()
        self.place = self.velocity = 0j
        self._still_since = 0.0, complex(math.inf)  # a time, and its place then

    @property
    def is_phantom(self) -> bool:
        """Whether it has stood for so long that it must be something else."""
        return self.seen[-1][0] - self._still_since[0] > PHANTOM_AFTER

    def update(self, place: complex, time: float) -> None:
        """Take in a sighting of the truck."""
        self.seen.append((time, place))
        if abs(place - self._still_since[1]) > 0.1:
            self._still_since = time, place
        while len(self.seen) > 2 and time - self.seen[0][0] > _HISTORY:
            self.seen.popleft()
        first_time, first_place = self.seen[0]
        self.place = place
        if time - first_time > _HISTORY / 3:
            self.velocity = (place - first_place) / (time - first_time)

    def speed_along(self, direction: complex) -> float:
        """The component of the truck's velocity in a direction, in m/s."""
        return (self.velocity * direction.conjugate()).real / (abs(direction) or 1)


class TruckTracker:
    """Tracks the trucks in view, and learns which way round their loops they go."""

    def __init__(self, town: TownMap) -> None:
        self._town = town
        self._trucks: list[TruckTrack] = []
        self._time = 0.0
        self._votes: Counter[Arrival] = Counter()
        self._ways: set[Arrival] = set()

    def update(self, viewpoint: Point, places: Iterable[Point], time: float) -> bool:
        """Take in this frame's trucks, and return whether their known roads have changed."""
        self._trucks = [truck for truck in self._trucks if time - truck.seen[-1][0] < FORGET_AFTER]
        for truck in self._trucks:
            truck.place += truck.velocity * (time - self._time)
        self._time = time
        for near_side in places:
            ray = complex(*near_side) - complex(*viewpoint)
            if not 0 < abs(ray) < TRUCK_SIGHT:
                continue
            place = complex(*near_side) + 0.06 * ray / abs(ray)
            known = [t for t in self._trucks if abs(t.place - place) < 0.2 + 0.12 * abs(ray)]
            self._trucks += [] if known else [TruckTrack()]
            truck = known[0] if known else self._trucks[-1]
            truck.update(place, time)
            self._vote(truck)
        before = self._ways
        self._ways = {
            way for way, votes in self._votes.items() if votes > 2 + 2 * self._votes[way_back(way)]
        }
        return self._ways != before

    def oncoming_ways(self) -> dict[Arrival, float]:
        """The chance of meeting a truck head on, by arrival. Trucks go straight or turn right."""
        confidence = dict.fromkeys(self._ways, SURE)
        for is_onward in (True, False):
            waiting = [(way if is_onward else way_back(way), SURE) for way in self._ways]
            while waiting:
                (cell, travel), certainty = waiting.pop()
                exits = self._town.tiles.get(cell, Tile()).exits
                choices = exits & {travel, travel.turned(-1 if is_onward else 1)}
                certainty *= 1 if len(choices) == 1 else LIKELY
                for side in choices:
                    onward = neighbour(cell, side), side
                    way = onward if is_onward else way_back(onward)
                    is_surer = certainty >= LIKELY and certainty > confidence.get(way, 0)
                    if is_surer and way_back(way) not in self._ways:
                        confidence[way] = certainty
                        waiting.append((onward, certainty))
        return {way_back(way): certainty for way, certainty in confidence.items()}

    def is_head_on(self, driver: Driver, oncoming: dict[Arrival, float]) -> bool:
        """Whether a truck is coming down this lane, or is about to turn into it."""
        for truck in self._trucks:
            place, tangent = self._on_lane(truck, driver)
            if place and place > driver.place + 0.1 and truck.speed_along(tangent) < -_MOVING:
                return True
            for seam, cell, travel in driver.tiles_ahead(0.3):
                to_centre = complex(*centre_of(cell)) - truck.place
                is_nearing = abs(to_centre) < 0.8 and truck.speed_along(to_centre) > _MOVING
                if seam > driver.place - 0.1 and is_nearing and (cell, travel) in oncoming:
                    return True
        return False

    def speed_limit(self, driver: Driver) -> float:
        """The speed limit in m/s for following trucks, and for giving way to them at junctions."""
        limit = NO_LIMIT
        for truck in (truck for truck in self._trucks if not truck.is_phantom):
            place, tangent = self._on_lane(truck, driver)
            if place and place > driver.place:
                limit = min(limit, driver.speed_to_reach(place - FOLLOWING_GAP))
            if place and truck.speed_along(tangent) > _MOVING:
                continue
            for seam, cell, _ in driver.tiles_ahead(0.45):
                to_centre = complex(*centre_of(cell)) - truck.place
                may_join = self._town.may_be_junction(cell)
                is_leaving = abs(to_centre) > 0.2 and truck.speed_along(to_centre) < -_MOVING
                is_on_a_road_to_it = (
                    min(abs(to_centre.real), abs(to_centre.imag)) < 0.25 or abs(to_centre) < 0.85
                )
                is_coming = abs(to_centre) < YIELD_WITHIN and is_on_a_road_to_it and not is_leaving
                if may_join and is_coming and driver.can_stop_by(seam + 0.1):
                    limit = min(limit, driver.speed_to_reach(seam - WAIT_BEFORE_JUNCTION))
        return limit

    def _on_lane(self, truck: TruckTrack, driver: Driver) -> tuple[float | None, complex]:
        x, y = truck.place.real, truck.place.imag
        place = driver.lane.nearest(x, y, driver.place, driver.place + TRUCK_SIGHT)
        pose = driver.lane.pose_at(place)
        is_on_it = math.dist(pose[:2], (x, y)) < ON_THE_LANE
        return place if is_on_it else None, complex(math.cos(pose.heading), math.sin(pose.heading))

    def _vote(self, truck: TruckTrack) -> None:
        """If a truck is plainly driving along a road, vote for its way over the nearest seam."""
        travel = Side.nearest(math.atan2(truck.velocity.imag, truck.velocity.real))
        speed = truck.speed_along(complex(*travel.step))
        if len(truck.seen) > 4 and 0.2 < speed < 1.2 and speed > 0.9 * abs(truck.velocity):
            way = Pose(truck.place.real, truck.place.imag, travel.heading)
            cell = cell_at(*way.point_at(TILE_SIZE / 2 - 0.12))
            along, left = way.relative(*centre_of(cell))
            self._votes[cell, travel] += abs(left) < 0.15 and -0.05 < along < TILE_SIZE - 0.2
