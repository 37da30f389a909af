"""Grouping points: DBSCAN, or k-means where the number of groups is known."""

import warnings

import numpy as np

from platepatrol.core.arrays import Array, Indices
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit_nogil
from platepatrol.perception.clouds.cloud import Points, neighbour_grid

NOISE = -1


def dbscan(points: Points, distance: float, core_points: int = 1) -> Indices:
    """Cluster points by DBSCAN. Return each one's cluster, from 0, or -1 for noise.

    A cluster grows through points that have `core_points` within `distance`, themselves
    included. With 1, this is PCL's Euclidean clustering.
    """
    labels = np.full(len(points), NOISE, np.intp)
    if len(points):
        grid = neighbour_grid(points, distance)
        homes = np.repeat(np.arange(len(grid.cells)), np.diff(grid.cells)[:, 0])
        found = labels.copy()
        _grow((grid.points, homes, grid.runs), distance**2, core_points, labels.copy(), found)
        labels[grid.order] = found
    return labels


def k_means(points: Points, count: int) -> Indices:
    """Divide points into `count` clusters by k-means, and return each one's cluster."""
    from sklearn.cluster import KMeans

    if len(points) < count:
        raise InputError(f"Only {len(points)} points are left for {count} objects. Ask for fewer.")
    with warnings.catch_warnings(action="ignore"):  # of points that coincide
        return np.asarray(KMeans(count, n_init=10, random_state=0).fit_predict(points), np.intp)


def members(labels: Indices) -> list[Indices]:
    """The indices of the points in each cluster that has any, in the clusters' order."""
    labelled = np.flatnonzero(labels != NOISE)
    ordered = labelled[labels[labelled].argsort(kind="stable")]
    return np.split(ordered, np.flatnonzero(np.diff(labels[ordered])) + 1) if len(ordered) else []


@jit_nogil
def _grow(
    grid: tuple[Array, ...], reach: float, core_points: int, stack: Array, labels: Array
) -> None:
    points, homes, runs = grid
    clusters = 0
    for seed in range(len(points)):
        if labels[seed] != NOISE:
            continue
        stack[0], waiting, is_cluster = seed, 1, False
        while waiting:
            waiting -= 1
            n, near, added = stack[waiting], 0, waiting
            for run in range(9):
                for m in range(runs[homes[n], run, 0], runs[homes[n], run, 1]):
                    if near >= core_points and labels[m] != NOISE:
                        continue
                    dx, dy = points[m, 0] - points[n, 0], points[m, 1] - points[n, 1]
                    dz = points[m, 2] - points[n, 2]
                    if dx * dx + dy * dy + dz * dz <= reach:
                        near += 1
                        if labels[m] == NOISE and m != n:
                            stack[added] = m
                            added += 1
            if near >= core_points:
                labels[n], is_cluster = clusters, True
                for m in range(waiting, added):
                    labels[stack[m]] = clusters
                waiting = added
        clusters += is_cluster
