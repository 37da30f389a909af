"""Scoring detections against the truth, by COCO's rules at one overlap."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from platepatrol.perception.boxes import Detection, box_iou

_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Scores:
    """How well some detections match the truth."""

    hits: int
    """The number of detections that matched an object."""
    false_alarms: int
    """The number of detections that matched none."""
    objects: int
    """The number of objects that there were to find."""
    average_precision: dict[str, float]
    """The average precision, from 0 to 1, for each label that the truth has."""

    @property
    def precision(self) -> float:
        """The fraction of the detections that matched an object."""
        return self.hits / max(self.hits + self.false_alarms, 1)

    @property
    def recall(self) -> float:
        """The fraction of the objects that were found."""
        return self.hits / max(self.objects, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.hits / max(self.hits + self.false_alarms + self.objects, 1)

    @property
    def mean_average_precision(self) -> float:
        """The mean of the labels' average precisions (mAP)."""
        return sum(self.average_precision.values()) / max(len(self.average_precision), 1)


def score_detections(
    truths: Iterable[Sequence[Detection]],
    detections: Iterable[Sequence[Detection]],
    *,
    min_height: float = 0,
    min_overlap: float = 0.5,
    min_score: float = 0,
) -> Scores:
    """Score detections against the truth. Each has a list for each frame, and a match needs the
    same label and an IoU of `min_overlap`.

    An object lower than `min_height` pixels need not be found. A detection is passed over if it
    matches such an object, or matches nothing and is that low itself. One that scores under
    `min_score` counts only towards the average precision.
    """
    objects: Counter[str] = Counter()
    verdicts: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    for truth, found in zip(truths, detections, strict=True):
        objects.update(thing.label for thing in truth if _height(thing) >= min_height)
        for detection, is_hit in _matched(truth, found, min_height, min_overlap):
            verdicts[detection.label].append((detection.score, is_hit))
    counted = Counter(is_hit for score, is_hit in chain(*verdicts.values()) if score >= min_score)
    precisions = {k: _average_precision(verdicts[k], count) for k, count in sorted(objects.items())}
    return Scores(counted[True], counted[False], objects.total(), precisions)


def _height(thing: Detection) -> float:
    return thing.box[3] - thing.box[1]


def _matched(
    truth: Sequence[Detection], found: Sequence[Detection], min_height: float, min_overlap: float
) -> Iterator[tuple[Detection, bool]]:
    """Each detection and whether it hit. The surest chooses first, and prefers what counts."""
    free = list(truth)
    for detection in sorted(found, key=lambda d: -d.score):
        ious = box_iou(detection.box, [thing.box for thing in free])[0]
        matches = [
            (_height(thing) >= min_height, iou, index)
            for index, (thing, iou) in enumerate(zip(free, ious, strict=True))
            if thing.label == detection.label and iou >= min_overlap
        ]
        if matches:
            counts, _, index = max(matches)
            del free[index]
            if counts:
                yield detection, True
        elif _height(detection) >= min_height:
            yield detection, False


def _average_precision(verdicts: list[tuple[float, bool]], objects: int) -> float:
    hits = np.cumsum([is_hit for _, is_hit in sorted(verdicts, key=lambda pair: -pair[0])])
    precision = np.append(hits / np.arange(1, len(hits) + 1), 0)
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_from_here[np.searchsorted(hits / objects, _RECALLS)].mean())
