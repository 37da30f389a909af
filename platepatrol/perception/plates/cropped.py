"""Reading a plate of any length that is already cropped."""

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.plates import ALPHABET, DIGITS
from platepatrol.perception.plates.classifier import CharacterClassifier
from platepatrol.perception.plates.contrast import Equalised, equalise_line
from platepatrol.perception.plates.cutting import cut_from_strip
from platepatrol.perception.plates.line_finder import find_line
from platepatrol.perception.plates.line_network import (
    CAPITAL_HEIGHT,
    UNREADABLE,
    LineNetwork,
    Segmentation,
    Strip,
    cut_strip,
)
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
_HALF_CHARACTER = 0.45 * CAPITAL_HEIGHT  # columns of a strip
_TINY = 1e-30


def read_line(
    picture: Image, network: LineNetwork, classifier: CharacterClassifier
) -> Reading | Refusal:
    """Read the one line of dark characters in a picture from `dark_on_light`."""
    grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    line = find_line(grey)
    equalised = None if isinstance(line, Refusal) else equalise_line(picture, line)
    if equalised:
        grey, line = equalised.grey, find_line(equalised.grey)
    if isinstance(line, Refusal):
        return line
    strip = cut_strip(grey, line)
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


def _leaves_out_a_faint_mark(marks: Segmentation, strip: Strip, equalised: Equalised) -> bool:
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
