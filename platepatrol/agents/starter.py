"""My Plate Patrol agent. It follows the outer loop and reads the plates that it passes.

Points still to win: it does not wait for pedestrians, and never visits the inner loop.
"""

import cv2
import numpy as np

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.core.errors import InputError
from platepatrol.perception.plates import PlateReader

SPEED = 0.42  # m/s
AHEAD = 0.1094  # metres from the camera to where it looks at the road
EDGE = 0.1093  # metres to the right, where the road's edge is when it drives straight
STEERING = 2.915  # rad/s when that edge has come to the middle
FIRST_CORNER = 1.35  # seconds to turn out of the connector
LAP_TIME = 25.7


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.reader = PlateReader()
        self.pace = min(briefing.max_speed / SPEED, briefing.max_turn / 3, 1)  # for a slow robot
        x, y = briefing.camera.to_image([briefing.camera_ahead + AHEAD] * 2, [0, -EDGE])
        self.middle, self.edge, self.row = round(x[0]), round(x[1]), round(y[1])
        if not (0 <= self.middle < self.edge < 1280 and 0 <= self.row < 720):
            raise InputError(
                "The road's edge is out of view. Raise AHEAD, or aim the camera at it."
            )

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], observation["time"] * self.pace  # RGB, and seconds

        # See: the road is one shade of grey.
        self.road = cv2.inRange(image, np.array([75, 75, 75]), np.array([95, 95, 95]))
        columns = np.flatnonzero(self.road[self.row])

        # Steer: turn left on to the loop, then keep the road's right edge in its place.
        self.turn = 2.0
        if time < FIRST_CORNER:
            self.turn = 1.15
        elif len(columns):
            error = (self.edge - columns[-1]) / (self.edge - self.middle)
            self.turn = np.clip(STEERING * error, -1, 3)

        # Report: the last word on a stall counts, so each closer look replaces the one before.
        report = None
        for plate in self.reader.guess(image)[:1]:
            if plate.stall and plate.confidence > 0.9:
                report = (plate.stall, plate.text)

        return Command(SPEED * self.pace, self.turn * self.pace, report, finished=time > LAP_TIME)

    def draw(self, sketch: Sketch) -> None:
        """What `--watch` and `--video` show over the camera."""
        sketch.mask(self.road, (0, 160, 255))
        sketch.line([(0, self.row), (1280, self.row)])
        sketch.text(f"Turning at {self.turn:+.1f} rad/s")
