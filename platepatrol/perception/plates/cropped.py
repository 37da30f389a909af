"""Finding and reading the line of text on a plate of any length that is already cropped.

The plate may be framed, tilted or tightly cropped, and may have small print and emblems.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Floats, Image, Indices, Mask
from platepatrol.core.plates import ALPHABET, DIGITS
from platepatrol.perception.colours import to_grey
from platepatrol.perception.plates import line_network
from platepatrol.perception.plates.characters import CharacterClassifier, cut_from_strip
from platepatrol.perception.plates.contrast import Equalised, equalise_line
from platepatrol.perception.plates.line_network import UNREADABLE, LineNetwork, TextLine
from platepatrol.perception.plates.reading import (
    MIN_CONFIDENCE,
    TOWN_PATTERN,
    Probabilities,
    Reading,
    Refusal,
    most_likely,
    normalised,
)

_ROUND = [ALPHABET.index("O"), ALPHABET.index("0")]
_BARS_AND_RINGS = set("IO0")  # which any fence or wheel would spell
_CLASSIFIER_FLOOR, _CLASSIFIER_POWER = 0.02, 0.5  # it knows one font, so it can only tip the scale
_NETWORK_POWER = 0.85  # it is a little too sure of itself in fonts that it has not seen
_ROUND_POWER = 0.75  # and more so between O and 0, as one font's 0 is another's O
_NEIGHBOUR_ODDS = 3  # that a character is of the same kind as the next, letter or digit
_CHANCE_SHAPE = 0.06  # that a sure character is only something else of its shape
_TOWN_ODDS = 8  # with more, the pattern alone could lift a second choice to MIN_CONFIDENCE
_HALF_CHARACTER = 0.45 * line_network.CAPITAL_HEIGHT  # columns of a strip
_TINY = 1e-30

_WORKING_AREA = 20_000  # pixels
_LONGEST_SHAPE = 30  # of a picture: one side over the other
_WIDEST_STROKE, _MIN_HEIGHT = 25, 9  # pixels, at the working size
_MIN_CONTRAST = 10  # grey levels between ink and paper
_MIN_FILLED = 0.25  # of the picture's height or width; smaller text is a sign in a scene
_DENSITY, _LONG_DENSITY = 0.12, 0.25  # of a mark's box; what is left of a frame inks less of it
_TILTS = np.radians(sorted(np.arange(-20, 20.1, 0.5), key=abs))
_LEVEL_BIAS = 0.8  # heights of the line that a radian of tilt must save
# As fractions of the line's height.
_SECOND_LINE = 0.55  # print that is smaller is taken for a motto
_THIN = 0.25

Boxes = NDArray[np.int32]
"""The marks' boxes, as rows of left, top, width and height."""


def read_line(
    picture: Image, network: LineNetwork, classifier: CharacterClassifier
) -> Reading | Refusal:
    """Read the one line of dark characters in a picture from `dark_on_light`."""
    grey = to_grey(picture)
    line = find_line(grey)
    equalised = None if isinstance(line, Refusal) else equalise_line(picture, line)
    if equalised:
        grey, line = equalised.grey, find_line(equalised.grey)
    if isinstance(line, Refusal):
        return line
    strip = line_network.cut_strip(grey, line)
    marks = network.segment(strip.pixels)
    if not len(marks.columns):
        return Refusal.NO_TEXT
    legibility = float((1 - marks.probabilities[:, UNREADABLE]).prod())
    if legibility < MIN_CONFIDENCE:
        return Refusal.UNREADABLE
    if legibility * marks.confidence < MIN_CONFIDENCE:
        return Refusal.UNSURE_OF_COUNT
    if equalised and _leaves_out_a_faint_mark(marks, strip, equalised):
        return Refusal.UNSURE_OF_COUNT
    second_opinion = classifier.predict_proba(cut_from_strip(strip.pixels, marks.columns))
    probabilities = _favouring_town(_combined(marks.probabilities[:, :UNREADABLE], second_opinion))
    text, confidence = most_likely(probabilities)
    confidence = min(confidence, _among_neighbours(probabilities))
    confidence *= legibility * marks.confidence * (1 - _CHANCE_SHAPE ** len(text))
    if set(text) <= _BARS_AND_RINGS:
        return Refusal.NO_TEXT
    if confidence < MIN_CONFIDENCE:
        return Refusal.UNSURE_OF_CHARACTER
    return Reading(text, None, confidence, probabilities)


def _leaves_out_a_faint_mark(
    marks: line_network.Segmentation, strip: line_network.Strip, equalised: Equalised
) -> bool:
    """Whether the network took a faint character, ragged from equalising, for an ornament."""
    for pixels in equalised.faint_marks:
        columns = pixels @ strip.from_picture[0, :2] + strip.from_picture[0, 2]
        if abs(marks.columns[:, None] - columns).min(axis=0).mean() > _HALF_CHARACTER:
            return True
    return False


