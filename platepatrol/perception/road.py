"""The road's edges and its marker lines."""

import math
from dataclasses import dataclass

import numpy as np

from platepatrol.geometry import Pose
from platepatrol.perception.colours import MARKER_LINE, ROAD, WHITE_LINE, Image
from platepatrol.perception.ground import GroundCamera, GroundPatch, Metres

_EDGE_RANGE = (0.065, 0.42)  # metres from the camera
_EDGE_ROWS = 48
_EDGE_REACH = 0.4  # to each side
_EDGE_STEP = 0.002
_BLEND = 2  # samples that may lie between road and line, where the two are blended

_ANGLES = np.radians(np.arange(-8, 8.1, 1.0))
_BIN = 0.004
_SEARCH = 0.044  # metres to each side of where an edge is expected; a bay's is 0.18 away
_MIN_POINTS = 8
_MIN_LENGTH = 0.07

_MARKER_RANGE = 0.22  # further off, a marker line is thinner than a row of pixels
_MARKER_REACH = 0.05
_MARKER_COLUMNS = 21
_MARKER_MARGIN = 0.008  # of plain road, before and behind it


@dataclass(frozen=True)
class Edge:
    """A straight piece of the road's edge."""

    left: float
    """Its distance from the robot's centre: positive on the left, negative on the right."""
    angle: float
    """The way it runs, to the left of the robot's heading."""
    points: Metres
    """(n, 2): ahead and left."""


class EdgeFinder:
    def __init__(self, camera: GroundCamera) -> None:
        ahead = camera.ahead + np.linspace(*_EDGE_RANGE, _EDGE_ROWS)
        self._patch = GroundPatch(camera, ahead, np.arange(-_EDGE_REACH, _EDGE_REACH, _EDGE_STEP))

    def find_points(self, image: Image) -> tuple[Metres, Metres]:
        """Where the road meets a white line on its left, and where it meets one on its right."""
        hsv, patch = self._patch.hsv(image), self._patch
        road, white = ROAD.mask(hsv) > 0, WHITE_LINE.mask(hsv) > 0
        # A crosswalk's stripes have road beyond them too; an edge line has not.
        beyond = round(0.03 / _EDGE_STEP)
        sides = []
        for flip in (1, -1):
            is_road, is_white = road[:, ::flip], white[:, ::flip]
            meets = is_road[:, : -beyond - _BLEND] & ~is_road[:, 1 : 1 - beyond - _BLEND]
            meets &= is_white[:, _BLEND + 1 : 1 - beyond] & ~is_road[:, beyond + _BLEND :]
            rows, columns = np.divmod(np.flatnonzero(meets), meets.shape[1])
            sides.append(np.column_stack([patch.ahead[rows], patch.left[::flip][columns + 1]]))
        return sides[0], sides[1]


def fit_edge(points: Metres, expected: Pose) -> Edge | None:
    """The straight edge through most of `points` that lies near a line where one is expected."""
    cos, sin = math.cos(expected.heading), math.sin(expected.heading)
    along, across = ((points - expected[:2]) @ np.array([[cos, -sin], [sin, cos]])).T
    near = abs(across) < _SEARCH + 0.1 * abs(along)
    if near.sum() < _MIN_POINTS:
        return None
    points, along, across = points[near], along[near], across[near]
    # A small Hough transform, which corners and bays cannot drag aside.
    offsets = across - np.tan(_ANGLES)[:, None] * (along - along.mean())
    bins = np.floor((offsets - offsets.min()) / _BIN).astype(np.intp)
    width = bins.max() + 2
    votes = np.bincount((bins + width * np.arange(len(_ANGLES))[:, None]).ravel())
    best_angle, best_bin = divmod(int((votes + np.append(votes[1:], 0)).argmax()), width)
    agreed = (bins[best_angle] == best_bin) | (bins[best_angle] == best_bin + 1)
    if agreed.sum() < _MIN_POINTS or np.ptp(along[agreed]) < _MIN_LENGTH:
        return None
    spread = along[agreed] - along[agreed].mean()
    angle = expected.heading + math.atan(spread @ across[agreed] / (spread @ spread))
    ahead, left = points[agreed].mean(axis=0)
    return Edge(float(left * math.cos(angle) - ahead * math.sin(angle)), angle, points[agreed])


class MarkerFinder:
    """Finds the faint line across the road at a seam between tiles."""

    def __init__(self, camera: GroundCamera) -> None:
        lens = camera.intrinsics
        first_row = int(camera.to_image(camera.ahead + _MARKER_RANGE, 0)[1])
        # Every row of pixels, nearest first, since the line may be only one high.
        ahead, _ = camera.to_ground(0, np.arange(lens.height - 1, first_row, -1) + 0.5)
        self._patch = GroundPatch(
            camera, ahead, np.linspace(-_MARKER_REACH, _MARKER_REACH, _MARKER_COLUMNS)
        )
        self._before = np.searchsorted(ahead, ahead - _MARKER_MARGIN)
        self._behind = np.searchsorted(ahead, ahead + _MARKER_MARGIN).clip(max=len(ahead) - 1)

    def find(self, image: Image) -> Metres | None:
        """Points along the line, (n, 2) ahead and left, if one is in view."""
        hsv, patch = self._patch.hsv(image), self._patch
        road = ROAD.mask(hsv) > 0
        # The blurred rim of a white line has the marker's colour, but not road on both sides.
        marked = (MARKER_LINE.mask(hsv) > 0) & road[self._before] & road[self._behind]
        columns = np.flatnonzero(marked.any(axis=0))
        if len(columns) < 0.6 * _MARKER_COLUMNS:
            return None
        return np.column_stack([patch.ahead[marked.argmax(axis=0)[columns]], patch.left[columns]])
