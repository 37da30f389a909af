"""Measure the object classifier on worlds that nothing was tuned or trained on.

    python scripts/measure_objects.py [FOLDER]

FOLDER, if given, holds edge images from OpenNERO in train/, test/ and validation/.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from platepatrol import assets
from platepatrol.datasets.snapshots.layout import SPLITS, examples, labelled_pictures
from platepatrol.envs.snapshot import SnapshotEnv
from platepatrol.perception.edges import find_edges, orientations_of
from platepatrol.perception.objects.classifier import Example, NaiveBayesClassifier

FIRST_SEED = 3_000_000
TRAINING_SETS = 10
UNDERGROUND = (0.0, 0.0, -10.0)


def pictures(
    env: SnapshotEnv, first_world: int, count: int, *, hide_subject: bool = False
) -> Iterator[Example]:
    """One of each label from each world."""
    for seed in range(
        FIRST_SEED + first_world, FIRST_SEED + first_world + count // len(env.labels)
    ):
        env.reset(seed=seed)
        for label in env.labels:
            image, scene = env.visit(label), env.place.scene
            if hide_subject and (thing := env.subject().thing):
                poses = scene.poses.copy()
                scene.poses[
                    [scene.names[part.object_id] in thing.names for part in scene.parts], :3
                ] = UNDERGROUND
                image = env.camera_image()
                scene.poses[:] = poses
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


def main() -> None:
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
        seeing, scenery = accuracies([many[0], blind], pictures(env, 0, 400, hide_subject=True))
        print(
            f"Subject removed, on 400: {seeing:.1f}%; trained without subjects too: {scenery:.1f}%"
        )

        seconds = []
        for seed in range(FIRST_SEED, FIRST_SEED + 200):
            image, began = env.reset(seed=seed)[0], time.perf_counter()
            edges = find_edges(image).edges
            shipped.classify(edges, orientations_of(edges))
            seconds.append(time.perf_counter() - began)
        print(f"From an RGB snapshot to its label: mean {1000 * np.mean(seconds):.2f} ms")
    with SnapshotEnv(track="classic") as env:
        (own,) = accuracies([NaiveBayesClassifier.load(assets.TOWN_MODEL)], pictures(env, 0, 1000))
        print(f"Shipped town model: {own:.1f}%")
    for folder in map(Path, sys.argv[1:]):
        train, test, validation = (labelled_pictures(folder, split) for split in SPLITS)
        (own,) = accuracies(
            [trained(examples(train, is_edges=True))], examples(test + validation, is_edges=True)
        )
        print(
            f"{folder.name}, trained on {len(train)}: "
            f"{own:.1f}% of the other {len(test + validation)}"
        )


if __name__ == "__main__":
    main()
