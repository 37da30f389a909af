"""Where on the inner loop the truck could be, from what has been seen and what has been seen empty.

Places are metres along its loop, past the south junction.
"""

import numpy as np

from platepatrol.agents.driving.town_map import centre_of
from platepatrol.agents.scripted import course
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Point, Pose, RoundedPath
from platepatrol.core.tiles import TILE_SIZE

SPEEDS = (0.3, 0.9)
CLEAR_SIGHT = {True: 1.5, False: 1.0}
"""Metres within which it would not be missed, by whether the weather is clear."""

_LOOP = RoundedPath(
    [centre_of(c) for c in (course.JUNCTION, (-1, -1), (-1, 1), (1, 1), (1, -1), course.JUNCTION)],
    0.2,
)
_STEP = SPEEDS[0] / FRAME_RATE  # so that it moves by one to three steps in a frame
_PLACES = np.arange(0, _LOOP.length, _STEP)
_POINTS = np.array([complex(*_LOOP.pose_at(place)[:2]) for place in _PLACES])
_HALF_VIEW = np.radians(62)
# What can hide it, as circles: the parked cars, and the trees where tiles meet.
_CARS = [
    complex(*centre_of(cell)) + complex(*side.step) * (0.21 + 1j * along)
    for cell, side in course.STALLS
    for along in (-0.05, 0.05)
]
_TREES = [0j, *(TILE_SIZE * complex(x - 1.5, y - 1.5) for x in range(4) for y in range(4))]
_SCREENS = np.array(_CARS + _TREES)
_SCREEN_RADII = np.array([0.07] * len(_CARS) + [0.015] * len(_TREES))


class TruckWatch:
    def __init__(self) -> None:
        self._possible = np.ones(len(_PLACES), bool)

    def see(self, eye: Pose, truck: Point | None, *, is_clear: bool) -> None:
        """Call once for each frame."""
        possible = np.roll(self._possible, 1)
        possible |= np.roll(possible, 1) | np.roll(possible, 2)
        rays = (_POINTS - complex(eye.x, eye.y)) * np.exp(-1j * eye.heading)
        if truck:
            seen = complex(*eye.relative(*truck))
            misses = (rays - seen) * abs(seen) / seen  # along the line of sight, and across it
            doubt = 0.07 + 0.12 * abs(seen) ** 2, 0.06 + 0.04 * abs(seen)
            fits = (abs(misses.real - 0.06) < doubt[0]) & (abs(misses.imag) < doubt[1])
            if fits.any():
                possible = fits & possible if (fits & possible).any() else fits
        else:
            possible &= ~_in_plain_view(rays, eye, CLEAR_SIGHT[is_clear])
        self._possible = possible

    def could_be(self, first: float, last: float) -> bool:
        """Between two places, which are negative before the junction."""
        return bool(self._possible[(_PLACES - first) % _LOOP.length <= last - first].any())

    def nearest_after(self, x: float, y: float) -> float:
        """How far ahead of a point on the loop it could be, at the nearest."""
        here = abs(_POINTS - complex(x, y)).argmin()
        onward = np.flatnonzero(np.roll(self._possible, -here))
        return float(onward[0] * _STEP) if len(onward) else np.inf


def _in_plain_view(rays: np.ndarray, eye: Pose, sight: float) -> np.ndarray:
    in_view = (abs(np.angle(rays)) < _HALF_VIEW) & (abs(rays) < sight)
    screens = (_SCREENS - complex(eye.x, eye.y)) * np.exp(-1j * eye.heading)
    lengths = abs(rays[in_view, None])
    beside = screens * lengths / rays[in_view, None]  # along each ray, and across it
    # Enough of a truck shows past a screen that covers less than 2 cm beyond its middle.
    covered = _SCREEN_RADII - abs(beside.imag) > 0.02 * beside.real / lengths
    in_view[in_view] = ~(covered & (beside.real > 0) & (beside.real < lengths)).any(axis=1)
    return np.asarray(in_view)
