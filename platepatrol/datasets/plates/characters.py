"""Labelled characters for the plate reader: drawn, rendered in the town, or from a folder."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from platepatrol.core.arrays import Array, Floats, Image, Indices
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import yaw_and_pitch
from platepatrol.core.optics import Camera
from platepatrol.core.plates import ALPHABET, PANEL_HEIGHT, PANEL_WIDTH, PLATE_SLOTS
from platepatrol.datasets.training import through_jpeg
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.robot import RobotState
from platepatrol.envs.engine.state import FrameState
from platepatrol.envs.tasks import rules
from platepatrol.envs.worlds.props import panel
from platepatrol.envs.worlds.props.panel import CANVAS, CAPITAL, STROKES
from platepatrol.envs.worlds.robots import PATROL
from platepatrol.envs.worlds.themes import CLASSIC
from platepatrol.envs.worlds.tracks import load_track
from platepatrol.perception.images import averaged_to, is_image, load_image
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

_CELL = 48  # pixels for one glyph on the sheet that is then photographed
_SHEET = 3 * _CELL
_STROKE_FRACTION = 0.3  # of the characters that a stall's number can have
_LUMA = np.array([0.299, 0.587, 0.114])

# As fractions of the cut.
_PITCHES = (0.62, 1.08)
_CAPITALS = (0.36, 0.78)
_SHIFT = (0.1, 0.075)  # standard deviations, across and down
_CAPITAL_PIXELS = (5.0, 24.0)


@dataclass(frozen=True)
class Characters:
    """Pictures of single characters, with their labels."""

    images: Image  # (count, 32, 32, 3)
    labels: Indices  # indices into ALPHABET

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Indices | slice) -> "Characters":
        return Characters(self.images[rows], self.labels[rows])

    @staticmethod
    def joined(*sets: "Characters") -> "Characters":
        return Characters(
            np.concatenate([s.images for s in sets]), np.concatenate([s.labels for s in sets])
        )


def drawn_characters(count: int, random: Generator) -> Characters:
    labels = _sample_labels(count, random)
    images = np.empty((count, SIZE, SIZE, 3), np.uint8)
    for row, label in enumerate(labels):
        images[row] = draw_character(ALPHABET[label], random)
    return Characters(images, labels)


def rendered_characters(count: int, random: Generator) -> tuple[Characters, Characters]:
    """Characters as the reader cuts them out of frames, in any weather; and some miscuts.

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


def _panels_in_view(random: Generator) -> Iterator[tuple[Image, Corners, int, str]]:
    """Panels as seen from where a robot may be. Only the middle of each frame is drawn."""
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
            conditions = Conditions.parse(f"random:{random.choice(_STRENGTHS):.1f}")
            weather = Weather(conditions, int(random.integers(2**63)))
            texts = np.tile(symbols, len(stalls))
            graphics.show(FrameState(0, carrier, np.empty((0, 4)), np.empty(0), texts))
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
    labels = [ALPHABET.index(path.parent.name.upper()) for path in paths]
    return Characters(images, np.array(labels))


def with_distorted_copies(originals: Characters, count: int, random: Generator) -> Characters:
    """The originals, made up to `count` with sheared, zoomed, blurred and noisy copies."""
    copies = originals[random.integers(len(originals), size=max(count - len(originals), 0))]
    for row, image in enumerate(copies.images):
        copies.images[row] = distort(image, random)
    return Characters.joined(originals, copies)


def _sample_labels(count: int, random: Generator) -> Indices:
    weights = np.array([LOOK_ALIKE_WEIGHT if c in "".join(LOOK_ALIKES) else 1.0 for c in ALPHABET])
    return random.choice(len(ALPHABET), count, p=weights / weights.sum())


def draw_character(character: str, random: Generator) -> Image:
    """Draw a character among neighbours and clutter, in random colours and at a random size."""
    if character in STROKES and random.random() < _STROKE_FRACTION:
        sheet = _stall_sheet(character, random)
    else:
        sheet = _plate_sheet(character, random)
    paper, ink = _colours(random)
    shades = np.linspace(paper, ink, 256).astype(np.uint8)
    return _degrade(shades[_photograph(sheet, random)], random)


def distort(image: Image, random: Generator) -> Image:
    """Distort mildly a character that has already been through a camera."""
    matrix = _shear_and_turn(random) * random.uniform(0.88, 1.12, (2, 1))
    middle = (np.array(image.shape[1::-1]) - 1) / 2
    shift = middle - matrix @ middle + random.normal(0, 0.04, 2) * len(image)
    return _degrade(_warped(image, matrix, shift, image.shape[1::-1]), random)


def _plate_sheet(character: str, random: Generator) -> Image:
    sheet = np.zeros((_SHEET, _SHEET), np.uint8)
    _stamp(sheet, panel.plate_glyph(character), 1)
    for cell in (0, 2):
        if (neighbour := random.random()) < 0.6:
            _stamp(sheet, panel.plate_glyph(ALPHABET[random.integers(len(ALPHABET))]), cell)
        elif neighbour < 0.8:
            _blot(sheet, (cell + 0.5) * _CELL, _SHEET / 2, (0.4 * _CELL, 0.1 * _CELL), random)
    if (weight := random.random()) < 0.25:
        embolden = cv2.dilate if weight < 0.18 else cv2.erode
        sheet = np.asarray(embolden(sheet, np.ones((2, 3), np.uint8)), np.uint8)
    for direction in (-1, 1):
        _clutter(sheet, direction, random)
    return sheet


