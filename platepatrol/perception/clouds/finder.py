"""The whole pipeline: a cloud is cut into objects, which are labelled, measured and drawn."""

import colorsys
import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from platepatrol.core import drawing
from platepatrol.core.arrays import Colour, Floats, Image, Indices
from platepatrol.core.errors import InputError
from platepatrol.perception.clouds.classifier import CloudClassifier
from platepatrol.perception.clouds.cloud import Cloud, Points, subsample
from platepatrol.perception.clouds.clusters import NOISE, dbscan, k_means, members
from platepatrol.perception.clouds.filters import inliers, voxel_grid, within
from platepatrol.perception.clouds.layout import Layout, find_objects
from platepatrol.perception.clouds.planes import Plane
from platepatrol.perception.clouds.settings import TABLE, Settings

FARTHEST = 1e8  # metres from the origin; map coordinates stay below it
WIDEST = 4000  # cluster distances across the bulk of a scene: 80 m by default, or 8 cm in mm

_DECIMALS = 5

PICTURE_SIZE = (960, 600)
_ELEVATION = math.radians(25)

_GOLDEN_TURN = 0.381966  # each new hue lands far from all the earlier ones
_MARGIN = 1.35
_DOT = 3
_TEXT = 17
_MOST_CAPTIONS = 40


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
    if settings.voxel:
        voxels, owners = voxel_grid(cropped, settings.voxel)
    else:
        voxels, owners = cropped, np.arange(len(cropped))
    kept = np.arange(len(voxels))
    if settings.neighbours:
        kept = kept[inliers(voxels, settings.neighbours, settings.sigmas)]
    counts = np.bincount(owners)[kept]
    scene = Layout(voxels.take(kept, axis=0), counts, cloud.viewpoint, settings)
    scene, support, clusters = find_objects(scene)
    labels = np.full(len(voxels), NOISE)
    for number, cluster in enumerate(clusters):
        labels[kept[cluster.members]] = number
    if settings.count:
        labels[labels != NOISE] = k_means(voxels[labels != NOISE], settings.count)

    in_objects = np.flatnonzero((labels != NOISE).take(owners))
    places = np.flatnonzero(inside)[in_objects] if settings.crops else in_objects
    objects = [places[indices] for indices in members(labels[owners[in_objects]])]
    objects.sort(key=len, reverse=True)
    stages = {"crop": cropped, "voxel grid": voxels, "outliers": kept, "planes": kept[scene.free]}
    left_after = {stage: len(left) for stage, left in stages.items()}
    return Segments(objects, support.plane if support else None, left_after)


def check_scale(points: Points, settings: Settings = TABLE) -> None:
    """Raise InputError if the points are too far off, or too widely spread, to be in metres."""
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


def cluster_colour(number: int) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(0.08 + number * _GOLDEN_TURN, 0.7, 255)
    return round(red), round(green), round(blue)


def coloured_clusters(cloud: Cloud, findings: Findings) -> Cloud:
    """A cloud of the objects' points alone, in a colour for each object."""
    parts = [found.indices for found in findings.objects]
    palette = np.array([cluster_colour(n) for n in range(len(parts))], np.uint8).reshape(-1, 3)
    points = cloud.points[np.concatenate([np.empty(0, np.intp), *parts])]
    return Cloud(points, palette.repeat([len(part) for part in parts], axis=0), cloud.viewpoint)


def draw_findings(cloud: Cloud, findings: Findings, size: tuple[int, int] = PICTURE_SIZE) -> Image:
    """Draw a cloud with its objects boxed and named, from the sensor's side and a little above."""
    picture = np.full((size[1], size[0], 3), drawing.BACKGROUND, np.uint8)
    if not len(cloud):
        return picture
    clusters = coloured_clusters(cloud, findings)
    subject = clusters.points if len(clusters) else subsample(cloud.points, 2000)
    axes = _view_axes(subject.mean(axis=0) - cloud.viewpoint, findings)
    framed = subject @ axes[:2].T
    scale = min(size / np.maximum(_MARGIN * np.ptp(framed, axis=0), 1e-3))
    middle = (framed.min(axis=0) + framed.max(axis=0)) / 2
    seen = cloud.points @ axes.T
    pixels = ((seen[:, :2] - middle) * scale + np.divide(size, 2)).clip(-1, size).astype(int)

    own = np.full((len(cloud), 3), 170, np.uint8) if cloud.colours is None else cloud.colours
    colours = own // 2 + np.uint8(20)
    is_object = np.zeros(len(cloud), bool)
    for number, found in enumerate(findings.objects):
        is_object[found.indices] = True
        colours[found.indices] = own[found.indices] * 0.3 + np.multiply(cluster_colour(number), 0.7)
    shown = np.flatnonzero(((pixels >= 0) & (pixels <= np.subtract(size, _DOT))).all(axis=1))
    shown = shown[np.lexsort((-seen[shown, 2], is_object[shown]))]  # no wall hides an object
    # Of the dots that cover a pixel, the nearest has the highest rank.
    ranks = np.zeros(picture.shape[:2])
    np.maximum.at(ranks, (pixels[shown, 1], pixels[shown, 0]), np.arange(1, len(shown) + 1.0))
    covered = cv2.dilate(ranks, np.ones((_DOT, _DOT), np.uint8)).astype(int)
    picture[covered > 0] = colours[shown[covered[covered > 0] - 1]]

    for number, found in enumerate(findings.objects[:_MOST_CAPTIONS]):
        left, top = (pixels[found.indices].min(axis=0) - _DOT).tolist()
        corner = (pixels[found.indices].max(axis=0) + _DOT).tolist()
        cv2.rectangle(picture, (left, top), corner, cluster_colour(number))
        caption = f"{number + 1} {found.label or ''}"
        drawing.write(picture, caption, (left, top - _TEXT - 3), _TEXT, drawing.BRIGHT)
    return picture


def _view_axes(towards: Points, findings: Findings) -> Floats:
    """The picture's axes, as rows that point right, down and ahead."""
    is_ahead = towards[2] > np.hypot(*towards[:2])  # as in a camera's frame, where y points down
    usual_up = np.array([0.0, -1.0, 0.0] if is_ahead else [0.0, 0.0, 1.0])
    up = findings.support.normal if findings.support else usual_up
    right = np.cross(towards, up)
    if np.linalg.norm(right) < 1e-6:  # seen from straight above, so any side will do
        right = np.linalg.svd(up[None])[2][1]
    right /= np.linalg.norm(right)
    ahead = math.cos(_ELEVATION) * np.cross(up, right) - math.sin(_ELEVATION) * up
    return np.array([right, np.cross(ahead, right), ahead])
