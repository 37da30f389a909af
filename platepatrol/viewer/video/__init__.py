"""Reading videos, and writing MP4s that play in browsers and players. Pictures are RGB."""

from platepatrol.viewer.video.reading import Frame, Video, read_video
from platepatrol.viewer.video.writing import write_video

__all__ = ["Frame", "Video", "read_video", "write_video"]
