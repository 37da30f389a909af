"""What the plate reader answers, a reading or a refusal, and voting on readings over frames."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.plates import ALPHABET, PLATE_SLOTS
from platepatrol.perception.plates.panels import Corners, panel_height

Probabilities = NDArray[np.floating]

MIN_CONFIDENCE = 0.9  # a reading that is less sure is refused
TOWN_PATTERN = np.array([[character in slot for character in ALPHABET] for slot in PLATE_SLOTS])
"""Which characters may stand in each place of a parked car's plate, as a (4, 36) mask."""

_NEARNESS_POWER = 3  # one close look outweighs several distant ones, whose errors are alike


@dataclass(frozen=True)
class Reading:
    """What one plate says."""

    text: str
    """The plate's capitals and digits, without any spaces or dashes."""
    stall: int | None
    """The stall's number, or None for a plate that was cropped from its panel."""
    confidence: float
    """The networks' estimate of the probability that the whole reading is right."""
    probabilities: Probabilities = field(repr=False, compare=False)
    """For each character of the text, the probability of each of `ALPHABET`: (characters, 36)."""
    corners: Corners | None = field(default=None, repr=False, compare=False)
    """The panel's corners in pixels, (4, 2), clockwise from the top left. None if cropped."""


class Refusal(StrEnum):
    """A reason for giving no reading. Its value is a phrase for the user."""

    NO_PANEL = "no panel found"
    UNCLEAR_PANEL = "what may be a panel is too far, too blurred or partly hidden"
    NO_TEXT = "no plate found"
    SEVERAL_LINES = "no single line of text found; crop the picture to one line"
    CUT_OFF = "what may be text runs off the picture; crop it with a margin all round"
    UNREADABLE = "some marks are not whole, upright capitals or digits"
    UNSURE_OF_COUNT = "unsure how many characters there are"
    UNSURE_OF_CHARACTER = "a character is unclear, or could be its look-alike, such as O or 0"


def most_likely(probabilities: Probabilities) -> tuple[str, float]:
    """The likeliest character of each row, and the probability that all of them are right."""
    text = "".join(ALPHABET[index] for index in probabilities.argmax(axis=1))
    return text, float(probabilities.max(axis=1).prod())


def normalised(weights: Probabilities) -> Probabilities:
    """Each row scaled to add up to 1."""
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


class PlateVote:
    """Combines one plate's readings, each weighted by its confidence and its panel's size."""

    def __init__(self) -> None:
        # Both are by the length of the text, which is voted on too.
        self._tallies: dict[int, Probabilities] = {}
        self._weights: dict[int, float] = defaultdict(float)
        self.text = ""
        """The likeliest text so far, which is empty before the first reading."""
        self.confidence = 0.0
        """The estimated probability that the whole of `text` is right."""
        self.closest_height = 0.0
        """The height of the largest panel read so far, in pixels."""

    def add(self, reading: Reading) -> None:
        """Count one frame's reading, and update `text` and `confidence`."""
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
