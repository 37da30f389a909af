"""An edge image, and the nearest figure that stands in it.

A level camera sees open ground up to some line, and scenery beyond it. Whatever stands on the
ground reaches below that line, and the nearest thing reaches lowest. Finding it first is what
lets features describe the subject, at any distance, instead of the scenery.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from platepatrol.core.arrays import Image, Mask
from platepatrol.core.errors import InputError
from platepatrol.perception.colours import opening
from platepatrol.perception.images import averaged_to

EDGE_LEVEL = 24  # grey levels; anything fainter is texture
WORKING_WIDTH = 320  # pixels, at which pictures of every size are measured
RIM = 3  # pixels left out all round, since some programs draw a frame round their edge images

_FAR_CLUTTER = 0.3  # of the way from the ground line to the foot


@dataclass(frozen=True)
class Figure:
    """Where a thing stands in an edge image, in pixels at the working width of 320."""

    left: int
    """Its first column."""
    right: int
    """One past its last column."""
    top: int
    """Its first row."""
    foot: int
    """One past its last row."""
    ground_line: int
    """The row at which the open ground ends and the scenery begins."""

    @property
    def width(self) -> int:
        """The figure's width, in pixels."""
        return self.right - self.left

    @property
    def height(self) -> int:
        """The figure's height, in pixels."""
        return self.foot - self.top

    @property
    def drop(self) -> int:
        """The rows from the ground line down to the foot: the eye's height, at that distance."""
        return self.foot - self.ground_line

    @property
    def clear_top(self) -> int:
        """The row from which, downwards, only open ground lies behind the figure."""
        return min(max(self.top, self.ground_line + round(_FAR_CLUTTER * self.drop)), self.foot - 1)

    @property
    def lower_part(self) -> tuple[slice, slice]:
        """The rows and columns of the figure from `clear_top` down, to index an image with."""
        return slice(self.clear_top, self.foot), slice(self.left, self.right)


