"""What a dashboard says about an episode, whatever the game."""

from collections.abc import Sequence
from typing import NamedTuple

from platepatrol.core.arrays import Colour
from platepatrol.core.drawing import BRIGHT
from platepatrol.core.geometry import Point

MOST_CARDS = 8


class Card(NamedTuple):
    """One figure under the camera's picture, such as a stall's plate."""

    title: str
    text: str
    colour: Colour = BRIGHT
    note: str = ""


class Scorecard(NamedTuple):
    """The words and the marks of one frame's dashboard."""

    score: str
    out_of: str = ""
    colour: Colour = BRIGHT
    rows: Sequence[Card] = ()
    """Up to two lines under the score and the time."""
    cards: Sequence[Card] = ()
    events: Sequence[tuple[float, int, str]] = ()
    """The time, the points and the text of the latest two."""
    crosses: Sequence[Point] = ()
    """Where on the course the penalties were."""
    badges: Sequence[tuple[Point, str, Colour]] = ()
    """Short labels on the course, such as the stalls' numbers."""
