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
TURNED_ROUND = -2.5  # radians to the left, in all
SECONDS = 20.0


class PpoAgent(Agent):
    # Square, like the policy's own camera, so that shrinking it gives the same view.
    camera_size = (720, 720)

    def reset(self, briefing: Briefing) -> None:
        self.policy = PPO.load(POLICY)
        self.reader = PlateReader()
        self.frame_time = briefing.frame_time
        self.turned, self.hand = 0.0, 1

    def act(self, observation: Observation) -> Command:
        image, time = observation["camera"], observation["time"]
        if time < FIRST_CORNER:
            return Command(0.5, 1.45)
        # A policy may learn to lap only clockwise. In a mirror, it then laps the other way.
        if self.turned < TURNED_ROUND:
            self.hand = -1
        small = cv2.resize(image, (84, 84), interpolation=cv2.INTER_AREA)[:, :: self.hand].copy()
        action, _ = self.policy.predict(small, deterministic=True)
        speed, turn = PACE * MAX_SPEED * action[0], PACE * MAX_TURN * action[1] * self.hand
        self.turned += turn * self.frame_time
        sure = [plate for plate in self.reader.guess(image) if plate.confidence > 0.9]
        report = (sure[0].stall, sure[0].text) if sure and sure[0].stall else None
        return Command(speed, turn, report, time > SECONDS)
