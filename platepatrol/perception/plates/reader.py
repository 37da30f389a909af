"""From an image to what its plates say, or to why they cannot be read."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.core.plates import ALPHABET
from platepatrol.perception.images import check_rgb, shrunk
from platepatrol.perception.plates.characters import CharacterClassifier, cut_panel, cut_plate_strip
from platepatrol.perception.plates.cropped import dark_on_light, read_line
from platepatrol.perception.plates.line_network import LineNetwork
from platepatrol.perception.plates.panels import Corners, find_faint_panels, find_panels
from platepatrol.perception.plates.reading import (
    MIN_CONFIDENCE,
    TOWN_PATTERN,
    Reading,
    Refusal,
    most_likely,
    normalised,
)

_LONGEST_SIDE = 2560  # pixels; more would cost time and tell nothing new
_ANY_STALL = range(100)
_INDICES = {character: index for index, character in enumerate(ALPHABET)}
# What the line network must give each of the CNN's characters, as the CNN goes from doubt to none.
_AGREEMENTS = (0.5, 0.05)
_PANEL_LIKE = 0.01  # confidence; what only has a panel's colours gets far less

_CHARACTER = np.s_[:, 7:25, 4:28]  # of each cut
_PATCH = (5, 5)  # pixels, over which noise and raindrops average out
_MOST_STRAY = 0.65  # of the contrast between paper and ink


class PlateReader:
    """Reads the plates in RGB images, and refuses what it is not sure of.

    `model` is a file from `platepatrol train plates`; by default it is the shipped one.
    """

    def __init__(self, model: Path | str | None = None) -> None:
        self._classifier = CharacterClassifier(model)

    def read(
        self, image: Image, stalls: Collection[int] = _ANY_STALL, *, thorough: bool = True
    ) -> list[Reading]:
        """Read the panels in a camera frame, nearest first. Only sure readings are returned.

        `stalls` are the numbers that a panel may bear. Unless `thorough`, it looks only for the
        colours of clear weather, which is quicker.
        """
        answer = self.examine(image, stalls, thorough=thorough)
        return [] if isinstance(answer, Refusal) else answer

    def read_cropped(self, image: Image) -> list[Reading]:
        """Read a plate of any length that fills the image. The list is empty if it is not sure."""
        answer = self.examine_cropped(image)
        return [] if isinstance(answer, Refusal) else answer

    def examine(
        self, image: Image, stalls: Collection[int] = _ANY_STALL, *, thorough: bool = True
    ) -> list[Reading] | Refusal:
        """Read a camera frame as `read` does, but give a `Refusal` in place of an empty list."""
        check_rgb(image)
        image, factor = shrunk(image, _LONGEST_SIDE)
        guesses = self._guess(image, stalls, thorough)
        if sure := [guess for guess in guesses if self._is_sure(image, guess)]:
            return _enlarged(sure, factor)
        is_panel = any(guess.confidence > _PANEL_LIKE for guess in guesses)
        return Refusal.UNCLEAR_PANEL if is_panel else Refusal.NO_PANEL

    def examine_cropped(self, image: Image) -> list[Reading] | Refusal:
        """Read a plate as `read_cropped` does, but give a `Refusal` in place of an empty list."""
        check_rgb(image)
        refusals = []
        for picture in dark_on_light(image):
            answer = read_line(picture, self._line_network, self._classifier)
            if isinstance(answer, Reading):
                return [answer]
            refusals.append(answer)
        return refusals[0] if refusals else Refusal.NO_TEXT

    def guess(
        self, image: Image, stalls: Collection[int] = _ANY_STALL, *, thorough: bool = True
    ) -> list[Reading]:
        """Give a reading of each panel in a frame, however doubtful, for a `PlateVote` to weigh."""
        check_rgb(image)
        image, factor = shrunk(image, _LONGEST_SIDE)
        return _enlarged(self._guess(image, stalls, thorough), factor)

    @cached_property
    def _line_network(self) -> LineNetwork:
        return LineNetwork()

    def _guess(self, image: Image, stalls: Collection[int], thorough: bool) -> list[Reading]:
        if not len(stalls):  # as on a track with no cars
            return []
        if min(stalls) not in _ANY_STALL or max(stalls) not in _ANY_STALL:
            raise InputError("A panel bears a number from 0 to 99. Leave the other stalls out.")
        best: list[Reading] = []
        for panels in chain([find_panels(image)], find_faint_panels(image) if thorough else ()):
            readings = [r for corners in panels if (r := self._read_panel(image, corners, stalls))]
            if readings and (not best or readings[0].confidence > best[0].confidence):
                best = readings
            if best and best[0].confidence > MIN_CONFIDENCE:
                break
        return best

    def _read_panel(
        self, image: Image, corners: Corners, stalls: Collection[int]
    ) -> Reading | None:
        labels = {stall: f"P{stall}" for stall in stalls}
        digits = sorted({len(label) - 1 for label in labels.values()})
        plate, headings = cut_panel(image, corners, digits)
        guesses = self._classifier.predict_proba([*plate, *chain(*headings)])
        starts = accumulate(map(len, headings), initial=len(plate))
        rows = {n + 1: guesses[start:].tolist() for n, start in zip(digits, starts, strict=False)}
        likelihoods = {
            stall: math.prod(
                row[_INDICES[c]] for c, row in zip(label, rows[len(label)], strict=False)
            )
            for stall, label in labels.items()
        }
        stall = max(likelihoods, key=likelihoods.__getitem__)
        if np.argmax(rows[len(labels[stall])][0]) != _INDICES["P"]:
            return None  # what else is grey and blue has no "P"
        # A character that is surely of the wrong kind leaves no confidence, rather than a guess.
        probabilities = normalised((guesses[: len(plate)] + 1e-5) * TOWN_PATTERN)
        text, confidence = most_likely(probabilities)
        return Reading(text, stall, confidence * likelihoods[stall], probabilities, corners)

    def _is_sure(self, image: Image, guess: Reading) -> bool:
        """Whether the line network agrees too, since the CNN names whatever it is shown."""
        if guess.confidence < MIN_CONFIDENCE or guess.corners is None:
            return False
        plate, (heading,) = cut_panel(image, guess.corners, [len(str(guess.stall))])
        if _is_partly_hidden(plate) or _is_partly_hidden(heading):
            return False
        agreement = np.interp(guess.confidence, (MIN_CONFIDENCE, 0.99), _AGREEMENTS)
        marks = self._line_network.segment(cut_plate_strip(image, guess.corners).pixels)
        return len(marks.columns) == len(guess.text) and all(
            row[_INDICES[character]] > agreement
            for row, character in zip(marks.probabilities, guess.text, strict=True)
        )


def _enlarged(readings: list[Reading], factor: float) -> list[Reading]:
    return [r if r.corners is None else replace(r, corners=r.corners * factor) for r in readings]


def _is_partly_hidden(characters: list[Image]) -> bool:
    """Whether a patch of these cuts, all from one line, is far from any mix of paper and ink."""
    middles = np.concatenate(np.array(characters)[_CHARACTER])
    pixels = middles.reshape(-1, 3)
    darkest_first = pixels[pixels.sum(axis=1, dtype=np.uint16).argsort(kind="stable")]
    count = len(pixels)
    paper = darkest_first[count * 6 // 10 : count * 8 // 10].mean(axis=0)
    ink = darkest_first[: count // 25].mean(axis=0) - paper
    patches = cv2.blur(middles, _PATCH)[2::3, 2::3].reshape(-1, 3) - paper
    squared_contrast = ink @ ink + 1
    strays = patches - (patches @ ink / squared_contrast).clip(0)[:, None] * ink
    return bool((strays**2).sum(axis=1).max() > _MOST_STRAY**2 * squared_contrast)
