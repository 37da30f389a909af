"""Telling what each sample of the ground shows. Rows run away from the robot."""

from enum import IntEnum

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit, jit_inline


class Surface(IntEnum):
    HIDDEN = 0
    GRASS = 1
    PAVED = 2
    RED_BAR = 3
    CAR = 4
    """Where one begins; what is behind it is hidden."""
    WHITE_BAR = 5
    """A thin line across the way, such as a stop line."""


SURFACE_OF_HUE = np.full(256, Surface.PAVED, np.uint8)
SURFACE_OF_HUE[42:89], SURFACE_OF_HUE[113:131] = Surface.GRASS, Surface.CAR
SURFACE_OF_HUE[:6] = SURFACE_OF_HUE[170:] = Surface.RED_BAR

BAR_ROWS = 4
"""Before and behind a white bar, where the road shows."""
EDGE_COLUMNS = 8
"""Between those down which edges are listed; they are listed along every row."""

_HIDDEN, _GRASS, _PAVED, _RED_BAR, _CAR, _WHITE_BAR = map(int, Surface)
_PANEL_COLUMNS = 27  # between the blue sides of a near car's back


@jit
def classify(
    hsv: Array, least_for_grass: Array, least: int, horizons: Array, surfaces: Array
) -> None:
    """By hue, if the saturation is enough. `horizons` is the first hidden row of each column."""
    rows, columns = surfaces.shape
    for row in range(rows):
        last_blue, blues = -_PANEL_COLUMNS - 1, 0
        for column in range(columns):
            surface = SURFACE_OF_HUE[hsv[row, column, 0]]
            needed = least_for_grass[row, column] if surface == _GRASS else least
            if hsv[row, column, 1] <= needed:
                surface = _PAVED
            blues = blues + 1 if surface == _CAR else 0
            if surface == _CAR:
                surface = _PAVED
            if row >= horizons[column]:
                surface = _HIDDEN
            elif surface == _PAVED and _is_white_bar(hsv, row, column):
                surface = _WHITE_BAR
            surfaces[row, column] = surface
            if blues >= 3:  # fewer may be noise
                first = last_blue + 1 if column - last_blue <= _PANEL_COLUMNS else column - 2
                for behind in range(first, column + 1):
                    if row < horizons[behind]:
                        surfaces[row, behind], horizons[behind] = _CAR if row else _HIDDEN, row
                last_blue = column


@jit
def list_edges(surfaces: Array, ahead: Array, left: Array, reach: float, edges: Array) -> int:
    """Midway between neighbours of which one is grass and one is paved. Returns how many."""
    rows, columns = surfaces.shape
    count = 0
    for down, across, step in ((0, 1, 1), (1, 0, EDGE_COLUMNS)):
        for row in range(rows - down):
            for column in range(0, columns - across, step):
                one, other = surfaces[row, column], surfaces[row + down, column + across]
                is_edge = one != other and min(one, other) == _GRASS and max(one, other) != _CAR
                if is_edge and abs(left[row, column]) < reach:
                    edges[count, 0] = (ahead[row, 0] + ahead[row + down, 0]) / 2
                    edges[count, 1] = (left[row, column] + left[row + down, column + across]) / 2
                    count += 1
    return count


@jit
def road_colour(samples: Array, places: Array, colour: Array) -> bool:
    """The mean of the darker greys at some places. False if they are mostly grass."""
    reds = np.zeros((256, 4))  # for each level of red: a count, and the sums of the channels
    for row, column in places:
        red, green, blue = samples[row, column, 0], samples[row, column, 1], samples[row, column, 2]
        if red + blue > 1.76 * green:
            reds[red, 0] += 1
            for channel in range(3):
                reds[red, 1 + channel] += samples[row, column, channel]
    greys = passed = kept = 0.0
    for red in range(256):
        greys += reds[red, 0]
    colour[0] = colour[1] = colour[2] = 0
    for red in range(256):  # paint of any colour is redder than the road
        if passed + reds[red, 0] > greys / 8 and passed <= greys / 3:
            kept += reds[red, 0]
            for channel in range(3):
                colour[channel] += reds[red, 1 + channel]
        passed += reds[red, 0]
    for channel in range(3):
        colour[channel] /= kept
    return bool(greys > len(places) / 4)


@jit_inline
def _is_white_bar(hsv: Array, row: int, column: int) -> bool:
    if not BAR_ROWS <= row < len(hsv) - BAR_ROWS:
        return False
    around = max(hsv[row - BAR_ROWS, column, 2], hsv[row + BAR_ROWS, column, 2])
    return bool(4 * hsv[row, column, 2] > 5 * around)
