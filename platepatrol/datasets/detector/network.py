"""The detector's network in Keras, and its loss."""

from typing import Any

import numpy as np

from platepatrol.datasets.networks import keras, tf
from platepatrol.perception.detection.cnn.decoding import BOX_CHANNELS, box_edges
from platepatrol.perception.detection.cnn.model import INPUT_NAME

BOX_WEIGHT = 2.5
GOOD_OVERLAP = 0.7
"""A cell learns to score 1 if its box overlaps the truth so well, and less for a worse one."""

_FIRST_LOGIT = -4.0  # as rare as objects are, so that the first steps are not spent learning it
_LEAST_SIDE = 4.0  # pixels; an edge of anything thinner is judged as if it were this wide


def build_network(class_count: int) -> keras.Model:
    """Each feature map is named for its stride. It costs 1,000 multiply-adds for each pixel."""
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
    """Each coarse cell sends something different to each of the four fine ones in it."""
    spread = keras.layers.Conv2D(4 * fine.shape[-1], 1)(coarse)
    doubled = keras.layers.Lambda(
        lambda cells: tf.nn.depth_to_space(cells, 2), output_shape=fine.shape[1:]
    )(spread)
    return keras.layers.ReLU()(fine + doubled)


def judged(grid: Any, boxes: Any, classes: Any, counts: Any, weights: Any) -> tuple[Any, Any, Any]:
    """The loss and the overlap, as means over the cells that have an object; and for each crop,
    the error of its worst score. `weights` are the classes'.
    """
    places = tf.where(tf.reduce_max(classes, axis=-1) > 0)
    cells = tf.cast(places[:, :0:-1], tf.float32)
    found = box_edges(tf.gather_nd(grid, places), cells, keras.ops)
    true = tf.gather_nd(boxes, places)
    overlap = _overlap(found, true)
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


def _overlap(first: Any, second: Any) -> Any:
    sides = tf.minimum(first[:, 2:], second[:, 2:]) - tf.maximum(first[:, :2], second[:, :2])
    shared = _area(tf.nn.relu(sides))
    areas = _area(first[:, 2:] - first[:, :2]) + _area(second[:, 2:] - second[:, :2])
    return shared / (areas - shared)


def _area(sides: Any) -> Any:
    return sides[:, 0] * sides[:, 1]
