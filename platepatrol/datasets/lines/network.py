"""The line network in Keras. Only training imports this file, and with it TensorFlow."""

from collections.abc import Callable
from typing import Any

from platepatrol.datasets.lines.examples import Examples
from platepatrol.datasets.networks import keras, to_litert, warm_cosine
from platepatrol.perception.plates import line_network
from platepatrol.perception.plates.line_network import BLANK, INK, PAPER, STRIDE

FEATURES = 96
CONTEXT_BLOCKS, CONTEXT_STEPS = 4, 15
"""Together these blocks see about four characters each way, whose widths tell an O from a 0."""
BATCH_SIZE = 16
PEAK_LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05


def build_network() -> keras.Model:
    """Build the fully convolutional network, with a softmax for each step along a strip."""
    pixels = keras.Input((line_network.STRIP_HEIGHT, None, 1), name=line_network.INPUT_NAME)
    features = _convolved((pixels - PAPER) / (INK - PAPER), 16, 5, (2, STRIDE))
    features = _convolved(features, 32, 3, (2, 1))
    features = _convolved(features, 48, 3, (2, 1))
    features = _convolved(features, FEATURES, (4, 1), padding="valid")
    for _ in range(CONTEXT_BLOCKS):
        context = keras.layers.DepthwiseConv2D((1, CONTEXT_STEPS), padding="same")(features)
        features += _convolved(context, FEATURES, 1)
    features = _convolved(features, FEATURES, 1)
    return keras.Model(pixels, keras.layers.Conv2D(BLANK + 1, 1, activation="softmax")(features))


def _convolved(
    features: Any, filters: int, size: Any, strides: Any = 1, padding: str = "same"
) -> Any:
    features = keras.layers.Conv2D(filters, size, strides, padding, use_bias=False)(features)
    return keras.layers.ReLU()(keras.layers.BatchNormalization(momentum=0.95)(features))


def _loss(labels: Any, probabilities: Any) -> Any:
    """Cross-entropy in which `BLANK` may be right too, and an unknown label costs nothing."""
    ops = keras.ops
    classes, may_be_blank = ops.cast(labels[..., 0], "int32"), labels[..., 1]
    right = ops.sum(probabilities * ops.one_hot(classes, BLANK + 1), axis=-1)
    right += may_be_blank * probabilities[..., BLANK]
    return -ops.log(ops.where(classes < 0, 1.0, right + 1e-7))


def fit_network(
    training: Examples, epochs: int, seed: int, on_epoch: Callable[[float], None]
) -> bytes:
    """The trained network as a LiteRT model. `on_epoch` is given each epoch's loss."""
    keras.utils.set_random_seed(seed)
    network = build_network()
    steps = epochs * -(-len(training.images) // BATCH_SIZE)
    schedule = warm_cosine(PEAK_LEARNING_RATE, steps, steps // 50 + 1)
    network.compile(keras.optimizers.AdamW(schedule, WEIGHT_DECAY), _loss, steps_per_execution=16)
    report = keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: on_epoch(logs["loss"]))
    network.fit(*training, BATCH_SIZE, epochs, verbose=0, callbacks=[report])
    return to_litert(network)
