"""Reading the frames that a video file really has, whatever its name or its header claims."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.format import Flags

from platepatrol.core.arrays import Image
from platepatrol.core.drawing import Area
from platepatrol.core.errors import InputError
from platepatrol.support.files import opened

MAX_MEGAPIXELS = 36  # 8K

_USUAL_RATE = 25.0
_RATES = (0.001, 10_000)  # any other is a mistake in the header
_LONGEST_GAP = 10.0  # seconds, past which a broadcast stream's clock has been set anew
_SHORTFALL = 0.15  # seconds, besides a frame, by which a whole file may miss its stated length
# A playlist names other files and URLs, which FFmpeg would open if any protocol were allowed.
_ONLY_THIS_FILE = {"protocol_whitelist": "none"}


class Frame(NamedTuple):
    """One picture of a video, and its timing."""

    picture: Image
    """The RGB picture, upright and with square pixels."""
    time: float
    """When the picture is shown, in seconds after the first one."""
    duration: float
    """For how many seconds the picture is shown."""


class _Decoded(NamedTuple):
    frame: av.VideoFrame
    time: float
    duration: float


@contextmanager
def read_video(path: Path | str) -> Iterator["Video"]:
    """Open a video of any container and codec that FFmpeg knows, by its contents."""
    # By its descriptor, so that FFmpeg has no name to guess from: it takes a .txt for a video.
    with (
        opened(path, "videos") as named,
        open(named.fileno(), "rb", closefd=False) as file,
        _container(file, Path(path)) as container,
    ):
        yield Video(container, Path(path))


class Video:
    """An open video. Iterate over it, once, to decode each `Frame` in turn."""

    def __init__(self, container: InputContainer, path: Path) -> None:
        self._container, self._path = container, path
        self._can_jump = bool(container.format.flags & Flags.ts_discont.value)
        self._is_raw = bool(container.format.flags & Flags.no_timestamps.value)
        self._stream = stream = _main_stream(container, path)
        self._check_size(stream.codec_context.width, stream.codec_context.height)
        rates = (float(rate or 0) for rate in (stream.guessed_rate, stream.average_rate))
        self.rate = next((rate for rate in rates if _RATES[0] <= rate <= _RATES[1]), _USUAL_RATE)
        """The frames a second that the file states. Each frame has its own time as well."""
        seconds = float((stream.duration or 0) * (stream.time_base or 0)) or self._stated_seconds()
        self.length = round(seconds * self.rate)
        """About how many frames there are, for a progress bar; 0 if the file does not say."""
        self.warning: str | None = None
        """After the last frame, a message if the file was cut short or damaged, or else None."""
        self._packets_read = 0
        decoded = self._timed(self._decoded())
        if (first := next(decoded, None)) is None:
            raise _not_a_video(path)
        self._convert = _RgbConverter(first.frame, float(stream.sample_aspect_ratio or 1))
        self.size = self._convert.size
        """The width and height of every picture, in pixels."""
        self._check_size(*self.size)
        self._frames = chain([first], decoded)

    def __iter__(self) -> Iterator[Frame]:
        for frame, time, duration in self._frames:
            try:
                picture = self._convert(frame)
            except av.FFmpegError:
                raise _unsupported(self._path, "colours of a kind") from None
            yield Frame(picture, time, duration)

    @property
    def frames(self) -> Iterator[Image]:
        """The RGB pictures alone, without their timing."""
        return (frame.picture for frame in self)

    def _decoded(self) -> Iterator[tuple[av.VideoFrame, float]]:
        """Each frame, and its stated seconds. Like a player, this goes on past damage."""
        context, is_damaged, end = self._stream.codec_context, False, 0.0
        context.thread_type = "AUTO"
        durations: dict[int | None, float] = {}
        for packet in chain(self._packets(), [None]):  # None brings out the frames held back
            if packet is not None:
                seconds = float((packet.duration or 0) * packet.time_base)
                start = packet.dts if packet.pts is None else packet.pts
                end = max(end, float((start or 0) * packet.time_base) + seconds)
                if packet.stream_index != self._stream.index:
                    continue
                # A broadcast stream marks the packet at a join in this way too, though it is whole.
                if packet.is_corrupt and not self._can_jump:
                    is_damaged = True
                    continue
                durations[packet.pts] = seconds
                self._packets_read += 1
            try:
                frames = context.decode(packet)
            except av.FFmpegError:
                frames, is_damaged = [], True
            for frame in frames:
                self._check_size(frame.width, frame.height)
                is_damaged |= frame.is_corrupt
                yield frame, durations.pop(frame.pts, 0.0)
        stated = 0 if self._can_jump or self._is_raw else self._stated_seconds()
        if end + 1 / self.rate + _SHORTFALL < stated and not self._has_every_packet:
            self.warning = f"{self._path} is cut short: it ends at {end:.1f} s of {stated:.1f} s."
        elif is_damaged:
            self.warning = f"{self._path} is damaged, so some frames may be missing."

    @property
    def _has_every_packet(self) -> bool:
        return 0 < self._stream.frames <= self._packets_read

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        """The packets of every stream, since the sound may outlast the pictures."""
        try:
            yield from (packet for packet in self._container.demux() if packet.size)
        except av.FFmpegError:
            self.warning = f"{self._path} is damaged, and the rest of it cannot be read."

    def _timed(self, decoded: Iterator[tuple[av.VideoFrame, float]]) -> Iterator[_Decoded]:
        """Give each frame its time. One with no timestamp, or a falling one, follows the last."""
        tick = float(self._stream.time_base or 0)
        last, origin = None, None
        for frame, duration in decoded:
            time = last.time + last.duration if last else 0.0
            if (stamp := self._timestamp(frame)) is not None:
                gap = stamp * tick - origin - last.time if last and origin is not None else 0
                if last and gap > 0 and not (self._can_jump and gap > _LONGEST_GAP):
                    time = last.time + gap
                origin = stamp * tick - time
            if last:
                yield last._replace(duration=time - last.time)
            last = _Decoded(frame, time, duration or 1 / self.rate)
        if last:  # which may be held for long, as in a recording of a screen
            end = (self._stream.duration or 0) * tick if self._has_every_packet else 0
            yield last._replace(duration=end - last.time) if end > last.time else last

    def _timestamp(self, frame: av.VideoFrame) -> int | None:
        if self._is_raw:
            return None
        # These two store only the order of decoding, so FFmpeg's `pts` is a guess, often jumbled.
        return frame.dts if self._container.format.name in ("avi", "asf") else frame.pts

    def _stated_seconds(self) -> float:
        """The length that the file states, or that FFmpeg estimates; 0 if neither does."""
        container, stream = self._container, self._stream
        if container.format.name == "avi":  # FFmpeg shortens `duration` to suit the file's size
            return float(stream.frames * (stream.time_base or 0))
        return max(container.duration or 0, 0) / av.time_base

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_MEGAPIXELS * 1e6:
            raise InputError(f"{self._path} is over {MAX_MEGAPIXELS} megapixels. Scale it down.")


def _container(file: BinaryIO, path: Path, **keywords: Any) -> InputContainer:
    try:
        return cast(InputContainer, av.open(file, container_options=_ONLY_THIS_FILE, **keywords))
    except UnicodeDecodeError:  # a title that is not UTF-8; later PyAVs neither mind nor have this
        file.seek(0)
        return _container(file, path, metadata_errors="replace")
    except (av.FFmpegError, OSError):  # the second from a seek to where no file can reach
        raise _not_a_video(path) from None


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """The video stream with the largest pictures, leaving out cover art."""
    # FFmpeg gives cover art no mean rate, and a base rate of 90 kHz.
    streams = [s for s in container.streams.video if s.average_rate or s.base_rate != 90_000]
    if not streams:
        raise InputError(f"{path} has no video in it. Give a video or an image.")
    known = [stream for stream in streams if stream.codec_context is not None]
    if not known:
        raise _unsupported(path, "a codec")
    return max(known, key=lambda stream: stream.codec_context.width * stream.codec_context.height)


def _not_a_video(path: Path) -> InputError:
    return InputError(f"{path} is damaged or not a video. Save it as an H.264 MP4.")


def _unsupported(path: Path, what: str) -> InputError:
    return InputError(f"{path} has {what} that this FFmpeg lacks. Convert it to an H.264 MP4.")


class _RgbConverter:
    """Turns decoded frames into upright RGB pictures with square pixels, all of the first's size.

    A frame of another shape is fitted in, between black bars.
    """

    def __init__(self, first: av.VideoFrame, pixel_aspect: float) -> None:
        self._pixel_aspect = pixel_aspect
        self._whole = Area(0, 0, *self._square_size(first))
        self._is_sideways, self._flips = _orientation(first)
        self._layout: tuple[object, ...] = ()
        width, height = self._whole[2:]
        self.size = (height, width) if self._is_sideways else (width, height)

    def __call__(self, frame: av.VideoFrame) -> Image:
        layout = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        if layout != self._layout:
            self._layout, self._graph = layout, self._graph_for(frame)
        self._graph.push(frame)
        rgb = cast(av.VideoFrame, self._graph.pull()).to_ndarray()
        return np.ascontiguousarray(rgb, np.uint8)

    def _square_size(self, frame: av.VideoFrame) -> tuple[int, int]:
        return max(round(frame.width * self._pixel_aspect), 1), frame.height

    def _graph_for(self, frame: av.VideoFrame) -> Graph:
        """Build FFmpeg's filters, which heed a colour matrix and range as PyAV 14's own do not."""
        area, whole = self._whole.fitted(*self._square_size(frame)), self._whole
        source = (
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1"
            f":colorspace={frame.colorspace}:range={frame.color_range}"
        )
        filters = [
            ("buffer", source),
            ("scale", f"{area.width}:{area.height}"),
            ("format", "rgb24"),
            *[("pad", f"{whole.width}:{whole.height}:{area.left}:{area.top}")] * (area != whole),
            *[("transpose", "cclock_flip")] * self._is_sideways,
            *((flip, None) for flip in self._flips),
            ("buffersink", None),
        ]
        graph = Graph()
        graph.link_nodes(*(graph.add(*step) for step in filters)).configure()
        return graph


def _orientation(frame: av.VideoFrame) -> tuple[bool, list[str]]:
    """Whether rows and columns are to be swapped, and the filters that then mirror the picture."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, []
    # It takes (x, y) to (ax + cy, bx + dy).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_sideways = abs(b) > abs(a)
    across, down = (c, b) if is_sideways else (a, d)
    return is_sideways, ["hflip"] * (across < 0) + ["vflip"] * (down < 0)
