"""Enter the policy from `train_ppo.py` in the competition.

    platepatrol run examples/ppo_agent.py

The policy drives on a shrunken copy of the camera, and the shipped reader reads the plates. It
has never met traffic, and chooses its own way at junctions, so it will not score in full.
"""

from pathlib import Path

import cv2
from stable_baselines3 import PPO

from platepatrol import Agent, Briefing, Command, Observation
from platepatrol.perception.plates import PlateReader

POLICY = Path(__file__).with_name("ppo_policy.zip")
MAX_SPEED, MAX_TURN = 1.5, 8.0  # what an action of 1 means
PACE = 0.4  # the same path, driven slowly enough to read from
FIRST_CORNER = 1.0  # seconds of turning left, since the panels face anticlockwise traffic
SECONDS = 20.0


class PpoAgent(Agent):
    # Square, like the policy's own camera, so that shrinking it gives the same view.
    camera_size = (720, 720)

    def reset(self, briefing: Briefing) -> None:
        self.policy = PPO.load(POLICY)
        self.reader = PlateReader()

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], observation["time"]
        if time < FIRST_CORNER:
            return Command(0.5, 1.45)
        small = cv2.resize(image, (84, 84), interpolation=cv2.INTER_AREA)
        (speed, turn), _ = self.policy.predict(small, deterministic=True)
        sure = [plate for plate in self.reader.read(image) if plate.confidence > 0.9]
        report = (sure[0].stall, sure[0].text) if sure and sure[0].stall else None
        return Command(PACE * MAX_SPEED * speed, PACE * MAX_TURN * turn, report, time > SECONDS)
