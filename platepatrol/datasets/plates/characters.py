"""Labelled characters for the plate reader: drawn, rendered in the town, or from a folder."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import yaw_and_pitch
from platepatrol.core.optics import Camera
from platepatrol.core.plates import ALPHABET, PANEL_HEIGHT, PANEL_WIDTH, PLATE_SLOTS
from platepatrol.datasets.plates.distortion import distort, draw_character
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.robot import RobotState
from platepatrol.envs.engine.state import FrameState
from platepatrol.envs.tasks import rules
from platepatrol.envs.worlds.catalogue import CLASSIC, PATROL
from platepatrol.envs.worlds.tracks import load_track
from platepatrol.perception.images import is_image, load_image
from platepatrol.perception.plates.characters import SIZE, cut_panel, to_input_size
from platepatrol.perception.plates.panels import (
    Corners,
    find_faint_panels,
    find_panels,
    panel_height,
)
from platepatrol.support.files import chosen_files

LOOK_ALIKES = ("B8", "I1", "O0Q", "Z2", "VY")
LOOK_ALIKE_WEIGHT = 2.0
MAX_FOLDER_IMAGES = 500_000

_CAMERA = PATROL.intrinsics(rules.CAMERA_SIZE[0], 400)
_LOOKS_AT_A_STALL = 20
_CORNER_SLIP = 0.02  # of a panel's height, for a second and rougher cut of each
_STRENGTHS = (0.0, 0.0, 0.3, 0.5, 0.7)
_STALL_FRACTION = 0.25  # every panel has a "P", which would swamp the other letters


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
    labels = _sample_labels(count, random)
    images = np.empty((count, SIZE, SIZE, 3), np.uint8)
    for row, label in enumerate(labels):
        images[row] = draw_character(ALPHABET[label], random)
    return Characters(images, labels)


def rendered_characters(count: int, random: np.random.Generator) -> tuple[Characters, Characters]:
    """As the reader cuts them out of the robot's frames, in any weather; and some miscuts.

    A miscut is a stall's number cut for the wrong count of digits. Its label is random, which
    teaches the network to be unsure of it.
    """
    images: list[Image] = []
    labels: list[str] = []
    miscuts: list[Image] = []
    for image, corners, stall, plate in _panels_in_view(random):
        if len(images) >= count:
            break
        digits = len(str(stall))
        characters, (heading, wrong) = cut_panel(image, corners, (digits, 3 - digits))
        images += characters
        labels += plate
        if random.random() < _STALL_FRACTION:
            images += heading
            labels += f"P{stall}"
            miscuts += wrong[1:]
    indices = np.array([ALPHABET.index(label) for label in labels], np.int64)
    return (
        Characters(_stacked(images), indices)[:count],
        Characters(_stacked(miscuts), random.integers(len(ALPHABET), size=len(miscuts))),
    )


def _panels_in_view(random: np.random.Generator) -> Iterator[tuple[Image, Corners, int, str]]:
    """From places where a robot may be. Only the middle of each frame is drawn."""
    classic = load_track("classic")
    while True:
        numbers = [*random.choice(9, 3, False) + 1, *random.choice(90, 5, False) + 10]
        stalls = [
            replace(stall, number=int(number))
            for stall, number in zip(classic.stalls, random.permutation(numbers), strict=True)
        ]
        track = replace(classic.without_traffic(), stalls=tuple(stalls))
        model = Model(track, PATROL, CLASSIC, rules.CAMERA_SIZE)
        for car in model.indices("car"):  # so that any character can be in any place
            model.entities[car].alphabets = (ALPHABET,) * len(PLATE_SLOTS)
        graphics = Graphics(model)
        for stall in stalls * _LOOKS_AT_A_STALL:
            symbols = _sample_labels(4, random)
            plate = "".join(ALPHABET[symbol] for symbol in symbols)
            x, y = stall.panel.point_at(random.uniform(0.09, 0.36), random.uniform(-0.26, 0.26))
            heading, speed = stall.car.heading + random.normal(0, 0.25), random.uniform(0, 0.5)
            velocity = speed * math.cos(heading), speed * math.sin(heading), 0.0
            carrier = RobotState((x, y, PATROL.camera.height), yaw_and_pitch(heading), velocity)
            camera = Camera(_CAMERA, carrier.position, carrier.orientation)
            middle = (stall.panel.x, stall.panel.y, PANEL_HEIGHT / 2)
            if not camera.sees(middle):
                continue
            strength = random.choice(_STRENGTHS)
            weather = Weather(
                Conditions.parse(f"random:{strength:.1f}"), int(random.integers(2**63))
            )
            graphics.show(
                FrameState(0, carrier, np.empty((0, 4)), np.empty(0), np.tile(symbols, len(stalls)))
            )
            image = weather.photograph(graphics, camera=camera)
            image = image[len(image) // 2 - 16 :]
            centre = camera.project(np.array(middle)) - (0, _CAMERA.height // 2 - 16)
            most_error = 0.15 * _CAMERA.focal_length * PANEL_WIDTH / math.dist((x, y), middle[:2])
            for panels in chain([find_panels(image)], find_faint_panels(image)):
                if panels and np.abs(panels[0].mean(axis=0) - centre).max() < most_error:
                    yield image, panels[0], stall.number, plate
                    slip = random.normal(0, _CORNER_SLIP * panel_height(panels[0]), (4, 2))
                    yield image, (panels[0] + slip).astype(np.float32), stall.number, plate
                    break


def _stacked(images: list[Image]) -> Image:
    return np.array(images, np.uint8).reshape(-1, SIZE, SIZE, 3)


def load_characters(folder: Path) -> Characters:
    """Images of single characters, each in a folder named for it: `A/`, `7/`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give one with a subfolder for each character.")
    paths = chosen_files(folder, lambda p: p.parent.name.upper() in set(ALPHABET) and is_image(p))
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


def _sample_labels(count: int, random: np.random.Generator) -> NDArray[np.int64]:
    weights = np.array([LOOK_ALIKE_WEIGHT if c in "".join(LOOK_ALIKES) else 1.0 for c in ALPHABET])
    return random.choice(len(ALPHABET), count, p=weights / weights.sum())
