"""The detector's network in Keras, its loss and its training loop. It imports TensorFlow."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from platepatrol.core.arrays import Floats, Indices
from platepatrol.datasets.detector.crops import Crops, make_batch
from platepatrol.datasets.networks import keras, tf, to_litert
from platepatrol.perception.detection.cnn import BOX_CHANNELS, INPUT_NAME, box_edges

BOX_WEIGHT = 2.5
GOOD_OVERLAP = 0.7  # a cell learns to score 1 for a box with this IoU, and less for a worse one

_FIRST_LOGIT = -4.0  # as rare as objects are, so that the first steps are not spent learning it
_LEAST_SIDE = 4.0  # pixels; an edge of anything thinner is scored as if it were this wide

BATCH_SIZE = 32
EPOCHS = 20  # stretches of the steps, after each of which the curves get a point
KERNEL_RATE, OTHER_RATE = 0.012, 0.003
MOMENTUM = 0.92
WEIGHT_DECAY = 0.02

_WARM_UP, _COOL_DOWN = 0.02, 0.7  # fractions of the steps
_EASY_CHANCE = 0.12  # added to a crop's last error, so that the easy are not forgotten
_SHORTLIST = 16 * BATCH_SIZE
_QUINTIC = 3.4445, -4.7750, 2.0315  # Muon's, which soon brings every singular value near 1


def build_network(class_count: int) -> keras.Model:
    """Build the network, of 1,000 multiply-adds a pixel. Feature maps are named by stride."""
    pixels = keras.Input((None, None, 3), name=INPUT_NAME)
    by_4 = _convolved(_convolved(pixels, 12, stride=2), 32, stride=2)
    by_8 = _convolved(_convolved(by_4, 32, stride=2), 32)
    by_16 = _convolved(_convolved(by_8, 48, stride=2), 48)
    by_8 = _convolved(_joined(by_8, by_16), 32)
    biases = keras.initializers.Constant([0.0] * BOX_CHANNELS + [_FIRST_LOGIT] * class_count)
    head = keras.layers.Conv2D(
        BOX_CHANNELS + class_count, 1, kernel_initializer="zeros", bias_initializer=biases
    )
    return keras.Model(pixels, head(_joined(by_4, by_8)))


def _convolved(features: Any, filters: int, stride: int = 1) -> Any:
    return keras.layers.Conv2D(
        filters, 3, stride, "same", activation="relu", kernel_initializer="he_normal"
    )(features)


def _joined(fine: Any, coarse: Any) -> Any:
    """Upsample the coarse features by a pixel shuffle, and add them to the fine ones."""
    spread = keras.layers.Conv2D(4 * fine.shape[-1], 1)(coarse)
    doubled = keras.layers.Lambda(
        lambda cells: tf.nn.depth_to_space(cells, 2), output_shape=fine.shape[1:]
    )(spread)
    return keras.layers.ReLU()(fine + doubled)


def _loss(grid: Any, boxes: Any, classes: Any, counts: Any, weights: Any) -> tuple[Any, Any, Any]:
    """The mean loss and IoU of the cells that have an object, and each crop's worst score error."""
    places = tf.where(tf.reduce_max(classes, axis=-1) > 0)
    cells = tf.cast(places[:, :0:-1], tf.float32)
    found = box_edges(tf.gather_nd(grid, places), cells, keras.ops)
    true = tf.gather_nd(boxes, places)
    overlap = _iou(found, true)
    sides = tf.tile(tf.maximum(true[:, 2:] - true[:, :2], _LEAST_SIDE), (1, 2))
    box_losses = 1 - overlap + tf.reduce_sum(abs(found - true) / sides, axis=1) / 2
    box_loss = tf.reduce_sum(box_losses[:, None] * tf.gather_nd(classes, places) * weights)

    quality = tf.stop_gradient(tf.clip_by_value(overlap / GOOD_OVERLAP, 0.3, 1.0))
    wanted = classes * tf.scatter_nd(places, quality, tf.shape(counts, tf.int64))[..., None]
    logits = grid[..., BOX_CHANNELS:]
    worth = counts[..., None] * weights
    class_loss = tf.nn.sigmoid_cross_entropy_with_logits(wanted, logits) * worth
    worst = tf.reduce_max(abs(tf.sigmoid(logits) - wanted) * worth, axis=(1, 2, 3))

    objects = tf.cast(tf.maximum(tf.shape(places)[0], 1), np.float32)
    loss = tf.reduce_sum(class_loss) + BOX_WEIGHT * box_loss
    return loss / objects, tf.reduce_sum(overlap) / objects, worst


