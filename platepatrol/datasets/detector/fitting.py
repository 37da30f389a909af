"""The training loop."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from platepatrol.datasets.detector.batches import make_batch
from platepatrol.datasets.detector.crops import Crops
from platepatrol.datasets.detector.network import build_network, judged
from platepatrol.datasets.networks import keras, tf, to_litert

BATCH_SIZE = 32
EPOCHS = 20
"""Stretches of the steps, after each of which the curves get a point."""
KERNEL_RATE, OTHER_RATE = 0.012, 0.003
MOMENTUM = 0.92
WEIGHT_DECAY = 0.02

_WARM_UP, _COOL_DOWN = 0.02, 0.7  # shares of the steps
_EASY_CHANCE = 0.12  # added to a crop's last error, so that the easy are not forgotten
_SHORTLIST = 16 * BATCH_SIZE
_QUINTIC = 3.4445, -4.7750, 2.0315  # Muon's, which soon brings every singular value near 1


def fit_network(
    training: Crops, validation: Crops, steps: int, seed: int, on_step: Callable[[int], None]
) -> tuple[bytes, dict[str, list[float]]]:
    """The trained network as a LiteRT model, and its loss and overlap after each epoch."""
    keras.utils.set_random_seed(seed)
    random, class_count = np.random.default_rng(seed), training.class_count
    network = build_network(class_count)
    score = partial(judged, weights=training.class_weights())
    learn = _learning_step(network, score)
    judge = tf.function(
        lambda x, *y: score(network(x), *y)[:2], autograph=False, reduce_retracing=True
    )
    errors = np.ones(len(training.records))
    held_out = validation.records
    checks = [
        make_batch(held_out[first : first + BATCH_SIZE], class_count)
        for first in range(0, len(held_out), BATCH_SIZE)
    ]
    history: dict[str, list[float]] = {}
    for epoch in np.array_split(np.arange(steps), min(EPOCHS, steps)):
        figures = []
        for step in epoch.tolist():
            share = (step + 0.5) / steps
            pace = np.float32(min(share / _WARM_UP, 1, (1 - share) / _COOL_DOWN))
            picks = _mostly_hard(errors, random)
            batch = make_batch(training.records[picks], class_count, random)
            loss, overlap, errors[picks] = learn(np.asarray(pace), *batch)
            figures.append([float(loss), float(overlap)])
            on_step(step + 1)
        for prefix, rows in (("", figures), ("val_", [judge(*batch) for batch in checks])):
            for name, mean in zip(("loss", "overlap"), np.mean(rows, axis=0), strict=True):
                history.setdefault(prefix + name, []).append(float(mean))
    return to_litert(network), history


def _mostly_hard(errors: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.int64]:
    """A batch of crops, each the likelier the worse it went last time."""
    shortlist = random.integers(len(errors), size=_SHORTLIST)
    chances = errors[shortlist] + _EASY_CHANCE
    return random.choice(shortlist, BATCH_SIZE, replace=False, p=chances / chances.sum())


def _learning_step(network: keras.Model, score: Callable[..., Any]) -> Any:
    """Muon for the inner kernels, and Adam for the rest. It needs no batch normalisation."""
    kernels = [v for v in network.trainable_variables if len(v.shape) == 4][1:-1]
    others = [v for v in network.trainable_variables if not any(v is k for k in kernels)]
    momenta = [tf.Variable(tf.zeros(kernel.shape)) for kernel in kernels]
    adam = keras.optimizers.Adam(OTHER_RATE, beta_2=0.99)
    adam.build(others)

    def learn(pace: Any, pixels: Any, *targets: Any) -> tuple[Any, Any, Any]:
        with tf.GradientTape() as tape:
            loss, overlap, worst = score(network(pixels), *targets)
        gradients = tape.gradient(loss, kernels + others)
        rate = KERNEL_RATE * pace
        for kernel, momentum, gradient in zip(kernels, momenta, gradients, strict=False):
            ahead = gradient + MOMENTUM * momentum.assign(MOMENTUM * momentum + gradient)
            kernel.assign(kernel * (1 - rate * WEIGHT_DECAY) - rate * _orthogonalised(ahead))
        adam.learning_rate.assign(OTHER_RATE * pace)
        adam.apply(gradients[len(kernels) :], others)
        return loss, overlap, worst

    return tf.function(learn, autograph=False)


def _orthogonalised(update: Any) -> Any:
    """Equally large in every direction, so that rare features are learned as fast as common."""
    matrix = tf.reshape(update, (-1, update.shape[-1]))
    matrix /= tf.norm(matrix) + 1e-12
    is_wide = matrix.shape[0] < matrix.shape[1]
    matrix = tf.transpose(matrix) if is_wide else matrix
    a, b, c = _QUINTIC
    for _ in range(5):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = a * matrix + matrix @ (b * gram + c * gram @ gram)
    return tf.reshape(tf.transpose(matrix) if is_wide else matrix, update.shape)
