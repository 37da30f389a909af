"""What a view of the town shows, from its object ids."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.optics import Camera
from platepatrol.envs.world.lights import lamp_for
from platepatrol.envs.world.stage import Stage
from platepatrol.envs.world.world import Moment

CLASSES = (
    "car",
    "pedestrian",
    "truck",
    "cone",
    "stop_sign",
    "red_light",
    "amber_light",
    "green_light",
)
"""YOLO counts them from 0, and COCO from 1."""

_LEAST_FACING = math.cos(math.radians(70))


@dataclass(frozen=True)
class Visible:
    name: str
    label: str
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, round the pixels that show."""
    ids: NDArray[np.int32]
    is_own: NDArray[np.bool_]
    """For each id."""

    def mask(self) -> Image:
        left, top, right, bottom = self.box
        mask = np.zeros(self.ids.shape, np.uint8)
        mask[top:bottom, left:right] = self.is_own[self.ids[top:bottom, left:right]]
        return mask


def visible_objects(
    ids: NDArray[np.int32], stage: Stage, camera: Camera, moment: Moment
) -> list[Visible]:
    """Those of `CLASSES`. A car includes its panel."""
    names = stage.scene.names
    index_of = {name: index for index, name in enumerate(names)}
    owners = np.array([index_of[name.replace("panel", "car")] for name in names])
    # By runs along the rows, of which there are a hundredth as many as there are pixels.
    begins = np.ones(ids.shape, np.bool_)
    np.not_equal(ids[:, 1:], ids[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    rows, lefts = np.divmod(starts, ids.shape[1])
    rights = lefts + np.diff(starts, append=ids.size)
    run_owners = owners[ids.ravel()[starts]]
    found = []
    for index in np.flatnonzero(np.bincount(run_owners)):
        if (label := _kind(names[index], stage, camera, moment)) in CLASSES:
            own = np.flatnonzero(run_owners == index)
            left, right = int(lefts[own].min()), int(rights[own].max())
            box = left, int(rows[own[0]]), right, int(rows[own[-1]]) + 1
            found.append(Visible(names[index], label, box, ids, owners == index))
    return found


def _kind(name: str, stage: Stage, camera: Camera, moment: Moment) -> str:
    """A sign or a light counts only from where it can be read."""
    if not (pose := stage.signs.get(name)):
        return name.split()[0]
    ahead, left = pose.relative(*camera.position[:2])
    if ahead < _LEAST_FACING * math.hypot(ahead, left):
        return ""
    if name not in stage.lights:
        return "stop_sign"
    junction, travel = stage.lights[name]
    return f"{lamp_for(travel, moment.lights[junction]).name.lower()}_light"
