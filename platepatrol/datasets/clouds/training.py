"""Training the cloud classifier, on the simulator's clusters or a user's files, and scoring it."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from platepatrol.core.arrays import Floats
from platepatrol.core.errors import InputError
from platepatrol.datasets import Progress
from platepatrol.datasets.training import Scores, files_of_split, labelled_by_folder
from platepatrol.perception.clouds import ROBOT, TABLE, CloudClassifier, load_cloud, segment
from platepatrol.perception.clouds.classifier import COLOUR_FEATURES, feature_vector
from platepatrol.perception.clouds.files import SUFFIXES
from platepatrol.perception.clouds.finder import check_scale
from platepatrol.support.files import files_in

MAX_FILES = 50_000
LEAST_EXAMPLES = 3
PURITY = 0.8  # a cluster with less of itself on one thing teaches nothing
TABLE_EVERY = 5  # frames; the table's settings cut some clusters, so that the model knows both

FOLDS = 5
MAX_LABELS = 200
NO_LABEL = "(none)"


class Example(NamedTuple):
    features: Floats
    label: str
    group: int  # examples from one world are alike, so they stay together in a fold


def simulated_examples(worlds: int, seed: int, progress: Progress) -> list[Example]:
    """Make examples of the clusters that the pipeline itself finds in so many simulated worlds."""
    from platepatrol.datasets.clouds.scenes import make_frames

    examples, table = [], replace(TABLE, crops=ROBOT.crops)
    for number, frame in enumerate(make_frames(worlds, seed)):
        progress("Looking", frame.world, worlds)
        for indices in segment(frame.cloud, ROBOT if number % TABLE_EVERY else table).objects:
            fractions = np.bincount(frame.owners[indices]) / len(indices)
            if fractions.max() >= PURITY:
                label = frame.labels[fractions.argmax()]
                examples.append(Example(feature_vector(frame.cloud[indices]), label, frame.world))
    counts = Counter(example.label for example in examples)  # a few worlds may show little scenery
    return [example for example in examples if counts[example.label] >= LEAST_EXAMPLES]


def stored_examples(data: Path, units: str, progress: Progress) -> list[Example]:
    """Read examples from DATA/<label>/ or DATA/train/<label>/. Each file is one object, cut out."""
    find = partial(files_in, suffixes=SUFFIXES)
    training = files_of_split(data, "train", find)
    files = labelled_by_folder(training or ((path, data) for path in find(data)))
    if not files:
        raise InputError(f"{data} has no PCD or PLY files. Put them in a folder for each label.")
    if len(files) > MAX_FILES:
        raise InputError(f"{data} has over {MAX_FILES:,} clouds. Use a part of it.")
    examples = []
    for number, (path, label) in enumerate(files):
        progress("Reading", number, len(files))
        cloud = load_cloud(path, units)
        try:
            check_scale(cloud.points)
        except InputError:
            raise InputError(f"{path} is too large for one object. Check --units.") from None
        examples.append(Example(feature_vector(cloud), label, number))
    coloured = [bool(example.features[:COLOUR_FEATURES].any()) for example in examples]
    if any(coloured) and not all(coloured):
        raise InputError(
            f"{files[coloured.index(False)][0]} has no colours, and other files have. "
            "Give colours to all of them, or to none."
        )
    return examples


def fit(examples: Sequence[Example]) -> CloudClassifier:
    features, truths, _ = zip(*examples, strict=True)
    return CloudClassifier.fit(np.array(features), truths)


def cross_validate(examples: Sequence[Example], progress: Progress) -> Scores:
    """Score by cross-validation. The last label, `NO_LABEL`, is for what was found unfamiliar."""
    features, truths, groups = zip(*examples, strict=True)
    counts = Counter(truths)
    if not 2 <= len(counts) <= MAX_LABELS:
        raise InputError(f"Give examples of 2 to {MAX_LABELS} labels, not {len(counts)}.")
    if scarce := [label for label, count in counts.items() if count < LEAST_EXAMPLES]:
        raise InputError(f"Too few examples of {scarce[0]}. Give at least {LEAST_EXAMPLES}.")
    labels = [*sorted(counts), NO_LABEL]
    guesses = np.empty(len(examples), object)
    count = min(FOLDS, len(set(groups)), max(counts.values()))
    with warnings.catch_warnings(action="ignore"):  # of a label with fewer examples than folds
        folds = list(StratifiedGroupKFold(count).split(features, truths, groups))
    for done, (training, held) in enumerate(folds):
        progress("Cross-validating", done, count)
        model = fit([examples[n] for n in training])
        guesses[held] = [guess or NO_LABEL for guess in model.predict(np.array(features)[held])]
    return Scores(truths, guesses, labels)
