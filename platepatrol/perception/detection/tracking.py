"""Keeping each object's identity through a video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from platepatrol.core.arrays import Floats, Image
from platepatrol.perception.boxes import Detection, box_iou
from platepatrol.perception.detection.detectors import Detector, VideoDetector

PATIENCE = 12  # frames that an object may go unseen, as behind a tree, and keep its identity

_MIN_IOU = 0.1  # low, because a new track has no velocity yet to predict by
_VELOCITY_GAIN = 0.4  # of each innovation; more would follow the boxes' jitter

Tracked = dict[int, Detection]
"""A frame's detections by identity, which counts from 1."""


@dataclass
class _Track:
    label: str
    box: Floats
    velocity: Floats  # pixels a frame, across and down
    unseen: int = 0
    sightings: int = 1

    def correct(self, box: Floats) -> None:
        innovation = (box - self.box).reshape(2, 2).mean(axis=0)
        gain = max(1 / self.sightings, _VELOCITY_GAIN)
        self.velocity = self.velocity + gain * innovation / self.unseen
        self.box, self.unseen, self.sightings = box, 0, self.sightings + 1


class Tracker:
    """Gives each object an identity through a video. It never moves a box, so it adds no lag."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._identities = count(1)

    def update(self, detections: Sequence[Detection]) -> Tracked:
        """Take the next frame's detections, and return them by identity, which counts from 1."""
        self._tracks = {n: track for n, track in self._tracks.items() if track.unseen <= PATIENCE}
        for track in self._tracks.values():
            track.box, track.unseen = track.box + np.tile(track.velocity, 2), track.unseen + 1
        matched = self._match(detections)
        tracked = {}
        for index, detection in enumerate(detections):
            box = np.array(detection.box, np.float64)
            if identity := matched.get(index):
                self._tracks[identity].correct(box)
            else:
                identity = next(self._identities)
                self._tracks[identity] = _Track(detection.label, box, np.zeros(2))
            tracked[identity] = detection
        return dict(sorted(tracked.items()))

    def _match(self, detections: Sequence[Detection]) -> dict[int, int]:
        """Match detections to tracks, best IoU first. Return identities by detection index."""
        identities = list(self._tracks)
        ious = box_iou([d.box for d in detections], [t.box for t in self._tracks.values()])
        matched: dict[int, int] = {}
        pairs = np.argwhere(ious >= _MIN_IOU).tolist()
        for index, column in sorted(pairs, key=lambda pair: -ious[pair[0], pair[1]]):
            identity = identities[column]
            is_free = index not in matched and identity not in matched.values()
            if is_free and self._tracks[identity].label == detections[index].label:
                matched[index] = identity
        return matched


def follow(detector: Detector) -> Callable[[Image], Tracked]:
    """Make a function that detects and tracks the objects in each frame of one video, in order."""
    stateful = detector.for_video() if isinstance(detector, VideoDetector) else detector
    tracker = Tracker()
    return lambda rgb: tracker.update(stateful.detect(rgb))
