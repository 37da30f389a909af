"""The CNN that names one character, run with LiteRT."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from platepatrol import assets
from platepatrol.errors import InputError
from platepatrol.perception.colours import Image
from platepatrol.plates import ALPHABET
from platepatrol.quiet import native_stderr_silenced

SIZE = 32
INPUT_NAME = "characters_v1"
"""A model's input is named for the version of its format."""
MAX_MODEL_BYTES = 500_000_000

_LARGEST_BATCH = 9


def to_input_size(character: Image) -> Image:
    if character.shape[:2] == (SIZE, SIZE):
        return character
    method = cv2.INTER_AREA if min(character.shape[:2]) > SIZE else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(character, (SIZE, SIZE), interpolation=method), np.uint8)


class _Runner:
    """The network at one batch size, which LiteRT is slow to change."""

    def __init__(self, model: bytes, batch_size: int) -> None:
        with native_stderr_silenced():
            self._interpreter = interpreter = Interpreter(model_content=model, num_threads=1)
            self._input = interpreter.get_input_details()[0]["index"]
            self._output = interpreter.get_output_details()[0]["index"]
            interpreter.resize_tensor_input(self._input, (batch_size, SIZE, SIZE, 3))
            interpreter.allocate_tensors()

    def run(self, batch: list[Image]) -> NDArray[np.float32]:
        self._interpreter.set_tensor(self._input, np.array(batch, np.float32))
        self._interpreter.invoke()
        return np.asarray(self._interpreter.get_tensor(self._output))


class CharacterClassifier:
    """Takes RGB cuts of single characters, of any size and in any dark-on-light colours."""

    def __init__(self, model: Path | str | None = None) -> None:
        path = Path(model or assets.CHARACTER_MODEL)
        if not path.is_file():
            raise InputError(
                f"No model at {path}. Check the path, or leave it out for the shipped one."
            )
        not_ours = InputError(
            f"{path} is not a plate model. Make one with `platepatrol train plates`."
        )
        if not 0 < path.stat().st_size <= MAX_MODEL_BYTES:
            raise not_ours
        self._model = path.read_bytes()
        self._runners: dict[int, _Runner] = {}
        try:
            is_ours = (
                INPUT_NAME in Interpreter(model_content=self._model).get_input_details()[0]["name"]
            )
        except (ValueError, RuntimeError):
            is_ours = False
        if not is_ours:
            raise not_ours

    def predict_proba(self, characters: Sequence[Image] | Image) -> NDArray[np.float32]:
        """One row for each character, with a probability for each of `ALPHABET`."""
        probabilities = np.empty((len(characters), len(ALPHABET)), np.float32)
        for first in range(0, len(characters), _LARGEST_BATCH):
            batch = [to_input_size(c) for c in characters[first : first + _LARGEST_BATCH]]
            if len(batch) not in self._runners:
                self._runners[len(batch)] = _Runner(self._model, len(batch))
            probabilities[first : first + len(batch)] = self._runners[len(batch)].run(batch)
        return probabilities

    def predict(self, characters: Sequence[Image] | Image) -> list[str]:
        return [ALPHABET[index] for index in self.predict_proba(characters).argmax(axis=1)]
