"""Videos of many kinds, made without the code under test."""

from fractions import Fraction

import av
import numpy as np

CORNERS = np.array([(220, 30, 30), (28, 140, 68), (40, 60, 230), (240, 240, 20)])


def quarters(width=64, height=48):
    """`CORNERS`, in reading order."""
    rows, columns = np.indices((height, width))
    return CORNERS.astype(np.uint8)[2 * (rows >= height // 2) + (columns >= width // 2)]


def corners_of(picture):
    height, width, _ = picture.shape
    return picture[height // 4 :: height // 2, width // 4 :: width // 2].reshape(4, 3).astype(int)


def numbered(count):
    """Grey pictures, each 8 levels brighter than the last."""
    return [np.full((48, 64, 3), 8 * number, np.uint8) for number in range(count)]


def numbers_in(frames):
    return [round(frame.picture.mean() / 8) for frame in frames]


def encode(
    path, pictures, container="mp4", codec="libx264", ticks=None, sound_seconds=0, title="", **tags
):
    """With 25 ticks to a second. `tags` are the codec's attributes."""
    frames = [av.VideoFrame.from_ndarray(p) if isinstance(p, np.ndarray) else p for p in pictures]
    with av.open(str(path), "w", container) as file:
        file.metadata["title"] = title
        sound = file.add_stream("aac", 8000) if sound_seconds else None
        stream = file.add_stream(codec, 25, {"qp": "10"} if codec == "libx264" else {})
        size = {"width": frames[0].width, "height": frames[0].height, "pix_fmt": "yuv420p"}
        for name, value in (size | tags).items():
            setattr(stream.codec_context, name, value)
        for frame, tick in zip(frames, ticks or range(len(frames)), strict=True):
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if sound:
            silence = np.zeros((1, 8000 * sound_seconds), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            file.mux(sound.encode(samples) + sound.encode())
    return path
