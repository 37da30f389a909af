"""What the training of every model shares: labelled files, JPEG's noise, scores and plots."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.atomic import atomic_path
from platepatrol.core.errors import InputError
from platepatrol.perception.images import images_in
from platepatrol.support.files import MARK, readable

LabelledFiles = list[tuple[Path, str]]
"""Files, each with its label."""


def labelled_by_folder(
    files: Iterable[tuple[Path, Path]], known: Iterable[str] = ()
) -> LabelledFiles:
    """Label each (file, root) by the first folder below its root.

    Letter case does not matter, and `known` labels keep theirs.
    """
    spellings, labelled = {label.casefold(): label for label in known}, []
    for path, root in files:
        label, *below = map(readable, path.relative_to(root).parts)
        if not below:
            raise InputError(f"{path} has no label. Move it into a folder named for one.")
        labelled.append((path, spellings.setdefault(label.casefold(), label)))
    return labelled


def files_of_split(
    folder: Path, split: str, find: Callable[[Path], list[Path]] = images_in
) -> list[tuple[Path, Path]]:
    """What `find` finds in a split, each with its root: the split's folder, in any letter case."""
    roots = sorted(path for path in folder.glob("*") if path.name.lower() == split)
    return [(path, root) for root in roots for path in find(root)]


def through_jpeg(image: Image, quality: int) -> Image:
    """A grey or BGR image as it comes back from a JPEG file of that quality, from 0 to 100."""
    _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED), np.uint8)


class Scores:
    """How well some guesses match the truth. Each list has a value for each of `labels`."""

    def __init__(
        self, truths: Iterable[str], guesses: Iterable[str], labels: Sequence[str]
    ) -> None:
        pairs, self.labels = Counter(zip(truths, guesses, strict=True)), list(labels)
        self.confusion = np.array([[pairs[truth, guess] for guess in labels] for truth in labels])
        """The confusion matrix, with a row for each true label and a column for each guess."""
        hits = self.confusion.diagonal()
        true, guessed = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        self.accuracy = float(hits.sum() / true.sum())
        self.precision: list[float] = (hits / np.maximum(guessed, 1)).tolist()
        self.recall: list[float] = (hits / np.maximum(true, 1)).tolist()
        self.f1: list[float] = (2 * hits / np.maximum(true + guessed, 1)).tolist()


def plot_curves(
    history: Mapping[str, Sequence[float]], path: Path, metric: str, handicap: str
) -> None:
    """Save a plot of the loss and of one `metric` by epoch. Only training has the `handicap`."""
    from matplotlib.figure import Figure  # slow to import, and only training plots
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ("loss", metric), strict=True):
        epochs = range(1, len(history[measure]) + 1)
        axes.plot(epochs, history[measure], marker=".", label=f"training, with {handicap}")
        axes.plot(epochs, history[f"val_{measure}"], marker=".", label="validation")
        axes.set(title=measure.capitalize(), xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    _save(figure, path)


def plot_confusion(scores: Scores, path: Path) -> None:
    """Save a plot of a confusion matrix, whose rows are the truth, in logarithmic colours."""
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure

    counts, labels = scores.confusion, scores.labels
    side, text_size = (8.5, 6) if len(labels) > 12 else (5, 12 if len(labels) < 7 else 9)
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", norm=LogNorm(0.5, max(counts.max(), 1)))
    for truth, guess in np.argwhere(counts):
        colour = "white" if counts[truth, guess] > np.sqrt(counts.max()) else "black"
        text = str(counts[truth, guess])
        axes.text(guess, truth, text, ha="center", va="center", size=text_size, color=colour)
    is_crowded = max(map(len, labels)) * len(labels) > 12 * side
    axes.set_xticks(range(len(labels)), labels, parse_math=False, rotation=90 * is_crowded)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    title = f"{scores.accuracy:.2%} right, of {counts.sum():,} held out"
    axes.set(xlabel="taken for", ylabel="truth", title=title)
    _save(figure, path)


def _save(figure: Any, path: Path) -> None:
    # A label in a script that the font lacks is drawn as boxes, which needs no warning.
    with atomic_path(path) as scratch, warnings.catch_warnings(action="ignore"):
        figure.savefig(scratch, dpi=100, metadata={"Comment": MARK})
