"""What a view of the town shows, from its object ids."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.optics import Camera
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.worlds.tracks import Track, TrackSource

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
"""The classes of the boxes in a shipped town. YOLO counts them from 0, and COCO from 1."""


@dataclass(frozen=True)
class Visible:
    """An entity that shows in a picture."""

    name: str
    label: str
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, round the pixels that show."""
    ids: NDArray[np.int32]
    is_own: NDArray[np.bool_]
    """For each object id, whether it is a part of this entity."""

    def mask(self) -> Image:
        left, top, right, bottom = self.box
        mask = np.zeros(self.ids.shape, np.uint8)
        mask[top:bottom, left:right] = self.is_own[self.ids[top:bottom, left:right]]
        return mask


def classes_on(track: TrackSource) -> tuple[str, ...]:
    """`CLASSES`, and then the labels of any other props and movers that a track has."""
    entities = track.entities if isinstance(track, Track) else ()
    others = {entity.category(entity.pose[:2], 0) for entity in entities} - {None, *CLASSES}
    return (*CLASSES, *sorted(map(str, others)))


def visible_objects(ids: NDArray[np.int32], graphics: Graphics, camera: Camera) -> list[Visible]:
    """The entities that get a box, in the frame that is shown. A car includes its panel."""
    model, owners = graphics.model, graphics.scene.owners + 1
    phases = dict(zip(model.signals, graphics.frame.phases.tolist(), strict=True))
    # By runs along the rows, of which there are a hundredth as many as there are pixels.
    begins = np.ones(ids.shape, np.bool_)
    np.not_equal(ids[:, 1:], ids[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    rows, lefts = np.divmod(starts, ids.shape[1])
    rights = lefts + np.diff(starts, append=ids.size)
    run_owners = owners[ids.ravel()[starts]]
    found = []
    for index in np.flatnonzero(np.bincount(run_owners)[1:]).tolist():
        entity = model.entities[index]
        if label := entity.category(
            camera.position[:2], phases[entity.signal] if entity.signal else 0
        ):
            own = np.flatnonzero(run_owners == index + 1)
            left, right = int(lefts[own].min()), int(rights[own].max())
            box = left, int(rows[own[0]]), right, int(rows[own[-1]]) + 1
            found.append(Visible(model.world.names[index], label, box, ids, owners == index + 1))
    return found
