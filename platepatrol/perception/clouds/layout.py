"""Telling a scene's objects from its table and its walls, where it has any."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from platepatrol.core.arrays import Indices, Mask
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.perception.clouds import supports
from platepatrol.perception.clouds.cloud import Points
from platepatrol.perception.clouds.clusters import NOISE, dbscan, members
from platepatrol.perception.clouds.planes import Surface, fit_plane, large_surfaces, surface_on
from platepatrol.perception.clouds.settings import Settings
from platepatrol.perception.clouds.supports import Cluster, Support, best_of, rises, touching_height

MAX_OBJECTS = 5000
SMALL_TABLE_FRACTION = 0.16  # of the plane area: the least that may show of a table with a load
SMALL_TABLE_SEARCHES = 10  # clusters to search for a small table, the weightiest first
SLICE_FRACTION = 0.12
"""A plane with this fraction of its points just above it and just below is only a slice."""
BARE_TABLE_AREA, BARE_FRACTION = 0.5, 0.98
"""A cluster of so many plane areas, with so much of itself on one plane, is an empty table."""
NEIGHBOURHOOD = 0.3
"""The metres round a flat top. With as much beside it as on it, it is one object among others."""
WIDEST_BOX, TALLEST_BOX = 4.0, 0.6  # plane areas for one face, and metres
THICKEST_FLAT = 0.1  # metres, for an object that shows only its top
SIDE_FRACTION = 0.15  # of a box's points, off its main face; a small level face needs hardly any


@dataclass(frozen=True, eq=False)
class Layout:
    """A scene, and what follows from taking some surfaces out of it."""

    points: Points
    counts: Indices  # how many of the cloud's points each stands for
    viewpoint: Vector
    settings: Settings
    surfaces: tuple[Surface, ...] = ()

    def without(self, *surfaces: Surface) -> Self:
        """The whole scene again, with just these taken out."""
        return replace(self, surfaces=surfaces)

    @cached_property
    def free(self) -> Mask:
        free = np.ones(len(self.points), bool)
        for surface in self.surfaces:
            free[surface.members] = False
        return free

    @cached_property
    def clusters(self) -> list[Cluster]:
        loose, settings = np.flatnonzero(self.free), self.settings
        labels = dbscan(self.points[loose], settings.cluster_distance, settings.core_points)
        labels[np.bincount(labels + 1)[labels + 1] < settings.min_points] = NOISE
        if len(groups := members(labels)) > MAX_OBJECTS:
            raise InputError(
                f"The cloud falls into over {MAX_OBJECTS:,} pieces. Crop it, or raise the cluster "
                "distance or the least number of points."
            )
        clusters = (self._cluster(loose[group]) for group in groups)
        return [c for c in clusters if all(rises(c.points, s, settings) for s in self.surfaces)]

    @cached_property
    def support(self) -> Support | None:
        return best_of([side for surface in self.surfaces for side in self.sides_of(surface)])

    @cached_property
    def unattached(self) -> list[Cluster]:
        """The clusters that are well clear of every surface."""
        gaps = [(s.plane, 2 * touching_height(s, self.settings)) for s in self.surfaces]
        return [
            cluster
            for cluster in self.clusters
            if all(abs(plane.heights(cluster.points)).min() > gap for plane, gap in gaps)
        ]

    def sides_of(self, surface: Surface) -> list[Support]:
        return supports.possible_supports(surface, self.clusters, self.viewpoint, self.settings)

    def _cluster(self, indices: Indices) -> Cluster:
        points = self.points.take(indices, axis=0)
        columns = points.T.copy()
        length = max(math.sqrt(12 * columns.var(axis=1).sum()), self.settings.plane_distance)
        weight = math.sqrt(self.counts.take(indices).sum())
        return Cluster(indices, points, columns.mean(axis=1), length, weight)


def find_objects(scene: Layout) -> tuple[Layout, Surface | None, list[Cluster]]:
    """The scene without its surfaces, the one that holds the objects up, and the objects."""
    scene = scene.without(*large_surfaces(scene.points, scene.settings))
    if table := _small_table(scene):
        scene = scene.without(*scene.surfaces, table)
        support = best_of(scene.sides_of(table))
    else:
        scene = _with_faces_restored(scene)
        support = scene.support
        if support and _has_lost_its_table(scene, support):
            return scene, None, scene.unattached
    if support is None:
        return scene, None, scene.clusters
    return scene, support.surface, [scene.clusters[n] for n in np.flatnonzero(support.is_over)]


def _small_table(scene: Layout) -> Surface | None:
    """A flat part of a cluster, if it makes a better support than any large surface."""
    settings, clusters, rival = scene.settings, scene.clusters, scene.support
    if len(scene.surfaces) >= settings.planes:
        return None
    least = SMALL_TABLE_FRACTION * settings.plane_area
    broad = [n for n, cluster in enumerate(clusters) if cluster.length**2 > 2 * least]
    if rival and not _may_be_wall(scene, rival):
        broad = [
            n
            for n in broad
            if rival.surface.plane.heights(clusters[n].middle) > supports.LOWEST_TABLE
        ]
    tables = [
        table
        for n in sorted(broad, key=lambda n: -clusters[n].weight)[:SMALL_TABLE_SEARCHES]
        if (table := _table_in(scene, clusters[n], least))
        and (rival is None or _outdoes(table, rival, n))
    ]
    best = best_of(tables)
    return surface_on(best.surface.plane, scene.points, scene.free, 0, settings) if best else None


def _table_in(scene: Layout, cluster: Cluster, least_area: float) -> Support | None:
    """One of a cluster's two fullest planes, if more stands on that than beside it."""
    settings, untried = scene.settings, cluster.points
    part = Layout(cluster.points, scene.counts[cluster.members], scene.viewpoint, settings)
    for _ in range(2):
        plane = fit_plane(untried, settings.plane_distance)
        surface = surface_on(plane, part.points, part.free, least_area, settings) if plane else None
        if surface is None:
            break
        rest = part.without(surface)
        if not _is_slice(surface, cluster) and (table := rest.support):
            held = sum(rest.clusters[n].weight for n in np.flatnonzero(table.stands))
            beside = _weight_beside(table.surface, cluster, scene)
            is_bare = len(surface.members) > BARE_FRACTION * len(cluster.members)
            is_empty_table = is_bare and surface.area > BARE_TABLE_AREA * settings.plane_area
            if held > beside or (
                is_empty_table and not beside and not _lies_among_objects(surface, cluster, scene)
            ):
                return table
        untried = cluster.points[rest.free]
    return None


