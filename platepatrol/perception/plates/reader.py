"""From an image to what its plates say."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platepatrol.perception.colours import Image
from platepatrol.perception.images import check_rgb, shrunk
from platepatrol.perception.plates.classifier import CharacterClassifier
from platepatrol.perception.plates.cropped import cut_cropped_plate
from platepatrol.perception.plates.cutting import cut_panel
from platepatrol.perception.plates.panels import Corners, find_panels
from platepatrol.plates import ALPHABET, DIGITS, PLATE_SLOTS

Probabilities = NDArray[np.floating]

_LONGEST_SIDE = 2560  # pixels; more would cost time and tell nothing new
_LETTER_P = ALPHABET.index("P")
_ALLOWED = np.array(
    [[character in slot for character in ALPHABET] for slot in (DIGITS, *PLATE_SLOTS)]
)


@dataclass(frozen=True)
class Reading:
    text: str
    stall: int | None
    """None for a plate that was cropped from its panel."""
    confidence: float
    """The classifier's probability that every character is right."""
    probabilities: Probabilities = field(repr=False, compare=False)
    """(4, 36): the plate's characters, each limited to what may stand in its place."""
    corners: Corners | None = field(default=None, repr=False, compare=False)


class PlateReader:
    """Reads RGB arrays. `model` is a file from `platepatrol train plates`; one is shipped."""

    def __init__(self, model: Path | str | None = None) -> None:
        self._classifier = CharacterClassifier(model)

    def read(self, image: Image) -> list[Reading]:
        """Every legible panel in a camera frame, nearest first."""
        check_rgb(image)
        image, factor = shrunk(image, _LONGEST_SIDE)
        readings = []
        for corners in find_panels(image):
            guesses = self._classifier.predict_proba(cut_panel(image, corners))
            if guesses[0].argmax() == _LETTER_P:  # what else is grey and blue has no "P"
                stall_and_plate = _limited(guesses[1:], _ALLOWED)
                text, confidence = most_likely(stall_and_plate)
                readings.append(
                    Reading(
                        text[1:], int(text[0]), confidence, stall_and_plate[1:], corners * factor
                    )
                )
        return readings

    def read_cropped(self, image: Image) -> list[Reading]:
        """The plate that fills the image, or nothing if there is no text in it."""
        check_rgb(image)
        characters = cut_cropped_plate(image)
        if not characters:
            return []
        probabilities = _limited(self._classifier.predict_proba(characters), _ALLOWED[1:])
        text, confidence = most_likely(probabilities)
        return [Reading(text, None, confidence, probabilities)]


def most_likely(probabilities: Probabilities) -> tuple[str, float]:
    text = "".join(ALPHABET[index] for index in probabilities.argmax(axis=1))
    return text, float(probabilities.max(axis=1).prod())


def _limited(probabilities: Probabilities, allowed: NDArray[np.bool_]) -> Probabilities:
    """A character that is surely of the wrong kind leaves no confidence, rather than a guess."""
    kept = (probabilities + 1e-5) * allowed
    return np.asarray(kept / kept.sum(axis=1, keepdims=True))