def _combined(by_network: Probabilities, by_classifier: Probabilities) -> Probabilities:
    # The classifier's zero has a dot, so it takes the zero of most other fonts for an O.
    by_classifier[:, _ROUND] = by_classifier[:, _ROUND].sum(axis=1, keepdims=True)
    opinion = (by_classifier + _CLASSIFIER_FLOOR) ** _CLASSIFIER_POWER
    weights = by_network**_NETWORK_POWER * opinion + _TINY
    rounds = weights[:, _ROUND]
    weights[:, _ROUND] = normalised(rounds**_ROUND_POWER) * rounds.sum(axis=1, keepdims=True)
    return normalised(weights)


def _favouring_town(probabilities: Probabilities) -> Probabilities:
    """Let the town's pattern settle a close call between look-alikes, but overrule no clear one."""
    if len(probabilities) != len(TOWN_PATTERN):
        return probabilities
    fitting = probabilities * TOWN_PATTERN + _TINY
    odds = _TOWN_ODDS * fitting.sum(axis=1).prod()
    return normalised(probabilities + odds * normalised(fitting))


def _among_neighbours(probabilities: Probabilities) -> float:
    """The likeliest text's probability, given that letters and digits mostly come in runs.

    Plates need not, so this may cast doubt on an O among digits, but must never make it a 0.
    """
    leanings = np.pad(2 * probabilities[:, : len(DIGITS)].sum(axis=1) - 1, 1)
    weights = probabilities.copy()
    weights[:, : len(DIGITS)] *= _NEIGHBOUR_ODDS ** (leanings[:-2] + leanings[2:])[:, None]
    return float(normalised(weights)[range(len(weights)), probabilities.argmax(axis=1)].prod())


def dark_on_light(image: Image) -> Iterator[Image]:
    """The picture at the working size, and its negative: the likelier one first."""
    height, width = image.shape[:2]
    if min(height, width) < 5 or max(height, width) > _LONGEST_SHAPE * min(height, width):
        return
    scale = math.sqrt(_WORKING_AREA / (height * width))
    while scale < 0.6:  # halving merges pixels, and is much quicker than averaging at an odd scale
        image, scale = np.asarray(cv2.pyrDown(image), np.uint8), scale * 2
    image = np.asarray(cv2.resize(image, None, fx=scale, fy=scale), np.uint8)
    middle = cv2.cvtColor(image[_middle_of(image)], cv2.COLOR_RGB2GRAY)
    is_light = np.count_nonzero(middle > middle.mean()) > 0.45 * middle.size
    yield image if is_light else ~image
    yield ~image if is_light else image


def find_line(grey: Image) -> TextLine | Refusal:
    """Find the one line of large dark characters in a grey picture, or say why there is none."""
    _, labels, patches, _ = cv2.connectedComponentsWithStats(_ink(grey))
    numbers = _marks(np.asarray(patches, np.int32))
    if not len(numbers):
        return Refusal.NO_TEXT
    boxes = np.asarray(patches[:, :4], np.int32)
    row = numbers[_best_row(boxes[numbers])]
    line = _fit_line([_outline(labels, number, boxes[number]) for number in row])
    filled = max(line.height / len(grey), line.length / grey.shape[1])
    if line.height < _MIN_HEIGHT or filled < _MIN_FILLED:
        return Refusal.NO_TEXT
    if _has_second_line(line, boxes[numbers]):
        return Refusal.SEVERAL_LINES
    return Refusal.CUT_OFF if _is_cut_off(line, boxes[1:], grey.shape[1]) else line