def _is_slice(surface: Surface, cluster: Cluster) -> bool:
    layers = np.trunc(surface.plane.heights(cluster.points) / surface.thickness)
    nearby = min(np.count_nonzero(layers == 1), np.count_nonzero(layers == -1))
    return bool(nearby > SLICE_FRACTION * len(surface.members))


def _weight_beside(top: Surface, box: Cluster, scene: Layout) -> float:
    """The weight of the other clusters that could stand on what the box with this top stands on."""
    bottom, touch = top.plane.heights(box.points).min(), touching_height(top, scene.settings)

    def is_beside(cluster: Cluster) -> bool:
        lowest = top.plane.heights(cluster.points).min()
        gap = -top.insets(cluster.middle[None], top.core)[0]
        is_near = gap < NEIGHBOURHOOD + cluster.length / 2 and -supports.LOWEST_TABLE < lowest < 0
        is_level = bottom > -supports.LOWEST_TABLE and abs(lowest - bottom) < touch
        return bool(gap > 0 and (is_near or is_level))

    return sum(c.weight for c in scene.unattached if c is not box and is_beside(c))


def _outdoes(table: Support, rival: Support, own_cluster: int) -> bool:
    """Whether a small table beats a rival support, leaving out its own cluster's load on that."""
    if supports.is_table_on(rival.surface, table.surface):
        return True
    others = rival.loads.sum() - rival.loads[own_cluster]
    is_likelier = table.tilt_hint >= rival.tilt_hint or not rival.is_loaded
    return bool(is_likelier and table.loads.sum() >= others)


