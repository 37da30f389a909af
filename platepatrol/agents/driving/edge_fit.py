"""The arithmetic of the locator's Kalman filter."""

import math

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit, jit_inline
from platepatrol.core.tiles import TILE_SIZE

PITCH_SIGMA = 0.008
"""The robot rocks on its skids, which moves far points by centimetres, so each fit finds it."""
EDGE_SIGMAS = (0.004, 0.03)
"""Of a point beside the camera, and more for each metre ahead."""
FARTHEST_MISS = 0.05
"""A point that is farther from any edge belongs to something else."""
LEAST_FITTING = 0.4
"""The share of points that must be near an edge, for the map to be believed."""


@jit
def spread(covariance: Array, swing: tuple[float, float], slip: float, twist: float) -> None:
    """After a move, in which an error of heading becomes `swing` times as much in x and y."""
    for axis in range(2):
        for other in range(3):
            covariance[axis, other] += swing[axis] * covariance[2, other]
    for axis in range(2):
        for other in range(3):
            covariance[other, axis] += swing[axis] * covariance[other, 2]
        covariance[axis, axis] += slip * slip
    covariance[2, 2] += twist * twist


@jit
def fit_edges(
    state: Array,
    covariance: Array,
    edges: Array,
    height: float,
    mount: float,
    shapes: Array,
    fields: Array,
) -> bool:
    """Move `state` (x, y, heading, pitch) until the points lie on the map's edges, if they can.

    Each round starts from the prior, and takes the points in one at a time, as they lie by the
    round before. Points that miss count for less and less.
    """
    prior, doubt = (state[0], state[1], state[2], 0.0), np.empty((4, 4))
    estimate, slopes, gain = np.empty(4), np.empty(4), np.empty(4)
    known = fitting = 0
    for leniency in (1.5, 0.5, 0.5):
        for n in range(4):
            estimate[n] = prior[n]
            for m in range(4):
                doubt[n, m] = covariance[n, m] if max(n, m) < 3 else (n == m) * PITCH_SIGMA**2
        cos, sin, known, fitting = math.cos(state[2]), math.sin(state[2]), 0, 0
        for point in range(len(edges)):
            reach = edges[point, 0] - mount
            scale = (height - mount * state[3]) / max(height + reach * state[3], 0.02)
            ahead, left = mount + reach * scale, edges[point, 1] * scale
            east, north = ahead * cos - left * sin, ahead * sin + left * cos
            miss, by_x, by_y = nearest_edge(state[0] + east, state[1] + north, shapes, fields)
            known += by_x != 0 or by_y != 0
            if (by_x != 0 or by_y != 0) and abs(miss) < FARTHEST_MISS:
                fitting += abs(miss) < FARTHEST_MISS / 2
                along_ray = by_x * (east - mount * cos) + by_y * (north - mount * sin)
                slopes[0], slopes[1], slopes[2] = by_x, by_y, by_y * east - by_x * north
                slopes[3] = -along_ray * ahead / height
                variance = (EDGE_SIGMAS[0] + EDGE_SIGMAS[1] * reach) ** 2 + (miss / leniency) ** 2
                for n in range(4):
                    miss += slopes[n] * (estimate[n] - state[n])
                _take_in(estimate, doubt, slopes, miss, variance, gain)
        for n in range(4):
            state[n] = estimate[n]
    for n in range(3):
        for m in range(3):
            covariance[n, m] = doubt[n, m]
    return fitting >= LEAST_FITTING * known


@jit
def nearest_edge(x: float, y: float, shapes: Array, fields: Array) -> tuple[float, float, float]:
    """How far outside the white lines a point is, and how that grows with x and with y."""
    samples = fields.shape[1]
    across, up = (x / TILE_SIZE + 0.5) * samples, (y / TILE_SIZE + 0.5) * samples
    column, row = math.floor(across), math.floor(up)
    shape = shapes[column // samples % len(shapes), row // samples % len(shapes)]
    distance, by_x, by_y = fields[shape, column % samples, row % samples]
    beyond = by_x * (across - column - 0.5) + by_y * (up - row - 0.5)
    return distance + beyond * TILE_SIZE / samples, by_x, by_y


@jit_inline
def _take_in(
    estimate: Array, doubt: Array, slopes: Array, miss: float, variance: float, gain: Array
) -> None:
    for n in range(4):
        gain[n] = 0.0
        for m in range(4):
            gain[n] += doubt[n, m] * slopes[m]
        variance += slopes[n] * gain[n]
    for n in range(4):
        estimate[n] -= gain[n] * miss / variance
        for m in range(4):
            doubt[n, m] -= gain[n] * gain[m] / variance
