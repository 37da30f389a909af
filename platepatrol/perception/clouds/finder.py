"""The whole pipeline: a cloud in, and each object's label, centroid and box out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from platepatrol.perception.clouds.classifier import CloudClassifier
from platepatrol.perception.clouds.cloud import Cloud, Indices, Points
from platepatrol.perception.clouds.clusters import dbscan, members
from platepatrol.perception.clouds.planes import Plane
from platepatrol.perception.clouds.segmentation import segment
from platepatrol.perception.clouds.settings import TABLE, Settings

_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class FoundObject:
    label: str | None
    """None if the model does not know it."""
    indices: Indices
    """Of its points in the cloud."""
    centroid: Points
    """The mean of those, which lie on the side that was seen."""
    box: Points
    """The lowest corner and the highest, along the cloud's axes."""

    def summary(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "points": len(self.indices),
            "centroid": self.centroid.round(_DECIMALS).tolist(),
            "box": self.box.ravel().round(_DECIMALS).tolist(),
        }


@dataclass(frozen=True, eq=False)
class Findings:
    objects: list[FoundObject]
    """Those with the most points come first."""
    support: Plane | None
    left_after: dict[str, int]
    """The number of points after each stage."""


class ObjectFinder:
    def __init__(
        self, settings: Settings = TABLE, classifier: CloudClassifier | None = None
    ) -> None:
        self.settings = settings
        self.classifier = classifier or CloudClassifier.load()

    def find(self, cloud: Cloud) -> Findings:
        segments = segment(cloud, self.settings)
        objects = [_measured(self.classifier.label(cloud[i]), i, cloud) for i in segments.objects]
        if self.settings.join_distance and not self.settings.count:
            objects = self._joined(objects, segments.support, cloud)
        return Findings(objects, segments.support, segments.left_after)

    def _joined(
        self, pieces: list[FoundObject], support: Plane | None, cloud: Cloud
    ) -> list[FoundObject]:
        """A tree's crown may be cut off from its trunk, and a car's roof from its side."""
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
