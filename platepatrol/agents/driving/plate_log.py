"""Reading the plates of the cars that the robot passes, and deciding what to report."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import Cell, Side
from platepatrol.envs.tasks.reports import Report
from platepatrol.envs.tasks.rules import READING_DISTANCE
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.plates import PlateReader, PlateVote, Reading
from platepatrol.perception.plates.panels import smear_of

READING_RANGE = (0.1, 0.43)
"""Metres from the camera to a panel. Nearer, it has slid out of the side of the view."""
MIN_CONFIDENCE, GOOD_CONFIDENCE = 0.05, 0.8
"""Thresholds for one reading. A windscreen that is taken for a panel has less than the minimum."""
MAX_SMEAR = 0.05
"""Blur as a fraction of a panel's height. Beyond it the CNN is often sure but wrong."""
SURE_WHEN = ((0.995, 66, 2), (0.99, 90, 1), (0.9, 100, 3))
"""A plate is sure once its vote passes any (confidence, panel height in pixels, readings) here."""

_SLACK = (0.04, 0.11)  # metres round the middle of where a panel should be: along, and across
_FARTHEST = READING_DISTANCE - 0.05  # a panel far to one side is legible before a report can score

Bay = tuple[Cell, Side]
"""A parking bay: its tile, and the side of that tile on which it lies."""


@dataclass
class BayRecord:
    """The votes so far on one bay's plate and on its stall's number."""

    plate: PlateVote = field(default_factory=PlateVote)
    stalls: Counter[int] = field(default_factory=Counter)
    readings: int = 0
    is_sure: bool = False
    travel: Side | None = None
    """The direction of travel from which the panel was read well."""

    @property
    def stall(self) -> int:
        """The stall number with the most votes."""
        return self.stalls.most_common(1)[0][0]

    def add(self, reading: Reading, travel: Side) -> None:
        """Count a reading, and decide whether the plate is now sure."""
        vote, is_good = self.plate, reading.confidence > GOOD_CONFIDENCE
        vote.add(reading)
        self.stalls[reading.stall or 0] += round(vote.closest_height**2 * reading.confidence)
        self.readings += 1
        self.travel = travel if is_good else self.travel
        self.is_sure = (
            is_good
            and self.stalls[self.stall] > GOOD_CONFIDENCE * self.stalls.total()
            and any(
                vote.confidence > confidence
                and vote.closest_height > height
                and self.readings >= count
                for confidence, height, count in SURE_WHEN
            )
        )


class PlateLog:
    """Gathers each bay's readings over many frames, and queues the reports to make."""

    def __init__(self, camera: GroundCamera, reader: PlateReader) -> None:
        self._camera, self._reader = camera, reader
        self.entries: dict[Bay, BayRecord] = defaultdict(BayRecord)
        self.latest: list[Reading] = []
        self.has_seen_blur = False
        self._to_report: dict[int, str] = {}

    def read(
        self,
        image: Image,
        pose: Pose,
        bay: Bay,
        panel: Point,
        stalls: Collection[int],
        *,
        thorough: bool,
    ) -> None:
        """Read a bay's plate, looking only around the map position `panel`, for one of `stalls`."""
        ahead, left = pose.relative(*panel)
        reach = ahead - self._camera.ahead
        is_too_far = math.hypot(reach, left - self._camera.left) > _FARTHEST
        if is_too_far or not READING_RANGE[0] < reach < READING_RANGE[1]:
            return
        x, y = self._camera.to_image(
            ahead + _SLACK[0] * np.array([[-1], [1]]), left + _SLACK[1] * np.array([-1, 1])
        )
        x0, y0 = max(int(x.min()), 0), max(len(image) // 2 - 24, 0)
        crop = image[y0 : int(y.max()) + 16, x0 : max(int(x.max()), 0)]
        for reading in self._reader.guess(crop, stalls, thorough=thorough)[:1] if crop.size else ():
            if reading.confidence > MIN_CONFIDENCE and reading.corners is not None:
                entry = self.entries[bay]
                smear = smear_of(crop, reading.corners)
                self.has_seen_blur |= smear > MAX_SMEAR
                trust = min(MAX_SMEAR / smear, 1.0) ** 3
                entry.add(
                    replace(reading, confidence=reading.confidence * trust),
                    Side.nearest(pose.heading),
                )
                self._to_report[entry.stall] = entry.plate.text
                corners = reading.corners + np.array([x0, y0], np.float32)
                self.latest.append(replace(reading, corners=corners))

    def sure_stalls(self) -> set[int]:
        """The numbers of the stalls whose plates need no more reading."""
        return {e.stall for e in self.entries.values() if e.is_sure}

    def cars_found(self) -> int:
        """The number of bays that have been read at least once."""
        return sum(entry.readings > 0 for entry in self.entries.values())

    def next_report(self) -> Report | None:
        """Take a report from the queue. Repeating one is free, and the last for a stall counts."""
        return self._to_report.popitem() if self._to_report else None

    @property
    def has_more_to_report(self) -> bool:
        """Whether any report is still queued."""
        return bool(self._to_report)
