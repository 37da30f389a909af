"""Measure the object classifier on worlds that nothing was tuned or trained on.

    python scripts/measure_objects.py [FOLDER] [--photographs FOLDER...]

FOLDER, if given, holds edge images from OpenNERO in train/, test/ and validation/. The
photographs are of anything else, and should get no label.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from platepatrol import assets
from platepatrol.core.arrays import Image
from platepatrol.datasets.snapshots.album import SPLITS, examples, labelled_pictures
from platepatrol.datasets.subjects.examples import cleared_picture, empty_picture, patterns
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.perception.edges import find_edges, orientations_of
from platepatrol.perception.images import load_image
from platepatrol.perception.images.formats import SUFFIXES
from platepatrol.perception.objects.classifier import Example, NaiveBayesClassifier
from platepatrol.support.files import files_in

FIRST_SEED = 3_000_000
TRAINING_SETS = 10
EMPTY_PICTURES = 400


def pictures(
    env: SnapshotEnv, first_world: int, count: int, *, hide_subject: bool = False
) -> Iterator[Example]:
    """Make `count` examples, with one of each label from each world."""
    for seed in range(
        FIRST_SEED + first_world, FIRST_SEED + first_world + count // len(env.labels)
    ):
        env.reset(seed=seed)
        for label in env.labels:
            image = env.visit(label)
            if hide_subject:
                image = cleared_picture(env)
            edges = find_edges(image).edges
            yield edges, orientations_of(edges), label


def trained(training: Iterable[Example]) -> NaiveBayesClassifier:
    classifier = NaiveBayesClassifier()
    classifier.train(training)
    return classifier


def accuracies(classifiers: list[NaiveBayesClassifier], test: Iterable[Example]) -> list[float]:
    right = [
        [c.classify(edges, angles) == label for c in classifiers] for edges, angles, label in test
    ]
    return list(100 * np.mean(right, axis=0))


def subjectless(photographs: list[Path]) -> Iterator[tuple[str, Image]]:
    random = np.random.default_rng(FIRST_SEED)
    for track in ("meadow", "classic"):
        with SnapshotEnv(track=track) as env:
            for seed in range(FIRST_SEED, FIRST_SEED + EMPTY_PICTURES):
                env.reset(seed=seed)
                yield f"{track}, subject removed", cleared_picture(env)
                yield f"{track}, nothing near", empty_picture(env, random)
    yield from islice(patterns(random), 2 * EMPTY_PICTURES)
    for folder in photographs:
        yield from (("photographs", load_image(path)) for path in files_in(folder, SUFFIXES))


def measure_silence(classifiers: dict[str, NaiveBayesClassifier], photographs: list[Path]) -> None:
    silences = defaultdict(list)
    for kind, image in subjectless(photographs):
        edges = find_edges(image).edges
        angles = orientations_of(edges)
        silences[kind].append([c.classify(edges, angles) is None for c in classifiers.values()])
    print(f"Pictures with no subject that get no label from: {', '.join(classifiers)}")
    for kind, rows in silences.items():
        print(
            f"  {kind}, of {len(rows)}:", *(f"{fraction:.1%}" for fraction in np.mean(rows, axis=0))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--photographs", type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    shipped = NaiveBayesClassifier.load(assets.MEADOW_MODEL)
    with SnapshotEnv() as env:
        few = [trained(pictures(env, 1000 + 10 * n, 40)) for n in range(TRAINING_SETS)]
        many = [trained(pictures(env, 2000 + 100 * n, 400)) for n in range(3)]
        *scores, own = accuracies([*few, *many, shipped], pictures(env, 0, 1000))
        for size, some in ((40, scores[: len(few)]), (400, scores[len(few) :])):
            print(
                f"From {size} pictures, on 1,000: mean {np.mean(some):.1f}%, "
                f"worst of {len(some)} sets {min(some):.1f}%"
            )
        print(f"Shipped meadow model: {own:.1f}%")
        blind = trained(pictures(env, 3000, 400, hide_subject=True))
        (scenery,) = accuracies([blind], pictures(env, 0, 400, hide_subject=True))
        print(f"Trained and tested on 400 with the subject removed: {scenery:.1f}%")

        seconds = []
        for seed in range(FIRST_SEED, FIRST_SEED + 200):
            image, began = env.reset(seed=seed)[0], time.perf_counter()
            edges = find_edges(image).edges
            shipped.classify(edges, orientations_of(edges))
            seconds.append(time.perf_counter() - began)
        print(f"From an RGB snapshot to its label: mean {1000 * np.mean(seconds):.2f} ms")
    town = NaiveBayesClassifier.load(assets.TOWN_MODEL)
    with SnapshotEnv(track="classic") as env:
        (own,) = accuracies([town], pictures(env, 0, 1000))
        print(f"Shipped town model: {own:.1f}%")
    classifiers = {"meadow": shipped, "town": town, "40 of the meadow": few[0]}
    if folder := arguments.folder:
        train, test, validation = (labelled_pictures(folder, split) for split in SPLITS)
        classifiers[folder.name] = theirs = trained(examples(train, is_edges=True))
        own, ours = accuracies([theirs, shipped], examples(test + validation, is_edges=True))
        print(
            f"{folder.name}, trained on {len(train)}: {own:.1f}% of the other "
            f"{len(test + validation)}; the shipped meadow model: {ours:.1f}%"
        )
    measure_silence(classifiers, arguments.photographs)


if __name__ == "__main__":
    main()
