"""Rebuild the two shipped object classifiers.

python scripts/train_object_models.py
"""

import tempfile
from pathlib import Path

from platepatrol import assets
from platepatrol.datasets.collecting.running import collect
from platepatrol.datasets.snapshots.layout import examples, labelled_pictures
from platepatrol.perception.objects.classifier import NaiveBayesClassifier

COUNT = 2400  # of which half are for training
SEED = 999


def main() -> None:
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
