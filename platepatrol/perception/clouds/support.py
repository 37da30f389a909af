"""Judging which side of which surface holds things up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from platepatrol.perception.clouds.cloud import Indices, Mask, Points, Vector
from platepatrol.perception.clouds.settings import Settings
from platepatrol.perception.clouds.surfaces import Surface

STEEPEST = math.radians(50)
"""Between a support's normal and the given up. A camera often looks down at 45 degrees."""
RISING_SHARE = 0.2
"""A cluster with less of itself clear of a surface is that surface's own noise or warp."""
TOUCH = 2.0
"""Plane distances, beyond a surface's thickness."""
INSET = 1.5
"""Plane distances. A box's sides meet its top at the rim, but a table shows round what it holds."""
RIM_WEIGHT = 0.2
"""For a cluster that touches a surface only at its rim."""
LEVEL = 0.95
"""The least cosine between two surfaces that are level with each other."""
LOWEST_TABLE = 0.35
"""Metres above a floor. Anything lower is an object, whatever stands on it."""
FLOOR_WEIGHT = 0.25
"""For a support that has a table over it, with things on that."""
SENSOR_SIDE_WEIGHT, CAMERA_UP_WEIGHT, WORLD_UP_WEIGHT = 2.0, 3.0, 8.0
"""Only hints, because a cloud may be in any frame, and may have lost its viewpoint."""

_FOOT_SAMPLES = 16


class Cluster(NamedTuple):
    members: Indices
    points: Points
    middle: Points
    length: float
    weight: float
    """The square root of its points before the voxel grid. So several objects outweigh one piece
    of furniture, and what is near the sensor outweighs the background."""


class Support(NamedTuple):
    surface: Surface
    """Facing up."""
    is_over: Mask
    """For each cluster."""
    stands: Mask
    """Whether it also touches the surface, away from the rim."""
    loads: Points
    """What it adds to the case for this support, hints and all."""
    tilt_hint: float
    """Over 1 if it faces the way that is up in a camera's frame or a world's."""

    @property
    def is_laden(self) -> bool:
        return bool(self.stands.any())


def possible_supports(
    surface: Surface, clusters: Sequence[Cluster], viewpoint: Vector, settings: Settings
) -> list[Support]:
    """Those of a surface's two sides that may face up."""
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
    tables = [support.surface for support in supports if support.is_laden]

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
    return bool(clear >= RISING_SHARE * len(points))


def touching_height(surface: Surface, settings: Settings) -> float:
    return surface.thickness + TOUCH * settings.plane_distance


def _support(
    side: Surface, clusters: Sequence[Cluster], is_over: Mask, viewpoint: Vector, settings: Settings
) -> Support:
    stands, loads = np.zeros(len(clusters), bool), np.zeros(len(clusters))
    for number in np.flatnonzero(is_over).tolist():
        cluster = clusters[number]
        heights = side.plane.heights(cluster.points)
        if len(foot := np.flatnonzero(heights < touching_height(side, settings))):
            insets = side.insets(cluster.points[foot[:: len(foot) // _FOOT_SAMPLES + 1]], side.core)
            stands[number] = (
                side.is_sheet and (insets > INSET * settings.plane_distance).mean() > 0.6
            )
            # A wall's bulges and pictures are flatter than most things on a table.
            tallness = min(2 * np.ptp(heights) / cluster.length, 1)
            loads[number] = cluster.weight * tallness * (1 if stands[number] else RIM_WEIGHT)
    faces_sensor = side.plane.heights(np.array(viewpoint)) > side.thickness
    _, down, ahead = side.plane.normal
    if settings.up is not None or ahead > 0.98:
        tilt_hint = WORLD_UP_WEIGHT
    else:
        is_in_view = faces_sensor and side.origin[2] > viewpoint[2] and ahead < -0.02
        tilt_hint = CAMERA_UP_WEIGHT if is_in_view and down < -0.4 else 1.0
    hints = tilt_hint * (SENSOR_SIDE_WEIGHT if faces_sensor else 1)
    return Support(side, is_over, stands, loads * hints, tilt_hint)
