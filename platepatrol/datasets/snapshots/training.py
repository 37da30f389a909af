"""Getting a classifier ready, and scoring it on a split."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from platepatrol.core.errors import InputError
from platepatrol.datasets import Progress
from platepatrol.datasets.labelling import Labelled, accuracy_of
from platepatrol.datasets.snapshots.layout import examples, labelled_pictures
from platepatrol.datasets.snapshots.plugins import UsersClassifier, load_measures
from platepatrol.perception.objects.classifier import NaiveBayesClassifier

NO_LABEL = "(no label)"
"""In scores, for the pictures that were taken to have no subject. Each counts as a miss."""

Classifier = NaiveBayesClassifier | UsersClassifier
Item = TypeVar("Item")


@dataclass(frozen=True)
class Scores:
    labels: list[str]
    confusion: NDArray[np.int64]
    """Rows are the truth."""
    precision: list[float]
    recall: list[float]
    f1: list[float]
    """For each label."""

    @property
    def accuracy(self) -> float:
        return accuracy_of(self.confusion)


def training_pictures(data: Path) -> Labelled:
    pictures = labelled_pictures(data, "train")
    if not pictures:
        raise InputError(
            f"{data} has no pictures in train/<label>/. "
            "Make some with `platepatrol collect objects`."
        )
    return pictures


def train_classifier(
    pictures: Labelled,
    *,
    is_edges: bool,
    features: Path | None,
    own: Path | None,
    progress: Progress,
) -> Classifier:
    if own:
        users = UsersClassifier(own)
        users.train(pictures, is_edges=is_edges)
        return users
    classifier = NaiveBayesClassifier(load_measures(features))
    classifier.train(
        _counted(examples(pictures, is_edges=is_edges), "Training", len(pictures), progress)
    )
    return classifier


def open_classifier(
    model: Path, features: Path | None, own: Path | None, data: Path | None, *, is_edges: bool
) -> Classifier:
    """A saved model; or the user's class, which is trained afresh, as it cannot be saved."""
    if own is None:
        return NaiveBayesClassifier.load(model, load_measures(features))
    users = UsersClassifier(own)
    users.train(training_pictures(data) if data else None, is_edges=is_edges)
    return users


def score(
    classifier: Classifier, pictures: Labelled, *, is_edges: bool, progress: Progress
) -> Scores:
    truths = [label for _, label in pictures]
    spellings = {label.casefold(): label for label in truths}
    loaded = _counted(examples(pictures, is_edges=is_edges), "Scoring", len(pictures), progress)
    answers = (classifier.explain(edges, angles).label or NO_LABEL for edges, angles, _ in loaded)
    guesses = [spellings.get(answer.casefold(), answer) for answer in answers]
    labels = sorted({*truths, *guesses}, key=lambda label: (label == NO_LABEL, label))
    precision, recall, f1, _ = precision_recall_fscore_support(
        truths, guesses, labels=labels, zero_division=0
    )
    confusion = (
        confusion_matrix(truths, guesses, labels=labels)
        if len(labels) > 1
        else np.array([[len(truths)]])
    )
    return Scores(labels, confusion, precision.tolist(), recall.tolist(), f1.tolist())


def _counted(items: Iterator[Item], stage: str, total: int, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, total)
        yield item