def _with_faces_restored(scene: Layout) -> Layout:
    """The scene with those bare, modest surfaces put back that prove to be a large box's faces."""
    widest = WIDEST_BOX * scene.settings.plane_area
    support = scene.support
    if support and scene.settings.up:
        return scene
    doubtful = [
        surface
        for surface in scene.surfaces
        if surface.area <= widest
        and not (
            support
            and support.is_loaded
            and abs(surface.cosine_to(support.surface)) < supports.LEVEL
        )
        and not any(side.is_loaded for side in scene.sides_of(surface))
    ]
    if not doubtful:
        return scene
    whole = scene.without(*(surface for surface in scene.surfaces if surface not in doubtful))

    def is_face(surface: Surface) -> bool:
        on_it = np.zeros(len(scene.points), bool)
        on_it[surface.members] = True
        box = max(whole.clusters, key=lambda c: on_it[c.members].sum(), default=None)
        if box is None or on_it[box.members].sum() < on_it.sum() / 3:
            return False
        sides = 1 - on_it[box.members].mean()
        is_on_legs = np.ptp(surface.plane.heights(box.points)) > TALLEST_BOX and sides < 0.5
        if is_on_legs or box.length**2 > 3 * widest:
            return False
        if _lies_among_objects(surface, box, whole):
            return True
        tops = [side.surface for side in scene.sides_of(surface) if side.tilt_hint > 1]
        if tops and surface.area < widest / 2:
            return bool(sides > 1 - BARE_FRACTION or _weight_beside(tops[0], box, whole))
        return bool(sides > SIDE_FRACTION)

    faces = list(filter(is_face, doubtful))
    return scene.without(*(s for s in scene.surfaces if s not in faces)) if faces else scene


def _lies_among_objects(surface: Surface, own: Cluster, scene: Layout) -> bool:
    """Whether more ends near its plane, beyond its rim, than floats clear of it, on either side.

    Things then share the surface's level with nothing under them, so their table was cut away.
    """
    tops = [side.surface.plane for side in scene.sides_of(surface) if side.tilt_hint > 1]
    beside, floating = [], 0.0
    for cluster in (cluster for cluster in scene.clusters if cluster is not own):
        heights = surface.plane.heights(cluster.points)
        if any(top.heights(cluster.points).min() < -supports.LOWEST_TABLE for top in tops):
            continue  # furniture, such as a chair
        ends_near = min(abs(heights.min()), abs(heights.max())) < THICKEST_FLAT
        if ends_near and surface.insets(cluster.middle[None], surface.core)[0] < 0:
            beside.append(cluster)
        elif abs(heights).min() > touching_height(surface, scene.settings):
            floating += cluster.weight
    if floating:  # its shadows may have cut the surface itself into flat pieces
        beside = [cluster for cluster in beside if rises(cluster.points, surface, scene.settings)]
    return sum(cluster.weight for cluster in beside) > floating


def _has_lost_its_table(scene: Layout, support: Support) -> bool:
    """Whether the best support may be a wall, and what floats outweighs what hangs on that."""
    if not _may_be_wall(scene, support):
        return False
    plane = support.surface.plane
    rivals = (c for c in scene.unattached if not support.is_loaded or plane.heights(c.middle) > 0)
    return bool(supports.SENSOR_SIDE_WEIGHT * sum(c.weight for c in rivals) > support.loads.sum())


def _may_be_wall(scene: Layout, support: Support) -> bool:
    """Whether it may be a wall. One that squarely faces a camera looks like a z-up table."""
    if support.tilt_hint == 1:
        return True
    if scene.settings.up or support.tilt_hint < supports.WORLD_UP_WEIGHT or support.is_over.any():
        return False
    places = (cluster.middle - scene.viewpoint for cluster in scene.unattached)
    return bool(scene.unattached) and all(z > max(abs(x), abs(y)) for x, y, z in places)
