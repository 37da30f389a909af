"""The cycle of a junction's traffic lights."""

from enum import IntEnum

import numpy as np

from platepatrol.core.tiles import Side

GREEN_FRAMES, AMBER_FRAMES = 45, 15
PHASES = 4
"""Green and then amber for east and west; and the same for north and south."""
PHASE_AT = np.repeat(np.arange(PHASES), (GREEN_FRAMES, AMBER_FRAMES) * 2)
"""For each frame of the cycle."""


class Lamp(IntEnum):
    """From the bottom up."""

    GREEN = 0
    AMBER = 1
    RED = 2


def lamp_for(travel: Side, phase: int) -> Lamp:
    return Lamp(phase % 2) if travel % 2 == phase // 2 else Lamp.RED
