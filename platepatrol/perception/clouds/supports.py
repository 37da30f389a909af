"""Judging which side of which surface holds things up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from platepatrol.core.arrays import Indices, Mask
from platepatrol.core.geometry import Vector
from platepatrol.perception.clouds.cloud import Points
from platepatrol.perception.clouds.planes import Surface
from platepatrol.perception.clouds.settings import Settings

STEEPEST = math.radians(50)  # from a support's normal to up; cameras often look down at 45 degrees
RISING_FRACTION = 0.2  # a cluster with less of itself clear of a surface is only noise or warp
TOUCH = 2.0  # plane distances, beyond a surface's thickness
INSET = 1.5  # plane distances; a box's sides meet its rim, but a table shows round what it holds
WIDEST_FOOT = 0.5  # of a surface's width, for a thing at its rim; a box's own side is wider
RIM_WEIGHT = 0.2  # for a cluster that touches a surface, but does not stand on it
LEVEL = 0.95  # the least cosine between two surfaces that are level with each other
LOWEST_TABLE = 0.35  # metres above a floor; anything lower is an object, whatever stands on it
WIDEST_LEVEL_TABLE = 1.0  # square metres, if it may as well be a wall; a larger needs no hint
FLOOR_WEIGHT = 0.25  # for a support that has a table over it, with things on that
SENSOR_SIDE_WEIGHT, CAMERA_UP_WEIGHT, WORLD_UP_WEIGHT = 2.0, 3.0, 8.0
"""These are only hints, because a cloud may be in any frame, and may have lost its viewpoint."""

_FOOT_SAMPLES, _BODY_SAMPLES = 16, 128


class Cluster(NamedTuple):
    """A group of linked points, with its `length` in metres."""

    members: Indices
    points: Points
    middle: Points
    length: float
    weight: float
    """The square root of its points before the voxel grid. So several objects outweigh one piece
    of furniture, and what is near the sensor outweighs the background."""


class Support(NamedTuple):
    """The case for one side of a surface being what holds the clusters up."""

    surface: Surface  # facing up
    is_over: Mask  # for each cluster, whether it is above the surface
    stands: Mask  # whether it also touches the surface, and is not its side or its leg
    loads: Points  # what it adds to the case, hints and all
    tilt_hint: float  # over 1 if it faces the way that is up in a camera's frame or a world's

    @property
    def is_loaded(self) -> bool:
        return bool(self.stands.any())


def possible_supports(
    surface: Surface, clusters: Sequence[Cluster], viewpoint: Vector, settings: Settings
) -> list[Support]:
    """The case for each of a surface's two sides that may face up."""
    sides = [surface, surface.flipped()]
    if settings.up is not None:
        up = np.array(settings.up) / math.hypot(*settings.up)
        sides = [side for side in sides if side.plane.normal @ up > math.cos(STEEPEST)]
    if not sides:
        return []
    middles = np.reshape([cluster.middle for cluster in clusters], (-1, 3))
    is_inside = surface.insets(middles, surface.outline) > -settings.overhang
    return [
        _support(side, clusters, is_inside & (side.plane.heights(middles) > 0), viewpoint, settings)
        for side in sides
    ]


def best_of(supports: Sequence[Support]) -> Support | None:
    tables = [support.surface for support in supports if support.is_loaded]

    def merit(support: Support) -> float:
        is_floor = any(is_table_on(support.surface, table) for table in tables)
        return float(support.loads.sum() * (FLOOR_WEIGHT if is_floor else 1) + support.tilt_hint)

    return max(supports, key=merit, default=None)


def is_table_on(floor: Surface, table: Surface) -> bool:
    is_level = floor.cosine_to(table) > LEVEL
    return bool(is_level and floor.plane.heights(table.origin) > LOWEST_TABLE)


def rises(points: Points, surface: Surface, settings: Settings) -> bool:
    """Whether a cluster is more than a ripple in the surface."""
    ripple = 1.5 * surface.thickness + 0.5 * settings.plane_distance
    clear = np.count_nonzero(abs(surface.plane.heights(points)) > ripple)
    return bool(clear >= RISING_FRACTION * len(points))


def touching_height(surface: Surface, settings: Settings) -> float:
    return surface.thickness + TOUCH * settings.plane_distance


def _support(
    side: Surface, clusters: Sequence[Cluster], is_over: Mask, viewpoint: Vector, settings: Settings
) -> Support:
    faces_sensor = side.plane.heights(np.array(viewpoint)) > side.thickness
    tilt_hint = _tilt_hint(side, bool(faces_sensor), viewpoint, settings)
    stands, loads = np.zeros(len(clusters), bool), np.zeros(len(clusters))
    for number in np.flatnonzero(is_over).tolist():
        cluster = clusters[number]
        heights = side.plane.heights(cluster.points)
        if len(foot := cluster.points[heights < touching_height(side, settings)]):
            stands[number] = side.is_sheet and _stands(cluster, foot, side, tilt_hint > 1, settings)
            # A wall's bulges and pictures are flatter than most things on a table.
            tallness = min(2 * np.ptp(heights) / cluster.length, 1)
            is_leg = tilt_hint == 1 and heights.max() > max(LOWEST_TABLE, 0.8 * cluster.length)
            fraction = 1 if stands[number] else 0 if is_leg else RIM_WEIGHT
            loads[number] = cluster.weight * tallness * fraction
    hints = tilt_hint * (SENSOR_SIDE_WEIGHT if faces_sensor else 1)
    return Support(side, is_over, stands, loads * hints, tilt_hint)


def _stands(
    cluster: Cluster, foot: Points, side: Surface, faces_up: bool, settings: Settings
) -> bool:
    """Whether a cluster that touches a surface is a thing on it, and not its own side or leg."""

    def insets(points: Points, samples: int) -> Points:
        return side.insets(points[:: len(points) // samples + 1], side.core)

    rim, foot_insets = INSET * settings.plane_distance, insets(foot, _FOOT_SAMPLES)
    if (foot_insets > rim).mean() > 0.6:
        return True
    squared_lengths = 12 * np.linalg.eigvalsh(np.cov(foot.T, bias=True))  # as if spread evenly
    _, is_thin, is_narrow = squared_lengths < WIDEST_FOOT**2 * side.area
    if not is_thin or np.median(foot_insets) < -rim / 2:
        return False
    # A box's side is wide, points down and keeps to the rim. A leg points down and is long.
    is_short = side.plane.heights(cluster.points).max() < LOWEST_TABLE
    reaches_in = (insets(cluster.points, _BODY_SAMPLES) > rim).mean() > 0.05
    return bool((faces_up and (is_narrow or reaches_in)) or (is_narrow and reaches_in and is_short))


def _tilt_hint(side: Surface, faces_sensor: bool, viewpoint: Vector, settings: Settings) -> float:
    _, down, ahead = side.plane.normal
    if settings.up is not None or ahead > 0.98:
        return WORLD_UP_WEIGHT
    if not (faces_sensor and side.origin[2] > viewpoint[2] and down < -0.4):
        return 1.0
    if ahead < -0.02:
        return CAMERA_UP_WEIGHT
    # A level camera's table faces the same way as a z-up world's wall, but is small and in view.
    _, below, depth = (side.origin + side.outline.reshape(-1, 2) @ side.axes - viewpoint).T
    is_table = side.area <= WIDEST_LEVEL_TABLE and (depth > below).all()
    return CAMERA_UP_WEIGHT if is_table else 1.0
