"""The scripted agent, which knows the classic course and drives it by camera and clock."""

import math
from collections import defaultdict
from collections.abc import Collection
from enum import Enum, auto

import numpy as np

from platepatrol.agents.driving.agent import DrivingAgent
from platepatrol.agents.driving.driver import NO_LIMIT, TURNING_PLACE, MotionLimits
from platepatrol.agents.driving.localisation import TownMap, centre_of
from platepatrol.agents.driving.plate_log import Bay
from platepatrol.agents.driving.traffic import TRUCK, Sighting
from platepatrol.agents.interface import Briefing, Command, Observation
from platepatrol.core.arrays import Array, Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Point, Pose, RoundedPath
from platepatrol.core.tiles import TILE_SIZE, Arrival, Cell, Side, Tile, neighbour

EAST, NORTH, WEST, SOUTH = Side

START = Pose(0.0, -0.85, -math.pi / 2)
JUNCTION = (0, -1)
"""The tile where the south connector meets the inner loop."""
CROSSWALKS = ((2, 1), (-2, -1))
STALLS: dict[Bay, tuple[int, Side]] = {
    ((-1, -2), NORTH): (1, EAST),
    ((1, -2), NORTH): (2, EAST),
    ((2, -1), WEST): (3, NORTH),
    ((1, 2), SOUTH): (4, WEST),
    ((-1, 2), SOUTH): (5, WEST),
    ((-2, 1), EAST): (6, SOUTH),
    ((-1, 0), EAST): (7, NORTH),
    ((1, 0), WEST): (8, SOUTH),
}
"""Each bay's stall number, and the direction of travel that sees its panel."""

WATCH_TRUCK_FROM = 1.3
"""Metres before the junction's tile, from which it watches for the truck."""
MERGING = 0.47
"""Metres from the edge of the junction's tile until the robot is in line on the loop."""
AHEAD_OF_TRUCK = 0.1
"""Metres by which the truck must still be short of the junction when the robot has merged."""
TRUCK_HAS_PASSED = 0.1
TO_TURNING_PLACE = 1.68, 2.85
"""Metres from the junction to where it turns round; and for the truck, until it touches there."""
FOLLOWING_GAP = 0.27
TRUCK_SPEEDS = (0.3, 0.9)  # its least and its most, in m/s
CLEAR_SIGHT = {True: 1.5, False: 1.0}
"""Metres within which the truck would not be missed, by whether the weather is clear."""


def route_from(cell: Cell, moves: str) -> list[Arrival]:
    """The route from a tile that moves one tile for each of the letters E, N, W and S."""
    route = []
    for move in moves:
        side = Side("ENWS".index(move))
        route.append((cell := neighbour(cell, side), side))
    return route


_OUTER_LOOP = "EENNNNWWWWSSSSEE"
LAP = route_from((0, 0), "SS" + _OUTER_LOOP + "N")
"""The route out by the south connector, anticlockwise as the panels face, and back in."""
WITH_THE_TRUCK = route_from(JUNCTION, "WNNEESS")
AGAINST_THE_TRUCK = route_from(JUNCTION, "ENN")
"""The route to just past P8, for turning round there."""
AFTER_TURNING = route_from((1, 2), "SSSWWNN")


def _classic_map() -> TownMap:
    exits: dict[Cell, set[Side]] = defaultdict(set)
    roads = [route_from((0, -2), _OUTER_LOOP), route_from(JUNCTION, "WNNEESSW")]
    roads += [[(neighbour(side.step, side), side)] for side in Side]
    for cell, side in (arrival for road in roads for arrival in road):
        exits[cell].add(side.turned(2))
        exits[neighbour(cell, side.turned(2))].add(side)
    town = TownMap()
    for cell, sides in exits.items():
        bays = frozenset(side for bay_cell, side in STALLS if bay_cell == cell)
        town.set_tile(cell, Tile(frozenset(sides), bays, cell in CROSSWALKS))
    return town


TOWN = _classic_map()
"""The map of the classic course. It serves every episode, so it must not be changed."""


class Leg(Enum):
    """The part of the course that the agent is driving."""

    LAP = auto()
    WITH_THE_TRUCK = auto()
    AGAINST_THE_TRUCK = auto()


