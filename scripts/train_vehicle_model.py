"""Rebuild the shipped HOG model, which finds the town's parked cars.

python scripts/train_vehicle_model.py
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from platepatrol import assets
from platepatrol.core.arrays import Image
from platepatrol.datasets.collecting.running import collect
from platepatrol.datasets.detector.folders import Scene, labelled_scenes
from platepatrol.datasets.vehicles.pipeline import VehicleClassifier
from platepatrol.datasets.vehicles.training import Background, mine_hard_negatives
from platepatrol.perception.boxes import box_iou
from platepatrol.perception.detection import score_detections
from platepatrol.perception.images import load_image
from platepatrol.perception.vehicles import Features, HogDetector, SearchArea, VehicleModel
from platepatrol.perception.vehicles.features import CELL, PATCH

COUNT, HELD_OUT = 400, 80  # frames, in whole drives
SEED = 998
MIN_HEIGHT = 16
HARD_NEGATIVES = 1200
THRESHOLDS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)

# The camera is level and as high as the cars, so every roof is on the middle row. The wide lens
# stretches a car to two or three times its height.
AREAS = tuple(
    SearchArea(round(0.5 - window / 8, 4), round(0.5 + window, 4), window, aspect=2.2)
    for window in (0.024, 0.032, 0.044, 0.06, 0.085, 0.12, 0.17, 0.24, 0.34)
)
FEATURES = Features(texture=None)  # flat paint has none

FITS, MISSES = 0.6, 0.3
"""The least IoU with a car for a window to be a positive, and the most for a negative."""


def backgrounds(scenes: list[Scene]) -> Iterator[Background]:
    for path, truth in scenes:
        yield Background(load_image(path), AREAS, [t.pixels for t in truth if t.label == "car"])


def windows(background: Background, random: np.random.Generator) -> Iterator[tuple[Image, bool]]:
    """From each area, the window that fits each car best, and now and then one without."""
    for area in background.areas:
        cut = area.cut(background.image)
        assert cut
        image, boxes = cut
        ious = box_iou(boxes, background.vehicles)
        chosen = [(car.argmax(), True) for car in ious.T if car.max() >= FITS]
        other = random.integers(len(ious))
        if random.random() < 0.4 and not (ious[other] > MISSES).any():
            chosen.append((other, False))
        for index, is_car in chosen:
            top, left = np.multiply(divmod(index, boxes.shape[1]), CELL)
            yield image[top : top + PATCH, left : left + PATCH].copy(), is_car


def best_threshold(model: VehicleModel, scenes: list[Scene]) -> float:
    detector = HogDetector(model)
    frames = (load_image(path) for path, _ in scenes)
    heat_maps = [detector.heat_map(detector.votes(frame), frame) for frame in frames]
    cars = [[t for t in truth if t.label == "car"] for _, truth in scenes]

    def f1(threshold: float) -> float:
        found = map(HogDetector(replace(model, threshold=threshold)).detections, heat_maps)
        scores = score_detections(cars, found, min_height=MIN_HEIGHT)
        print(f"Threshold {threshold}: F1 {scores.f1:.3f}, AP {scores.mean_average_precision:.3f}")
        return scores.f1

    return max(THRESHOLDS, key=f1)


def train(scenes: list[Scene]) -> VehicleModel:
    training, held = scenes[:-HELD_OUT], scenes[-HELD_OUT:]
    random = np.random.default_rng(SEED)
    examples = [
        pair for background in backgrounds(training) for pair in windows(background, random)
    ]

    def fit() -> VehicleModel:
        patches, labels = map(np.array, zip(*examples, strict=True))
        return VehicleClassifier(FEATURES).fit(patches, labels).to_model(label="car", areas=AREAS)

    hard, _ = mine_hard_negatives(fit(), backgrounds(training), HARD_NEGATIVES)
    examples += [(patch, False) for patch in hard]
    model = fit()
    return replace(model, threshold=best_threshold(model, held))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        collect("scenes", COUNT, folder, seed=SEED)
        train(labelled_scenes(Path(folder))).save(assets.VEHICLE_MODEL)
    print(f"Wrote {assets.VEHICLE_MODEL}.")


if __name__ == "__main__":
    main()
