"""What a depth camera makes of the true depth."""

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array
from platepatrol.core.jit import jit_nogil
from platepatrol.envs.noise import GAUSSIAN, row_offsets

MAX_DEPTH = 10.0
NOISE_FLOOR = 0.0005
NOISE_GROWTH = 0.002
"""Metres of sigma for each square metre of depth, as in any sensor that triangulates."""


def measured_depth(
    depth: NDArray[np.float32], random: np.random.Generator | None
) -> NDArray[np.float32]:
    """Metres along the optical axis, and 0 where there is no return. Exact without `random`."""
    offsets = row_offsets(random, len(depth)) if random else np.zeros(len(depth), np.int64)
    measured = np.empty_like(depth)
    _measure(depth, GAUSSIAN, offsets, random is not None, measured)
    return measured


@jit_nogil
def _measure(
    depth: Array, gaussian: Array, offsets: Array, is_noisy: bool, measured: Array
) -> None:
    floor, growth = np.float32(is_noisy * NOISE_FLOOR), np.float32(is_noisy * NOISE_GROWTH)
    most = np.float32(MAX_DEPTH)
    for row in range(len(depth)):
        noise = gaussian[offsets[row] :]
        for column in range(depth.shape[1]):
            true = depth[row, column]
            seen = true + noise[column] * (floor + growth * true * true)
            measured[row, column] = seen if (true <= most) & (seen <= most) else np.float32(0)
