"""My Plate Patrol agent. It follows the outer loop and reads the plates that it passes.

Points still to win: it does not wait for pedestrians, and never visits the inner loop.
"""

import cv2
import numpy as np

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.perception.plates import PlateReader

SPEED = 0.42  # m/s
STEERING = 0.011  # rad/s for each pixel that the road's edge is out of place
ROW = 560  # of the image: about 0.11 m ahead of the camera
MIDDLE = 640
EDGE = 265  # pixels from the middle to the road's edge on that row, when driving straight
FIRST_CORNER = 1.35  # seconds to turn out of the connector
LAP_TIME = 25.7


class MyAgent(Agent):
    def reset(self, briefing: Briefing) -> None:
        self.reader = PlateReader()

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], observation["time"]  # RGB, and seconds

        # See: the road is one shade of grey.
        self.road = cv2.inRange(image, np.array([75, 75, 75]), np.array([95, 95, 95]))
        columns = np.flatnonzero(self.road[ROW])

        # Steer: turn left on to the loop, then keep the road's right edge in its place.
        self.turn = 2.0
        if time < FIRST_CORNER:
            self.turn = 1.15
        elif len(columns):
            self.turn = np.clip(STEERING * (MIDDLE + EDGE - columns[-1]), -1, 3)

        # Report: the last word on a stall counts, so each closer look replaces the one before.
        report = None
        for plate in self.reader.guess(image)[:1]:
            if plate.stall and plate.confidence > 0.9:
                report = (plate.stall, plate.text)

        return Command(SPEED, self.turn, report, finished=time > LAP_TIME)

    def draw(self, sketch: Sketch) -> None:
        """What `--watch` and `--video` show over the camera."""
        sketch.mask(self.road, (0, 160, 255))
        sketch.line([(0, ROW), (1280, ROW)])
        sketch.text(f"Turning at {self.turn:+.1f} rad/s")
