"""Combining the readings of one plate from many frames."""

import numpy as np

from platepatrol.perception.plates.panels import panel_height
from platepatrol.perception.plates.reader import Reading, most_likely
from platepatrol.plates import ALPHABET, PLATE_SLOTS

_NEARNESS_POWER = 3
"""One close look outweighs several distant ones, whose errors tend to be the same."""


class PlateVote:
    """Each frame votes on each character, weighted by its confidence and the panel's size."""

    def __init__(self) -> None:
        self._tally = np.zeros((len(PLATE_SLOTS), len(ALPHABET)))
        self._weight = 0.0
        self.text = ""
        self.confidence = 0.0
        self.closest_height = 0.0
        """Of the largest panel read, in pixels."""

    def add(self, reading: Reading) -> None:
        height = 1.0 if reading.corners is None else panel_height(reading.corners)
        self.closest_height = max(self.closest_height, height)
        weight = height**_NEARNESS_POWER * reading.confidence
        self._tally += weight * np.log(reading.probabilities + 1e-12)
        self._weight += weight
        # A mean, so that staring at one blurred frame does not make it certain.
        likelihoods = np.exp(self._tally / self._weight)
        self.text, self.confidence = most_likely(
            likelihoods / likelihoods.sum(axis=1, keepdims=True)
        )
