"""The baseline that any agent should beat."""

import random

from platepatrol.agents.interface import Agent, Briefing, Command, Observation
from platepatrol.core.plates import PLATE_SLOTS

CHANGE_CHANCE = 0.15
REPORT_CHANCE = 0.02
FINISH_CHANCE = 0.003


class RandomAgent(Agent):
    """Drives, guesses and finishes at random, without looking."""

    camera_size = (160, 90)

    def reset(self, briefing: Briefing) -> None:
        self._stalls = briefing.stalls
        self._speed = self._turn = 0.0

    def act(self, observation: Observation) -> Command:
        if random.random() < CHANGE_CHANCE:
            self._speed, self._turn = random.uniform(-0.3, 0.8), random.uniform(-3, 3)
        report = None
        if self._stalls and random.random() < REPORT_CHANCE:
            report = random.choice(self._stalls), "".join(map(random.choice, PLATE_SLOTS))
        return Command(self._speed, self._turn, report, finished=random.random() < FINISH_CHANCE)
