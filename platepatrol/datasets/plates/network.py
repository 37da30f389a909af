"""The character CNN in Keras. Only training imports this file, and with it TensorFlow."""

from collections.abc import Callable
from typing import Any

from platepatrol.core.plates import ALPHABET
from platepatrol.datasets.networks import keras, to_litert, warm_cosine
from platepatrol.datasets.plates.characters import Characters
from platepatrol.perception.plates.characters import INPUT_NAME, SIZE

FILTERS = (16, 16, 32)
DROPOUT = 0.3
DENSE_UNITS = 256
BATCH_SIZE = 128
PEAK_LEARNING_RATE = 3e-3


def build_network() -> keras.Model:
    pixels = keras.Input((SIZE, SIZE, 3), name=INPUT_NAME)
    features = _standardised(pixels)
    for filters in FILTERS:
        features = keras.layers.Conv2D(filters, 3, padding="same", activation="relu")(features)
        features = keras.layers.MaxPooling2D(2)(features)
    features = keras.layers.Dropout(DROPOUT)(keras.layers.Flatten()(features))
    features = keras.layers.Dense(DENSE_UNITS, activation="relu")(features)
    return keras.Model(pixels, keras.layers.Dense(len(ALPHABET), activation="softmax")(features))


def _standardised(pixels: Any) -> Any:
    """Take out the paper's colour and the contrast, inside the model, so that no caller must."""
    centred = pixels - keras.ops.mean(pixels, axis=(1, 2), keepdims=True)
    variance = keras.ops.mean(centred * centred, axis=(1, 2, 3), keepdims=True)
    return centred * keras.ops.rsqrt(variance + 1)


def fit_network(
    training: Characters,
    validation: Characters,
    epochs: int,
    seed: int,
    on_epoch: Callable[[], None],
) -> tuple[bytes, dict[str, list[float]]]:
    """The trained network as a LiteRT model, and its loss and accuracy after each epoch."""
    keras.utils.set_random_seed(seed)
    network = build_network()
    steps = epochs * -(-len(training) // BATCH_SIZE)
    schedule = warm_cosine(PEAK_LEARNING_RATE, steps, steps // 50 + 1)
    optimiser, loss = keras.optimizers.Adam(schedule), "sparse_categorical_crossentropy"
    network.compile(optimiser, loss, metrics=["accuracy"], steps_per_execution=16)
    history = network.fit(
        training.images,
        training.labels,
        BATCH_SIZE,
        epochs,
        verbose=0,
        validation_data=(validation.images, validation.labels),
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: on_epoch())],
    )
    return to_litert(network), history.history
