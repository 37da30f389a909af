"""The CNN that names one character, run with LiteRT."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol import assets
from platepatrol.core.arrays import Image
from platepatrol.core.plates import ALPHABET
from platepatrol.perception.litert import Runner, read_model

SIZE = 32
INPUT_NAME = "characters_v1"  # a model's input is named for the version of its format

_LARGEST_BATCH = 9


def to_input_size(character: Image) -> Image:
    if character.shape[:2] == (SIZE, SIZE):
        return character
    method = cv2.INTER_AREA if min(character.shape[:2]) > SIZE else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(character, (SIZE, SIZE), interpolation=method), np.uint8)


class CharacterClassifier:
    """The CNN that names one character, from an RGB picture of any size, dark on light.

    `model` is a file from `platepatrol train plates`; by default it is the shipped one.
    """

    def __init__(self, model: Path | str | None = None) -> None:
        self._model, _ = read_model(
            Path(model or assets.CHARACTER_MODEL),
            INPUT_NAME,
            "is not a plate model. Make one with `platepatrol train plates`.",
        )
        self._runners: dict[int, Runner] = {}

    def predict_proba(self, characters: Sequence[Image] | Image) -> NDArray[np.float32]:
        """The probabilities, with a row for each picture and a column for each of `ALPHABET`."""
        probabilities = np.empty((len(characters), len(ALPHABET)), np.float32)
        for first in range(0, len(characters), _LARGEST_BATCH):
            batch = [to_input_size(c) for c in characters[first : first + _LARGEST_BATCH]]
            if len(batch) not in self._runners:
                self._runners[len(batch)] = Runner(self._model, (len(batch), SIZE, SIZE, 3))
            probabilities[first : first + len(batch)] = self._runners[len(batch)].run(batch)
        return probabilities

    def predict(self, characters: Sequence[Image] | Image) -> list[str]:
        """The likeliest character in each picture."""
        return [ALPHABET[index] for index in self.predict_proba(characters).argmax(axis=1)]
