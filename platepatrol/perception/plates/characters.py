"""Cutting single characters out of a rectified panel or a strip, and the CNN that names them."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol import assets
from platepatrol.core import plates
from platepatrol.core.arrays import Floats32, Image
from platepatrol.core.plates import ALPHABET
from platepatrol.perception.colours import to_grey
from platepatrol.perception.litert import Network
from platepatrol.perception.plates import line_network
from platepatrol.perception.plates.line_network import CAPITAL_HEIGHT, STRIP_HEIGHT, Strip
from platepatrol.perception.plates.panels import Corners

SIZE = 32
INPUT_NAME = "characters_v1"  # a model's input is named for the version of its format

_LARGEST_BATCH = 9

PITCHES_PER_CUT = 1.25
CAPITALS_PER_CUT = 1.75

Pair = tuple[float, float]
Homography = NDArray[np.floating]
"""The transform from a flat thing's normalised coordinates, 0 to 1, to image pixels."""

_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
# The blue sides give a panel's height only to a few percent, so its plate is looked for.
_SEARCH_ROWS = (0.62, 0.94)
_SEARCH_SIZE = (48, 64)
_BAND_WIDTH = 0.98  # of a panel's
_BAND_SIZE = (160, 44)


def to_input_size(character: Image) -> Image:
    if character.shape[:2] == (SIZE, SIZE):
        return character
    method = cv2.INTER_AREA if min(character.shape[:2]) > SIZE else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(character, (SIZE, SIZE), interpolation=method), np.uint8)


class CharacterClassifier:
    """The CNN that names one character, from an RGB picture of any size, dark on light.

    `model` is a file from `platepatrol train plates`; by default it is the shipped one.
    """

    def __init__(self, model: Path | str | None = None) -> None:
        not_ours = "is not a plate model. Make one with `platepatrol train plates`."
        self._network = Network(Path(model or assets.CHARACTER_MODEL), INPUT_NAME, not_ours)

    def predict_proba(self, characters: Sequence[Image] | Image) -> Floats32:
        """The probabilities, with a row for each picture and a column for each of `ALPHABET`."""
        probabilities = np.empty((len(characters), len(ALPHABET)), np.float32)
        for first in range(0, len(characters), _LARGEST_BATCH):
            batch = [to_input_size(c) for c in characters[first : first + _LARGEST_BATCH]]
            probabilities[first : first + len(batch)] = self._network.run(batch)
        return probabilities

    def predict(self, characters: Sequence[Image] | Image) -> list[str]:
        """The likeliest character in each picture."""
        return [ALPHABET[index] for index in self.predict_proba(characters).argmax(axis=1)]


def homography(corners: Corners) -> Homography:
    """The transform from a panel's normalised coordinates, 0 to 1, to the image's pixels."""
    return np.asarray(cv2.getPerspectiveTransform(_UNIT_SQUARE, corners), np.float64)


def rectify(
    image: Image, to_image: Homography, centre: Pair, span: Pair, size: tuple[int, int]
) -> Image:
    """A head-on picture, of `size` pixels, of a rectangle on a flat thing."""
    across, down = span[0] / size[0], span[1] / size[1]
    left, top = centre[0] - (span[0] - across) / 2, centre[1] - (span[1] - down) / 2
    matrix = to_image @ np.array([[across, 0, left], [0, down, top], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    flat = cv2.warpPerspective(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(flat, np.uint8)


def cut_character(
    image: Image, to_image: Homography, centre: Pair, pitch: float, capital: float
) -> Image:
    span = pitch * PITCHES_PER_CUT, capital * CAPITALS_PER_CUT
    return rectify(image, to_image, centre, span, (SIZE, SIZE))


def cut_panel(
    image: Image, corners: Corners, digits: Iterable[int] = (1,)
) -> tuple[list[Image], list[list[Image]]]:
    """Cut out the plate's four characters, and the "P" and stall number for each of `digits`."""
    to_image = homography(corners)
    plate_row = _find_plate_row(image, to_image)
    stall_row = plates.STALL_ROW * plate_row / plates.PLATE_ROW
    cut = partial(cut_character, image, to_image)
    plate = [
        cut((x, plate_row), plates.PLATE_PITCH, plates.PLATE_CAPITAL) for x in plates.PLATE_COLUMNS
    ]
    return plate, [
        [cut((x, stall_row), pitch, plates.STALL_CAPITAL) for x in columns]
        for columns, pitch in map(plates.STALL_LAYOUTS.__getitem__, digits)
    ]


def cut_plate_strip(image: Image, corners: Corners) -> Strip:
    """Cut a panel's plate out as one strip, for the line network."""
    to_image = homography(corners)
    centre = 0.5, _find_plate_row(image, to_image)
    span = _BAND_WIDTH, plates.PLATE_CAPITAL * STRIP_HEIGHT / CAPITAL_HEIGHT * 1.1
    width, height = _BAND_SIZE
    band = to_grey(rectify(image, to_image, centre, span, _BAND_SIZE))
    capital = height * plates.PLATE_CAPITAL / span[1]
    line = line_network.TextLine((width - 1) / 2, (height - 1) / 2, 0.8 * width, capital)
    return line_network.cut_strip(band, line)


def cut_from_strip(strip: Image, columns: NDArray[np.floating]) -> list[Image]:
    """Cut out of a strip the characters whose middles are at these columns."""
    steps = np.sort(np.diff(columns))
    pitch = steps[(len(steps) - 1) // 2] if len(steps) else np.inf
    grey = ~np.where(strip == line_network.OUTSIDE, line_network.PAPER, strip)
    picture = np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)
    pitch, row = min(pitch, CAPITAL_HEIGHT), (STRIP_HEIGHT - 1) / 2
    return [cut_character(picture, np.eye(3), (x, row), pitch, CAPITAL_HEIGHT) for x in columns]


def _find_plate_row(image: Image, to_image: Homography) -> float:
    """The middle of the bluest band that is one capital high."""
    top, bottom = _SEARCH_ROWS
    strip = rectify(image, to_image, (0.5, (top + bottom) / 2), (0.8, bottom - top), _SEARCH_SIZE)
    red, _, blue = strip.mean(axis=1).T
    red = red * np.median(blue / (red + 1))  # so that a tinted light leaves the paper at 0
    row_height = (bottom - top) / len(strip)
    capital = round(plates.PLATE_CAPITAL / row_height)
    first = np.convolve(blue - red, np.ones(capital), "valid").argmax()
    return float(top + (first + capital / 2) * row_height)
