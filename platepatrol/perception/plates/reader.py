"""From an image to what its plates say."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platepatrol.perception.colours import Image
from platepatrol.perception.images import check_rgb, shrunk
from platepatrol.perception.plates.classifier import CharacterClassifier
from platepatrol.perception.plates.cropped import cut_cropped_plate
from platepatrol.perception.plates.cutting import cut_panel
from platepatrol.perception.plates.panels import Corners, find_faint_panels, find_panels
from platepatrol.plates import ALPHABET, PLATE_SLOTS

Probabilities = NDArray[np.floating]

_LONGEST_SIDE = 2560  # pixels; more would cost time and tell nothing new
_GOOD_ENOUGH = 0.9
_ANY_STALL = range(100)
_INDICES = {character: index for index, character in enumerate(ALPHABET)}
_ALLOWED = np.array([[character in slot for character in ALPHABET] for slot in PLATE_SLOTS])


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

    def read(
        self, image: Image, stalls: Collection[int] = _ANY_STALL, *, thorough: bool = True
    ) -> list[Reading]:
        """Every legible panel in a camera frame, nearest first, each taken for one of `stalls`.

        Unless `thorough`, it looks only for the colours of clear weather, which is quicker.
        """
        check_rgb(image)
        image, factor = shrunk(image, _LONGEST_SIDE)
        best: list[Reading] = []
        for panels in chain([find_panels(image)], find_faint_panels(image) if thorough else ()):
            readings = [
                r for corners in panels if (r := self._read_panel(image, corners, stalls, factor))
            ]
            if readings and (not best or readings[0].confidence > best[0].confidence):
                best = readings
            if best and best[0].confidence > _GOOD_ENOUGH:
                break
        return best

    def _read_panel(
        self, image: Image, corners: Corners, stalls: Collection[int], factor: float
    ) -> Reading | None:
        labels = {stall: f"P{stall}" for stall in stalls}
        digits = sorted({len(label) - 1 for label in labels.values()})
        plate, headings = cut_panel(image, corners, digits)
        guesses = self._classifier.predict_proba([*plate, *chain(*headings)])
        starts = accumulate(map(len, headings), initial=len(plate))
        rows = {
            count + 1: guesses[start:].tolist()
            for count, start in zip(digits, starts, strict=False)
        }
        likelihoods = {
            stall: math.prod(
                row[_INDICES[c]] for c, row in zip(label, rows[len(label)], strict=False)
            )
            for stall, label in labels.items()
        }
        stall = max(likelihoods, key=likelihoods.__getitem__)
        if np.argmax(rows[len(labels[stall])][0]) != _INDICES["P"]:
            return None  # what else is grey and blue has no "P"
        probabilities = _limited(guesses[: len(plate)], _ALLOWED)
        text, confidence = most_likely(probabilities)
        return Reading(
            text, stall, confidence * likelihoods[stall], probabilities, corners * factor
        )

    def read_cropped(self, image: Image) -> list[Reading]:
        """The plate that fills the image, or nothing if there is no text in it."""
        check_rgb(image)
        characters = cut_cropped_plate(image)
        if not characters:
            return []
        probabilities = _limited(self._classifier.predict_proba(characters), _ALLOWED)
        text, confidence = most_likely(probabilities)
        return [Reading(text, None, confidence, probabilities)]


def most_likely(probabilities: Probabilities) -> tuple[str, float]:
    text = "".join(ALPHABET[index] for index in probabilities.argmax(axis=1))
    return text, float(probabilities.max(axis=1).prod())


def _limited(probabilities: Probabilities, allowed: NDArray[np.bool_]) -> Probabilities:
    """A character that is surely of the wrong kind leaves no confidence, rather than a guess."""
    kept = (probabilities + 1e-5) * allowed
    return np.asarray(kept / kept.sum(axis=1, keepdims=True))
