"""The base class of `scripted` and `explorer`, which joins their perception to their control."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from platepatrol.agents.driving.driver import NO_LIMIT, Driver, MotionLimits
from platepatrol.agents.driving.localisation import Localiser, TownMap, middle_of
from platepatrol.agents.driving.plate_log import Bay, PlateLog
from platepatrol.agents.driving.traffic import (
    PEDESTRIAN,
    ObjectLocator,
    PedestrianTracker,
    Sighting,
)
from platepatrol.agents.interface import Agent, Briefing, Command
from platepatrol.agents.sketch import Sketch
from platepatrol.core.arrays import Image
from platepatrol.core.drawing import BRIGHT
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import TILE_SIZE, Cell, Side, Tile
from platepatrol.perception.boxes import Detection
from platepatrol.perception.ground import Metres
from platepatrol.perception.markers import MarkerFinder
from platepatrol.perception.plates import PlateReader
from platepatrol.perception.road import RoadFinder, RoadView

PANEL_PLACE = (-0.1, 0.21)
"""Where a car's panel is, in metres from its tile's centre: along the road, and towards the bay."""
BEST_READING = 0.23
"""Metres before a panel at which its plate is largest and still whole in the view."""
SURE_BY = 0.17
"""Metres before that best place, by when a plate in clear weather has been read well."""
PATIENCE = 8
"""The most frames to stand at the best place, for a plate that stays in doubt."""
WATCHING_DISTANCE = 1.45
"""Pedestrians are watched from these metres before their tile, plus the stopping distance."""
RIM = math.radians(5.5)
"""The margin at each side of the view, in which things may be cut off."""

_EDGE, _MARKER, _ROUTE = (0, 210, 255), (255, 214, 10), (255, 122, 26)
_PLATE, _PEDESTRIAN, _OTHER = (96, 240, 140), (255, 90, 200), (255, 120, 90)


class DrivingAgent(Agent):
    """An agent that localises itself, follows a route, reads plates and waits for pedestrians."""

    motion: MotionLimits
    reading_speed: float
    """The speed in m/s past a panel that has given no cause for doubt, in clear weather."""

    def __init__(self) -> None:
        self._plate_reader = PlateReader()

    def start_episode(self, briefing: Briefing, town: TownMap, start: Pose) -> None:
        """Make the parts that last for one episode. Call it first in `reset`."""
        self.town, self.mounted, lens = town, briefing.camera, briefing.intrinsics
        self.camera = self.mounted.level
        """The camera that all perception assumes. Pass each frame through `mounted.levelled`."""
        self.half_view = math.atan2(lens.width / 2, lens.focal_length) - abs(self.mounted.yaw) - RIM
        """Radians to either side of straight ahead within which things are seen whole."""
        _, near_row = self.camera.to_image(self.camera.ahead + 0.2, 0)
        sees_horizon = abs(self.mounted.pitch) < math.atan2(lens.height / 2, lens.focal_length)
        if self.half_view + RIM < math.radians(35) or near_row > lens.height or not sees_horizon:
            raise InputError(
                "This agent must see the road from 0.2 m ahead to the horizon, and 35 degrees to "
                "each side. Use a wider, lower or straighter camera."
            )
        self.localiser = Localiser(town, self.camera, start)
        self.driver = Driver(self.motion, briefing, start)
        self.objects = ObjectLocator(self.camera, self.localiser)
        self.plate_log = PlateLog(self.camera, self._plate_reader)
        self.sightings: list[Sighting] = []
        self.is_clear = True
        """Whether the weather has been clear in every frame that `locate` has had."""
        self._road: RoadView | None = None
        self._marker: Metres | None = None
        self._activity = ""
        self._road_finder = RoadFinder(self.camera)
        self._marker_finder = MarkerFinder(self.camera)
        self._crosswalks: dict[Cell, PedestrianTracker] = {}
        self._frames_stood: Counter[Bay] = Counter()
        self._is_cautious = False
        """Whether plates have proved hard to read, so that it is ready to stop at each."""

    @property
    def camera_position(self) -> Point:
        """The camera's position on the map, in metres."""
        return self.localiser.pose.point_at(self.camera.ahead, self.camera.left)

    def locate(self, image: Image, obstacles: Collection[Detection] = ()) -> RoadView:
        """Find the road outside the obstacles' boxes, and update the pose. Call it each frame."""
        boxes = [found.box for found in obstacles if found.box[3] > len(image) / 2]
        road = self._road = self._road_finder.look(image, boxes)
        self.is_clear, self.plate_log.latest = road.is_clear, []
        self.localiser.predict(self.driver.commands)
        self.localiser.update_from_edges(road.edges)
        # The lines are too faint to count in bad weather.
        may_count = road.is_clear and self.localiser.is_near_marker()
        self._marker = self._marker_finder.find(image) if may_count else None
        if self._marker is not None:
            self.localiser.update_from_marker(*self._marker.mean(axis=0).tolist())
        self.driver.locate(self.localiser.pose, self.localiser.pitch, self.localiser.response)
        return road

    def read_plates(self, image: Image) -> float:
        """Read the panels just ahead, and return the speed limit in m/s that reading needs."""
        self._is_cautious |= self.plate_log.has_seen_blur or not self.is_clear
        limits = [
            self._read_plate(image, (cell, side), travel, seam)
            for seam, cell, travel in self.driver.tiles_ahead(0.3)
            for side in self.town.tiles.get(cell, Tile()).bays
            if (side - travel) % 2 and not self.plate_log.entries[cell, side].is_sure
        ]
        return min(limits, default=NO_LIMIT)

    def _read_plate(self, image: Image, bay: Bay, travel: Side, seam: float) -> float:
        if not (stalls := self.stalls_in(bay, travel)):
            return NO_LIMIT
        driver, entry = self.driver, self.plate_log.entries[bay]
        (cell, side), (along, across) = bay, PANEL_PLACE
        road = middle_of(cell, travel)
        panel = road.point_at(along, across if side == travel.turned(1) else -across)
        thorough = self._is_cautious or driver.speed < 0.6
        self.plate_log.read(image, self.localiser.pose, bay, panel, stalls, thorough=thorough)
        best = seam + TILE_SIZE / 2 + along - BEST_READING
        if entry.is_sure or driver.place > best + 0.07:
            return NO_LIMIT
        # With no reading at all, the car may only be facing the other way.
        is_facing = entry.readings > 0 or len(stalls) == 1
        is_due = driver.present_place > best - SURE_BY
        is_in_doubt = is_facing and is_due and entry.plate.confidence < 0.99
        self._is_cautious |= is_in_doubt and driver.speed < 0.6
        self._frames_stood[bay] += driver.speed < 0.1
        # Weak brakes or a long delay leave no time to act on a doubt, so the first plate is a test.
        is_trial = is_facing and not self.plate_log.sure_stalls()
        may_stand = self._frames_stood[bay] < PATIENCE
        stands = may_stand and (is_in_doubt or is_trial or self._is_cautious)
        return driver.speed_to_reach(best, 0.0 if stands else self.reading_speed)

    @abstractmethod
    def stalls_in(self, bay: Bay, travel: Side) -> Collection[int]:
        """The stall numbers that a bay may have; none if its panel cannot face this traffic."""

    def crosswalks_ahead(self) -> list[tuple[float, Cell, Side]]:
        """For each crosswalk in range: the place of its middle, its cell, and the travel there."""
        tiles = self.town.tiles
        return [
            (seam + TILE_SIZE / 2, cell, travel)
            for seam, cell, travel in self.driver.tiles_ahead(WATCHING_DISTANCE)
            if cell in tiles and tiles[cell].crosswalk and self.driver.place < seam + TILE_SIZE / 2
        ]

    def pedestrians_by_colour(self, image: Image) -> list[Sighting]:
        """Find the pedestrians on the crosswalks ahead, in clear weather."""
        return [
            sighting
            for _, cell, travel in self.crosswalks_ahead()
            for sighting in self.objects.pedestrians_by_colour(image, middle_of(cell, travel))
        ]

    def limit_for_pedestrians(self, time: float) -> float:
        """Track the pedestrians among `sightings`, and return the speed limit in m/s for them."""
        pedestrians = [thing.place for thing in self.sightings if thing.label == PEDESTRIAN]
        limit = NO_LIMIT
        for place, cell, travel in self.crosswalks_ahead():
            if cell not in self._crosswalks:
                self._crosswalks[cell] = PedestrianTracker(middle_of(cell, travel), self.half_view)
            self._crosswalks[cell].update(self.camera_position, pedestrians, time)
            limit = min(limit, self._crosswalks[cell].speed_limit(self.driver, place, time))
        return limit

    def steer(self, speed_limits: dict[str, float], *, is_done: bool) -> Command:
        """Make this frame's command, within the lowest of the speed limits, keyed by reason."""
        is_done |= self.localiser.is_lost  # as it could only lose points
        reason, limit = min(speed_limits.items(), key=lambda entry: entry[1])
        speed, turn = self.driver.drive(limit)
        is_limited = limit <= self.driver.speed + 1e-6 and math.isfinite(limit)
        activity = reason if is_limited else "Driving"
        self._activity = "Turning round" if self.driver.is_turning_round else activity
        report = self.plate_log.next_report()
        return Command(speed, turn, report, is_done and not self.plate_log.has_more_to_report)

    def draw(self, sketch: Sketch) -> None:
        """Draw the route, the road's edges, and the objects and plates found in this frame."""
        driver, camera, pose = self.driver, self.mounted, self.localiser.pose

        def in_image(points: Metres) -> Metres:
            return np.column_stack(camera.to_image(*points[points[:, 0] > camera.ahead + 0.03].T))

        def unlevelled(pixels: ArrayLike) -> Metres:
            return np.column_stack(camera.from_level(*np.reshape(pixels, (-1, 2)).T))

        places = np.linspace(driver.place + 0.11, min(driver.place + 0.7, driver.lane.length), 20)
        route = [pose.relative(*driver.lane.pose_at(place)[:2]) for place in places]
        sketch.line(in_image(np.array(route)), _ROUTE)
        if self._road:
            sketch.dots(in_image(self._road.edges), _EDGE)
        if self._marker is not None:
            sketch.line(in_image(self._marker[[0, -1]]), _MARKER)
        horizon = float(camera.to_image(np.inf, 0)[1])
        for label, corners, _ in self.sightings:
            colour, box = (
                _PEDESTRIAN if label == PEDESTRIAN else _OTHER,
                unlevelled(corners).ravel(),
            )
            sketch.box(box, colour)
            sketch.text(label.replace("_", " "), (box[0], min(box[1], horizon) - 4), colour)
        for reading in self.plate_log.latest:
            if reading.corners is not None:
                sketch.line(unlevelled(reading.corners), _PLATE, closed=True)
                left, top = unlevelled(reading.corners).min(axis=0).tolist()
                caption = f"P{reading.stall} {reading.text} {reading.confidence:.0%}"
                sketch.text(caption, (left, top - 4), _PLATE)
        sketch.text(self._activity, colour=BRIGHT)
        sketch.text(f"Marker lines: {self.localiser.lines_counted}", colour=_MARKER)
