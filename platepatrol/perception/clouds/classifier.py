"""Labelling one object's points with a linear SVM, which gives no label to what it has not seen.

The features are histograms of the colours, the surface normals and the size. None of them depends
on where the object is, or on which way is up.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from platepatrol import assets
from platepatrol.core.arrays import Floats
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.perception.clouds.cloud import Cloud, Points
from platepatrol.perception.colours import to_hsv
from platepatrol.support.formats import Arrays, archive_bytes, check_model_exists, read_archive

FORMAT_VERSION = 1
SCENERY = "scenery"
"""The label for examples of what is no object, such as a scrap of wall."""
SVM_C = 10.0
PROTOTYPES = 96  # for each label, at most: enough for its colours, seen from each side
EXAMPLES_PER_PROTOTYPE = 4
FAMILIAR_FRACTION = 0.99
REACH_MARGIN = 1.1  # how much further from a prototype an object may be than familiar examples
LEAST_REACHES = (0.6, 0.9)  # for each feature group, so that a few like examples bar no new view

_FARTHEST = 2.0  # between two objects with nothing in common
_ARRAYS = ("weights", "intercepts", "prototypes", "owners", "reaches")

COLOUR_POINTS, SHAPE_POINTS = 2000, 200
"""Points to sample. With so few for the shape, a normal spans enough to rise above the noise."""
NORMAL_NEIGHBOURS = 12
HUES, SHADES, LEVELS, ANGLES = 18, 3, 8, 8
GREY_SATURATION, BLACK_VALUE = 30, 40  # below either, the hue is only noise
SIZE_TICKS = np.log(np.geomspace(0.004, 2.0, 32))
"""Lengths are shared between ticks, so that a linear model can favour a middling one."""

COLOUR_FEATURES = HUES * SHADES**2 + LEVELS + HUES + 1 + 2 * LEVELS
FEATURES = COLOUR_FEATURES + 4 * ANGLES + 3 * len(SIZE_TICKS)
_LENGTH = FEATURES - len(SIZE_TICKS)
FEATURE_GROUPS = np.r_[:COLOUR_FEATURES, _LENGTH:FEATURES], np.r_[COLOUR_FEATURES:_LENGTH]
"""Colour with the greatest length, and the rest. Grey is like a car only at its panel's size."""


@dataclass(frozen=True)
class _Header:
    version: int
    labels: list[str]
    needs_colour: bool


@dataclass(frozen=True, eq=False)
class CloudClassifier:
    """Labels one object's points. Get one from `CloudClassifier.load` or `CloudClassifier.fit`."""

    labels: list[str]
    """The labels that it knows."""
    needs_colour: bool
    """Whether it was trained on coloured points, and so gives others no label."""
    weights: Floats
    intercepts: Floats
    prototypes: Floats
    owners: Floats  # the number of each prototype's label
    reaches: Floats  # for each label and feature group: how far off its nearest prototype may be

    @classmethod
    def fit(cls, features: Floats, truths: Sequence[str]) -> Self:
        """Train on a row of `feature_vector` for each example, and each one's true label."""
        from sklearn.svm import LinearSVC

        labels, targets = np.unique(truths, return_inverse=True)
        if len(labels) < 2:
            raise InputError("Training needs examples of at least two labels. Add another.")
        with warnings.catch_warnings(action="ignore"):  # of examples that are identical
            svm = LinearSVC(C=SVM_C, dual=True, max_iter=3000, random_state=0)
            svm.fit(features, targets)
            summaries = [_summarise(features[targets == n]) for n in range(len(labels))]
        groups, reaches = zip(*summaries, strict=True)
        # With two labels, scikit-learn gives only the second one's row.
        signs = np.array([-1, 1]) if len(labels) == 2 else np.ones(len(labels))
        return cls(
            labels.tolist(),
            bool(features[:, :COLOUR_FEATURES].any()),
            svm.coef_ * signs[:, None],
            svm.intercept_ * signs,
            np.concatenate(groups),
            np.repeat(np.arange(len(labels)), [len(group) for group in groups]),
            np.array(reaches),
        )

    def predict(self, features: Floats) -> list[str | None]:
        """The SVM's label for each row of features, or None if its examples were unlike it."""
        guesses: list[str | None] = []
        for row in features:
            best = int((self.weights @ row + self.intercepts).argmax())
            gaps = self.prototypes[self.owners == best] - row
            distances = [np.linalg.norm(gaps[:, aspect], axis=1).min() for aspect in FEATURE_GROUPS]
            guesses.append(self.labels[best] if (self.reaches[best] >= distances).all() else None)
        return guesses

    def label(self, cloud: Cloud) -> str | None:
        """The label of one object's points, or None for scenery and for anything unfamiliar."""
        if not len(cloud) or (self.needs_colour and cloud.colours is None):
            return None
        features = feature_vector(cloud if self.needs_colour else Cloud(cloud.points))
        (guess,) = self.predict(features[None])
        return None if guess == SCENERY else guess

    def save(self, path: Path | str) -> None:
        """Write the model to an .npz file."""
        header = _Header(FORMAT_VERSION, self.labels, self.needs_colour)
        arrays = {name: getattr(self, name).astype(np.float32) for name in _ARRAYS}
        write_atomically(Path(path), archive_bytes(header, **arrays))

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """Read a model's file: by default the shipped one, which knows the simulator's objects."""
        path = Path(path or assets.CLOUD_MODEL)
        check_model_exists(path)
        not_ours = "is not a cloud model. Make one with `platepatrol train clouds`."
        return read_archive(path, _Header, FORMAT_VERSION, not_ours, cls._rebuilt)

    @classmethod
    def _rebuilt(cls, header: _Header, arrays: Arrays) -> Self:
        fields = {name: arrays[name].astype(float) for name in _ARRAYS}
        count, kept = len(header.labels), fields["owners"].size
        groups = len(FEATURE_GROUPS)
        shapes = [(count, FEATURES), (count,), (kept, FEATURES), (kept,), (count, groups)]
        fits = [array.shape for array in fields.values()] == shapes
        if not (fits and count > 1 and set(fields["owners"]) == set(range(count))):
            raise ValueError
        return cls(header.labels, header.needs_colour, **fields)


