"""Camera frames in memory that the world's process and the agent's both have.

The world draws straight into a slot, and the agent is handed that very memory. A slot is drawn in
again only once the agent has let go of its frame, so frames are still the agent's to keep.
"""

import weakref

import numpy as np
from numpy.typing import NDArray

from platepatrol.support.descriptors import mapped

SLOTS = 4
SPARE = SLOTS - 1
"""Only copied from, for an agent that keeps all the others."""


class SharedFrames:
    def __init__(self, file: int, camera_size: tuple[int, int]) -> None:
        width, height = camera_size
        self._shape, self._size = (height, width, 3), height * width * 3
        self._memory = mapped(file, SLOTS * self._size)
        self._lent: dict[int, weakref.ref[NDArray[np.uint8]]] = {}

    def lend(self, slot: int) -> NDArray[np.uint8]:
        # Every view of the frame has this array as its base, and so keeps it alive.
        pixels = np.frombuffer(self._memory, np.uint8, self._size, slot * self._size)
        self._lent[slot] = weakref.ref(pixels)
        return pixels.reshape(self._shape)

    def free_slot(self) -> int:
        for slot in range(SPARE):
            if slot not in self._lent or self._lent[slot]() is None:
                return slot
        return SPARE
