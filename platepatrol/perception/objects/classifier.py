"""Naive Bayes over yes-or-no features of an edge image, and choosing the features' thresholds."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.naive_bayes import BernoulliNB

from platepatrol.core.arrays import Array, Floats, Mask
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.perception.objects.features import MEASURES, Measure
from platepatrol.perception.objects.picture import EdgePicture
from platepatrol.perception.objects.subject import SubjectTest, stands_out, subject_chances
from platepatrol.support.formats import check_model_exists, read_versioned

FEATURE_BUDGET = 48
"""The most features, shared among the pairs of labels. Many more only repeat one another, which
naive Bayes mistakes for evidence."""

FORMAT_VERSION = 2
MAX_LABELS = 30
SMOOTHING = 0.5  # pictures added to each side of every count, so that no feature rules a label out

Example = tuple[ArrayLike, ArrayLike, str]
"""One training picture: its edge pixels, its orientations and its true label."""


class Feature(msgspec.Struct, frozen=True):
    """A yes-or-no feature: whether a measurement of the picture exceeds a threshold."""

    measure: str
    threshold: float | None
    """The value to exceed, or None for a measure that is True or False already."""

    def holds(self, value: Any) -> Any:
        return value > (self.threshold or 0)

    def describe(self, holds: bool = True) -> str:
        """The feature in words, or its opposite if it does not hold."""
        if self.threshold is None:
            return self.measure if holds else f"not: {self.measure}"
        space = "" if self.measure.startswith("%") else " "
        return f"{'more than' if holds else 'at most'} {self.threshold:g}{space}{self.measure}"


def choose_features(
    columns: Mapping[str, Array], labels: NDArray[np.str_], always: Collection[str]
) -> list[Feature]:
    """Choose the thresholds that part each pair of labels best, and one for each of `always`."""
    pairs = list(combinations(np.unique(labels), 2))
    gains: dict[Feature, float] = {}
    chosen = set()
    for one, other in pairs:
        rows = (labels == one) | (labels == other)
        splits = []
        for name, values in columns.items():
            gain, threshold = _best_split(values[rows].astype(float), labels[rows] == one)
            feature = Feature(name, None if values.dtype == bool else threshold)
            gains[feature] = max(gain, gains.get(feature, 0.0))
            splits.append((gain, feature))
        best = sorted(splits, key=lambda split: -split[0])[: max(FEATURE_BUDGET // len(pairs), 2)]
        chosen |= {feature for gain, feature in best if gain > 0}
    chosen |= {max((f for f in gains if f.measure == n), key=gains.__getitem__) for n in always}
    order = list(columns)
    return sorted(chosen, key=lambda f: (order.index(f.measure), f.threshold or 0))


def _best_split(values: Floats, is_one: Mask) -> tuple[float, float]:
    """The greatest information gain of any threshold, in bits, and that threshold."""
    order = np.argsort(values, kind="stable")
    values, total, ones = values[order], len(values), is_one.sum()
    below, ones_below = np.arange(1, total), is_one[order].cumsum()[:-1]
    above, ones_above = total - below, ones - ones_below
    left_over = below * _entropy(ones_below / below) + above * _entropy(ones_above / above)
    gains = np.where(values[1:] > values[:-1], _entropy(ones / total) - left_over / total, 0.0)
    best = gains.argmax()
    return float(gains[best]), _plain_number_between(values[best], values[best + 1])


def _entropy(fraction: Any) -> Any:
    fraction = np.clip(fraction, 1e-9, 1 - 1e-9)
    return -fraction * np.log2(fraction) - (1 - fraction) * np.log2(1 - fraction)


def _plain_number_between(low: float, high: float) -> float:
    """A number near the middle with as few digits as will do, so that a feature's name is exact."""
    middle = (low + high) / 2
    roundings = (float(f"{middle:.{digits}g}") for digits in range(2, 7))
    return next((n for n in roundings if abs(n - middle) <= (high - low) / 4), float(middle))


@dataclass(frozen=True)
class Verdict:
    """A classifier's answer about one picture."""

    label: str | None
    """The likeliest label. None for a picture with no subject, which has no reasons either."""
    probabilities: dict[str, float]
    """The probability of each label. It is empty for a picture with no subject."""
    reasons: list[tuple[str, float]]
    """Each feature in words, and how many times likelier it makes this label than the runner-up.
    The weightiest comes first."""


class Classifier(Protocol):
    """Anything that labels edge images: `NaiveBayesClassifier`, or a user's own class."""

    def explain(self, edge_pixels: ArrayLike, orientations: ArrayLike) -> Verdict:
        """Label one picture, from its edge image and the orientation at each pixel."""


class _ModelFile(msgspec.Struct):
    version: int
    labels: list[str]
    pictures: list[int]  # for each label
    features: list[Feature]
    counts: list[list[int]]  # for each label and feature: the pictures that had it
    subject: SubjectTest = msgspec.field(default_factory=SubjectTest)  # version 1 has none

    def __post_init__(self) -> None:
        shape = len(self.labels), len(self.features)
        counts, pictures = np.array(self.counts), np.c_[self.pictures]
        if counts.shape != shape or len(pictures) != shape[0] or shape[0] < 2 or not counts.size:
            raise ValueError("the counts do not match the labels and features")
        if pictures.min() < 1 or counts.min() < 0 or (counts > pictures).any():
            raise ValueError("the counts are impossible")


