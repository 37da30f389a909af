"""Training the network that says whether a picture has a subject, and in which world."""

from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.datasets.networks import keras, to_litert
from platepatrol.datasets.snapshots.subjects import (
    cleared_picture,
    empty_picture,
    patterns,
    subject_picture,
)
from platepatrol.envs.snapshot import SnapshotEnv
from platepatrol.perception.edges import find_edges
from platepatrol.perception.objects.picture import EdgePicture
from platepatrol.perception.objects.subject import THUMBNAIL_SIZE, WORLDS, thumbnail

NO_SUBJECT = 0
TRACKS = (("meadow", "meadow"),) * 3 + (("classic", "town"),) * 2 + (("generated", "town"),)
CAMERAS = (
    ((640, 480), "clear"),
    ((640, 480), "clear"),
    ((800, 600), "clear"),
    ((640, 360), "clear"),
    ((320, 240), "clear"),
    ((160, 120), "clear"),
    ((320, 240), "random"),
    ((480, 360), "random"),
)
ROUNDS_IN_A_WORLD = 2
PATTERN_SHARE, JUMBLE_SHARE = 0.2, 0.1
"""Of the snapshots."""
LAYERS = ((12, 2), (24, 2), (32, 2), (32, 1), (48, 2), (48, 1))
"""The filters and stride of each convolution."""
BATCH_SIZE = 64
PEAK_LEARNING_RATE = 4e-3

Labels = NDArray[np.int64]


def make_examples(worlds: int, seed: int) -> tuple[Image, Labels]:
    """Thumbnails and their outputs, from so many worlds for each track and camera."""
    random = np.random.default_rng(seed)
    examples = [(_shown(image, random), truth) for image, truth in _snapshots(worlds, random)]
    snapshots = len(examples)
    others = islice(patterns(random), round(PATTERN_SHARE * snapshots))
    examples += [(_shown(image, random), NO_SUBJECT) for _, image in others]
    picks = random.choice(snapshots, round(JUMBLE_SHARE * snapshots))
    examples += [(_jumbled(examples[n][0], random), NO_SUBJECT) for n in picks]
    thumbnails, truths = zip(*examples, strict=True)
    return np.array(thumbnails), np.array(truths)


def fit_network(thumbnails: Image, truths: Labels, epochs: int, seed: int) -> bytes:
    """The trained network, as a LiteRT model."""
    keras.utils.set_random_seed(seed)
    network, steps = _build_network(), len(truths) // BATCH_SIZE
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, epochs * steps, warmup_target=PEAK_LEARNING_RATE, warmup_steps=steps // 2
    )
    optimiser = keras.optimizers.AdamW(schedule, weight_decay=0.05)
    network.compile(optimiser, "sparse_categorical_crossentropy", metrics=["accuracy"])
    batches = _batches(thumbnails, truths, np.random.default_rng(seed))
    network.fit(batches, epochs=epochs, steps_per_epoch=steps, shuffle=False, verbose=2)
    return to_litert(network)


def _snapshots(worlds: int, random: Generator) -> Iterator[tuple[Image, int]]:
    for track, world in TRACKS:
        for size, conditions in CAMERAS:
            with SnapshotEnv(size, track=track, conditions=conditions) as env:
                for _ in range(worlds):
                    env.reset(seed=int(random.integers(2**63)))
                    for label in env.labels * ROUNDS_IN_A_WORLD:
                        yield subject_picture(env, label, random), 1 + WORLDS.index(world)
                        # The same view without its subject is the hardest to tell from it.
                        is_same = random.random() < 0.6
                        empty = cleared_picture(env) if is_same else empty_picture(env, random)
                        yield empty, NO_SUBJECT


def _shown(image: Image, random: Generator) -> Image:
    """Now and then closer, with textured surfaces, or through JPEG, as other people's are."""
    if random.random() < 0.25:
        top, left, bottom, right = (random.uniform(0, 0.1, 4) * (image.shape[:2] * 2)).astype(int)
        image = image[2 * top : -1 - bottom, left : -1 - right]
    if random.random() < 0.3:
        roughness = random.uniform(0, 40, 16) * (random.random(16) < 0.4)
        grain = random.standard_normal(image.shape[:2], np.float32) * roughness[image[..., 1] // 16]
        image = (image + grain[..., None]).clip(0, 255).astype(np.uint8)
    if random.random() < 0.15:
        quality = int(random.integers(30, 90))
        _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
        image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    edges = find_edges(image).edges
    return thumbnail(EdgePicture(edges, edges))


def _jumbled(edges: Image, random: Generator) -> Image:
    """Busy in the way that a photograph is, with nothing standing on any ground."""
    height, width = edges.shape
    turn = cv2.getRotationMatrix2D(
        (width / 2, height * random.uniform(0.3, 0.6)),
        random.uniform(40, 320),
        random.uniform(1, 2),
    )
    return np.asarray(cv2.warpAffine(edges, turn, (width, height), borderMode=cv2.BORDER_REFLECT))


def _batches(
    thumbnails: Image, truths: Labels, random: Generator
) -> Iterator[tuple[NDArray[np.float32], Labels]]:
    """Mirrored and dimmed at random, since other programs draw thinner and fainter edges."""
    while True:
        rows = random.integers(len(truths), size=BATCH_SIZE)
        gains = 2 ** random.uniform(-2, 0.5, (BATCH_SIZE, 1, 1)).astype(np.float32)
        floors = random.normal(0, 3, gains.shape).clip(-1).astype(np.float32)
        mirrored = thumbnails[rows, :, :: random.choice([-1, 1])]
        yield ((mirrored - floors) * gains).clip(0), truths[rows]


def _build_network() -> keras.Model:
    width, height = THUMBNAIL_SIZE
    edges = keras.Input((height, width), name="edges")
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
