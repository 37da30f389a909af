"""From a cloud to the points of each object in it."""

from dataclasses import dataclass

import numpy as np

from platepatrol.errors import InputError
from platepatrol.perception.clouds.cloud import Cloud, Indices, Points, sample_of
from platepatrol.perception.clouds.clusters import NOISE, dbscan, k_means, members
from platepatrol.perception.clouds.filters import voxel_grid, within
from platepatrol.perception.clouds.outliers import inliers
from platepatrol.perception.clouds.planes import Plane
from platepatrol.perception.clouds.settings import TABLE, Settings
from platepatrol.perception.clouds.support import remove_surfaces, standing

FARTHEST = 1e8
"""Metres from the origin. Map coordinates stay below it."""
WIDEST = 4000
"""Cluster distances across the bulk of a scene: 80 m by default, or 8 cm in millimetres."""
MAX_OBJECTS = 5000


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
    surfaces, free = remove_surfaces(voxels.take(kept, axis=0), settings)
    loose = kept[free]

    found = dbscan(voxels[loose], settings.cluster_distance, settings.core_points)
    found[np.bincount(found + 1)[found + 1] < settings.min_points] = NOISE
    clusters = [loose[cluster] for cluster in members(found)]
    if len(clusters) > MAX_OBJECTS:
        raise InputError(
            f"The cloud falls into over {MAX_OBJECTS:,} pieces. Crop it, or raise the cluster "
            "distance or the least number of points."
        )
    support, stands = standing([voxels[c] for c in clusters], surfaces, cloud.viewpoint, settings)
    labels = np.full(len(voxels), NOISE)
    for number in np.flatnonzero(stands):
        labels[clusters[number]] = number
    if settings.count:
        labels[labels != NOISE] = k_means(voxels[labels != NOISE], settings.count)

    in_objects = np.flatnonzero((labels != NOISE).take(owners))
    places = np.flatnonzero(inside)[in_objects] if settings.crops else in_objects
    objects = sorted(
        (places[m] for m in members(labels[owners[in_objects]])), key=len, reverse=True
    )
    stages = {"crop": cropped, "voxel grid": voxels, "outliers": kept, "planes": loose}
    return Segments(objects, support, {stage: len(left) for stage, left in stages.items()})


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
