"""An agent that locates itself, follows a chain of tiles, reads plates and minds pedestrians."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection

from platepatrol.agents.driving.crosswalks import CrosswalkWatch
from platepatrol.agents.driving.driver import NO_LIMIT, Driver, Pace
from platepatrol.agents.driving.locator import Locator
from platepatrol.agents.driving.logbook import Bay, Logbook
from platepatrol.agents.driving.lookout import PEDESTRIAN, Lookout, Sighted
from platepatrol.agents.driving.overlay import Findings, draw_findings
from platepatrol.agents.driving.town_map import TownMap, middle_of
from platepatrol.agents.interface import Agent, Briefing, Command
from platepatrol.agents.sketch import Sketch
from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import TILE_SIZE, Cell, Side, Tile
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.markers import MarkerFinder
from platepatrol.perception.plates import PlateReader
from platepatrol.perception.road import RoadFinder, RoadView

PANEL_PLACE = (-0.1, 0.21)
"""From a tile's centre: along the road, and towards the bay."""
BEST_READING = 0.23
"""Metres before a panel, where its plate is largest and still whole in the view."""
SURE_BY = 0.17
"""Metres before that, by when a plate in clear weather has been read well."""
PATIENCE = 8
"""Frames to stand there, for a plate that stays in doubt."""
WATCHING_DISTANCE = 1.75
"""Metres before a crosswalk's tile."""


class Patroller(Agent):
    pace: Pace
    reading_speed: float
    """Past a panel that has given no cause for doubt, in clear weather."""

    def __init__(self) -> None:
        self._plate_reader = PlateReader()

    def set_out(self, briefing: Briefing, town: TownMap, start: Pose) -> None:
        self.town = town
        self.camera = GroundCamera(
            briefing.intrinsics, briefing.camera_height, briefing.camera_ahead
        )
        self.locator = Locator(town, self.camera, start)
        self.driver = Driver(self.pace, briefing.frame_time)
        self.lookout = Lookout(self.camera, self.locator)
        self.logbook = Logbook(self.camera, self._plate_reader)
        self.findings = Findings()
        self._road_finder = RoadFinder(self.camera)
        self._marker_finder = MarkerFinder(self.camera)
        self._crosswalks: dict[Cell, CrosswalkWatch] = {}
        self._frames_stood: Counter[Bay] = Counter()
        self._is_wary = False
        """Once plates have proved hard to read, it is ready to stop at each."""

    @property
    def eye(self) -> Point:
        return self.locator.pose.point_at(self.camera.ahead)

    def locate(self, image: Image, obstacles: Collection[tuple[float, ...]] = ()) -> RoadView:
        road = self._road_finder.look(image, obstacles)
        self.findings, self.logbook.latest = Findings(road), []
        self.locator.travel(*self.driver.last_move)
        self.locator.see_edges(road.edges)
        # The lines are too faint to count in bad weather.
        may_count = road.is_clear and self.locator.is_near_marker()
        if may_count and (marker := self._marker_finder.find(image)) is not None:
            self.findings.marker = marker
            self.locator.see_marker(*marker.mean(axis=0).tolist())
        self.driver.locate(self.locator.pose)
        return road

    def read_plates(self, image: Image, *, is_clear: bool) -> float:
        """Returns the speed limit that reading needs."""
        self._is_wary |= self.logbook.has_seen_blur or not is_clear
        limits = [
            self._read_plate(image, (cell, side), travel, seam)
            for seam, cell, travel in self.driver.tiles_ahead(0.5)
            for side in self.town.tiles.get(cell, Tile()).bays
            if (side - travel) % 2 and not self.logbook.entries[cell, side].is_sure
        ]
        return min(limits, default=NO_LIMIT)

    def _read_plate(self, image: Image, bay: Bay, travel: Side, seam: float) -> float:
        if not (stalls := self.stalls_in(bay, travel)):
            return NO_LIMIT
        driver, entry = self.driver, self.logbook.entries[bay]
        (cell, side), (along, across) = bay, PANEL_PLACE
        road = middle_of(cell, travel)
        panel = road.point_at(along, across if side == travel.turned(1) else -across)
        thorough = self._is_wary or driver.speed < 0.6
        self.logbook.read(image, self.locator.pose, bay, panel, stalls, thorough=thorough)
        best = seam + TILE_SIZE / 2 + along - BEST_READING
        if entry.is_sure or driver.place > best + 0.07:
            return NO_LIMIT
        # With no reading at all, the car may only be facing the other way.
        is_due = driver.place > best - SURE_BY and (entry.readings > 0 or len(stalls) == 1)
        is_in_doubt = is_due and entry.plate.confidence < 0.99
        self._is_wary |= is_in_doubt and driver.speed < 0.6
        self._frames_stood[bay] += driver.speed < 0.1
        stands = (is_in_doubt or self._is_wary) and self._frames_stood[bay] < PATIENCE
        return driver.speed_to_reach(best, 0.0 if stands else self.reading_speed)

    @abstractmethod
    def stalls_in(self, bay: Bay, travel: Side) -> Collection[int]:
        """The numbers that a bay may have; none if its panel cannot face this way."""

    def crosswalks_ahead(self) -> list[tuple[float, Cell, Side]]:
        """The place of each one's middle, its tile, and the travel there."""
        return [
            (seam + TILE_SIZE / 2, cell, travel)
            for seam, cell, travel in self.driver.tiles_ahead(WATCHING_DISTANCE)
            if cell in self.town.tiles
            and self.town.tiles[cell].crosswalk
            and self.driver.place < seam + TILE_SIZE / 2
        ]

    def mind_pedestrians(self, sighted: list[Sighted], time: float) -> float:
        pedestrians = [thing.place for thing in sighted if thing.label == PEDESTRIAN]
        limit = NO_LIMIT
        for place, cell, travel in self.crosswalks_ahead():
            if cell not in self._crosswalks:
                self._crosswalks[cell] = CrosswalkWatch(middle_of(cell, travel))
            self._crosswalks[cell].see(self.eye, pedestrians, time)
            limit = min(limit, self._crosswalks[cell].speed_limit(self.driver, place, time))
        return limit

    def steer(self, speed_limits: dict[str, float], *, is_done: bool) -> Command:
        """Within the lowest of the limits, each given with its reason.

        A robot that is lost finishes, since it could only lose points.
        """
        is_done |= self.locator.is_lost
        reason, limit = min(speed_limits.items(), key=lambda entry: entry[1])
        speed, turn = self.driver.drive(self.locator.pose, limit)
        is_limited = limit <= speed and math.isfinite(limit)
        activity = reason if is_limited else "Driving"
        self.findings.activity = "Turning round" if self.driver.is_turning_round else activity
        report = self.logbook.next_report()
        return Command(speed, turn, report, is_done and not self.logbook.has_more_to_report)

    def draw(self, sketch: Sketch) -> None:
        draw_findings(
            sketch, self.findings, self.logbook.latest, self.locator, self.driver, self.camera
        )
