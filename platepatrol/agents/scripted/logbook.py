"""Collecting the readings of each stall, and deciding what to report."""

from collections import defaultdict

from platepatrol.agents.scripted import course
from platepatrol.envs.actions import Report
from platepatrol.perception.plates import PlateVote, Reading

SURE_CONFIDENCE = 0.98
SURE_HEIGHT = 100
"""Pixels of panel, at which a plate's capitals are about eight high."""
READING_RANGE = (0.13, 0.55)
"""Metres before a panel. Nearer, it has slid out of the side of the view."""


class Logbook:
    def __init__(self) -> None:
        self._votes: dict[int, PlateVote] = defaultdict(PlateVote)

    def add(self, stall: int, readings: list[Reading]) -> Report | None:
        """Returns what to report. Saying a plate again is free, and the last word counts."""
        for reading in readings:
            if reading.stall == stall:
                self._votes[stall].add(reading)
                return stall, self._votes[stall].text
        return None

    def is_sure_of(self, stall: int) -> bool:
        vote = self._votes.get(stall)
        return (
            vote is not None
            and vote.confidence > SURE_CONFIDENCE
            and vote.closest_height > SURE_HEIGHT
        )


def stall_in_range(place: float) -> int | None:
    nearest, farthest = READING_RANGE
    return next(
        (stall for stall, panel in course.PANELS.items() if nearest < panel - place < farthest),
        None,
    )