def _iou(first: Any, second: Any) -> Any:
    sides = tf.minimum(first[:, 2:], second[:, 2:]) - tf.maximum(first[:, :2], second[:, :2])
    shared = _area(tf.nn.relu(sides))
    areas = _area(first[:, 2:] - first[:, :2]) + _area(second[:, 2:] - second[:, :2])
    return shared / (areas - shared)


def _area(sides: Any) -> Any:
    return sides[:, 0] * sides[:, 1]


def fit_network(
    training: Crops, validation: Crops, steps: int, seed: int, on_step: Callable[[int], None]
) -> tuple[bytes, dict[str, list[float]]]:
    """The trained network as a LiteRT model, and its loss and overlap after each epoch."""
    keras.utils.set_random_seed(seed)
    random, class_count = np.random.default_rng(seed), training.class_count
    network = build_network(class_count)
    score = partial(_loss, weights=training.class_weights())
    learn = _learning_step(network, score)
    evaluate = tf.function(
        lambda x, *y: score(network(x), *y)[:2], autograph=False, reduce_retracing=True
    )
    errors = np.ones(len(training.records))
    held_out = validation.records
    starts = range(0, len(held_out), BATCH_SIZE)
    checks = [make_batch(held_out[first : first + BATCH_SIZE], class_count) for first in starts]
    history: dict[str, list[float]] = {}
    for epoch in np.array_split(np.arange(steps), min(EPOCHS, steps)):
        figures = []
        for step in epoch.tolist():
            fraction = (step + 0.5) / steps
            pace = np.float32(min(fraction / _WARM_UP, 1, (1 - fraction) / _COOL_DOWN))
            picks = _mostly_hard(errors, random)
            batch = make_batch(training.records[picks], class_count, random)
            loss, overlap, errors[picks] = learn(np.asarray(pace), *batch)
            figures.append([float(loss), float(overlap)])
            on_step(step + 1)
        for prefix, rows in (("", figures), ("val_", [evaluate(*batch) for batch in checks])):
            for name, mean in zip(("loss", "overlap"), np.mean(rows, axis=0), strict=True):
                history.setdefault(prefix + name, []).append(float(mean))
    return to_litert(network), history


def _mostly_hard(errors: Floats, random: np.random.Generator) -> Indices:
    """Sample a batch of crops, each the likelier the worse it went last time."""
    shortlist = random.integers(len(errors), size=_SHORTLIST)
    chances = errors[shortlist] + _EASY_CHANCE
    return random.choice(shortlist, BATCH_SIZE, replace=False, p=chances / chances.sum())


def _learning_step(network: keras.Model, score: Callable[..., Any]) -> Any:
    """Make the step: Muon for the inner kernels, which need no batch norm, and Adam otherwise."""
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
    """The update, made equally large in every direction, so that rare features learn as fast."""
    matrix = tf.reshape(update, (-1, update.shape[-1]))
    matrix /= tf.norm(matrix) + 1e-12
    is_wide = matrix.shape[0] < matrix.shape[1]
    matrix = tf.transpose(matrix) if is_wide else matrix
    a, b, c = _QUINTIC
    for _ in range(5):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = a * matrix + matrix @ (b * gram + c * gram @ gram)
    return tf.reshape(tf.transpose(matrix) if is_wide else matrix, update.shape)