def _middle_of(image: Image) -> tuple[slice, slice]:
    """The part that shows text and paper, and no frame or surroundings."""
    height, width = image.shape[:2]
    return slice(height // 5, height - height // 5), slice(width // 8, width - width // 8)


def _ink(grey: Image) -> Image:
    """A mask of the marks that are darker than the paper round them."""
    grey = np.asarray(cv2.blur(grey, (3, 3)), np.uint8)
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((_WIDEST_STROKE,) * 2, np.uint8))
    darkness = cv2.subtract(paper, grey)
    threshold, _ = cv2.threshold(darkness[_middle_of(grey)], 0, 255, cv2.THRESH_OTSU)
    ink = cv2.threshold(darkness, max(threshold, _MIN_CONTRAST), 255, cv2.THRESH_BINARY)[1]
    # Taking out a frame's long sides frees any character that touches them.
    side = np.ones((1, max(grey.shape[1] // 2, len(grey)) | 1), np.uint8)
    sides = cv2.morphologyEx(ink, cv2.MORPH_OPEN, side, borderValue=(0,))
    return np.asarray(cv2.subtract(ink, sides), np.uint8)


def _marks(patches: NDArray[np.int32]) -> Indices:
    """The numbers of the patches that may be characters, from OpenCV's statistics of them."""
    width, height, area = patches[:, 2:].T
    density = np.where(width > 1.5 * height, _LONG_DENSITY, _DENSITY)
    is_mark = (height >= _MIN_HEIGHT) & (area > density * width * height)
    numbers = np.flatnonzero(is_mark[1:]) + 1
    # A frame, or a corner of one, reaches round a smaller mark.
    corners, sizes = patches[numbers, :2], patches[numbers, 2:4]
    middles, ratios = corners + sizes / 2, sizes[:, 1] / sizes[:, 1:]
    holds = (abs(middles - middles[:, None]) < sizes[:, None] / 2).all(axis=2)
    is_frame = (holds & (ratios > 0.3) & (ratios < 0.8)).any(axis=1) | (holds.sum(axis=1) > 3)
    return np.asarray(numbers[~is_frame])


def _best_row(boxes: Boxes) -> Mask:
    """Which marks make up the largest row of one height."""
    width, height = boxes[:, 2:].T
    x, y = (boxes[:, :2] + boxes[:, 2:] / 2).T
    leeway = np.minimum(0.25 * height[:, None] + 0.25 * abs(x - x[:, None]), 0.9 * height[:, None])
    is_alike = (abs(np.log(height / height[:, None])) < 0.27) & (abs(y - y[:, None]) < leeway)
    # A thin mark may be a frame's side, so it counts for little.
    sizes = height * np.where(width < _THIN * height, width / 4, width)
    return np.asarray(is_alike[(is_alike @ sizes).argmax()])


def _outline(labels: cv2.typing.MatLike, number: int, box: NDArray[np.int32]) -> NDArray[np.int32]:
    """The corners of a patch's convex hull."""
    left, top, width, height = box.tolist()
    patch = (labels[top : top + height, left : left + width] == number).view(np.uint8)
    contours, _ = cv2.findContours(patch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.convexHull(contours[0])[:, 0] + (left, top), np.int32)


def _fit_line(outlines: list[NDArray[np.int32]]) -> TextLine:
    """Fit the line at the tilt where the marks' tops and bottoms line up best and are closest."""
    points = np.concatenate(outlines)
    starts = np.cumsum([0, *map(len, outlines[:-1])])
    across = points @ np.array([-np.sin(_TILTS), np.cos(_TILTS)])
    tops, bottoms = np.minimum.reduceat(across, starts), np.maximum.reduceat(across, starts)
    # Medians pass over the tail of a Q.
    top = np.sort(tops, axis=0)[len(starts) // 2]
    bottom = np.sort(bottoms, axis=0)[(len(starts) - 1) // 2]
    costs = (abs(tops - top) + abs(bottoms - bottom)).sum(axis=0) + bottom - top
    # A short line shows little direction, and is taken for level.
    best = (costs + _LEVEL_BIAS * (bottom - top)[0] * abs(_TILTS)).argmin()
    cos, sin = math.cos(_TILTS[best]), math.sin(_TILTS[best])
    along = points @ (cos, sin)
    u, v = (along.min() + along.max()) / 2, (top[best] + bottom[best]) / 2
    height = bottom[best] - top[best] + 1
    return TextLine(u * cos - v * sin, u * sin + v * cos, np.ptp(along) + 1, height, _TILTS[best])


def _offsets(line: TextLine, boxes: Boxes) -> Floats:
    """How far the middle of each box is above or below the line, in heights of the line."""
    middles = boxes[:, :2] + boxes[:, 2:] / 2 - (line.x, line.y)
    return np.asarray(abs(middles @ (-math.sin(line.angle), math.cos(line.angle))) / line.height)


def _has_second_line(line: TextLine, boxes: Boxes) -> bool:
    """Whether marks that are too large for small print lie above or below the line."""
    left, _, width, height = boxes.T
    upright_height = height - width * abs(math.tan(line.angle))
    is_large = upright_height > _SECOND_LINE * line.height
    is_side = (width < _THIN * height) & (abs(left + width / 2 - line.x) > line.length / 2)
    return bool((is_large & ~is_side & (_offsets(line, boxes) > 0.7)).any())


def _is_cut_off(line: TextLine, boxes: Boxes, picture_width: int) -> bool:
    """Whether the text runs into one side of the picture, though it has room at the other."""
    is_text = (_offsets(line, boxes) < 0.7) & (boxes[:, 3] < 1.25 * line.height)
    left, _, width, _ = boxes[is_text & (boxes[:, 2:].max(axis=1) > 0.1 * line.height)].T
    margins = left.min(initial=picture_width), picture_width - (left + width).max(initial=0)
    return bool(min(margins) == 0 and max(margins) > 0.3 * line.height)
