"""Combining the readings of one plate from many frames."""

from collections import defaultdict

import numpy as np

from platepatrol.perception.plates.panels import panel_height
from platepatrol.perception.plates.reading import Probabilities, Reading, most_likely, normalised

_NEARNESS_POWER = 3
"""One close look outweighs several distant ones, whose errors tend to be the same."""


class PlateVote:
    """Each frame votes on each character, weighted by its confidence and the panel's size."""

    def __init__(self) -> None:
        # Both are by the length of the text, which is voted on too.
        self._tallies: dict[int, Probabilities] = {}
        self._weights: dict[int, float] = defaultdict(float)
        self.text = ""
        self.confidence = 0.0
        self.closest_height = 0.0
        """Of the largest panel read, in pixels."""

    def add(self, reading: Reading) -> None:
        height = 1.0 if reading.corners is None else panel_height(reading.corners)
        self.closest_height = max(self.closest_height, height)
        weight = height**_NEARNESS_POWER * max(reading.confidence, 1e-12)
        length = len(reading.probabilities)
        votes = (weight * np.log(reading.probabilities + 1e-12)).astype(np.float64)
        self._tallies[length] = self._tallies.get(length, 0) + votes
        self._weights[length] += weight
        length = max(self._weights, key=self._weights.__getitem__)
        # A mean, so that staring at one blurred frame does not make it certain.
        likelihoods = np.exp(self._tallies[length] / self._weights[length])
        self.text, self.confidence = most_likely(normalised(likelihoods))
        self.confidence *= self._weights[length] / sum(self._weights.values())
