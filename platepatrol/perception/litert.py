"""Opening and running the package's networks with LiteRT."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Floats32
from platepatrol.core.errors import InputError
from platepatrol.support.descriptors import native_stderr_silenced
from platepatrol.support.formats import check_model_exists

with native_stderr_silenced():
    from ai_edge_litert.interpreter import Interpreter

MAX_MODEL_BYTES = 500_000_000

_MOST_SHAPES = 32  # the detector's levels for several sizes of frame, or a strip's usual widths


class Network:
    """A model's file, ready to run on batches of any shape. Use it from one thread at a time.

    Our models are told apart by `input_name`. For any other file, the InputError says `if_other`.
    """

    def __init__(self, path: Path, input_name: str, if_other: str) -> None:
        check_model_exists(path)
        # LiteRT is slow to change an input's shape, so each shape has an interpreter of its own.
        self._by_shape: dict[tuple[int, ...], Interpreter] = {}
        with suppress(ValueError, RuntimeError):
            if 0 < path.stat().st_size <= MAX_MODEL_BYTES:
                self.content = path.read_bytes()
                interpreter = Interpreter(model_content=self.content)
                given, got = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
                self._input, self._output = given["index"], got["index"]
                if input_name in given["name"]:
                    self.channels = int(got["shape"][-1])
                    return
        raise InputError(f"{path} {if_other}")

    def run(self, batch: ArrayLike) -> Floats32:
        """The network's output for a batch, whose last axis has `channels` values."""
        values = np.asarray(batch, np.float32)
        interpreter = self._by_shape.get(values.shape) or self._prepare(values.shape)
        interpreter.set_tensor(self._input, values)
        interpreter.invoke()
        return np.asarray(interpreter.get_tensor(self._output))

    def _prepare(self, shape: tuple[int, ...]) -> Interpreter:
        if len(self._by_shape) == _MOST_SHAPES:
            del self._by_shape[next(iter(self._by_shape))]
        with native_stderr_silenced():
            interpreter = Interpreter(model_content=self.content, num_threads=1)
            interpreter.resize_tensor_input(self._input, shape)
            interpreter.allocate_tensors()
        self._by_shape[shape] = interpreter
        return interpreter
