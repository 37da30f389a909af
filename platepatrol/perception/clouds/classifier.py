"""A linear SVM on an object's histograms, which gives no label to what it has not seen."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from platepatrol import assets
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.perception.clouds.cloud import Cloud
from platepatrol.perception.clouds.features import ASPECTS, COLOUR_FEATURES, FEATURES, describe
from platepatrol.support.formats import archive_bytes, check_model_exists, read_archive

FORMAT_VERSION = 1
SCENERY = "scenery"
"""The label for examples of what is no object, such as a scrap of wall."""
SVM_C = 10.0
PROTOTYPES = 96
"""For each label, at most: enough for its colours, seen from each side."""
EXAMPLES_PER_PROTOTYPE = 4
FAMILIAR_SHARE = 0.99
ROOM = 1.1
"""An object may be this much further from a prototype than that share of the examples were."""
LEAST_REACHES = (0.6, 0.9)
"""In each aspect, so that a few examples, much alike, do not shut out a new view."""

_FARTHEST = 2.0  # between two objects with nothing in common
_ARRAYS = ("weights", "intercepts", "prototypes", "owners", "reaches")

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class _Header:
    version: int
    labels: list[str]
    needs_colour: bool


@dataclass(frozen=True, eq=False)
class CloudClassifier:
    labels: list[str]
    needs_colour: bool
    weights: Matrix
    intercepts: Matrix
    prototypes: Matrix
    owners: Matrix
    """The number of each prototype's label."""
    reaches: Matrix
    """For each label and aspect, how far from the nearest prototype an object may be."""

    @classmethod
    def fit(cls, features: Matrix, truths: Sequence[str]) -> Self:
        """From a row of `describe` for each example."""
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

    def predict(self, features: Matrix) -> list[str | None]:
        """For each row, the SVM's choice, or None if that label's examples were unlike it."""
        guesses: list[str | None] = []
        for row in features:
            best = int((self.weights @ row + self.intercepts).argmax())
            gaps = self.prototypes[self.owners == best] - row
            distances = [np.linalg.norm(gaps[:, aspect], axis=1).min() for aspect in ASPECTS]
            guesses.append(self.labels[best] if (self.reaches[best] >= distances).all() else None)
        return guesses

    def label(self, cloud: Cloud) -> str | None:
        """Of one object's points. None stands for scenery, and for anything unfamiliar."""
        if not len(cloud) or (self.needs_colour and cloud.colours is None):
            return None
        (guess,) = self.predict(describe(cloud if self.needs_colour else Cloud(cloud.points))[None])
        return None if guess == SCENERY else guess

    def save(self, path: Path | str) -> None:
        header = _Header(FORMAT_VERSION, self.labels, self.needs_colour)
        arrays = {name: getattr(self, name).astype(np.float32) for name in _ARRAYS}
        write_atomically(Path(path), archive_bytes(header, **arrays))

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """By default the shipped one, which knows the simulator's objects."""
        path = Path(path or assets.CLOUD_MODEL)
        check_model_exists(path)
        not_ours = "is not a cloud model. Make one with `platepatrol train clouds`."
        return read_archive(path, _Header, FORMAT_VERSION, not_ours, cls._rebuilt)

    @classmethod
    def _rebuilt(cls, header: _Header, arrays: Mapping[str, Matrix]) -> Self:
        fields = {name: arrays[name].astype(float) for name in _ARRAYS}
        count, kept = len(header.labels), fields["owners"].size
        shapes = [(count, FEATURES), (count,), (kept, FEATURES), (kept,), (count, len(ASPECTS))]
        fits = [array.shape for array in fields.values()] == shapes
        if not (fits and count > 1 and set(fields["owners"]) == set(range(count))):
            raise ValueError
        return cls(header.labels, header.needs_colour, **fields)


def _summarise(examples: Matrix) -> tuple[Matrix, list[float]]:
    """One label's prototypes, and its reach in each aspect."""
    from sklearn.cluster import KMeans

    count = min(max(len(examples) // EXAMPLES_PER_PROTOTYPE, 1), PROTOTYPES)
    centres, reaches = np.empty((count, FEATURES)), []
    for aspect, least in zip(ASPECTS, LEAST_REACHES, strict=True):
        means = KMeans(count, n_init=1, random_state=0).fit(examples[:, aspect])
        distances, homes = means.transform(examples[:, aspect]), means.labels_
        # As if each example had not helped to make its own prototype.
        rows, company = np.arange(len(homes)), np.bincount(homes)[homes]
        moved = distances[rows, homes] * company / np.maximum(company - 1, 1)
        distances[rows, homes] = np.where(company > 1, moved, _FARTHEST)
        centres[:, aspect] = means.cluster_centers_
        reaches.append(max(ROOM * np.quantile(distances.min(axis=1), FAMILIAR_SHARE), least))
    return centres, reaches
