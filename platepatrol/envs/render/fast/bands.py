"""Drawing a frame a band of rows at a time. Any number of threads may take part."""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from platepatrol.compiled import Array, kernel
from platepatrol.envs.render import sky
from platepatrol.envs.render.fast.machine import SPILL, add_atomically
from platepatrol.envs.render.fast.records import RUN, Triple
from platepatrol.envs.render.fast.shading import paint_colour, paint_depth, paint_ids
from platepatrol.envs.render.fast.visibility import find_runs

BAND = 8
TAKEN, DONE = 0, 1
"""The places in a frame's tally of bands."""
PATIENCE = 40_000
"""Looks at the tally, in about a tenth of a millisecond, while another thread ends its band."""

_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(sky.__file__)]


def _compile(stamp: int) -> Callable[..., bool]:
    """Numba's cache looks at a kernel's own file and its closure, so `stamp` covers the others."""

    @kernel
    def draw_bands(
        tally: Array,
        patience: int,
        size: tuple[int, int],
        polygons: Array,
        sheets: Array,
        texels: Array,
        horizon: Triple,
        colour: Array,
        depth: Array,
        ids: Array,
    ) -> bool:
        """Fill those of the last three that are not empty. Returns whether the frame is whole."""
        width, height = size
        runs, shortlist = np.empty(BAND * width, RUN), np.empty(len(polygons), np.int32)
        ends, owners = np.empty(width + 1, np.uint32), np.empty(width + 1, np.int32)
        pixels, scratch = np.empty(3 * width + SPILL, np.uint8), np.empty(width + 8, np.uint32)
        image_bytes = colour.reshape(-1)
        top = BAND * add_atomically(tally, TAKEN, 1)
        while top < height:
            bottom = min(top + BAND, height)
            band = runs[: find_runs(polygons, top, bottom, shortlist, ends, owners, runs)]
            if len(colour):
                paint_colour(
                    band, polygons, sheets, texels, horizon, size, pixels, scratch, image_bytes
                )
            if len(depth):
                paint_depth(band, polygons, depth)
            if len(ids):
                paint_ids(band, polygons, ids)
            add_atomically(tally, DONE, 1)
            top = BAND * add_atomically(tally, TAKEN, 1)
        for _ in range(patience):
            if BAND * add_atomically(tally, DONE, 0) >= height:
                return stamp >= 0
        return False

    return draw_bands


draw_bands = _compile(zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES)))
