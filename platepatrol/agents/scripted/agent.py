"""The strategy: see, decide, steer."""

from collections.abc import Collection
from enum import Enum, auto

from platepatrol.agents.driving.driver import NO_LIMIT, TURNING_PLACE, Pace
from platepatrol.agents.driving.logbook import Bay
from platepatrol.agents.driving.lookout import TRUCK, Sighted
from platepatrol.agents.driving.patroller import Patroller
from platepatrol.agents.driving.town_map import middle_of
from platepatrol.agents.interface import Briefing, Command, Observation
from platepatrol.agents.scripted import course
from platepatrol.agents.scripted.truck import SPEEDS, TruckWatch
from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import Side

LOOK_OUT_BEFORE = 1.3
"""Metres before the junction's tile, from which it watches for the truck."""
MERGING = 0.47
"""Metres from that tile's edge until the robot is in line on the loop."""
AHEAD_OF_TRUCK = 0.1
"""How far short of the junction the truck must still be by then."""
TRUCK_HAS_PASSED = 0.1
WORTH_TURNING_ROUND = 0.9
"""With the truck less far past the junction, following it takes longer than the other way."""
FOLLOWING_GAP = 0.27


class Leg(Enum):
    LAP = auto()
    WITH_THE_TRUCK = auto()
    AGAINST_THE_TRUCK = auto()


class ScriptedAgent(Patroller):
    """Round the outer loop, and in by the south connector for the last two cars.

    There it turns left, with the truck. But if that would mean trailing it, it turns right, turns
    round beyond P8, and comes back the other way.
    """

    pace = Pace(top_speed=1.5, corner_speed=1.15, acceleration=4.2)
    reading_speed = 1.1

    def reset(self, briefing: Briefing) -> None:
        self.set_out(briefing, course.known_town(), course.START)
        self.driver.follow(course.LAP + course.WITH_THE_TRUCK, 0, course.START)
        self._give_way = self.driver.seams[len(course.LAP) - 1]
        self._truck = TruckWatch()
        self.leg = Leg.LAP

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], float(observation["time"])
        is_clear = self.locate(image).is_clear
        sighted = self.findings.sighted = self._look_out(image, is_clear=is_clear)
        speed_limits = {
            "Reading a plate": self.read_plates(image, is_clear=is_clear),
            "Waiting for a pedestrian": self.mind_pedestrians(sighted, time),
            "Giving way to the truck": self._mind_truck(sighted, is_clear=is_clear),
        }
        is_at_end = self.driver.index == len(self.driver.way) - 1
        has_read_all = self.logbook.sure_stalls() >= {7, 8}
        is_done = self.leg is Leg.WITH_THE_TRUCK and (has_read_all or is_at_end)
        return self.steer(speed_limits, is_done=is_done)

    def stalls_in(self, bay: Bay, travel: Side) -> Collection[int]:
        number, facing = course.STALLS[bay]
        return [number] if facing == travel else []

    @property
    def _is_near_truck(self) -> bool:
        return self.leg is not Leg.LAP or self.driver.place > self._give_way - LOOK_OUT_BEFORE

    def _look_out(self, image: Image, *, is_clear: bool) -> list[Sighted]:
        """Only for what matters here; by colour if the weather allows."""
        lookout, crosswalks = self.lookout, self.crosswalks_ahead()
        if not is_clear:
            matters = crosswalks or self._is_near_truck
            return lookout.placed(lookout.detect(image)) if matters else []
        sighted = lookout.truck_by_colour(image) if self._is_near_truck else []
        for _, cell, travel in crosswalks:
            sighted += lookout.pedestrians_by_colour(image, middle_of(cell, travel))
        return sighted

    def _mind_truck(self, sighted: list[Sighted], *, is_clear: bool) -> float:
        if not self._is_near_truck:
            return NO_LIMIT
        driver, pose = self.driver, self.locator.pose
        truck = next((thing.place for thing in sighted if thing.label == TRUCK), None)
        self._truck.see(Pose(*self.eye, pose.heading), truck, is_clear=is_clear)
        if self.leg is Leg.LAP:
            return self._choose_way_in()
        if self.leg is Leg.AGAINST_THE_TRUCK:
            return self._turn_round_past_p8()
        gap = self._truck.nearest_after(pose.x, pose.y)
        return driver.speed_to_reach(driver.place + gap - FOLLOWING_GAP, SPEEDS[0] * (gap > 0.22))

    def _choose_way_in(self) -> float:
        driver = self.driver
        seconds = driver.seconds_to(self._give_way + MERGING, self.pace.corner_speed)
        if self._truck.could_be(-SPEEDS[1] * seconds - AHEAD_OF_TRUCK, TRUCK_HAS_PASSED):
            return driver.speed_to_reach(self._give_way)
        if driver.place > self._give_way - 0.15:
            self.leg = Leg.WITH_THE_TRUCK
            is_just_past = self._truck.could_be(0, WORTH_TURNING_ROUND)
            if is_just_past and not self._truck.could_be(WORTH_TURNING_ROUND + 0.3, 4.5):
                self.leg = Leg.AGAINST_THE_TRUCK
                way = course.LAP + course.AGAINST_THE_TRUCK
                driver.follow(way, driver.index, self.locator.pose)
        return NO_LIMIT

    def _turn_round_past_p8(self) -> float:
        driver, pose = self.driver, self.locator.pose
        place = driver.seams[-1] + TURNING_PLACE
        if not driver.has_halted_at(place):
            return driver.speed_to_reach(place)
        self.leg = Leg.WITH_THE_TRUCK
        driver.turn_round(pose)
        driver.follow(course.AFTER_TURNING, 0, pose)
        return NO_LIMIT
