"""From a cloud to the points of each object in it."""

from dataclasses import dataclass

import numpy as np

from platepatrol.core.errors import InputError
from platepatrol.perception.clouds.cloud import Cloud, Indices, Points, sample_of
from platepatrol.perception.clouds.clusters import NOISE, k_means, members
from platepatrol.perception.clouds.filters import voxel_grid, within
from platepatrol.perception.clouds.layout import Layout, find_objects
from platepatrol.perception.clouds.outliers import inliers
from platepatrol.perception.clouds.planes import Plane
from platepatrol.perception.clouds.settings import TABLE, Settings

FARTHEST = 1e8
"""Metres from the origin. Map coordinates stay below it."""
WIDEST = 4000
"""Cluster distances across the bulk of a scene: 80 m by default, or 8 cm in millimetres."""


@dataclass(frozen=True, eq=False)
class Segments:
    objects: list[Indices]
    """Into the whole cloud, not its voxels. The largest comes first."""
    support: Plane | None
    """What they stand on, facing up."""
    left_after: dict[str, int]
    """The number of points after each stage."""


def segment(cloud: Cloud, settings: Settings = TABLE) -> Segments:
    """Crop, voxel grid, outlier removal, planes and clusters."""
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
    sample = np.sort(sample_of(points, 200), axis=0)
    spread = (sample[-1 - len(sample) // 20] - sample[len(sample) // 20]).max()
    if spread > WIDEST * settings.cluster_distance:
        raise InputError(
            f"The cloud is {spread:,.0f} m across. If it is in millimetres, add --units mm; "
            "if not, crop it or raise --cluster-distance."
        )
