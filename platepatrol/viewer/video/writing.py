"""Writing an MP4, on a thread of its own so that the caller can make the next picture."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Protocol, cast

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from platepatrol.core.arrays import Image
from platepatrol.core.atomic import atomic_path
from platepatrol.core.errors import InputError
from platepatrol.support.files import MARK, check_writable

# H.264 plays everywhere and is the quicker by three times, but its sizes must be even, and FFmpeg
# has its encoder only in builds under the GPL. VP9 serves for the rest.
_H264, _VP9 = "libx264", "libvpx-vp9"
_OPTIONS = {
    _H264: {"preset": "ultrafast", "crf": "26", "x264-params": "deblock=0,0"},
    _VP9: {"deadline": "realtime", "cpu-used": "8", "row-mt": "1", "crf": "30", "b": "0"},
}
# The codes of ITU-T H.273. With BT.709's matrix, Chromium shows strong blues 9 levels too dark.
_BT601_MATRIX, _SRGB_PRIMARIES, _SRGB_CURVE = 6, 1, 13
_TICKS = 120_000  # in a second: a whole number for each frame, at every usual rate
_LONGEST_FRAME = 3600  # seconds; an MP4 counts a frame's ticks in 31 bits
_KEYFRAME_SECONDS = 4
_MOST_WAITING = 4  # pictures


class AddFrame(Protocol):
    def __call__(self, picture: Image, seconds: float | None = None) -> None:
        """Show the picture next: for so many seconds, or else for one frame at the video's rate."""


@contextmanager
def write_video(
    path: Path | str, size: tuple[int, int], rate: float, *, overwrite: bool
) -> Iterator[AddFrame]:
    """Open an MP4 of `size` (width, height) and `rate` frames a second, to write.

    It yields `add(picture, seconds=None)`, which appends an RGB picture for so long, or else for
    one frame. The file appears only once it is whole.
    """
    path, shape = Path(path), (size[1], size[0], 3)
    if path.suffix.lower() != ".mp4":
        raise InputError(
            f"The video will be an MP4. Give it a name such as {path.stem or 'run'}.mp4."
        )
    if min(size) < 1 or not 0 < rate < math.inf:
        raise InputError(f"Give a video a size and a rate above 0, not {size} and {rate}.")
    check_writable(path, overwrite=overwrite)
    waiting: deque[Future[None]] = deque()

    def add(picture: Image, seconds: float | None = None) -> None:
        if picture.shape != shape or picture.dtype != np.uint8:
            raise InputError(f"Give this video RGB pictures, uint8 of shape {shape}.")
        # A copy, with an odd last column doubled, since FFmpeg reads pixels in pairs.
        padded = np.pad(picture, ((0, 0), (0, size[0] % 2), (0, 0)), "edge")
        waiting.append(thread.submit(encoder.add, padded, seconds or 1 / rate))
        if len(waiting) > _MOST_WAITING:
            with _failure_named(path):
                waiting.popleft().result()

    with atomic_path(path) as scratch:
        # An absolute path cannot be taken for a URL. With the index first, a browser starts to
        # play before the whole file has come.
        file = av.open(str(scratch.absolute()), "w", "mp4", options={"movflags": "faststart"})
        try:
            with _failure_named(path):
                encoder = _Encoder(file, size, rate)
            with ThreadPoolExecutor(1) as thread:
                yield add
            with _failure_named(path):
                for job in waiting:
                    job.result()
                encoder.encode(None)  # which brings out the frames held back
        finally:
            with _failure_named(path):
                file.close()


@contextmanager
def _failure_named(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror}. Check the free space."
        ) from None


class _Encoder:
    def __init__(self, file: OutputContainer, size: tuple[int, int], rate: float) -> None:
        codec, usual_rate = _codec_for(size), Fraction(rate).limit_denominator(1001)
        self._file, self._reformatter = file, VideoReformatter()
        self._stream = cast(av.VideoStream, file.add_stream(codec, usual_rate, _OPTIONS[codec]))
        self._time = 0.0
        self._next_tick = 0
        self._durations: dict[int, int] = {}  # in ticks, by the start of each frame not yet muxed
        # The track's name comes before the index, and so near the start however long that is.
        self._stream.metadata["handler_name"] = MARK
        context = self._stream.codec_context
        context.width, context.height = size
        if codec == _H264:  # a thread keeps up with a megapixel, and more would slow the caller
            context.thread_count = math.ceil(size[0] * size[1] / 1e6)
        context.time_base = self._stream.time_base = Fraction(1, _TICKS)
        context.gop_size = round(_KEYFRAME_SECONDS * rate)
        context.pix_fmt, context.color_range = "yuv420p", ColorRange.MPEG
        context.colorspace = _BT601_MATRIX
        context.color_primaries, context.color_trc = _SRGB_PRIMARIES, _SRGB_CURVE
        file.start_encoding()

    def add(self, padded: Image, seconds: float) -> None:
        width = self._stream.codec_context.width
        rgb = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(padded), "rgb24", width)
        frame = self._reformatter.reformat(
            rgb, format="yuv420p", dst_colorspace="itu601", dst_color_range="MPEG"
        )
        frame.pts, frame.time_base = self._next_tick, Fraction(1, _TICKS)
        self._time += min(seconds, _LONGEST_FRAME)
        self._next_tick = max(round(self._time * _TICKS), frame.pts + 1)
        self._durations[frame.pts] = self._next_tick - frame.pts
        self.encode(frame)

    def encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts or 0)
            self._file.mux(packet)


def _codec_for(size: tuple[int, int]) -> str:
    is_even = size[0] % 2 == size[1] % 2 == 0
    for codec in (_H264, _VP9) if is_even else (_VP9,):
        if codec in av.codecs_available:
            return codec
    raise InputError(f"This FFmpeg lacks the encoder {_VP9}. Install the package av with pip.")