def _stall_sheet(character: str, random: Generator) -> Image:
    """Draw a stall's character with bent and stretched strokes, so that other hands read too."""
    bend, stretch = random.normal(0, 0.14, 2), random.uniform(0.85, 1.1)

    def vary(x: float, y: float) -> tuple[float, float]:
        return 0.5 + (x - 0.5) * stretch + bend[0] * x * (1 - x), y + bend[1] * y * (1 - y)

    strokes = [[vary(x, y) for x, y in stroke] for stroke in STROKES[character]]
    sheet = np.zeros((_SHEET, _SHEET), np.uint8)
    pen = int(random.integers(6, 14))
    _stamp(sheet, panel.stroke_glyph(strokes, pen), 1)
    if random.random() < 0.5:
        neighbour = STROKES[str(random.choice(list(STROKES)))]
        _stamp(sheet, panel.stroke_glyph(neighbour, pen), 2 * (character == "P"))
    if random.random() < 0.6:  # the car beside the panel
        edge = round(_CELL * random.uniform(0.92, 1.15))
        from_the_car = sheet if character == "P" else sheet[:, ::-1]
        from_the_car[:, : min(edge, _CELL + 3)] = random.integers(120, 256)
    return sheet


def _stamp(sheet: Image, glyph: Image, cell: int) -> None:
    halved = averaged_to(glyph, (CANVAS // 2, CANVAS // 2))
    sheet[_CELL : 2 * _CELL, cell * _CELL : (cell + 1) * _CELL] = cv2.resize(halved, (_CELL, _CELL))


def _clutter(sheet: Image, direction: int, random: Generator) -> None:
    """Draw small print, a bolt and the plate's edge, above or below the line."""

    def row(nearest: float, farthest: float) -> float:
        return _SHEET / 2 + direction * random.uniform(nearest, farthest) * CAPITAL * _CELL

    if random.random() < 0.4:
        top = round(row(0.68, 0.9)) - 2
        letters = random.integers(0, random.integers(40, 170), _SHEET // 4, np.uint8)
        sheet[top : top + 5] |= np.repeat(letters, 4)
    if random.random() < 0.4:
        x, y = random.uniform(0.25, 0.75) * _SHEET, row(0.8, 1.15)
        _blot(sheet, x, y, (0.16 * _CELL, 0.04 * _CELL), random)
    if random.random() < 0.6:
        edge = round(row(0.72, 1.4))
        rest, beyond = (sheet[:edge], sheet[edge:])[::direction]
        if random.random() < 0.4:  # a frame
            beyond[:] = random.integers(60, 256)
        else:  # a lighter panel
            np.maximum(rest, random.integers(10, 70, dtype=np.uint8), out=rest)


def _blot(sheet: Image, x: float, y: float, radii: tuple[float, float], random: Generator) -> None:
    axes = round(radii[0]), round(radii[1])
    cv2.ellipse(sheet, (round(x), round(y)), axes, 0, 0, 360, (int(random.integers(60, 220)),), -1)


def _photograph(sheet: Image, random: Generator) -> Image:
    """Shear, turn, zoom and shift the sheet, and sample it as coarsely as a distant camera."""
    pitch, capital = random.uniform(*_PITCHES), random.uniform(*_CAPITALS)
    pixels = math.exp(random.uniform(*np.log(_CAPITAL_PIXELS)))
    width = round(min(pixels * random.uniform(1.0, 2.0), 30) / pitch)
    height = round(pixels / capital)
    # Without a filter, as PyBullet samples, or as the mean of several samples.
    fineness = 1 if random.random() < 0.2 else 3
    size = np.array([width, height]) * fineness
    matrix = size[:, None] * _shear_and_turn(random) * (pitch / _CELL, capital / CAPITAL / _CELL)
    middle = (0.5 + random.normal(0, _SHIFT).clip(-0.22, 0.22)) * size - 0.5
    shift = middle - matrix @ np.full(2, (_SHEET - 1) / 2)
    return averaged_to(_warped(sheet, matrix, shift, size.tolist()), (width, height))


def _warped(image: Image, matrix: Array, shift: Array, size: Sequence[int]) -> Image:
    affine = np.column_stack([matrix, shift])
    return np.asarray(cv2.warpAffine(image, affine, size, borderMode=cv2.BORDER_REPLICATE))


def _shear_and_turn(random: Generator) -> Floats:
    turn, shear = random.normal(0, (0.05, 0.08))
    return np.array([[1, shear - turn], [turn, 1]])


def _colours(random: Generator) -> tuple[Floats, Floats]:
    """Paper and ink: blue or black on grey as in the town, or else any dark on any light."""
    grey = random.uniform(70, 250)
    if (kind := random.random()) < 0.5:
        ink = grey * (random.uniform(0, 0.35) + np.array([0, 0, random.uniform(0.6, 1.0)]))
        return np.full(3, grey), ink.clip(0, 255)
    if kind < 0.72:
        return np.full(3, grey), np.full(3, grey * random.uniform(0, 0.5))
    while True:
        paper, ink = random.uniform(0, 255, (2, 3))
        if (paper - ink) @ _LUMA > 45:
            return paper, ink


def _degrade(image: Image, random: Generator) -> Image:
    """Add blur, brightness, noise and compression: the less, the coarser the image is."""
    spare = len(image) / 32
    picture: cv2.typing.MatLike = image.astype(np.float32)
    if random.random() < 0.65:
        across, down = 0.1 + random.random(2) * (1.5, 1.1) * spare
        picture = cv2.GaussianBlur(picture, (0, 0), across, sigmaY=down)
    noise = random.standard_normal(image.shape, np.float32) * random.uniform(0, 0.05) * image.std()
    rgb = np.clip(picture * random.uniform(0.8, 1.15) + noise * 2, 0, 255).astype(np.uint8)
    if random.random() < 0.35:
        rgb = through_jpeg(rgb[..., ::-1].copy(), int(random.integers(60, 96)))[..., ::-1]
    return to_input_size(rgb)
