"""Turning measurements into yes-or-no features, at the thresholds that tell labels apart."""

from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

FEATURE_BUDGET = 48
"""Shared among the pairs of labels. Many more only repeat one another, which naive Bayes mistakes
for evidence."""


class Feature(Struct, frozen=True):
    measure: str
    threshold: float | None
    """None for a measure that is True or False already."""

    def holds(self, value: Any) -> Any:
        return value > (self.threshold or 0)

    def describe(self, holds: bool = True) -> str:
        if self.threshold is None:
            return self.measure if holds else f"not: {self.measure}"
        space = "" if self.measure.startswith("%") else " "
        return f"{'more than' if holds else 'at most'} {self.threshold:g}{space}{self.measure}"


def choose_features(
    columns: Mapping[str, NDArray[Any]], labels: NDArray[np.str_], always: Collection[str]
) -> list[Feature]:
    """The measures that part each pair of labels best, and each of `always` at its best."""
    pairs = list(combinations(np.unique(labels), 2))
    gains: dict[Feature, float] = {}
    chosen = set()
    for one, other in pairs:
        rows = (labels == one) | (labels == other)
        splits = []
        for name, values in columns.items():
            gain, threshold = _best_split(values[rows].astype(float), labels[rows] == one)
            feature = Feature(name, None if values.dtype == bool else threshold)
            gains[feature] = max(gain, gains.get(feature, 0.0))
            splits.append((gain, feature))
        best = sorted(splits, key=lambda split: -split[0])[: max(FEATURE_BUDGET // len(pairs), 2)]
        chosen |= {feature for gain, feature in best if gain > 0}
    chosen |= {
        max((f for f in gains if f.measure == name), key=gains.__getitem__) for name in always
    }
    order = list(columns)
    return sorted(
        chosen, key=lambda feature: (order.index(feature.measure), feature.threshold or 0)
    )


def _best_split(values: NDArray[np.float64], is_one: NDArray[np.bool_]) -> tuple[float, float]:
    """The most bits that a threshold tells of the label, and that threshold."""
    order = np.argsort(values, kind="stable")
    values, total, ones = values[order], len(values), is_one.sum()
    below, ones_below = np.arange(1, total), is_one[order].cumsum()[:-1]
    above, ones_above = total - below, ones - ones_below
    left_over = below * _entropy(ones_below / below) + above * _entropy(ones_above / above)
    gains = np.where(values[1:] > values[:-1], _entropy(ones / total) - left_over / total, 0.0)
    best = gains.argmax()
    return float(gains[best]), _plain_number_between(values[best], values[best + 1])


def _entropy(share: Any) -> Any:
    share = np.clip(share, 1e-9, 1 - 1e-9)
    return -share * np.log2(share) - (1 - share) * np.log2(1 - share)


def _plain_number_between(low: float, high: float) -> float:
    """Near the middle, in as few digits as will do, so that the feature's name is exact."""
    middle = (low + high) / 2
    roundings = (float(f"{middle:.{digits}g}") for digits in range(2, 7))
    return next(
        (number for number in roundings if abs(number - middle) <= (high - low) / 4), float(middle)
    )
