"""Labelled characters for the plate reader: drawn, rendered in the town, or from a folder."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platepatrol.datasets.distortion import distort, draw_character
from platepatrol.envs import rules
from platepatrol.envs.render.camera import Camera, yaw_and_pitch
from platepatrol.envs.render.renderers import make_renderer
from platepatrol.envs.tracks import load_track
from platepatrol.envs.world import robot
from platepatrol.envs.world.stage import Stage
from platepatrol.errors import InputError
from platepatrol.perception.colours import Image
from platepatrol.perception.images import images_in, load_image
from platepatrol.perception.plates.classifier import SIZE, to_input_size
from platepatrol.perception.plates.cutting import cut_panel
from platepatrol.perception.plates.panels import find_panels
from platepatrol.plates import ALPHABET, PANEL_HEIGHT, PANEL_WIDTH

LOOK_ALIKES = ("B8", "I1", "O0Q", "Z2", "VY")
LOOK_ALIKE_WEIGHT = 2.0
MAX_FOLDER_IMAGES = 500_000

_CAMERA = robot.camera_intrinsics(*rules.CAMERA_SIZE)
_STALL_SHARE = 0.15  # every panel has a "P", which would swamp the other letters


@dataclass(frozen=True)
class Characters:
    images: Image
    """(count, 32, 32, 3)"""
    labels: NDArray[np.int64]
    """Indices into `ALPHABET`."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[np.int64] | slice) -> "Characters":
        return Characters(self.images[rows], self.labels[rows])

    @staticmethod
    def joined(*sets: "Characters") -> "Characters":
        return Characters(
            np.concatenate([s.images for s in sets]), np.concatenate([s.labels for s in sets])
        )


def drawn_characters(count: int, random: np.random.Generator) -> Characters:
    labels = _draw_labels(count, random)
    images = np.empty((count, SIZE, SIZE, 3), np.uint8)
    for row, label in enumerate(labels):
        images[row] = draw_character(ALPHABET[label], random)
    return Characters(images, labels)


def rendered_characters(count: int, random: np.random.Generator) -> Characters:
    """As the reader cuts them out of the robot's frames, from places where a robot may be."""
    track = load_track("classic")
    stage = Stage(track)
    renderer = make_renderer("fast", stage.scene)
    images: list[Image] = []
    labels: list[str] = []
    while len(images) < count:
        stall = track.stalls[random.integers(len(track.stalls))]
        plate = "".join(ALPHABET[label] for label in _draw_labels(4, random))
        stage.show_plates({other.number: plate for other in track.stalls})
        position = stall.panel.point_at(random.uniform(0.07, 0.38), random.uniform(-0.26, 0.26))
        orientation = yaw_and_pitch(stall.car.heading + random.normal(0, math.radians(15)))
        camera = Camera(_CAMERA, (*position, robot.CAMERA_HEIGHT), orientation)
        middle = (stall.panel.x, stall.panel.y, PANEL_HEIGHT / 2)
        if not camera.sees(middle):
            continue
        frame = renderer.colour(camera)
        for corners in find_panels(frame)[:1]:
            miss = np.abs(corners.mean(axis=0) - camera.project(np.array(middle))).max()
            if miss < 0.15 * _CAMERA.focal_length * PANEL_WIDTH / math.dist(position, middle[:2]):
                first = 0 if random.random() < _STALL_SHARE else 2
                images += cut_panel(frame, corners)[first:]
                labels += f"P{stall.number}{plate}"[first:]
    indices = np.array([ALPHABET.index(label) for label in labels], np.int64)
    return Characters(np.array(images, np.uint8).reshape(-1, SIZE, SIZE, 3), indices)[:count]


def load_characters(folder: Path) -> Characters:
    """Images of single characters, each in a folder named for it: `A/`, `7/`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give one with a subfolder for each character.")
    paths = [path for path in images_in(folder) if path.parent.name.upper() in set(ALPHABET)]
    if not paths:
        raise InputError(
            f"{folder} has no images in folders named for a character, such as A/ or 7/."
        )
    if len(paths) > MAX_FOLDER_IMAGES:
        raise InputError(f"{folder} has over {MAX_FOLDER_IMAGES:,} images. Train on a part of it.")
    images = np.array([to_input_size(load_image(path)) for path in paths])
    return Characters(
        images, np.array([ALPHABET.index(path.parent.name.upper()) for path in paths])
    )


def with_distorted_copies(
    originals: Characters, count: int, random: np.random.Generator
) -> Characters:
    """The originals, made up to `count` with sheared, zoomed, blurred and noisy copies."""
    copies = originals[random.integers(len(originals), size=max(count - len(originals), 0))]
    for row, image in enumerate(copies.images):
        copies.images[row] = distort(image, random)
    return Characters.joined(originals, copies)


def _draw_labels(count: int, random: np.random.Generator) -> NDArray[np.int64]:
    weights = np.array([LOOK_ALIKE_WEIGHT if c in "".join(LOOK_ALIKES) else 1.0 for c in ALPHABET])
    return random.choice(len(ALPHABET), count, p=weights / weights.sum())
