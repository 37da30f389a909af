"""The strategy: see, map, plan, steer."""

from collections.abc import Collection
from itertools import pairwise

from platepatrol.agents.driving.driver import NO_LIMIT, TURNING_PLACE, Pace
from platepatrol.agents.driving.logbook import Bay
from platepatrol.agents.driving.lookout import TRUCK, Sighted
from platepatrol.agents.driving.patroller import Patroller
from platepatrol.agents.driving.town_map import TownMap
from platepatrol.agents.explorer.planner import Planner, up_to_turning_round
from platepatrol.agents.explorer.signals import SignalWatch
from platepatrol.agents.explorer.surveyor import Surveyor
from platepatrol.agents.explorer.trucks import TruckWatch
from platepatrol.agents.interface import Briefing, Command, Observation
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import START_OFFSET, Arrival, Side
from platepatrol.perception.road import RoadView

START = Pose(START_OFFSET, 0.0, 0.0)
"""On its own map, whose origin is the tile that it starts on."""
COMMITTED_WITHIN = 0.06
"""Metres before a tile, from which it is too late to choose another way through it."""
GUESS_AFTER = 20
"""Frames of standing before a tile that will not show itself."""

_TILES_BEHIND, _TILES_AHEAD = 2, 4


class ExplorerAgent(Patroller):
    """Maps the town as it goes, drives to the nearest thing still unknown, and then laps it."""

    pace = Pace(top_speed=1.0, corner_speed=0.92, acceleration=4.0)
    reading_speed = 0.85

    def reset(self, briefing: Briefing) -> None:
        self.set_out(briefing, TownMap(), START)
        self._stalls = briefing.stalls
        self._surveyor = Surveyor(self.town, self.camera, self.locator)
        self._signals = SignalWatch(self.town, self.camera)
        self._trucks = TruckWatch(self.town)
        self._planner = Planner(self.town, self.logbook, briefing.stalls, self._signals.controls)
        self._oncoming: dict[Arrival, float] = {}
        self.driven: list[Arrival] = []
        """Every tile that it has entered, in order."""
        self.driver.follow([((0, 0), Side.EAST), ((1, 0), Side.EAST)], 0, START)
        self._surveyor.note_driven((1, 0), Side.EAST)
        self._index = self._frames_stuck = self._plates_read = 0
        self._turns_round = self._is_fleeing = self._is_done = False

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], float(observation["time"])
        boxes = self.lookout.detect(image)
        road = self.locate(image, [found.box for found in boxes if found.box[3] > len(image) / 2])
        sighted = self.findings.sighted = self.lookout.placed(boxes)
        if self._learn(road, sighted, time) and not self.driver.is_turning_round:
            self._plan()
        speed_limits = {
            "Looking at the road": self._mind_the_end_of_the_way(),
            "Reading a plate": self.read_plates(image, is_clear=road.is_clear),
            "Waiting for a pedestrian": self.mind_pedestrians(sighted, time),
            "Waiting at the line": self._signals.speed_limit(
                self.driver, self.locator.pose, sighted, time
            ),
            "Giving way to a truck": self._mind_trucks(),
        }
        return self.steer(speed_limits, is_done=self._is_done and self.driver.speed < 0.3)

    def stalls_in(self, bay: Bay, travel: Side) -> Collection[int]:
        return set(self._stalls) - self.logbook.sure_stalls()

    def _learn(self, road: RoadView, sighted: list[Sighted], time: float) -> bool:
        """Returns whether there is news, and so a reason to plan again."""
        driver = self.driver
        news = self._index < driver.index or self._frames_stuck > 0
        while self._index < driver.index and not driver.is_turning_round:
            self._index += 1
            self.driven.append(driver.way[self._index])
            self._surveyor.note_driven(*self.driven[-1])
        guess = driver.way[-1][0] if self._frames_stuck > GUESS_AFTER else None
        cones = [s.place for s in sighted if s.label == "cone"]
        news |= self._surveyor.survey(road, cones, guess=guess)
        news |= self._trucks.see(self.eye, [s.place for s in sighted if s.label == TRUCK], time)
        plates_read, self._plates_read = self._plates_read, len(self.logbook.sure_stalls())
        return news or plates_read != self._plates_read

    def _plan(self) -> None:
        driver, index = self.driver, self._index
        # The way out of each tile that it has entered, or all but entered, is settled.
        last = index + 1
        last += (
            last < len(driver.way)
            and driver.place > driver.seams[last] - COMMITTED_WITHIN - 0.07 * driver.speed
            and driver.speed > 0.3
        )
        settled = []
        for (cell, _), onward in pairwise(driver.way[index : last + 1]):
            if cell in self.town.tiles and onward[1] not in self.town.tiles[cell].exits:
                break  # a closer look has shown that there is no such road
            settled.append(onward)
        self._oncoming = self._trucks.oncoming_ways()
        planned = self._planner.way_on(self.driven + settled or driver.way[:1], self._oncoming)
        first = max(index - _TILES_BEHIND, 0)
        way = driver.way[first : index + 1] + settled + planned[:_TILES_AHEAD]
        way, self._turns_round = up_to_turning_round(way)
        self._is_done = not planned and way[-1][0] in self.town.tiles and not settled
        self._index = index - first
        driver.follow(way, self._index, self.locator.pose, self.town.cones.values())

    def _mind_the_end_of_the_way(self) -> float:
        """Where it turns round, has finished, or has yet to see what the road does."""
        driver = self.driver
        is_mapped = driver.way[-1][0] in self.town.tiles
        end = driver.seams[-1] + (TURNING_PLACE if is_mapped else -0.03)
        has_arrived = driver.has_halted_at(end) and not driver.is_turning_round
        self._frames_stuck = self._frames_stuck + 1 if has_arrived else 0
        if has_arrived and self._turns_round:
            self._turn_round()
        return NO_LIMIT if driver.is_turning_round else driver.speed_to_reach(end)

    def _mind_trucks(self) -> float:
        """The road has no room for two, so from one that is coming it can only turn and run."""
        driver = self.driver
        if driver.is_turning_round:
            return NO_LIMIT
        self._is_fleeing |= self._trucks.is_head_on(driver, self._oncoming)
        if self._is_fleeing and driver.speed < 0.35:
            self._turn_round()
        return 0.0 if self._is_fleeing else self._trucks.speed_limit(driver)

    def _turn_round(self) -> None:
        self.driver.turn_round(self.locator.pose, self.town.cones.values())
        self._index, self._frames_stuck = 0, 0
        self._turns_round = self._is_fleeing = False
