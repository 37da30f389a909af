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


def to_input_size(character: Image) -> Image:
    if character.shape[:2] == (SIZE, SIZE):
        return character
    method = cv2.INTER_AREA if min(character.shape[:2]) > SIZE else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(character, (SIZE, SIZE), interpolation=method), np.uint8)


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
        try:
            with native_stderr_silenced():
                self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
                self._interpreter.allocate_tensors()
        except (ValueError, RuntimeError):
            raise not_ours from None
        given = self._interpreter.get_input_details()[0]
        if INPUT_NAME not in given["name"]:
            raise not_ours
        self._input = given["index"]
        self._output = self._interpreter.get_output_details()[0]["index"]

    def predict_proba(self, characters: Sequence[Image] | Image) -> NDArray[np.float32]:
        """One row for each character, with a probability for each of `ALPHABET`."""
        probabilities = np.empty((len(characters), len(ALPHABET)), np.float32)
        for row, character in enumerate(characters):
            self._interpreter.set_tensor(
                self._input, to_input_size(character)[None].astype(np.float32)
            )
            self._interpreter.invoke()
            probabilities[row] = self._interpreter.get_tensor(self._output)
        return probabilities

    def predict(self, characters: Sequence[Image] | Image) -> list[str]:
        return [ALPHABET[index] for index in self.predict_proba(characters).argmax(axis=1)]
