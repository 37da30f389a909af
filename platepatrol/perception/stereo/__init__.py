"""Dense disparity and depth from a rectified pair of images."""

from platepatrol.perception.stereo.disparity import depth_from_disparity, find_disparity
from platepatrol.perception.stereo.picture import draw_disparity

__all__ = ["depth_from_disparity", "draw_disparity", "find_disparity"]
