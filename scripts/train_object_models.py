"""Rebuild the two shipped object classifiers.

    python scripts/train_object_models.py [--subjects]

--subjects first rebuilds the network that finds whether a picture has a subject. It needs Keras.
"""

import argparse
import tempfile
from pathlib import Path

from platepatrol import assets
from platepatrol.core.atomic import write_atomically
from platepatrol.datasets.collecting.running import collect
from platepatrol.datasets.snapshots.album import examples, labelled_pictures
from platepatrol.perception.objects.classifier import NaiveBayesClassifier

COUNT = 4800  # of which half are for training
SEED = 999
SUBJECT_WORLDS, SUBJECT_EPOCHS = 50, 14


def train_subject_network() -> None:
    from platepatrol.datasets.subjects.examples import make_examples
    from platepatrol.datasets.subjects.network import fit_network

    thumbnails, truths = make_examples(SUBJECT_WORLDS, SEED)
    write_atomically(assets.SUBJECT_MODEL, fit_network(thumbnails, truths, SUBJECT_EPOCHS, SEED))
    print(f"Wrote {assets.SUBJECT_MODEL}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", action="store_true")
    if parser.parse_args().subjects:
        train_subject_network()
    for track, model in (("meadow", assets.MEADOW_MODEL), ("classic", assets.TOWN_MODEL)):
        with tempfile.TemporaryDirectory() as folder:
            collect("objects", COUNT, folder, seed=SEED, track=track)
            classifier = NaiveBayesClassifier()
            classifier.train(
                examples(labelled_pictures(Path(folder, "stages", "edges"), "train"), is_edges=True)
            )
        classifier.save(model)
        print(f"Wrote {model}.")


if __name__ == "__main__":
    main()
