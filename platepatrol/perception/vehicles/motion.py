"""How far the contents of a box moved from one frame to the next."""

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.perception.obstacles import Box
from platepatrol.perception.vehicles.features import resized

_TEMPLATE_HEIGHT = 32  # pixels that a box is shrunk to, so that any size costs the same
_REACH = 0.75  # of the box's width and height: the most that it can move in a frame
_MIN_LIKENESS = 0.5  # a correlation below this is something else, as after a cut


def movement(box: Box, before: Image, after: Image) -> tuple[float, float]:
    """Pixels across and down between two grey frames; none if the contents are not found."""
    x0, y0, x1, y1 = box
    across, down = round(_REACH * (x1 - x0)), round(_REACH * (y1 - y0))
    left, top = max(x0 - across, 0), max(y0 - down, 0)
    surroundings = np.s_[top : y1 + down, left : x1 + across]
    size = np.array(before[surroundings].shape[::-1])
    small = np.maximum(size * min(_TEMPLATE_HEIGHT / (y1 - y0), 1), 1).astype(int)
    old, new = (resized(frame[surroundings], *small.tolist()) for frame in (before, after))
    # The middle alone, since the rim shows ground that moves another way.
    middle = (np.array([[7, 1], [1, 7]]) @ [[x0, y0], [x1, y1]] / 8 - (left, top)) * small / size
    (u0, v0), (u1, v1) = middle.round().astype(int)
    template = old[v0:v1, u0:u1]
    if template.size == 0 or template.min() == template.max():
        return 0.0, 0.0
    _, likeness, _, (u, v) = cv2.minMaxLoc(cv2.matchTemplate(new, template, cv2.TM_CCOEFF_NORMED))
    if likeness < _MIN_LIKENESS:
        return 0.0, 0.0
    return float((u - u0) * size[0] / small[0]), float((v - v0) * size[1] / small[1])
