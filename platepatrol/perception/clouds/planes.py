"""Fitting planes by RANSAC, and finding a scene's large flat surfaces: tables, floors and walls."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from platepatrol.core.arrays import Floats, Floats32, Indices, Mask
from platepatrol.perception.clouds.cloud import Points, subsample
from platepatrol.perception.clouds.settings import Settings

ITERATIONS = 1000  # enough to find a plane that holds a fifth of the points, 9,997 times in 10,000
SCORING_ROUNDS = ((128, 16), (2048, 1))
"""For each round, the points to score on and the guesses kept. Most fail on very few points."""
REFITS = 3

MISSES = 2  # planes that may prove too small before the first large one is found
THICKEST = 8  # plane distances to each side; a stereo camera blurs and warps a far wall so much
NOISY_FRACTION = 0.08  # of a plane's points; if the next layers hold so many, they are its noise
SOLID_FRACTION = 0.7  # of a sheet's points, which lie in patches rather than lines
SUREST_AREA = 8  # plane areas; no set of objects makes so large a plane, so it needs no check
SPARSE_FRACTION = 0.15  # of a plane's points; with so many too far apart to link, gaps mean nothing

_MOST_CELLS = 400  # from a plan's middle to its side
_LEAST_PIECE = 12  # cells
_SAMPLES = 1000
_BLOCK = np.ones((3, 3), np.uint8)

Outline = Floats32
"""The corners of a convex polygon within a plane."""


class Plane(NamedTuple):
    """The points p for which `p @ normal + offset` is 0. The normal has a length of 1."""

    normal: Floats
    offset: float

    def heights(self, points: Points) -> Floats:
        """Each point's distance in metres, positive on the side that the normal points to."""
        return np.asarray(points @ self.normal + self.offset)

    def flipped(self) -> "Plane":
        return Plane(-self.normal, -self.offset)

    def axes(self) -> Floats:
        """Two directions within the plane, at right angles, as rows."""
        return np.asarray(np.linalg.svd(self.normal[None])[2][1:])


def fit_plane(points: Points, distance: float, seed: int = 0) -> Plane | None:
    """Fit by RANSAC the plane with the most points within `distance` metres, or None for none."""
    if len(points) < 3:
        return None
    a, b, c = points[np.random.default_rng(seed).integers(len(points), size=(3, ITERATIONS))]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    if not (proper := lengths > 0).any():
        return None
    normals = normals[proper] / lengths[proper, None]
    offsets = -(normals * a[proper]).sum(axis=1)
    for judges, kept in SCORING_ROUNDS:
        sample = subsample(points, judges)
        # From a point of the cloud, where single precision is enough even on a map.
        errors = (sample - a[0]).astype(np.float32) @ normals.T.astype(np.float32)
        errors += (offsets + normals @ a[0]).astype(np.float32)
        votes = (np.abs(errors, out=errors) <= distance).sum(axis=0, dtype=np.int16)
        best = np.argsort(-votes, kind="stable")[:kept]
        normals, offsets = normals[best], offsets[best]
    plane = Plane(normals[0], float(offsets[0]))
    for _ in range(REFITS):
        near = sample.T.compress(abs(plane.heights(sample)) <= distance, axis=1)
        if near.shape[1] < 3:
            break
        middle = near.mean(axis=1)
        near -= middle[:, None]
        normal = np.linalg.eigh(near @ near.T)[1][:, 0]
        plane = Plane(normal, float(-normal @ middle))
    return plane


@dataclass(frozen=True, eq=False)
class Surface:
    """A flat part of a scene, such as a table's top or a wall."""

    plane: Plane
    members: Indices  # its points, among those that were searched
    thickness: float  # how far they may be from the plane, in metres
    is_sheet: bool
    """Whether it is mostly solid, and not the lines where it cuts through other things."""
    area: float
    """The square metres of its largest unbroken piece, so that neither a slice through many objects
    nor several tops at one height pass for a table."""
    origin: Points
    axes: Points
    outline: Outline
    core: Outline  # round that piece alone

    def flipped(self) -> Self:
        return replace(self, plane=self.plane.flipped())

    def cosine_to(self, other: Self) -> float:
        return float(self.plane.normal @ other.plane.normal)

    def insets(self, points: Points, outline: Outline) -> Floats:
        """How far within the outline each point is, seen square on. Outside is negative."""
        places = ((points - self.origin) @ self.axes.T).tolist()
        return np.array([cv2.pointPolygonTest(outline, place, True) for place in places])


def large_surfaces(points: Points, settings: Settings) -> list[Surface]:
    """Find the surfaces of at least the plane area, the fullest first. No point is on two."""
    surfaces: list[Surface] = []
    free, untried, misses = np.ones(len(points), bool), points, 0
    distance = settings.plane_distance
    while len(surfaces) < settings.planes and (plane := fit_plane(untried, distance)):
        if surface := surface_on(plane, points, free, settings.plane_area, settings):
            surfaces.append(surface)
            free[surface.members] = False
            untried = points.compress(free, axis=0)
        elif surfaces or (misses := misses + 1) > MISSES:
            break
        else:
            untried = untried.compress(abs(plane.heights(untried)) > distance, axis=0)
    return surfaces