class NaiveBayesClassifier:
    """Says which object an edge image shows, by naive Bayes over yes-or-no features.

    `measures` are your own functions of an `EdgePicture`, by name. All of them are used, beside the
    best of the built-in ones.
    """

    def __init__(self, measures: Mapping[str, Measure] | None = None) -> None:
        self._own = dict(measures or {})
        self._measures = MEASURES | self._own
        self._model: _ModelFile | None = None

    def train(self, examples: Iterable[Example]) -> None:
        """Learn from (edge pixels, orientations, label) examples. A generator saves memory."""
        rows, stand_out, chances, labels = [], [], [], []
        for edge_pixels, orientations, label in examples:
            picture = EdgePicture(edge_pixels, orientations)
            rows.append(list(self._measure(picture, self._measures).values()))
            stand_out.append(stands_out(picture))
            chances.append(subject_chances(picture))
            labels.append(label)
        names = sorted(set(labels))
        if not 2 <= len(names) <= MAX_LABELS:
            raise InputError(
                f"Training needs pictures of 2 to {MAX_LABELS} labels, and has {len(names)}."
            )
        columns = dict(zip(self._measures, map(np.array, zip(*rows, strict=True)), strict=True))
        truth = np.array(labels)
        features = choose_features(columns, truth, always=self._own)
        if not features:
            raise InputError("The pictures all measure the same. Check that they are not blank.")
        present = np.array([feature.holds(columns[feature.measure]) for feature in features]).T
        counts = [present[truth == name].sum(axis=0).tolist() for name in names]
        pictures = [labels.count(name) for name in names]
        subject = SubjectTest.fit(stand_out, np.array(chances))
        self._adopt(_ModelFile(FORMAT_VERSION, names, pictures, features, counts, subject))

    def classify(self, edge_pixels: ArrayLike, orientations: ArrayLike) -> str | None:
        """The label of an edge image, or None if it has no subject."""
        return self.explain(edge_pixels, orientations).label

    def explain(self, edge_pixels: ArrayLike, orientations: ArrayLike) -> Verdict:
        """Classify an edge image, and give each label's probability and the reasons."""
        picture = EdgePicture(edge_pixels, orientations)
        if not self._trained().subject.passes(picture):
            return Verdict(None, {}, [])
        values = self._measure(picture, dict.fromkeys(f.measure for f in self.features))
        present = np.array([feature.holds(values[feature.measure]) for feature in self.features])
        # By their logarithms, as the probabilities of the losers may all round to nothing.
        chances = np.where(present, self.feature_probabilities, 1 - self.feature_probabilities)
        evidence = np.log(chances).sum(axis=1) + self._bayes.class_log_prior_
        probabilities = np.exp(evidence - np.logaddexp.reduce(evidence))
        runner_up, winner = np.argsort(evidence)[-2:]
        odds = (chances[winner] / chances[runner_up]).tolist()
        reasons = zip(map(Feature.describe, self.features, present), odds, strict=True)
        return Verdict(
            self.labels[winner],
            dict(zip(self.labels, probabilities.tolist(), strict=True)),
            sorted(reasons, key=lambda reason: -reason[1]),
        )

    @property
    def labels(self) -> list[str]:
        """The labels that it was trained on, in alphabetical order."""
        return self._trained().labels

    @property
    def features(self) -> list[Feature]:
        """The yes-or-no features that training chose."""
        return self._trained().features

    @property
    def feature_probabilities(self) -> Floats:
        """P(feature | label), with a row for each label."""
        return np.asarray(np.exp(self._bayes.feature_log_prob_))

    def save(self, path: Path | str) -> None:
        """Write the trained model to a JSON file."""
        write_atomically(Path(path), msgspec.json.encode(self._trained()) + b"\n")

    @classmethod
    def load(cls, path: Path | str, measures: Mapping[str, Measure] | None = None) -> Self:
        """Read a saved model. It holds no code, so give any `measures` of your own again."""
        path, classifier = Path(path), cls(measures)
        check_model_exists(path)
        not_ours = "is not an object model. Make one with `platepatrol train objects`."
        classifier._adopt(read_versioned(path, _ModelFile, FORMAT_VERSION, not_ours))
        for feature in classifier.features:
            if feature.measure not in classifier._measures:
                raise InputError(
                    f"{path} uses the feature '{feature.measure}'. Give its file with --features."
                )
        return classifier

    def _adopt(self, model: _ModelFile) -> None:
        # One weighted row for each label gives scikit-learn the very counts that the pictures did.
        fractions = np.array(model.counts) / np.array(model.pictures)[:, None]
        self._bayes = BernoulliNB(alpha=SMOOTHING, binarize=None)
        self._bayes.fit(fractions, range(len(fractions)), model.pictures)
        self._model = model

    def _trained(self) -> _ModelFile:
        if self._model is None:
            raise InputError(
                "This classifier is not trained. Call `train`, or use `NaiveBayesClassifier.load`."
            )
        return self._model

    def _measure(self, picture: EdgePicture, names: Iterable[str]) -> dict[str, float]:
        values = {name: self._measures[name](picture) for name in names}
        for name in self._own.keys() & values.keys():
            is_number = isinstance(values[name], int | float | np.number | np.bool_)
            if not is_number or np.isnan(values[name]):
                raise InputError(
                    f"The feature '{name}' gave {values[name]!r:.40}. Return one number, "
                    "or True or False."
                )
        return values
