"""Reading videos, and writing MP4s that play in a browser. Frames are RGB."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.errors import InputError
from platepatrol.files import atomic_path, check_writable, opened
from platepatrol.quiet import native_stderr_silenced

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".ts", ".mts"}
)
MAX_MEGAPIXELS = 36  # 8K

# VP9, because the H.264 encoders that come in wheels are under the GPL.
_CODEC = cv2.VideoWriter.fourcc(*"vp09")
_QUALITY = (cv2.VIDEOWRITER_PROP_CRF, 34)  # the default is three times the size, and slower
_USUAL_RATE = 25.0

Frame = NDArray[np.uint8]


@dataclass(frozen=True)
class Video:
    size: tuple[int, int]
    rate: float
    """Frames a second."""
    length: int
    """The frames that the file claims; 0 if it does not say."""
    frames: Iterator[Frame]


@contextmanager
def read_video(path: Path) -> Iterator[Video]:
    """Frames are decoded one at a time, upright."""
    # From a stream, so that FFmpeg never sees a name that it could misread.
    with opened(path, "videos") as file:
        with native_stderr_silenced():
            capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]

        def next_frame() -> Frame | None:
            with native_stderr_silenced():
                is_read, frame = capture.read()
            return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB, frame) if is_read else None

        def frames(frame: Frame | None) -> Iterator[Frame]:
            while frame is not None:
                yield frame
                frame = next_frame()

        try:
            pixels = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            if pixels > MAX_MEGAPIXELS * 1e6:
                raise InputError(f"{path} is over {MAX_MEGAPIXELS} megapixels. Scale it down.")
            if (first := next_frame()) is None:
                raise InputError(f"{path} is damaged or not a video. Save it as an H.264 MP4.")
            rate = capture.get(cv2.CAP_PROP_FPS)
            yield Video(
                (first.shape[1], first.shape[0]),
                rate if rate > 0 else _USUAL_RATE,
                max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0),
                frames(first),
            )
        finally:
            capture.release()


@contextmanager
def write_video(
    path: Path, size: tuple[int, int], rate: float, *, overwrite: bool
) -> Iterator[Callable[[Frame], None]]:
    """Yields the function that adds a frame. The file appears only once it is whole."""
    if path.suffix.lower() != ".mp4":
        raise InputError(
            f"The video will be an MP4. Give it a name such as {path.stem or 'run'}.mp4."
        )
    check_writable(path, overwrite=overwrite)
    with atomic_path(path) as scratch:
        # An absolute path, which FFmpeg cannot mistake for a URL.
        writer = cv2.VideoWriter(
            str(scratch.absolute()), cv2.CAP_FFMPEG, _CODEC, rate, size, _QUALITY
        )
        if not writer.isOpened():
            raise InputError(
                "This OpenCV cannot write VP9 video. Install opencv-python-headless with pip."
            )

        def add(picture: Frame) -> None:
            if not writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)):
                raise InputError(f"Could not write {path}. Check the free space.")

        try:
            yield add
        finally:
            writer.release()