class EdgePicture:
    """An edge image as a feature is given it: `edge_pixels`, `orientations` and what follows."""

    def __init__(self, edge_pixels: ArrayLike, orientations: ArrayLike) -> None:
        pixels, self.orientations = np.asarray(edge_pixels), np.asarray(orientations)
        if pixels.ndim != 2 or pixels.shape != self.orientations.shape or min(pixels.shape) < 8:
            raise InputError(
                "Edges and orientations must be alike, (H, W), and at least 8 x 8, "
                f"not {pixels.shape}."
            )
        levels = pixels * 255 if pixels.dtype == bool else pixels
        self.edge_pixels: Image = np.asarray(levels, np.uint8)
        height = round(WORKING_WIDTH * len(pixels) / pixels.shape[1])
        self._size = WORKING_WIDTH, min(max(height, 4 * RIM), 4 * WORKING_WIDTH)

    @cached_property
    def strength(self) -> Image:
        """The edge image at the working width of 320 pixels."""
        small = averaged_to(self.edge_pixels, self._size)
        small[:RIM] = small[-RIM:] = small[:, :RIM] = small[:, -RIM:] = 0
        return small

    @cached_property
    def is_edge(self) -> Mask:
        """A mask of the pixels of `strength` that are bright enough to be edges."""
        return self.strength >= EDGE_LEVEL

    @cached_property
    def angles(self) -> NDArray[np.int16]:
        """The orientations at the working width, in degrees."""
        whole = self.orientations.astype(np.int16, copy=False)
        return np.asarray(cv2.resize(whole, self._size, interpolation=cv2.INTER_NEAREST), np.int16)

    @cached_property
    def is_upright(self) -> Mask:
        """A mask of the edges that are no part of a long level line, such as the horizon."""
        edges = self.is_edge.view(np.uint8)
        level, tall = opening(edges, 1, 11), opening(edges, 5, 1)
        return np.asarray((edges > level) | (tall > 0))

    @cached_property
    def posts(self) -> Mask:
        """A mask of the edges that run straight up, as standing things' do and roads' do not."""
        return opening(ridges(self.strength).view(np.uint8), 4, 1) > 0

    @cached_property
    def lowest_posts(self) -> Figure:
        """The nearest thing, found by its `posts` alone, for ground that has lines of its own."""
        horizon, margin = len(self.posts) // 2 - 1, WORKING_WIDTH // 10
        rows, columns = np.nonzero(self.posts[horizon:, margin:-margin])
        if not len(rows):
            return self.figure
        foot = rows[-min(len(rows), 6)] + 1
        near = columns[rows >= foot // 2] + margin
        left, right = np.sort(near)[[len(near) // 10, -1 - len(near) // 10]].tolist()
        return Figure(max(left - 1, 0), right + 2, horizon, horizon + int(foot), horizon)

    @cached_property
    def figure(self) -> Figure:
        """The nearest thing that stands on the ground, or a sliver in the middle if none does."""
        rows = len(self.is_edge)
        lowest = (rows - self.is_edge[::-1].argmax(axis=0))[self.is_edge.any(axis=0)]
        typical = int(np.sort(lowest)[len(lowest) * 11 // 20]) if len(lowest) else rows // 2
        ground_line = min(typical, rows - 4)
        whole = _nearest_patch(self.is_edge, ground_line + 1, ground_line)
        if whole is None:
            middle = WORKING_WIDTH // 2
            return Figure(middle - 1, middle + 1, ground_line, ground_line + 2, ground_line)
        # Once more, below any distant things that it overlaps.
        first_row = ground_line + round(_FAR_CLUTTER * (whole[2] - ground_line))
        left, right, foot = _nearest_patch(self.is_edge, first_row, ground_line) or whole
        # It goes up for as long as there are upright edges over its foot.
        present = np.asarray(self.is_upright[:foot, left:right].any(axis=1))
        present[foot - (foot - ground_line) // 4 :] = True
        gaps = np.flatnonzero(~present[1:] & ~present[:-1])
        top = min(int(gaps[-1]) + 2, foot - 1) if len(gaps) else 0
        return Figure(left, right, top, foot, ground_line)


def _nearest_patch(is_edge: Mask, first_row: int, ground_line: int) -> tuple[int, int, int] | None:
    """Left, right and foot of the likeliest subject among the edges from that row down."""
    edges = is_edge[first_row:].view(np.uint8)
    level = opening(edges, 1, WORKING_WIDTH * 2 // 5 + 1)
    joined = cv2.morphologyEx(edges - level, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [box for box in map(cv2.boundingRect, outlines) if box[3] >= 3]
    if not boxes:
        return None

    def promise(box: cv2.typing.Rect) -> float:
        left, top, width, height = box
        drop = first_row + top + height - ground_line
        off_centre = abs(2 * left + width - WORKING_WIDTH) / WORKING_WIDTH
        at_side = left <= RIM or left + width >= WORKING_WIDTH - RIM
        size = min(drop, 3 * height, 10 * width)
        return size * (1 - 0.6 * off_centre**2) * (0.4 if at_side else 1)

    left, top, width, height = max(boxes, key=promise)
    right, foot = left + width, top + height
    # A figure whose foot is out of the picture falls apart into its two sides.
    if foot >= len(edges) - 2 * RIM:
        reach = 1.3 * (first_row + foot - ground_line)
        for x, y, across, down in boxes:
            is_side = y + down >= foot - 2 * RIM and down > height / 2
            if is_side and max(right, x + across) - min(left, x) < reach:
                left, right = min(left, x), max(right, x + across)
    return left, right, first_row + foot


def ridges(strength: Image) -> Mask:
    """A mask of the brightest pixel of each edge that a row passes through."""
    padded = np.zeros((len(strength), strength.shape[1] + 2), np.uint8)
    padded[:, 1:-1] = strength
    return (strength >= EDGE_LEVEL) & (strength > padded[:, :-2]) & (strength >= padded[:, 2:])