def surface_on(
    plane: Plane, points: Points, free: Mask, least_area: float, settings: Settings
) -> Surface | None:
    """The surface that the free points make on a plane, or None if it is under `least_area`."""
    heights = plane.heights(points)
    on_it = np.flatnonzero(free & (abs(heights) <= settings.plane_distance))
    if not len(on_it):
        return None
    probes = points[on_it[:: len(on_it) // 31 + 1]]
    origin, axes = np.sort(probes, axis=0)[len(probes) // 2], plane.axes()

    def flattened(indices: Indices) -> Points:
        return np.asarray(axes @ points.take(indices, axis=0).T - (axes @ origin)[:, None])

    places = flattened(on_it)
    plan = _OccupancyGrid(places, 2 * settings.cluster_distance)
    linked = cv2.dilate(plan.image, _BLOCK[1:, 1:])
    owners, sizes = plan.pieces(linked)
    if (area := float(sizes.max() * plan.cell**2)) < least_area:
        return None
    if area < SUREST_AREA * settings.plane_area:
        fine = _OccupancyGrid(places, settings.cluster_distance / 2)
        fine_owners, fine_sizes = fine.pieces(fine.image)
        unlinked = np.count_nonzero((fine_sizes < _LEAST_PIECE)[fine_owners])
        if unlinked < SPARSE_FRACTION * len(on_it):
            owners, sizes = fine_owners, fine_sizes
    core = _hull(places, owners == sizes.argmax())
    if (area := min(area, cv2.contourArea(core))) < least_area:
        return None

    # Where the plane only cuts through a wall or an object, it leaves a thin line.
    middles = cv2.erode(linked, np.ones((4, 4), np.uint8))
    is_solid = cv2.dilate(middles, _BLOCK, iterations=2).take(plan.cells) > 0
    is_sheet = bool(is_solid.mean() > SOLID_FRACTION)
    outline, thickness = _hull(places, is_solid | (not is_sheet)), settings.plane_distance
    if is_sheet:
        sample = np.flatnonzero(free & (abs(heights) <= THICKEST * thickness))
        sample = sample[:: len(sample) // _SAMPLES + 1]
        inner = sample[plan.interior(core).take(plan.cells_of(flattened(sample))) > 0]
        thickness *= _layers_of_noise(heights[inner] / thickness)
    members = np.flatnonzero(free & (abs(heights) <= thickness))
    return Surface(plane, members, thickness, is_sheet, area, origin, axes, outline, core)


def _hull(places: Points, chosen: Mask) -> Outline:
    indices = np.flatnonzero(chosen)
    sample = places.take(indices[:: len(indices) // _SAMPLES + 1], axis=1)
    return np.asarray(cv2.convexHull(sample.T.astype(np.float32, order="C")), np.float32)


def _layers_of_noise(layers: Floats) -> int:
    """How many layers are the plane's own. Noise lies on both sides of it, and objects on one."""
    above, below = (
        np.bincount(side.astype(int), minlength=THICKEST + 1)
        for side in (layers[layers >= 0], -layers[layers < 0])
    )
    is_noise = np.minimum(above, below)[1:] > NOISY_FRACTION * (above[0] + below[0])
    return 1 + int(is_noise.argmin())


class _OccupancyGrid:
    """Which square cells of a plane hold any of these places, whose shape is (2, count)."""

    def __init__(self, places: Points, cell: float) -> None:
        self.cell, reach = cell, _MOST_CELLS * cell
        self._corner = places.min(axis=1).clip(-reach, 0) - 3 * cell
        self._size = ((places.max(axis=1).clip(0, reach) - self._corner) / cell).astype(int) + 4
        self.cells = self.cells_of(places)
        self.image = np.zeros(self._size[::-1], np.uint8)
        self.image.ravel()[self.cells] = 1

    def cells_of(self, places: Points) -> Indices:
        steps = (places - self._corner[:, None]) * (1 / self.cell)
        columns, rows = steps.clip(0, self._size[:, None] - 1.0, out=steps).astype(int)
        return np.asarray(rows * self._size[0] + columns)

    def interior(self, outline: Outline) -> cv2.typing.MatLike:
        """The cells within an outline, and clear of its rim."""
        corners = ((outline - self._corner) / self.cell).clip(0, self._size).astype(np.int32)
        return cv2.erode(cv2.fillConvexPoly(np.zeros_like(self.image), corners, (1,)), _BLOCK)

    def pieces(self, image: cv2.typing.MatLike) -> tuple[Indices, Indices]:
        """The connected piece of the image that each place is in, and each piece's full cells."""
        labels = cv2.connectedComponents(image)[1].astype(np.intp)
        return labels.take(self.cells), np.bincount(labels[self.image > 0])
