"""Deciding what a picture is of, from what it shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from platepatrol.core.optics import Camera
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.walking.places import Thing

FARTHEST = 0.8
LEAST_SHARE = 0.002
"""Of the picture. Anything smaller is neither a subject nor a rival."""
MIDDLE = 0.7
"""The share of the picture's width in which a subject stands."""
RIVAL_DISTANCE = 1.5
"""Something of another kind must be so many times as far off as the subject."""


@dataclass(frozen=True)
class Subject:
    thing: Thing | None
    doubt: str = ""
    """Why there is none."""

    @property
    def label(self) -> str:
        return self.thing.label if self.thing else ""


def find_subject(
    things: Sequence[Thing], view: View, names: Sequence[str], camera: Camera
) -> Subject:
    """The nearest thing in the picture, if it is well framed and has no rival."""
    pixels = np.bincount(view.ids.ravel(), minlength=len(names))
    shares = dict(zip(names, pixels / view.ids.size, strict=True))

    def distance(thing: Thing) -> float:
        return math.dist(thing.place, camera.position[:2])

    shown = sorted(
        (t for t in things if sum(shares[name] for name in t.names) >= LEAST_SHARE), key=distance
    )
    if not shown:
        return Subject(None, "nothing is in view")
    nearest, *others = shown
    if distance(nearest) > FARTHEST:
        return Subject(None, f"the {nearest.label} is too far away")
    foot = (*nearest.place, 0.0)
    if not camera.sees(foot):
        return Subject(None, f"the foot of the {nearest.label} is out of the picture")
    if abs(camera.project(np.array(foot))[0] / camera.intrinsics.width - 0.5) > MIDDLE / 2:
        return Subject(None, f"the {nearest.label} is at the edge")
    for other in others:
        if other.label != nearest.label and distance(other) < RIVAL_DISTANCE * distance(nearest):
            return Subject(None, f"the {nearest.label} and the {other.label} are about as near")
    return Subject(nearest)
