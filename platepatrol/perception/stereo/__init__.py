"""Dense disparity and depth from a rectified pair of images."""

from platepatrol.perception.stereo.disparity import (
    depth_from_disparity,
    draw_disparity,
    find_disparity,
)

__all__ = ["depth_from_disparity", "draw_disparity", "find_disparity"]
