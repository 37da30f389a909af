"""Training the CNN detector, from making its data to scoring the saved model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platepatrol.core.atomic import write_atomically
from platepatrol.datasets import Progress, check_train_extra, no_progress
from platepatrol.datasets.collecting.labels import CLASSES
from platepatrol.datasets.detector.crops import Crops
from platepatrol.datasets.detector.folders import open_yolo_folder
from platepatrol.datasets.detector.views import Labelled, random_views
from platepatrol.datasets.training import plot_curves
from platepatrol.perception.detection import cnn
from platepatrol.perception.detection.cnn import CnnDetector, ModelCard
from platepatrol.perception.detection.metrics import Scores, score_detections
from platepatrol.support.files import check_writable

MIN_HEIGHT = 16  # pixels, of the objects that the held-out figures count
TRAINING_BYTES, VALIDATION_BYTES = 2_000_000_000, 30_000_000
"""The most memory for crops, however many frames there are."""
TOWN_BAND_ROWS = 48

_HELD_OUT_FRACTION = 0.04  # of the frames made for training, and made besides them
_MOST_VISITS, _ENOUGH_VISITS = 8, 24_000  # to each of a user's frames, for other crops, and in all
_SURVEYED_FRAMES = 100
_CLEAR_SIZE, _SERVED_FRACTION = 5.0, 0.98  # the band shows so many objects at this size or more


@dataclass(frozen=True)
class TrainingReport:
    """The files that training a detector wrote, and how well the model did."""

    model: Path
    curves: Path
    frames: int
    held_out: int
    unlabelled: int
    scores: Scores  # of the saved model, on the held-out frames


@dataclass(frozen=True)
class _Data:
    card: ModelCard
    training: Iterable[Labelled]
    frames: int
    held_out: Callable[[], Iterable[Labelled]]  # it gives the same frames at each call
    held_out_frames: int
    unlabelled: int = 0


def train_detector(
    out: Path,
    data: Path | None = None,
    *,
    count: int,
    steps: int,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> TrainingReport:
    """Train on the folder `data`, or else on `count` new frames. The curves go beside `out`."""
    curves = out.parent / f"{out.stem}-curves.png"
    for path in (out, curves):
        check_writable(path, overwrite=overwrite)
    check_train_extra()
    source = _users_data(data) if data else _made_data(count, seed)
    card, random = source.card, np.random.default_rng([seed, 0])

    training = Crops(card.classes, card.band_rows, TRAINING_BYTES, random)
    validation = Crops(card.classes, card.band_rows, VALIDATION_BYTES, random)
    visits = min(-(-_ENOUGH_VISITS // source.frames), _MOST_VISITS) if data else 1
    total = source.held_out_frames
    for done, frame in enumerate(source.training, 1):
        for _ in range(visits):
            training.add_frame(*frame)
        progress("Frames", done, source.frames + total)
    for done, frame in enumerate(source.held_out(), source.frames + 1):
        validation.add_frame(*frame)
        progress("Frames", done, source.frames + total)

    progress("Training", 0, steps)
    from platepatrol.datasets.detector.network import fit_network

    network, history = fit_network(
        training, validation, steps, seed, lambda done: progress("Training", done, steps)
    )
    write_atomically(out, cnn.with_card(network, card))
    plot_curves(history, curves, "overlap", "the harder crops favoured")

    detector, truths, found = CnnDetector(out, min_score=cnn.RANKING_SCORE), [], []
    for done, (rgb, truth) in enumerate(source.held_out(), 1):
        truths.append(truth)
        found.append(detector.detect(rgb))
        progress("Scoring", done, total)
    scores = score_detections(truths, found, min_height=MIN_HEIGHT, min_score=cnn.MIN_SCORE)
    return TrainingReport(out, curves, source.frames, total, source.unlabelled, scores)


def _made_data(count: int, seed: int) -> _Data:
    """Frames of random towns. The held-out ones are of towns of their own."""
    held_out = max(round(count * _HELD_OUT_FRACTION), 1)
    return _Data(
        ModelCard(CLASSES, TOWN_BAND_ROWS),
        random_views(count, np.random.default_rng([seed, 1])),
        count,
        lambda: random_views(held_out, np.random.default_rng([seed, 2])),
        held_out,
    )


def _users_data(path: Path) -> _Data:
    folder = open_yolo_folder(path)
    with_objects = [sample for sample in folder.training if len(sample.rows)]
    surveyed = with_objects[:: -(-len(with_objects) // _SURVEYED_FRAMES)]
    band_rows = band_rows_for(sample.load(folder.classes) for sample in surveyed)
    return _Data(
        ModelCard(folder.classes, band_rows),
        (sample.load(folder.classes) for sample in folder.training),
        len(folder.training),
        lambda: (sample.load(folder.classes) for sample in folder.held_out),
        len(folder.held_out),
        folder.unlabelled,
    )


def band_rows_for(frames: Iterable[Labelled]) -> int:
    """The fewest rows that show nearly every object clearly: all, if objects may be anywhere."""
    choices = range(TOWN_BAND_ROWS, cnn.FINEST_SIDE + 1, cnn.ALIGNMENT)
    served = np.zeros(len(choices))
    for rgb, truth in frames:
        boxes = np.array([thing.box for thing in truth], np.float64).reshape(-1, 4)
        for index, rows in enumerate(choices):
            levels = cnn.levels_of(rgb.shape[1], rgb.shape[0], rows)
            size = np.array([cnn.box_sizes(level.from_frame(boxes)) for level in levels])
            is_clear = (size >= np.minimum(size[0], _CLEAR_SIZE)) & (size <= cnn.LARGEST)
            served[index] += (is_clear & [level.shows(boxes) for level in levels]).any(axis=0).sum()
    return choices[int(np.argmax(served >= _SERVED_FRACTION * served[-1]))]
