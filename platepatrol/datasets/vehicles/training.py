"""Training the vehicle classifier, with a grid search and hard-negative mining if they help."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid, PredefinedSplit, cross_val_score

from platepatrol.core.arrays import Image
from platepatrol.datasets import Progress, no_progress
from platepatrol.datasets.vehicles.patches import Patches
from platepatrol.datasets.vehicles.pipeline import VehicleClassifier
from platepatrol.perception.boxes import Box, box_iou
from platepatrol.perception.images import load_image
from platepatrol.perception.vehicles import Features, SearchArea, VehicleModel, dash_camera_areas
from platepatrol.perception.vehicles.features import CELL, PATCH

PARTS = 5  # folds, of which the last is held out

_HARD_FRACTION = 0.25  # of the patches; more would outweigh the vehicles
_ACCURACY_TOLERANCE = 0.005  # the accuracy on patches that fewer false alarms are worth

FOLDS = 3
GRIDS: dict[str, dict[str, Sequence[Any]]] = {
    "hog": {"space": ("ycrcb", "lab"), "orientations": (9, 12, 18)},
    "histogram": {"space": ("hls", "lab")},
    "bins": {"size": (16, 32)},
}
"""The settings to try for each feature, with the other features as they were."""
CS = (0.0003, 0.001, 0.01, 0.1)

_MAX_OVERLAP = 0.3  # with a vehicle; more is a near miss, which should not be taught as wrong
_PER_AREA = 2  # from one frame, as the rest are mostly their neighbours
_MOSAIC_ROWS, _MOSAIC_COLUMNS = 3, 6
_MOSAIC_AREAS = tuple(SearchArea(0, 1, size / _MOSAIC_ROWS) for size in (0.75, 1.0, 1.5))


@dataclass(frozen=True)
class Settings:
    """What to train with, and which optional steps to try."""

    features: Features = field(default_factory=Features)
    areas: tuple[SearchArea, ...] = dash_camera_areas()
    search: bool = False
    mine: bool = False
    backgrounds: Sequence[Path] = ()
    """Frames with no vehicle in them, to mine as well as the non-vehicles."""
    seed: int = 0


@dataclass(frozen=True)
class Step:
    """How the model did on what was held out, after one step. It is kept only if it helped."""

    name: str
    accuracy: float
    roc_auc: float
    false_alarms: int | None  # windows taken for vehicles; counted only when mining
    helped: bool | None = None


@dataclass(frozen=True)
class Training:
    model: VehicleModel
    C: float
    held_out: int
    steps: list[Step]


@dataclass(frozen=True)
class Background:
    """A picture to search for false alarms, with the boxes of any vehicles in it."""

    image: Image
    areas: Sequence[SearchArea]
    vehicles: Sequence[Box] = ()


def train_vehicles(
    patches: Patches, settings: Settings = Settings(), progress: Progress = no_progress
) -> Training:
    """Try each step on held-out patches, and then train the model once more, on all of them."""
    is_held = patches.parts(PARTS) == PARTS - 1
    training, held = patches[~is_held], patches[is_held]
    cut = len(settings.backgrounds) - len(settings.backgrounds) // PARTS

    def backgrounds(part: Patches, frames: Sequence[Path]) -> Iterator[Background]:
        yield from mosaics(part.images[~part.is_vehicle])
        for done, path in enumerate(frames):
            progress("Searching backgrounds", done, len(frames))
            yield Background(load_image(path), settings.areas)

    def evaluate(name: str, trained: VehicleClassifier) -> Step:
        decisions = trained.decision_function(held.images)
        unseen = backgrounds(held, settings.backgrounds[cut:])
        return Step(
            name,
            float(np.mean((decisions > 0) == held.is_vehicle)),
            float(roc_auc_score(held.is_vehicle, decisions)),
            mine_hard_negatives(trained.to_model(), unseen, 0)[1] if settings.mine else None,
        )

    progress("Training", 0, 2)
    hard = training.images[:0]
    best = fitted(VehicleClassifier(settings.features, seed=settings.seed), training, hard)
    steps = [kept := evaluate("start", best)]
    if settings.search:
        candidate = fitted(grid_search(best, training, progress), training, hard)
        step = evaluate("grid search", candidate)
        steps.append(replace(step, helped=step.roc_auc > kept.roc_auc))
        if steps[-1].helped:
            best, kept = candidate, step
    if settings.mine:
        most = round(_HARD_FRACTION * len(training))
        seen = backgrounds(training, settings.backgrounds[:cut])
        found, _ = mine_hard_negatives(best.to_model(), seen, most)
        step = evaluate("hard negatives", fitted(best, training, found))
        is_quieter = (step.false_alarms or 0) < (kept.false_alarms or 0)
        is_as_accurate = step.accuracy >= kept.accuracy - _ACCURACY_TOLERANCE
        steps.append(replace(step, helped=is_quieter and is_as_accurate))
        if steps[-1].helped:
            hard = found
    progress("Training", 1, 2)
    model = fitted(best, patches, hard).to_model(areas=settings.areas)
    return Training(model, best.C, len(held), steps)


def fitted(like: VehicleClassifier, patches: Patches, hard: Image) -> VehicleClassifier:
    """A new classifier with those settings, trained on the patches and the hard negatives."""
    return VehicleClassifier(**like.get_params()).fit(
        np.concatenate([patches.images, hard]),
        np.concatenate([patches.is_vehicle, np.zeros(len(hard), bool)]),
    )


def grid_search(
    start: VehicleClassifier, patches: Patches, progress: Progress
) -> VehicleClassifier:
    """Search the features and then C for the best ROC AUC, and return an untrained classifier."""
    folds = PredefinedSplit(patches.parts(FOLDS))
    score = partial(cross_val_score, scoring="roc_auc", cv=folds, error_score="raise")
    tried: dict[tuple[Features, float], float] = {}

    def best(stage: str, candidates: list[tuple[Features, float]]) -> tuple[Features, float]:
        for done, (features, c) in enumerate(candidates):
            progress(stage, done, len(candidates))
            if (features, c) not in tried:
                classifier = VehicleClassifier(features, c, start.seed)
                tried[features, c] = score(classifier, patches.images, patches.is_vehicle).mean()
        return max(candidates, key=tried.__getitem__)  # a tie keeps the first, as it was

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


def mosaics(non_vehicles: Image) -> Iterator[Background]:
    """Lay patches side by side, where windows meet them at new places and sizes."""
    tiles = _MOSAIC_ROWS * _MOSAIC_COLUMNS
    # Far apart in the files, so that neighbours differ as the parts of a frame do.
    sheets = -(-len(non_vehicles) // tiles)
    for sheet in range(sheets):
        shape = _MOSAIC_ROWS, _MOSAIC_COLUMNS, PATCH, PATCH, 3
        chosen = np.resize(non_vehicles[sheet::sheets], shape)
        yield Background(chosen.swapaxes(1, 2).reshape(_MOSAIC_ROWS * PATCH, -1, 3), _MOSAIC_AREAS)


def mine_hard_negatives(
    model: VehicleModel, backgrounds: Iterable[Background], most: int
) -> tuple[Image, int]:
    """Find the `most` surest false alarms, as patches, and count all of them."""
    worst: list[tuple[float, int, Image]] = []
    alarms, order = 0, count()
    for background in backgrounds:
        for area in background.areas:
            if (cut := area.cut(background.image)) is None:
                continue
            image, boxes = cut
            decisions = model.decisions(image, area.stride).ravel()
            decisions[(box_iou(boxes, background.vehicles) > _MAX_OVERLAP).any(axis=1)] = 0
            false = np.flatnonzero(decisions > 0)
            alarms += len(false)
            for index in false[decisions[false].argsort()[-_PER_AREA:]]:
                top, left = np.multiply(divmod(index, boxes.shape[1]), area.stride * CELL)
                patch = image[top : top + PATCH, left : left + PATCH].copy()
                heapq.heappush(worst, (decisions[index], next(order), patch))
                if len(worst) > most:
                    heapq.heappop(worst)
    return np.array([patch for *_, patch in worst], np.uint8).reshape(-1, PATCH, PATCH, 3), alarms
