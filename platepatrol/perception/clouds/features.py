"""One object as histograms of its colours and surface normals, and its size.

None of them depends on where the object is, or on which way is up.
"""

import numpy as np
from numpy.typing import NDArray

from platepatrol.perception.clouds.cloud import Cloud, Points
from platepatrol.perception.colours import to_hsv

COLOUR_POINTS, SHAPE_POINTS = 2000, 200
"""Samples. With so few for the shape, a normal spans enough surface to rise above the noise."""
NORMAL_NEIGHBOURS = 12
HUES, SHADES, LEVELS, ANGLES = 18, 3, 8, 8
GREY_SATURATION, BLACK_VALUE = 30, 40
"""Below either, the hue is only noise."""
SIZE_TICKS = np.log(np.geomspace(0.004, 2.0, 32))
"""Lengths are shared between ticks, so that a linear model can favour a middling one."""

COLOUR_FEATURES = HUES * SHADES**2 + LEVELS + HUES + 1 + 2 * LEVELS
FEATURES = COLOUR_FEATURES + 4 * ANGLES + 3 * len(SIZE_TICKS)
_LENGTH = FEATURES - len(SIZE_TICKS)
ASPECTS = np.r_[:COLOUR_FEATURES, _LENGTH:FEATURES], np.r_[COLOUR_FEATURES:_LENGTH]
"""Colour with greatest length, and the rest. Grey is like a car only at its panel's size."""

Histogram = NDArray[np.float64]


def describe(cloud: Cloud) -> Histogram:
    """Colours first, which are zeros if the cloud has none. Each of three parts has length 1."""
    rows = np.random.default_rng(0).choice(len(cloud), min(len(cloud), COLOUR_POINTS), False)
    sample = cloud[rows]
    points = sample.points - sample.points.mean(axis=0)
    axes = np.linalg.eigh(points.T @ points)[1]
    parts = (
        np.zeros(COLOUR_FEATURES) if sample.colours is None else colour_histograms(sample.colours),
        normal_histograms(points[:SHAPE_POINTS], axes),
        _size_histograms(points @ axes),
    )
    # Square roots let a small patch, such as a visor, count beside a large one.
    return np.concatenate([np.sqrt(part / (part.sum() or 1)) for part in parts])


def colour_histograms(colours: NDArray[np.uint8]) -> Histogram:
    """Of hue, saturation and value together, and then of each alone."""
    hue, saturation, value = to_hsv(colours[None])[0].astype(int).T
    is_grey = (saturation < GREY_SATURATION) | (value < BLACK_VALUE)
    hues = np.rint(hue * HUES / 180).astype(int) % HUES  # so that red lies within one bin
    shades = (hues * SHADES + saturation * SHADES // 256) * SHADES + value * SHADES // 256
    values, coloured = value * LEVELS // 256, HUES * SHADES**2
    bins = (
        (np.where(is_grey, coloured + values, shades), coloured + LEVELS),
        (np.where(is_grey, HUES, hues), HUES + 1),
        (saturation * LEVELS // 256, LEVELS),
        (values, LEVELS),
    )
    return np.concatenate([np.bincount(b, minlength=count) / len(colours) for b, count in bins])


def normal_histograms(points: Points, axes: NDArray[np.float64]) -> Histogram:
    """Of the normals' angles to the object's own axes, and to the lines from its middle."""
    normals = surface_normals(points)
    outward = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    cosines = abs(np.column_stack([normals @ axes, (normals * outward).sum(axis=1)]))
    bins = np.minimum(cosines * ANGLES, ANGLES - 1).astype(int) + ANGLES * np.arange(4)
    return np.bincount(bins.ravel(), minlength=4 * ANGLES) / len(points)


def surface_normals(points: Points) -> Points:
    """Of either sign. It compares every pair, so it is for a few hundred points."""
    count = min(NORMAL_NEIGHBOURS, len(points))
    remoteness = (points**2).sum(axis=1) - 2 * points @ points.T
    patches = points[remoteness.argpartition(count - 1, axis=1)[:, :count]]
    patches -= patches.mean(axis=1, keepdims=True)
    return np.asarray(np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][..., 0])


def _size_histograms(aligned: Points) -> Histogram:
    lengths = np.ptp(np.percentile(aligned, (1, 99), axis=0), axis=0)
    places = np.log(lengths + 1e-9).clip(SIZE_TICKS[0], SIZE_TICKS[-1])
    ticks_away = (places[:, None] - SIZE_TICKS) / (SIZE_TICKS[1] - SIZE_TICKS[0])
    return np.asarray(np.exp(-(ticks_away**2)).ravel())
