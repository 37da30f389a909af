"""The explorer's strategy for each frame: see, map, plan, steer."""

from collections.abc import Collection
from itertools import pairwise

from platepatrol.agents.driving.agent import DrivingAgent
from platepatrol.agents.driving.driver import NO_LIMIT, TURNING_PLACE, MotionLimits
from platepatrol.agents.driving.localisation import TownMap
from platepatrol.agents.driving.plate_log import Bay
from platepatrol.agents.driving.traffic import PEDESTRIAN, TRUCK
from platepatrol.agents.explorer.mapper import Mapper
from platepatrol.agents.explorer.planner import Planner, up_to_turning_round
from platepatrol.agents.explorer.traffic import SignalTracker, TruckTracker
from platepatrol.agents.interface import Briefing, Command, Observation
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import START_OFFSET, Arrival, Side
from platepatrol.perception.road import RoadView

START = Pose(START_OFFSET, 0.0, 0.0)
"""The robot's first pose on its own map, whose origin is the tile that it starts on."""
COMMITTED_WITHIN = 0.06
"""Metres before a tile, from which it is too late to choose another way through it."""
GUESS_AFTER = 20
"""Frames to stand before a tile that stays unclear, before guessing what it is."""

_TILES_BEHIND, _TILES_AHEAD = 2, 4


class ExplorerAgent(DrivingAgent):
    """Maps the town as it goes, drives to the nearest thing still unknown, and then laps it."""

    motion = MotionLimits(top_speed=1.0, corner_speed=0.92, acceleration=3.5, braking=5.0)
    reading_speed = 0.85

    def reset(self, briefing: Briefing) -> None:
        self.start_episode(briefing, TownMap(), START)
        self._stalls = briefing.stalls
        self._mapper = Mapper(self.town, self.camera, self.localiser)
        self._signals = SignalTracker(self.town, self.camera)
        self._trucks = TruckTracker(self.town)
        self._planner = Planner(self.town, self.plate_log, briefing.stalls, self._signals.controls)
        self._oncoming: dict[Arrival, float] = {}
        self.driven: list[Arrival] = []
        """Every tile that the robot has entered, in order."""
        self.driver.follow([((0, 0), Side.EAST), ((1, 0), Side.EAST)], 0)
        self._mapper.note_driven((1, 0), Side.EAST)
        self._index = self._frames_stuck = self._plates_read = 0
        self._turns_round = self._is_fleeing = self._is_done = False

    def act(self, observation: Observation) -> Command:
        image, time = self.mounted.levelled(observation["camera"]), float(observation["time"])
        boxes = self.objects.detect(image, is_clear=self.is_clear)
        road = self.locate(image, boxes)
        self.sightings = self.objects.locate(boxes)
        if self.is_clear:
            others = [thing for thing in self.sightings if thing.label != PEDESTRIAN]
            self.sightings = others + self.pedestrians_by_colour(image)
        if self._learn(road, time) and not self.driver.is_turning_round:
            self._plan()
        speed_limits = {
            "Looking at the road": self._limit_for_end_of_route(),
            "Reading a plate": self.read_plates(image),
            "Waiting for a pedestrian": self.limit_for_pedestrians(time),
            "Waiting at the line": self._signals.speed_limit(
                self.driver, self.localiser.pose, self.sightings, time
            ),
            "Giving way to a truck": self._limit_for_trucks(),
        }
        return self.steer(speed_limits, is_done=self._is_done and self.driver.present_speed < 0.3)

    def stalls_in(self, bay: Bay, travel: Side) -> Collection[int]:
        return set(self._stalls) - self.plate_log.sure_stalls()

    def _learn(self, road: RoadView, time: float) -> bool:
        """Update the map and the trucks, and return whether there is reason to plan again."""
        driver = self.driver
        news = self._index < driver.index or self._frames_stuck > 0
        while self._index < driver.index and not driver.is_turning_round:
            self._index += 1
            self.driven.append(driver.route[self._index])
            self._mapper.note_driven(*self.driven[-1])
        guess = driver.route[-1][0] if self._frames_stuck > GUESS_AFTER else None
        cones = [s.place for s in self.sightings if s.label == "cone"]
        news |= self._mapper.update(road, cones, guess=guess)
        trucks = [s.place for s in self.sightings if s.label == TRUCK]
        news |= self._trucks.update(self.camera_position, trucks, time)
        plates_read, self._plates_read = self._plates_read, len(self.plate_log.sure_stalls())
        return news or plates_read != self._plates_read

    def _plan(self) -> None:
        driver, index = self.driver, self._index
        # The way out of each tile that it has entered, or all but entered, is settled.
        last = index + 1
        last += (
            last < len(driver.route)
            and driver.place > driver.seams[last] - COMMITTED_WITHIN - 0.07 * driver.speed
            and driver.speed > 0.3
        )
        settled = []
        for (cell, _), onward in pairwise(driver.route[index : last + 1]):
            if cell in self.town.tiles and onward[1] not in self.town.tiles[cell].exits:
                break  # a closer look has shown that there is no such road
            settled.append(onward)
        self._oncoming = self._trucks.oncoming_ways()
        planned = self._planner.plan(self.driven + settled or driver.route[:1], self._oncoming)
        first = max(index - _TILES_BEHIND, 0)
        route = driver.route[first : index + 1] + settled + planned[:_TILES_AHEAD]
        route, self._turns_round = up_to_turning_round(route)
        self._is_done = not planned and route[-1][0] in self.town.tiles and not settled
        self._index = index - first
        driver.follow(route, self._index, self.town.cones.values())

    def _limit_for_end_of_route(self) -> float:
        """Slow for where it turns round, has finished, or has yet to see what the road does."""
        driver = self.driver
        is_mapped = driver.route[-1][0] in self.town.tiles
        end = driver.seams[-1] + (TURNING_PLACE if is_mapped else -0.03)
        has_arrived = driver.has_halted_at(end) and not driver.is_turning_round
        self._frames_stuck = self._frames_stuck + 1 if has_arrived else 0
        if has_arrived and self._turns_round:
            self._turn_round()
        return NO_LIMIT if driver.is_turning_round else driver.speed_to_reach(end)

    def _limit_for_trucks(self) -> float:
        """Give way to trucks, and turn and run from an oncoming one, as two cannot pass."""
        driver = self.driver
        if driver.is_turning_round:
            return NO_LIMIT
        self._is_fleeing |= self._trucks.is_head_on(driver, self._oncoming)
        if self._is_fleeing and driver.can_halt:
            self._turn_round()
        return 0.0 if self._is_fleeing else self._trucks.speed_limit(driver)

    def _turn_round(self) -> None:
        self.driver.turn_round(self.town.cones.values())
        self._index, self._frames_stuck = 0, 0
        self._turns_round = self._is_fleeing = False
