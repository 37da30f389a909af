"""The subject network in Keras, and its training loop. It imports TensorFlow."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from platepatrol.core.arrays import Floats32, Image, Indices
from platepatrol.datasets.networks import keras, to_litert, warm_cosine
from platepatrol.perception.objects.subject import INPUT_NAME, THUMBNAIL_SIZE, WORLDS

LAYERS = ((12, 2), (24, 2), (32, 2), (32, 1), (48, 2), (48, 1))
"""The filters and stride of each convolution."""
BATCH_SIZE = 64
PEAK_LEARNING_RATE = 4e-3


def fit_network(thumbnails: Image, truths: Indices, epochs: int, seed: int) -> bytes:
    """The trained network, as a LiteRT model."""
    keras.utils.set_random_seed(seed)
    network, steps = _build_network(), len(truths) // BATCH_SIZE
    schedule = warm_cosine(PEAK_LEARNING_RATE, epochs * steps, steps // 2)
    optimiser = keras.optimizers.AdamW(schedule, weight_decay=0.05)
    network.compile(optimiser, "sparse_categorical_crossentropy", metrics=["accuracy"])
    batches = _batches(thumbnails, truths, np.random.default_rng(seed))
    network.fit(batches, epochs=epochs, steps_per_epoch=steps, shuffle=False, verbose=2)
    return to_litert(network)


def _batches(
    thumbnails: Image, truths: Indices, random: Generator
) -> Iterator[tuple[Floats32, Indices]]:
    """Endless batches, mirrored and dimmed at random, as other programs draw fainter edges."""
    while True:
        rows = random.integers(len(truths), size=BATCH_SIZE)
        gains = 2 ** random.uniform(-2, 0.5, (BATCH_SIZE, 1, 1)).astype(np.float32)
        floors = random.normal(0, 3, gains.shape).clip(-1).astype(np.float32)
        mirrored = thumbnails[rows, :, :: random.choice([-1, 1])]
        yield ((mirrored - floors) * gains).clip(0), truths[rows]


def _build_network() -> keras.Model:
    width, height = THUMBNAIL_SIZE
    edges = keras.Input((height, width), name=INPUT_NAME)
    features = keras.ops.sqrt(edges[..., None] / 64)  # so that faint edges count
    for filters, stride in LAYERS:
        features = keras.layers.Conv2D(filters, 3, stride, "same", use_bias=False)(features)
        features = keras.layers.ReLU()(keras.layers.BatchNormalization(momentum=0.9)(features))
    # A subject may stand anywhere across the picture, but its row tells how near it is.
    across = (1, features.shape[2])
    pooled = [keras.layers.MaxPool2D(across)(features), keras.layers.AvgPool2D(across)(features)]
    features = keras.layers.Dropout(0.2)(keras.layers.Flatten()(keras.ops.concatenate(pooled, -1)))
    features = keras.layers.Dense(48, activation="relu")(features)
    return keras.Model(edges, keras.layers.Dense(1 + len(WORLDS), activation="softmax")(features))
