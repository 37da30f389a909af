"""Writing pictures to an MP4 that plays in a browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from platepatrol.envs.display.dashboard import SIZE
from platepatrol.envs.render.scene import Image
from platepatrol.envs.rules import FRAME_RATE
from platepatrol.errors import InputError
from platepatrol.files import atomic_path, check_writable

# VP9, because the H.264 encoders that come in wheels are under the GPL.
_CODEC = cv2.VideoWriter.fourcc(*"vp09")
_QUALITY = (cv2.VIDEOWRITER_PROP_CRF, 34)  # the default is three times the size, and slower


@contextmanager
def video_writer(path: Path, *, overwrite: bool) -> Iterator[Callable[[Image], None]]:
    """Yields the function that adds a dashboard picture. The file appears only once it is whole."""
    if path.suffix.lower() != ".mp4":
        raise InputError(
            f"The video will be an MP4. Give it a name such as {path.stem or 'run'}.mp4."
        )
    check_writable(path, overwrite=overwrite)
    with atomic_path(path) as scratch:
        # An absolute path, which FFmpeg cannot mistake for a URL.
        writer = cv2.VideoWriter(
            str(scratch.absolute()), cv2.CAP_FFMPEG, _CODEC, FRAME_RATE, SIZE, _QUALITY
        )
        if not writer.isOpened():
            raise InputError(
                "This OpenCV cannot write VP9 video. Install opencv-python-headless with pip."
            )

        def add(picture: Image) -> None:
            if not writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)):
                raise InputError(f"Could not write {path}. Check the free space.")

        try:
            yield add
        finally:
            writer.release()