def _summarise(examples: Floats) -> tuple[Floats, list[float]]:
    """One label's prototypes, and its reach in each group of features."""
    from sklearn.cluster import KMeans

    count = min(max(len(examples) // EXAMPLES_PER_PROTOTYPE, 1), PROTOTYPES)
    centres, reaches = np.empty((count, FEATURES)), []
    for aspect, least in zip(FEATURE_GROUPS, LEAST_REACHES, strict=True):
        means = KMeans(count, n_init=1, random_state=0).fit(examples[:, aspect])
        distances, homes = means.transform(examples[:, aspect]), means.labels_
        # As if each example had not helped to make its own prototype.
        rows, company = np.arange(len(homes)), np.bincount(homes)[homes]
        moved = distances[rows, homes] * company / np.maximum(company - 1, 1)
        distances[rows, homes] = np.where(company > 1, moved, _FARTHEST)
        centres[:, aspect] = means.cluster_centers_
        familiar = np.quantile(distances.min(axis=1), FAMILIAR_FRACTION)
        reaches.append(max(REACH_MARGIN * familiar, least))
    return centres, reaches


def feature_vector(cloud: Cloud) -> Floats:
    """An object's colour, normal and size histograms, each of length 1, or 0 for no colours."""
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


def colour_histograms(colours: NDArray[np.uint8]) -> Floats:
    """Histograms of hue, saturation and value together, and then of each alone."""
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


def normal_histograms(points: Points, axes: Floats) -> Floats:
    """Histograms of the normals' angles to the object's axes, and to the lines from its middle."""
    normals = surface_normals(points)
    outward = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    cosines = abs(np.column_stack([normals @ axes, (normals * outward).sum(axis=1)]))
    bins = np.minimum(cosines * ANGLES, ANGLES - 1).astype(int) + ANGLES * np.arange(4)
    return np.bincount(bins.ravel(), minlength=4 * ANGLES) / len(points)


def surface_normals(points: Points) -> Points:
    """Each point's normal, of either sign. It compares every pair, so give it a few hundred."""
    count = min(NORMAL_NEIGHBOURS, len(points))
    remoteness = (points**2).sum(axis=1) - 2 * points @ points.T
    patches = points[remoteness.argpartition(count - 1, axis=1)[:, :count]]
    patches -= patches.mean(axis=1, keepdims=True)
    return np.asarray(np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][..., 0])


def _size_histograms(aligned: Points) -> Floats:
    lengths = np.ptp(np.percentile(aligned, (1, 99), axis=0), axis=0)
    places = np.log(lengths + 1e-9).clip(SIZE_TICKS[0], SIZE_TICKS[-1])
    ticks_away = (places[:, None] - SIZE_TICKS) / (SIZE_TICKS[1] - SIZE_TICKS[0])
    return np.asarray(np.exp(-(ticks_away**2)).ravel())
