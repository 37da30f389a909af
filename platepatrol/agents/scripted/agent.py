"""The strategy: see, decide, steer."""

import math

from platepatrol.agents.interface import Agent, Briefing, Command, Observation
from platepatrol.agents.scripted import course
from platepatrol.agents.scripted.driver import Driver, speed_to_slow_within
from platepatrol.agents.scripted.locator import Locator
from platepatrol.agents.scripted.logbook import READING_RANGE, Logbook, stall_in_range
from platepatrol.agents.scripted.overlay import Findings, draw_findings
from platepatrol.agents.scripted.traffic import CrosswalkWatch, TruckWatch
from platepatrol.agents.sketch import Sketch
from platepatrol.perception.colours import Image
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.obstacles import ObstacleFinder
from platepatrol.perception.plates import PlateReader
from platepatrol.perception.road import EdgeFinder, MarkerFinder

READING_SPEED = 0.4
"""Past a panel that is still in doubt, for more and closer looks."""
READING_DISTANCE = 0.19
"""Before a panel: where its plate is largest and still whole in the view."""

_LAST_STALL = list(course.PANELS)[-1]


class ScriptedAgent(Agent):
    """Round the outer loop, in by the south connector, and round the inner loop to the last car."""

    def __init__(self) -> None:
        self._plate_reader = PlateReader()

    def reset(self, briefing: Briefing) -> None:
        self._frame_time = briefing.frame_time
        self._camera = GroundCamera(
            briefing.intrinsics, briefing.camera_height, briefing.camera_ahead
        )
        self._edge_finder = EdgeFinder(self._camera)
        self._marker_finder = MarkerFinder(self._camera)
        self._obstacle_finder = ObstacleFinder(self._camera)
        self.locator = Locator()
        self._driver = Driver(briefing.frame_time)
        self._crosswalks = [CrosswalkWatch(place) for place in course.CROSSWALKS]
        self._truck = TruckWatch()
        self._logbook = Logbook()
        self._findings = Findings()

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], float(observation["time"])
        self._findings = findings = Findings()
        self._locate(image, time)
        speed_limits = {
            "Reading a plate": self._read_plates(image),
            "Waiting for a pedestrian": self._mind_pedestrians(image, time),
            "Giving way to the truck": self._mind_truck(image, time),
        }
        reason, limit = min(speed_limits.items(), key=lambda entry: entry[1])
        speed, turn = self._driver.drive(self.locator.pose, self.locator.place, limit)
        findings.activity = reason if limit <= speed else "Driving"
        return Command(speed, turn, findings.report, finished=self._has_read_last_plate())

    def draw(self, sketch: Sketch) -> None:
        draw_findings(sketch, self._findings, self.locator, self._camera)

    def _locate(self, image: Image, time: float) -> None:
        self.locator.travel(
            self._driver.speed * self._frame_time, self._driver.turn * self._frame_time
        )
        self.locator.see_edges(*self._edge_finder.find_points(image))
        marker = self._findings.marker = self._marker_finder.find(image)
        self.locator.see_marker(
            None if marker is None else tuple(marker.mean(axis=0).tolist()), time
        )

    def _read_plates(self, image: Image) -> float:
        stall = stall_in_range(self.locator.place)
        if stall is None:
            return math.inf
        self._findings.readings = self._plate_reader.read(image)
        self._findings.report = self._logbook.add(stall, self._findings.readings)
        if self._logbook.is_sure_of(stall):
            return math.inf
        return self._speed_to_reach(course.PANELS[stall] - READING_DISTANCE, READING_SPEED)

    def _mind_pedestrians(self, image: Image, time: float) -> float:
        pose, place = self.locator.pose, self.locator.place
        watch = next((watch for watch in self._crosswalks if watch.is_near(place)), None)
        if watch is None:
            return math.inf
        sightings = self._findings.pedestrians = self._obstacle_finder.find_pedestrians(image)
        watch.update(pose, [pose.point_at(seen.ahead, seen.left) for seen in sightings], time)
        return self._speed_to_reach(watch.limit(place, self._driver.speed, time))

    def _mind_truck(self, image: Image, time: float) -> float:
        pose, place = self.locator.pose, self.locator.place
        if not self._truck.is_near(place):
            return math.inf
        seen = self._findings.truck = self._obstacle_finder.find_truck(image)
        self._truck.update(pose.point_at(seen.ahead, seen.left) if seen else None, place, time)
        return self._speed_to_reach(self._truck.limit(place))

    def _speed_to_reach(self, place: float, final_speed: float = 0.0) -> float:
        room = place - self.locator.place - self._driver.speed * self._frame_time
        return speed_to_slow_within(room, final_speed)

    def _has_read_last_plate(self) -> bool:
        is_past = course.PANELS[_LAST_STALL] - self.locator.place < READING_RANGE[0]
        return is_past or self._logbook.is_sure_of(_LAST_STALL)
