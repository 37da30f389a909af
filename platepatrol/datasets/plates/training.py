"""Training the plate reader's CNN, from making its data to saving its plots."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platepatrol.core.atomic import write_atomically
from platepatrol.core.plates import ALPHABET
from platepatrol.datasets import Progress, check_train_extra, no_progress
from platepatrol.datasets.plates.characters import (
    Characters,
    drawn_characters,
    load_characters,
    rendered_characters,
    with_distorted_copies,
)
from platepatrol.datasets.training import Scores, plot_confusion, plot_curves
from platepatrol.perception.plates import CharacterClassifier
from platepatrol.support.files import check_writable

RENDERED_FRACTION = 0.22
OWN_FRACTION = 0.3  # of the training set, at the least, when the user brings characters
VALIDATION_FRACTION = 0.05
OWN_VALIDATION_FRACTION = 0.15
_BATCHES_OF_DRAWING = 50


@dataclass(frozen=True)
class TrainingReport:
    """The files that training a plate reader wrote, and how well the model did."""

    model: Path
    curves: Path
    confusion: Path
    accuracy: float  # on generated characters that it was not trained on
    own_accuracy: float | None  # on the held-out part of the user's characters


def train_plate_reader(
    out: Path,
    data: Path | None = None,
    *,
    count: int,
    epochs: int,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> TrainingReport:
    """Train on `count` generated characters, and on those in `data`. Plots go beside `out`."""
    curves, confusion = (out.parent / f"{out.stem}-{plot}.png" for plot in ("curves", "confusion"))
    for path in (out, curves, confusion):
        check_writable(path, overwrite=overwrite)
    check_train_extra()
    random = np.random.default_rng(seed)
    own = load_characters(data) if data else None

    validation_count = round(count * VALIDATION_FRACTION)
    made, miscuts = _generate(count + validation_count, random, progress)
    validation = made[:validation_count]
    training = Characters.joined(made[validation_count:], miscuts)
    own_validation = None
    if own:
        own = own[random.permutation(len(own))]
        held_out = int(len(own) * OWN_VALIDATION_FRACTION)  # before copying, so that no copy leaks
        own_validation = own[:held_out]
        wanted = round(count * OWN_FRACTION / (1 - OWN_FRACTION))
        copies = with_distorted_copies(own[held_out:], wanted, random)
        training = Characters.joined(training, copies)

    progress("Training", 0, epochs)
    from platepatrol.datasets.plates.network import fit_network

    finished = iter(range(1, epochs + 1))
    model, history = fit_network(
        training, validation, epochs, seed, lambda: progress("Training", next(finished), epochs)
    )
    write_atomically(out, model)

    classifier = CharacterClassifier(out)
    scores = _score(classifier, validation)
    plot_curves(history, curves, "accuracy", "dropout")
    plot_confusion(scores, confusion)
    own_accuracy = _score(classifier, own_validation).accuracy if own_validation else None
    return TrainingReport(out, curves, confusion, scores.accuracy, own_accuracy)


def _generate(
    count: int, random: np.random.Generator, progress: Progress
) -> tuple[Characters, Characters]:
    """Drawn and rendered characters, shuffled together; and miscuts, which are only to train on."""
    stage, rendered = "Making characters", round(count * RENDERED_FRACTION)
    sets: list[Characters] = []
    for batch in np.array_split(np.arange(count - rendered), _BATCHES_OF_DRAWING):
        progress(stage, sum(map(len, sets)), count)
        sets.append(drawn_characters(len(batch), random))
    cuts, miscuts = rendered_characters(rendered, random)
    progress(stage, count, count)
    return Characters.joined(*sets, cuts)[random.permutation(count)], miscuts


def _score(classifier: CharacterClassifier, characters: Characters) -> Scores:
    truths = (ALPHABET[label] for label in characters.labels)
    return Scores(truths, classifier.predict(characters.images), ALPHABET)
