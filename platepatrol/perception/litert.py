"""Opening and running the package's networks with LiteRT."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.errors import InputError
from platepatrol.support.descriptors import native_stderr_silenced
from platepatrol.support.formats import check_model_exists

with native_stderr_silenced():
    from ai_edge_litert.interpreter import Interpreter

MAX_MODEL_BYTES = 500_000_000


def read_model(path: Path, input_name: str, if_other: str) -> tuple[bytes, int]:
    """Read and check a model's file. Return it, and the length of its output's last axis.

    Ours are told apart by their input's name. `if_other` follows the path in the message.
    """
    check_model_exists(path)
    try:
        if 0 < path.stat().st_size <= MAX_MODEL_BYTES:
            model = path.read_bytes()
            interpreter = Interpreter(model_content=model)
            if input_name in interpreter.get_input_details()[0]["name"]:
                return model, int(interpreter.get_output_details()[0]["shape"][-1])
    except (ValueError, RuntimeError):
        pass
    raise InputError(f"{path} {if_other}")


class Runner:
    """A network at one shape of input, which LiteRT is slow to change."""

    def __init__(self, model: bytes, shape: tuple[int, ...]) -> None:
        with native_stderr_silenced():
            self._interpreter = interpreter = Interpreter(model_content=model, num_threads=1)
            self._input = interpreter.get_input_details()[0]["index"]
            self._output = interpreter.get_output_details()[0]["index"]
            interpreter.resize_tensor_input(self._input, shape)
            interpreter.allocate_tensors()

    def run(self, batch: Any) -> NDArray[np.float32]:
        self._interpreter.set_tensor(self._input, np.asarray(batch, np.float32))
        self._interpreter.invoke()
        return np.asarray(self._interpreter.get_tensor(self._output))