class ScriptedAgent(DrivingAgent):
    """Laps the classic course, then goes in by the south connector for the last two cars.

    There it turns left, with the truck. But if that would mean trailing it, it turns right, turns
    round beyond P8, and comes back the other way.
    """

    motion = MotionLimits(top_speed=1.5, corner_speed=1.15, acceleration=3.7, braking=5.25)
    reading_speed = 1.1

    def reset(self, briefing: Briefing) -> None:
        self.start_episode(briefing, TOWN, START)
        self.driver.follow(LAP + WITH_THE_TRUCK, 0)
        self._give_way = self.driver.seams[len(LAP) - 1]
        self._truck = TruckBelief(self.half_view)
        self.leg = Leg.LAP

    def act(self, observation: Observation) -> Command:
        image, time = self.mounted.levelled(observation["camera"]), float(observation["time"])
        self.sightings = self._look(image)
        speed_limits = {
            "Reading a plate": self.read_plates(image),
            "Waiting for a pedestrian": self.limit_for_pedestrians(time),
            "Giving way to the truck": self._limit_for_truck(),
        }
        is_at_end = self.driver.index == len(self.driver.route) - 1
        has_read_all = self.plate_log.sure_stalls() >= {7, 8}
        is_done = self.leg is Leg.WITH_THE_TRUCK and (has_read_all or is_at_end)
        return self.steer(speed_limits, is_done=is_done)

    def stalls_in(self, bay: Bay, travel: Side) -> Collection[int]:
        number, facing = STALLS[bay]
        return [number] if facing == travel else []

    @property
    def _is_near_truck(self) -> bool:
        return self.leg is not Leg.LAP or self.driver.place > self._give_way - WATCH_TRUCK_FROM

    def _look(self, image: Image) -> list[Sighting]:
        """Locate the robot, and the traffic that matters here: by colour if the weather allows."""
        objects = self.objects
        needs_cnn = not self.is_clear and (self.crosswalks_ahead() or self._is_near_truck)
        detections = objects.detect(image, is_clear=False) if needs_cnn else []
        self.locate(image, detections)
        if not self.is_clear:
            return objects.locate(detections)
        sightings = objects.truck_by_colour(image) if self._is_near_truck else []
        return sightings + self.pedestrians_by_colour(image)

    def _limit_for_truck(self) -> float:
        if not self._is_near_truck:
            return NO_LIMIT
        driver, pose = self.driver, self.localiser.pose
        truck = next((thing.place for thing in self.sightings if thing.label == TRUCK), None)
        self._truck.update(Pose(*self.camera_position, pose.heading), truck, is_clear=self.is_clear)
        if self.leg is Leg.LAP:
            return self._choose_way_in()
        if self.leg is Leg.AGAINST_THE_TRUCK:
            return self._turn_round_past_p8()
        gap = self._truck.nearest_after(*driver.pose[:2])
        final_speed = TRUCK_SPEEDS[0] if gap > 0.22 else 0.0
        return driver.speed_to_reach(driver.place + gap - FOLLOWING_GAP, final_speed)

    def _choose_way_in(self) -> float:
        driver = self.driver
        seconds = driver.seconds_to(self._give_way + MERGING, driver.motion.corner_speed)
        if self._truck.could_be(-TRUCK_SPEEDS[1] * seconds - AHEAD_OF_TRUCK, TRUCK_HAS_PASSED):
            return driver.speed_to_reach(self._give_way)
        if driver.place > self._give_way - 0.15:
            self.leg = Leg.WITH_THE_TRUCK
            # The other way is quicker whenever the truck is so little ahead that it is safe.
            seconds = driver.seconds_to_turn_round(self._give_way + TO_TURNING_PLACE[0])
            in_time = TO_TURNING_PLACE[1] - TRUCK_SPEEDS[1] * seconds
            if not self._truck.could_be(in_time, _LOOP.length):
                self.leg = Leg.AGAINST_THE_TRUCK
                driver.follow(LAP + AGAINST_THE_TRUCK, driver.index)
        return NO_LIMIT

    def _turn_round_past_p8(self) -> float:
        driver = self.driver
        place = driver.seams[-1] + TURNING_PLACE
        if not driver.has_halted_at(place):
            return driver.speed_to_reach(place)
        self.leg = Leg.WITH_THE_TRUCK
        driver.turn_round()
        driver.follow(AFTER_TURNING, 0)
        return NO_LIMIT


