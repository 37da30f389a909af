"""Turning a video's decoded frames into RGB pictures, as a player shows them."""

from typing import cast

import av
import numpy as np
from av.filter import Graph
from numpy.typing import NDArray

from platepatrol.core.drawing import Area


class Converter:
    """Every picture is upright, has square pixels, and is of the first one's size.

    A frame of another shape is fitted in, between black bars.
    """

    def __init__(self, first: av.VideoFrame, pixel_aspect: float) -> None:
        self._pixel_aspect = pixel_aspect
        self._whole = Area(0, 0, *self._square_size(first))
        self._is_sideways, self._flips = _orientation(first)
        self._layout: tuple[object, ...] = ()
        width, height = self._whole[2:]
        self.size = (height, width) if self._is_sideways else (width, height)

    def __call__(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        layout = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        if layout != self._layout:
            self._layout, self._graph = layout, self._graph_for(frame)
        self._graph.push(frame)
        rgb = cast(av.VideoFrame, self._graph.pull()).to_ndarray()
        return np.ascontiguousarray(rgb, np.uint8)

    def _square_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        return max(round(frame.width * self._pixel_aspect), 1), frame.height

    def _graph_for(self, frame: av.VideoFrame) -> Graph:
        """FFmpeg's filters heed a frame's colour matrix and range, and PyAV 14's own do not."""
        area, whole = self._whole.fitted(*self._square_size(frame)), self._whole
        source = (
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1"
            f":colorspace={frame.colorspace}:range={frame.color_range}"
        )
        filters = [
            ("buffer", source),
            ("scale", f"{area.width}:{area.height}"),
            ("format", "rgb24"),
            *[("pad", f"{whole.width}:{whole.height}:{area.left}:{area.top}")] * (area != whole),
            *[("transpose", "cclock_flip")] * self._is_sideways,
            *((flip, None) for flip in self._flips),
            ("buffersink", None),
        ]
        graph = Graph()
        graph.link_nodes(*(graph.add(*step) for step in filters)).configure()
        return graph


def _orientation(frame: av.VideoFrame) -> tuple[bool, list[str]]:
    """Whether rows and columns are to be swapped, and the filters that then mirror the picture."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, []
    # It takes (x, y) to (ax + cy, bx + dy).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_sideways = abs(b) > abs(a)
    across, down = (c, b) if is_sideways else (a, d)
    return is_sideways, ["hflip"] * (across < 0) + ["vflip"] * (down < 0)
