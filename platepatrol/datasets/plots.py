"""The plots that training saves."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from platepatrol.core.atomic import atomic_path
from platepatrol.datasets.labelling import accuracy_of
from platepatrol.support.files import MARK


def plot_curves(
    history: Mapping[str, Sequence[float]],
    path: Path,
    share: str = "accuracy",
    handicap: str = "dropout",
) -> None:
    """The loss, and a measure that is a `share`. Only training suffers the `handicap`."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ("loss", share), strict=True):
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


def plot_confusion(counts: NDArray[np.int64], labels: Sequence[str], path: Path) -> None:
    """Rows are the truth. The colours are logarithmic, so that rare mistakes show."""
    side, text_size = (8.5, 6) if len(labels) > 12 else (5, 12 if len(labels) < 7 else 9)
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", norm=LogNorm(0.5, max(counts.max(), 1)))
    for truth, guess in np.argwhere(counts):
        colour = "white" if counts[truth, guess] > np.sqrt(counts.max()) else "black"
        text = str(counts[truth, guess])
        axes.text(guess, truth, text, ha="center", va="center", size=text_size, color=colour)
    is_crowded = max(map(len, labels)) * len(labels) > 12 * side
    axes.set_xticks(range(len(labels)), list(labels), parse_math=False, rotation=90 * is_crowded)
    axes.set_yticks(range(len(labels)), list(labels), parse_math=False)
    accuracy = accuracy_of(counts)
    axes.set(
        xlabel="taken for",
        ylabel="truth",
        title=f"{accuracy:.2%} right, of {counts.sum():,} held out",
    )
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    # A label in a script that the font lacks is drawn as boxes, which needs no warning.
    with atomic_path(path) as scratch, warnings.catch_warnings(action="ignore"):
        figure.savefig(scratch, dpi=100, metadata={"Comment": MARK})
