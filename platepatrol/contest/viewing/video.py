"""Writing the dashboard to an MP4 that plays in a browser."""

from functools import partial

from platepatrol.core.clock import FRAME_RATE
from platepatrol.envs.display.dashboard import SIZE
from platepatrol.viewer.video import write_video

video_writer = partial(write_video, size=SIZE, rate=FRAME_RATE)
