"""Telling the table or the ground, and the walls, from what stands there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from platepatrol.perception.clouds.cloud import Mask, Points, Vector
from platepatrol.perception.clouds.clusters import dbscan
from platepatrol.perception.clouds.filters import voxel_grid
from platepatrol.perception.clouds.planes import Plane, fit_plane
from platepatrol.perception.clouds.settings import Settings

FIRST_PLANE_SHARE = 0.25
"""Of the area asked of the others, since a scene may be cropped close round its objects."""
STEEPEST = math.radians(50)
"""Between a support's normal and the given up. A camera often looks down at 45 degrees."""
RIPPLE, RISING_SHARE = 2.0, 0.2
"""A cluster with less of itself so many plane distances up is the plane's own noise or warp."""
TOUCH = 3.0
"""Plane distances."""
SENSOR_SIDE_WEIGHT = 2.0
"""Only a hint, because a cloud in a world frame has lost its viewpoint."""


class Surface(NamedTuple):
    plane: Plane
    patches: Points
    """Its points, thinned out."""


def remove_surfaces(points: Points, settings: Settings) -> tuple[list[Surface], Mask]:
    """The large planes, fullest first, and which points are on none."""
    surfaces: list[Surface] = []
    free = np.ones(len(points), bool)
    cell = 2 * settings.cluster_distance
    while len(surfaces) < settings.planes:
        plane = fit_plane(points.compress(free, axis=0), settings.plane_distance)
        if plane is None:
            break
        on_it = free & (abs(plane.heights(points)) <= settings.plane_distance)
        surface = Surface(plane, voxel_grid(points.compress(on_it, axis=0), cell)[0])
        least = settings.plane_area * (1 if surfaces else FIRST_PLANE_SHARE)
        if _unbroken_area(surface, cell) < least:
            break
        surfaces.append(surface)
        free &= ~on_it
    return surfaces, free


def standing(
    clusters: Sequence[Points], surfaces: Sequence[Surface], viewpoint: Vector, settings: Settings
) -> tuple[Plane | None, list[bool]]:
    """The support, facing up, and whether each cluster is an object over it."""
    ripple = RIPPLE * settings.plane_distance
    kept = [
        all((abs(s.plane.heights(c)) > ripple).mean() >= RISING_SHARE for s in surfaces)
        for c in clusters
    ]
    sides = [Surface(side, s.patches) for s in surfaces for side in (s.plane, s.plane.flipped())]
    if settings.up is not None:
        up = np.array(settings.up) / math.hypot(*settings.up)
        sides = [side for side in sides if side.plane.normal @ up > math.cos(STEEPEST)]
    if not sides:
        return None, kept
    over = [_over(side, clusters, settings) & np.array(kept, bool) for side in sides]

    def load(side: int) -> float:
        plane = sides[side].plane
        # By square roots, so that several objects outweigh one large piece of furniture.
        weight = 1 + sum(
            math.sqrt(len(cluster))
            for cluster, is_over in zip(clusters, over[side], strict=True)
            if is_over and plane.heights(cluster).min() < TOUCH * settings.plane_distance
        )
        faces_sensor = plane.heights(np.array(viewpoint)) > settings.plane_distance
        return weight * (SENSOR_SIDE_WEIGHT if faces_sensor else 1)

    best = max(range(len(sides)), key=load)
    return sides[best].plane, over[best].tolist()


def _unbroken_area(surface: Surface, cell: float) -> float:
    """Of the largest patch, so that a slice through many objects does not pass for a wall."""
    flat = np.pad(surface.plane.flatten(surface.patches), ((0, 0), (0, 1)))
    cells, _ = voxel_grid(flat, cell)
    return float(np.bincount(dbscan(cells, 2 * cell), minlength=1).max() * cell**2)


def _over(surface: Surface, clusters: Sequence[Points], settings: Settings) -> Mask:
    plane, origin = surface.plane, surface.patches[0]
    outline = cv2.convexHull(plane.flatten(surface.patches - origin).astype(np.float32))
    middles = np.reshape([cluster.mean(axis=0) for cluster in clusters], (-1, 3))
    depths = [
        cv2.pointPolygonTest(outline, p, True) for p in plane.flatten(middles - origin).tolist()
    ]
    return (plane.heights(middles) > 0) & (np.array(depths) > -settings.overhang)
