"""The whole pipeline: a cloud is cut into objects, and each gets a label, a centroid and a box."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from platepatrol.core.errors import InputError
from platepatrol.perception.clouds.classifier import CloudClassifier
from platepatrol.perception.clouds.cloud import Cloud, Indices, Points, subsample
from platepatrol.perception.clouds.clusters import NOISE, dbscan, k_means, members
from platepatrol.perception.clouds.filters import voxel_grid, within
from platepatrol.perception.clouds.layout import Layout, find_objects
from platepatrol.perception.clouds.outliers import inliers
from platepatrol.perception.clouds.planes import Plane
from platepatrol.perception.clouds.settings import TABLE, Settings

FARTHEST = 1e8  # metres from the origin; map coordinates stay below it
WIDEST = 4000  # cluster distances across the bulk of a scene: 80 m by default, or 8 cm in mm

_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class Segments:
    """A cloud cut into objects, which have no labels yet."""

    objects: list[Indices]
    """For each object, the indices of its points in the whole cloud. The largest comes first."""
    support: Plane | None
    """The plane that the objects stand on, facing up, or None if there is none."""
    left_after: dict[str, int]
    """The number of points that were left after each stage."""


def segment(cloud: Cloud, settings: Settings = TABLE) -> Segments:
    """Cut a cloud into objects: crop it, thin it, remove outliers and planes, and cluster it."""
    inside = within(cloud.points, settings.crops, cloud.viewpoint)
    cropped = cloud.points.compress(inside, axis=0) if settings.crops else cloud.points
    check_scale(cropped, settings)
    voxels, owners = (
        voxel_grid(cropped, settings.voxel)
        if settings.voxel
        else (cropped, np.arange(len(cropped)))
    )
    kept = np.arange(len(voxels))
    if settings.neighbours:
        kept = kept[inliers(voxels, settings.neighbours, settings.sigmas)]
    counts = np.bincount(owners)[kept]
    scene, support, clusters = find_objects(
        Layout(voxels.take(kept, axis=0), counts, cloud.viewpoint, settings)
    )
    labels = np.full(len(voxels), NOISE)
    for number, cluster in enumerate(clusters):
        labels[kept[cluster.members]] = number
    if settings.count:
        labels[labels != NOISE] = k_means(voxels[labels != NOISE], settings.count)

    in_objects = np.flatnonzero((labels != NOISE).take(owners))
    places = np.flatnonzero(inside)[in_objects] if settings.crops else in_objects
    objects = sorted(
        (places[m] for m in members(labels[owners[in_objects]])), key=len, reverse=True
    )
    stages = {"crop": cropped, "voxel grid": voxels, "outliers": kept, "planes": kept[scene.free]}
    left_after = {stage: len(left) for stage, left in stages.items()}
    return Segments(objects, support.plane if support else None, left_after)


def check_scale(points: Points, settings: Settings = TABLE) -> None:
    if not len(points):
        return
    if (farthest := max(points.max(), -points.min())) > FARTHEST:
        raise InputError(f"A point is {farthest:.3g} m away. Crop the cloud, or check its units.")
    sample = np.sort(subsample(points, 200), axis=0)
    spread = (sample[-1 - len(sample) // 20] - sample[len(sample) // 20]).max()
    if spread > WIDEST * settings.cluster_distance:
        raise InputError(
            f"The cloud is {spread:,.0f} m across. If it is in millimetres, add --units mm; "
            "if not, crop it or raise --cluster-distance."
        )


@dataclass(frozen=True, eq=False)
class FoundObject:
    """One object in a cloud."""

    label: str | None
    """What the object is, or None if the model does not know it."""
    indices: Indices
    """The indices of the object's points in the cloud."""
    centroid: Points
    """The mean of the object's points, in metres. They lie on the side that was seen."""
    box: Points
    """The lowest and highest corners of a box along the cloud's axes, as (2, 3) metres."""

    def summary(self) -> dict[str, Any]:
        """The object as `platepatrol segment --json` prints it."""
        return {
            "label": self.label,
            "points": len(self.indices),
            "centroid": self.centroid.round(_DECIMALS).tolist(),
            "box": self.box.ravel().round(_DECIMALS).tolist(),
        }


@dataclass(frozen=True, eq=False)
class Findings:
    """All that was found in one cloud."""

    objects: list[FoundObject]
    """The objects, of which those with the most points come first."""
    support: Plane | None
    """The plane that the objects stand on, facing up, or None if there is none."""
    left_after: dict[str, int]
    """The number of points that were left after each stage."""


class ObjectFinder:
    """Finds and labels the objects in clouds, by default with the shipped classifier."""

    def __init__(
        self, settings: Settings = TABLE, classifier: CloudClassifier | None = None
    ) -> None:
        self.settings = settings
        self.classifier = classifier or CloudClassifier.load()

    def find(self, cloud: Cloud) -> Findings:
        """Segment a cloud, and give each object its label, centroid and box."""
        segments = segment(cloud, self.settings)
        objects = [_measured(self.classifier.label(cloud[i]), i, cloud) for i in segments.objects]
        if self.settings.join_distance and not self.settings.count:
            objects = self._joined(objects, segments.support, cloud)
        return Findings(objects, segments.support, segments.left_after)

    def _joined(
        self, pieces: list[FoundObject], support: Plane | None, cloud: Cloud
    ) -> list[FoundObject]:
        """Join nearby pieces that have one label, such as a tree's crown and its trunk."""
        objects = [piece for piece in pieces if piece.label is None]
        for label in sorted({piece.label for piece in pieces if piece.label}):
            alike = [piece for piece in pieces if piece.label == label]
            places = np.array([piece.centroid for piece in alike])
            if support:
                places -= np.outer(support.heights(places), support.normal)
            for group in members(dbscan(places, self.settings.join_distance)):
                indices = np.concatenate([alike[n].indices for n in group])
                objects.append(_measured(label, indices, cloud))
        return sorted(objects, key=lambda found: -len(found.indices))


def _measured(label: str | None, indices: Indices, cloud: Cloud) -> FoundObject:
    columns = cloud.points.take(indices, axis=0).T.copy()
    box = np.array([columns.min(axis=1), columns.max(axis=1)])
    return FoundObject(label, indices, columns.mean(axis=1), box)
