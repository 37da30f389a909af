"""What every Keras network shares: a quiet import, a learning rate, and the export to LiteRT."""

import contextlib
import io
import os
import warnings
from typing import Any

from platepatrol.support.descriptors import native_stderr_silenced

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # twice as fast, but off by default on AMD
os.environ["KERAS_BACKEND"] = "tensorflow"  # the only one that exports to LiteRT
with native_stderr_silenced():
    import keras
    import tensorflow as tf

__all__ = ["keras", "tf", "to_litert", "warm_cosine"]


def to_litert(network: keras.Model) -> bytes:
    """Export a trained network as the contents of a .tflite file."""
    with (
        native_stderr_silenced(),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        return bytes(tf.lite.TFLiteConverter.from_keras_model(network).convert())


def warm_cosine(peak: float, steps: int, warm_up: int) -> Any:
    """A learning rate that rises to `peak` in `warm_up` steps, and then falls along a cosine."""
    decay = keras.optimizers.schedules.CosineDecay
    return decay(0.0, steps, warmup_target=peak, warmup_steps=warm_up)
