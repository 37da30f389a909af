"""An agent in the open division: the starter's driving, with LiDAR to keep clear of traffic.

platepatrol run examples/lidar_agent.py
"""

from itertools import pairwise

import numpy as np

from platepatrol import Briefing, Command, Observation, Sketch
from platepatrol.agents import starter

ANGLES = np.radians(np.arange(-90, 91))  # the beams that look ahead, from right to left
HALF_ROBOT = 0.1
KERB = 0.27  # pedestrians wait nearer the road's middle than this, and trees stand farther off
STOP_AT = 0.3
CLEARING_TIME, SAFE_TIME = 0.1, 1.5  # seconds after a crossing
PATIENCE = 5.5  # seconds; what has not crossed by then is no pedestrian
MEMORY = 2.0  # seconds, in case the beams slip past one who is turning about


class LidarAgent(starter.MyAgent):
    sensors = ("lidar",)

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.frame_time = briefing.frame_time
        self.seconds_waited = 0.0
        self.crossed_at = self.seen_at = self.moved_at = -np.inf
        self.is_waiting = False

    def act(self, observation: Observation) -> Command:
        ranges, time = np.roll(observation["lidar"], 90)[: len(ANGLES)], float(observation["time"])
        ahead, left = ranges * np.cos(ANGLES), ranges * np.sin(ANGLES)
        is_person = narrow_things(ranges) & (ahead > HALF_ROBOT) & (abs(left) < KERB)
        if (is_person & (ahead < STOP_AT + 0.1) & (abs(left) < HALF_ROBOT)).any():
            self.crossed_at = time
        if (is_person & (ahead < STOP_AT) & (ahead > STOP_AT - 0.1)).any():
            self.seen_at = time

        if not self.is_waiting:
            self.moved_at = time
        elif time - self.moved_at > PATIENCE:
            self.crossed_at, self.moved_at = time - CLEARING_TIME, time

        # One who has just crossed stays at the kerb for a while, and that is the time to go.
        is_safe = CLEARING_TIME < time - self.crossed_at < SAFE_TIME
        is_at_crosswalk = time - self.seen_at < (MEMORY if self.is_waiting else 0.01)
        is_blocked = ((ahead < 0.2) & (abs(left) < HALF_ROBOT)).any()
        self.is_waiting = bool(is_blocked or (is_at_crosswalk and not is_safe))
        # The starter drives by the clock, so its clock stops while it waits.
        command = super().act(observation | {"time": time - self.seconds_waited})
        if not self.is_waiting:
            return command
        self.seconds_waited += self.frame_time
        return Command(report=command.report)

    def draw(self, sketch: Sketch) -> None:
        sketch.text("Waiting for a pedestrian" if self.is_waiting else "The way is clear")


def narrow_things(ranges: np.ndarray) -> np.ndarray:
    """Which beams meet something as narrow as a person, that stands clear of what is behind it."""
    found = np.zeros(len(ranges), bool)
    steps = np.diff(ranges)
    jumps = np.flatnonzero(abs(steps) > 0.04)
    for first, last in pairwise(jumps):
        width = ranges[last] * (ANGLES[last] - ANGLES[first])
        found[first + 1 : last + 1] = steps[first] < 0 < steps[last] and width < 0.05
    return found
