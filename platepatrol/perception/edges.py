"""From a picture to its edges and their orientations."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.perception.colours import to_grey
from platepatrol.perception.images import check_rgb

Orientations = NDArray[np.int16]
"""A direction for each pixel, in degrees clockwise from up: a multiple of 45."""

SMOOTHING = 1.0  # pixels: the Gaussian's standard deviation

_GAIN = 0.75  # a step of 100 grey levels comes out nearly white
# By orientation: the neighbour's row and column. Straight ones come first, and so win ties.
_STRAIGHT = {0: (-1, 0), 90: (0, 1), 180: (1, 0), 270: (0, -1)}
_DIAGONAL = {45: (-1, 1), 135: (1, 1), 225: (1, -1), 315: (-1, -1)}


@dataclass(frozen=True)
class Stages:
    """A picture at each stage of edge finding."""

    original: Image
    """The RGB picture that was given."""
    grey: Image
    """The picture in grey."""
    smoothed: Image
    """The grey picture after a Gaussian blur."""
    edges: Image
    """The edge image, white on black: the steeper the change in brightness, the whiter."""


def find_edges(image: Image) -> Stages:
    """Find an RGB picture's edges by its Sobel gradient, and return every stage on the way."""
    check_rgb(image)
    grey = to_grey(image)
    smoothed = np.asarray(cv2.GaussianBlur(grey, (5, 5), SMOOTHING), np.uint8)
    across, down = (cv2.convertScaleAbs(g, alpha=_GAIN) for g in cv2.spatialGradient(smoothed))
    # The gradient's length to within 4%, in bytes, which is several times faster than in floats.
    edges = cv2.addWeighted(cv2.max(across, down), 0.96, cv2.min(across, down), 0.4, 0)
    return Stages(image, grey, smoothed, np.asarray(edges, np.uint8))


def orientations_of(edges: Image) -> Orientations:
    """For each pixel of an edge image, the direction in degrees of its greatest change.

    0 is up, 45 up and right, 90 right, and so on to 315. It is 0 where nothing changes. It is
    taken from the edge image alone, so a saved one gives what the live picture did.
    """
    height, width = edges.shape
    padded = cv2.copyMakeBorder(edges, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    greatest, eighths = np.zeros_like(edges), np.zeros_like(edges)
    for angle, (row, column) in (_STRAIGHT | _DIAGONAL).items():
        change = cv2.absdiff(padded[1 + row :, 1 + column :][:height, :width], edges)
        is_greater = np.asarray(cv2.compare(change, greatest, cv2.CMP_GT), np.uint8)
        others = cv2.subtract(eighths, is_greater)
        cv2.bitwise_or(others, is_greater & np.uint8(angle // 45), eighths)
        cv2.max(greatest, change, greatest)
    return np.multiply(eighths, 45, dtype=np.int16)
