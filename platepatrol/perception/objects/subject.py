"""Whether a picture has a subject at all, which naive Bayes cannot say: it only compares labels."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

import msgspec
import numpy as np

from platepatrol import assets
from platepatrol.core.arrays import Floats32, Image
from platepatrol.perception.images import averaged_to
from platepatrol.perception.objects.picture import RIM, EdgePicture

if TYPE_CHECKING:
    from platepatrol.perception.litert import Network

WORLDS = ("meadow", "town")
"""The network gives the chance of no subject, and then of a subject in each of these."""
INPUT_NAME = "edges"
THUMBNAIL_SIZE = (128, 96)
LEAST_CONTRAST = 0.8  # between a cell's edges and those of its row, as a fraction of the latter
LEAST_CHANCE = 0.4  # of a subject, unless the training pictures call for less
MARGIN = 10  # how many times longer the odds of a subject may be than in the training pictures
STRANGE_CHANCE = 1e-6  # pictures that need a lower limit are nothing like the network's
ODD_FRACTION = 0.005  # of the training pictures, which may be less likely than the limit
LEAST_FRACTION = 0.1
"""The fraction of training pictures that makes a world one of theirs, or plain pictures wanted."""

_CELLS_ACROSS = 20
_FAINT = 6  # grey levels of edge, on average over a cell
_RUNNING = threading.Lock()


class SubjectTest(msgspec.Struct, frozen=True):
    """What a picture must show to get a label. The default asks nothing of the network."""

    must_stand_out: bool = True
    worlds: tuple[str, ...] = ()
    least_chance: float = 0.0  # of a subject in one of those worlds

    def __post_init__(self) -> None:
        if not set(self.worlds) <= set(WORLDS):
            raise ValueError("the worlds are unknown")

    @classmethod
    def fit(cls, stand_out: Sequence[bool], chances: Floats32) -> Self:
        """The strictest test that the training pictures pass, given these two cues of each."""
        must_stand_out = bool(np.mean(np.logical_not(stand_out)) < LEAST_FRACTION)
        is_theirs = (chances > 0.5).mean(axis=0) >= LEAST_FRACTION
        lowest = np.quantile(chances[:, is_theirs].sum(axis=1), ODD_FRACTION, method="lower")
        # The more the network doubts these pictures, the further it may be out on the next.
        with_margin = min(lowest / (lowest + MARGIN * (1 - lowest)), lowest**2)
        least_chance = min(float(f"{with_margin:.1g}"), LEAST_CHANCE)
        if least_chance < STRANGE_CHANCE:
            return cls(must_stand_out)
        return cls(must_stand_out, tuple(np.compress(is_theirs, WORLDS).tolist()), least_chance)

    def passes(self, picture: EdgePicture) -> bool:
        if self.must_stand_out and not stands_out(picture):
            return False
        wanted = [WORLDS.index(world) for world in self.worlds]
        return not wanted or bool(subject_chances(picture)[wanted].sum() >= self.least_chance)


def stands_out(picture: EdgePicture) -> bool:
    """Whether any place has more edges than its row. Noise and a horizon are alike all along."""
    inside = picture.strength[RIM:-RIM, RIM:-RIM]
    size = _CELLS_ACROSS, max(round(_CELLS_ACROSS * len(inside) / inside.shape[1]), 1)
    cells = np.sort(averaged_to(inside, size), axis=1).astype(float)
    usual = cells[:, _CELLS_ACROSS // 2]
    floor = np.sort(usual)[len(usual) // 2]
    contrasts = (cells[:, -1] - usual) / (np.maximum(usual, floor) + _FAINT)
    return bool(contrasts.max() > LEAST_CONTRAST)


def thumbnail(picture: EdgePicture) -> Image:
    """The small edge image that the subject network is shown."""
    return averaged_to(picture.strength, THUMBNAIL_SIZE)


def subject_chances(picture: EdgePicture) -> Floats32:
    """The probability that a picture has a subject of each of `WORLDS`."""
    with _RUNNING:
        return _network().run(thumbnail(picture)[None])[0, 1:]


@cache
def _network() -> "Network":
    from platepatrol.perception.litert import Network  # slow, and collecting needs none of it

    return Network(assets.SUBJECT_MODEL, INPUT_NAME, "is damaged. Install the package again.")
