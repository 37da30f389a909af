"""Deciding what a picture is of, from what it shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Point
from platepatrol.core.optics import Camera
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model, World
from platepatrol.envs.engine.state import State

FARTHEST = 0.8
LEAST_FRACTION = 0.002
"""Anything that fills less of the picture is neither a subject nor a rival."""
MIDDLE = 0.7
"""The fraction of the picture's width in which a subject stands."""
RIVAL_DISTANCE = 1.5
"""Something of another kind must be so many times as far off as the subject."""


SCENERY = frozenset({"wall", "hills", "cone", "pole", "sign", "light"})
"""The labels of the entities that no picture is of."""


class Thing(NamedTuple):
    """Something that a picture can be of."""

    label: str
    entity: int
    place: Point
    radius: float
    """Metres round its place that a walker cannot enter."""


@dataclass(frozen=True)
class Subject:
    """What a picture is of, or why it has no clear subject."""

    thing: Thing | None
    doubt: str = ""

    @property
    def label(self) -> str:
        return self.thing.label if self.thing else ""


def labels_on(source: Any) -> tuple[str, ...]:
    """The subjects that every episode in a world, or from a generator of towns, has."""
    if not isinstance(source, World):  # not every generated town has a truck
        return "Car", "Pedestrian", "Tree"
    if labels := {entity.label for entity in source.entities} - SCENERY:
        return tuple(sorted(label.capitalize() for label in labels))
    raise InputError("This track has nothing to take pictures of. Use another, such as classic.")


def things_in(state: State, env: int) -> list[Thing]:
    """Everything that a picture can be of, where it is now."""
    places = dict(zip(state.model.movers, state.mover_poses[env, :, :2].tolist(), strict=True))
    things = state.model.derived(_things)
    return [t._replace(place=places[t.entity]) if t.entity in places else t for t in things]


def _things(model: Model) -> list[Thing]:
    return [
        Thing(entity.label.capitalize(), index, entity.pose[:2], entity.size[0] / 2)
        for index, entity in enumerate(model.entities)
        if entity.label not in SCENERY
    ]


def find_subject(things: Sequence[Thing], graphics: Graphics, camera: Camera) -> Subject:
    """The nearest thing in the camera's picture, if it is well framed and has no rival."""
    ids, owners = np.empty(camera.shape, np.int32), graphics.scene.owners
    graphics.renderer.draw(camera, ids=ids)
    pixels = np.bincount(ids.ravel(), minlength=len(owners))
    fractions = np.bincount(owners + 1, pixels / ids.size)[1:].tolist()

    def distance(thing: Thing) -> float:
        return math.dist(thing.place, camera.position[:2])

    shown = sorted((t for t in things if fractions[t.entity] >= LEAST_FRACTION), key=distance)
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