# Places on the truck's loop are metres past the south junction.
_LOOP = RoundedPath(
    [centre_of(c) for c in (JUNCTION, (-1, -1), (-1, 1), (1, 1), (1, -1), JUNCTION)], 0.2
)
_STEP = TRUCK_SPEEDS[0] / FRAME_RATE  # so that it moves by one to three steps in a frame
_PLACES = np.arange(0, _LOOP.length, _STEP)
_POINTS = np.array([complex(*_LOOP.pose_at(place)[:2]) for place in _PLACES])
# What can hide it, as circles: the parked cars, and the trees where tiles meet.
_CARS = [
    complex(*centre_of(cell)) + complex(*side.step) * (0.21 + 1j * along)
    for cell, side in STALLS
    for along in (-0.05, 0.05)
]
_TREES = [0j, *(TILE_SIZE * complex(x - 1.5, y - 1.5) for x in range(4) for y in range(4))]
_OCCLUDERS = np.array(_CARS + _TREES)
_OCCLUDER_RADII = np.array([0.07] * len(_CARS) + [0.015] * len(_TREES))


class TruckBelief:
    """The places on its loop where the truck could be, from sightings and from road seen empty."""

    def __init__(self, half_view: float) -> None:
        self._half_view, self._possible = half_view, np.ones(len(_PLACES), bool)

    def update(self, viewpoint: Pose, truck: Point | None, *, is_clear: bool) -> None:
        """Advance by one frame, given where the truck was seen from `viewpoint`, if it was."""
        possible = np.roll(self._possible, 1)
        possible |= np.roll(possible, 1) | np.roll(possible, 2)
        rays = (_POINTS - complex(viewpoint.x, viewpoint.y)) * np.exp(-1j * viewpoint.heading)
        if truck:
            seen = complex(*viewpoint.relative(*truck))
            residuals = (rays - seen) * abs(seen) / seen  # along the line of sight, and across it
            gate = 0.07 + 0.12 * abs(seen) ** 2, 0.06 + 0.04 * abs(seen)
            fits = (abs(residuals.real - 0.06) < gate[0]) & (abs(residuals.imag) < gate[1])
            if fits.any():
                possible = fits & possible if (fits & possible).any() else fits
        else:
            hidden = ~_in_plain_view(rays, viewpoint, CLEAR_SIGHT[is_clear], self._half_view)
            if (possible & hidden).any():  # or else it is in view, and has been missed
                possible &= hidden
        self._possible = possible

    def could_be(self, first: float, last: float) -> bool:
        """Whether the truck could be between two places, which are negative before the junction."""
        return bool(self._possible[(_PLACES - first) % _LOOP.length <= last - first].any())

    def nearest_after(self, x: float, y: float) -> float:
        """The least metres by which the truck could be ahead of a point on its loop."""
        here = abs(_POINTS - complex(x, y)).argmin()
        onward = np.flatnonzero(np.roll(self._possible, -here))
        return float(onward[0] * _STEP) if len(onward) else np.inf


def _in_plain_view(rays: Array, viewpoint: Pose, sight: float, half_view: float) -> Array:
    in_view = (abs(np.angle(rays)) < half_view) & (abs(rays) < sight)
    occluders = (_OCCLUDERS - complex(viewpoint.x, viewpoint.y)) * np.exp(-1j * viewpoint.heading)
    lengths = abs(rays[in_view, None])
    beside = occluders * lengths / rays[in_view, None]  # along each ray, and across it
    # Enough of a truck shows past an occluder that covers less than 2 cm beyond its middle.
    covered = _OCCLUDER_RADII - abs(beside.imag) > 0.02 * beside.real / lengths
    in_view[in_view] = ~(covered & (beside.real > 0) & (beside.real < lengths)).any(axis=1)
    return np.asarray(in_view)
