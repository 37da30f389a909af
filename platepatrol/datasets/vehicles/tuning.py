"""The staged grid search: first the features, then C."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, PredefinedSplit, cross_val_score

from platepatrol.datasets import Progress
from platepatrol.datasets.vehicles.patches import Patches
from platepatrol.datasets.vehicles.pipeline import VehicleClassifier
from platepatrol.perception.vehicles import Features

FOLDS = 3
GRIDS: dict[str, dict[str, Sequence[Any]]] = {
    "hog": {"space": ("ycrcb", "lab"), "orientations": (9, 12, 18)},
    "histogram": {"space": ("hls", "lab")},
    "bins": {"size": (16, 32)},
}
"""Each is tried with the other features as they were."""
CS = (0.0003, 0.001, 0.01, 0.1)


def grid_search(
    start: VehicleClassifier, patches: Patches, progress: Progress
) -> VehicleClassifier:
    """An untrained classifier with the settings of the best ROC AUC. A tie keeps `start`'s."""
    folds = PredefinedSplit(patches.parts(FOLDS))
    tried: dict[tuple[Features, float], float] = {}

    def best(stage: str, candidates: list[tuple[Features, float]]) -> tuple[Features, float]:
        for done, (features, c) in enumerate(candidates):
            progress(stage, done, len(candidates))
            if (features, c) not in tried:
                tried[features, c] = np.mean(
                    cross_val_score(
                        VehicleClassifier(features, c, start.seed),
                        patches.images,
                        patches.is_vehicle,
                        scoring="roc_auc",
                        cv=folds,
                        error_score="raise",
                    )
                )
        return max(candidates, key=tried.__getitem__)

    features, c = best("Trying features", [(f, start.C) for f in _variants(start.features)])
    features, c = best("Trying C", [(features, other) for other in (c, *CS)])
    return VehicleClassifier(features, c, start.seed)


def _variants(start: Features) -> list[Features]:
    variants = [start]
    for name in start.chosen:
        changes = [replace(getattr(start, name), **c) for c in ParameterGrid(GRIDS.get(name, {}))]
        if len(start.chosen) > 1:
            changes.append(None)
        variants += [replace(start, **{name: change}) for change in changes]
    return list(dict.fromkeys(variants))
