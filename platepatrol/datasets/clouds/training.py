"""Fitting the classifier, and scoring it by cross-validation."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from platepatrol.core.errors import InputError
from platepatrol.datasets import Progress
from platepatrol.datasets.clouds.examples import LEAST_EXAMPLES, Example
from platepatrol.datasets.labelling import accuracy_of
from platepatrol.perception.clouds import CloudClassifier

FOLDS = 5
MAX_LABELS = 200
NO_LABEL = "(none)"


@dataclass(frozen=True, eq=False)
class Validation:
    labels: list[str]
    """The last is `NO_LABEL`, for examples that were found unfamiliar."""
    confusion: NDArray[np.int64]
    """Rows are the truth."""

    @property
    def accuracy(self) -> float:
        return accuracy_of(self.confusion)


def fit(examples: Sequence[Example]) -> CloudClassifier:
    features, truths, _ = zip(*examples, strict=True)
    return CloudClassifier.fit(np.array(features), truths)


def cross_validate(examples: Sequence[Example], progress: Progress) -> Validation:
    features, truths, groups = zip(*examples, strict=True)
    counts = Counter(truths)
    if not 2 <= len(counts) <= MAX_LABELS:
        raise InputError(f"Give examples of 2 to {MAX_LABELS} labels, not {len(counts)}.")
    if scarce := [label for label, count in counts.items() if count < LEAST_EXAMPLES]:
        raise InputError(f"Too few examples of {scarce[0]}. Give at least {LEAST_EXAMPLES}.")
    labels = [*sorted(counts), NO_LABEL]
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    count = min(FOLDS, len(set(groups)), max(counts.values()))
    with warnings.catch_warnings(action="ignore"):  # of a label with fewer examples than folds
        folds = list(StratifiedGroupKFold(count).split(features, truths, groups))
    for done, (taught, held) in enumerate(folds):
        progress("Cross-validating", done, count)
        model = fit([examples[n] for n in taught])
        for n, guess in zip(held, model.predict(np.array(features)[held]), strict=True):
            confusion[labels.index(truths[n]), labels.index(guess or NO_LABEL)] += 1
    return Validation(labels, confusion)
