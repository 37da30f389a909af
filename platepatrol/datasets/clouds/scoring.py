"""Judging the whole pipeline against a frame's truth."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from platepatrol.datasets.clouds.frames import Frame
from platepatrol.perception.clouds import Findings

REACH = 1.0
"""Metres from the camera to the middle of what shows of a thing."""
LEAST_PIXELS = 50
"""Nearer things with so many pixels count, however much of them is hidden or out of frame."""


class Outcome(NamedTuple):
    truth: str
    verdict: Literal["right", "missed", "merged", "split", "unlabelled", "mislabelled", "false"]
    pixels: int


def judge(frame: Frame, findings: Findings) -> Iterator[Outcome]:
    """A verdict for each thing that counts, and "false" for each label given to scenery.

    A thing is right if one object holds over half of its points, is over half made of them and
    has its label, and no second labelled object is mostly made of them.
    """
    count, objects = len(frame.labels), findings.objects
    overlaps = np.reshape(
        [np.bincount(frame.owners[found.indices], minlength=count) for found in objects],
        (-1, count),
    )
    mostly = overlaps.argmax(axis=1)
    labelled = np.array([found.label is not None for found in objects], bool)
    for n in np.flatnonzero(labelled & (mostly == 0)):
        yield Outcome(frame.labels[0], "false", len(objects[n].indices))
    for thing, pixels in enumerate(np.bincount(frame.owners).tolist()):
        if thing == 0 or pixels < LEAST_PIXELS:
            continue
        if np.linalg.norm(frame.cloud.points[frame.owners == thing].mean(axis=0)) > REACH:
            continue
        truth, held = frame.labels[thing], overlaps[:, thing]
        if held.sum() <= pixels / 2:
            yield Outcome(truth, "missed", pixels)
        elif held.max() <= pixels / 2 or (labelled & (mostly == thing)).sum() > 1:
            yield Outcome(truth, "split", pixels)
        elif held.max() <= len((found := objects[held.argmax()]).indices) / 2:
            yield Outcome(truth, "merged", pixels)
        elif found.label is None:
            yield Outcome(truth, "unlabelled", pixels)
        else:
            yield Outcome(truth, "right" if found.label == truth else "mislabelled", pixels)
