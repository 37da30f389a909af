import resource
import signal
from contextlib import contextmanager
from fractions import Fraction
from struct import pack

import av
import numpy as np
import pytest
from PIL import Image

from platepatrol.core.errors import InputError
from platepatrol.support.files import is_marked
from platepatrol.viewer.video import read_video, write_video, writing
from tests.video_files import CORNERS, corners_of, encode, numbered, numbers_in, quarters


def read(path):
    with read_video(path) as video:
        return video, list(video)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *((name, "libx264") for name in ("mp4", "matroska", "flv", "mpegts", "avi", "h264")),
        ("webm", "libvpx-vp9"),
        ("asf", "wmv2"),
        ("mpeg2video", "mpeg2video"),
        ("yuv4mpegpipe", "rawvideo"),
    ],
)
def test_any_container_is_read_whole_whatever_its_name(tmp_path, container, codec):
    encode(tmp_path / "clip.txt", numbered(30), container, codec)
    video, frames = read(tmp_path / "clip.txt")
    assert numbers_in(frames) == list(range(30))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 25, abs=0.001)
    assert (video.size, video.rate, video.warning) == ((64, 48), 25, None)


def test_frames_that_an_edit_list_hides_are_neither_shown_nor_missed(tmp_path):
    encode(tmp_path / "a.mp4", numbered(30), ticks=range(-18, 12))
    video, frames = read(tmp_path / "a.mp4")
    assert (numbers_in(frames), frames[0].time, video.warning) == (list(range(18, 30)), 0, None)


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_a_variable_rate_is_kept(tmp_path, container):
    ticks = [0, 1, 2, 10, 11, 400, 401]
    encode(tmp_path / "a", numbered(7), container, ticks=ticks)
    video, frames = read(tmp_path / "a")
    assert [frame.time for frame in frames] == pytest.approx(np.divide(ticks, 25))
    assert (frames[4].duration, video.warning) == (pytest.approx(389 / 25), None)


@pytest.mark.parametrize(
    ("matrix", "order"),
    [
        ((0, 1, -1, 0), [2, 0, 3, 1]),  # a phone held upright
        ((-1, 0, 0, -1), [3, 2, 1, 0]),
        ((0, -1, 1, 0), [1, 3, 0, 2]),
        ((-1, 0, 0, 1), [1, 0, 3, 2]),
    ],
)
def test_a_turned_or_mirrored_video_is_upright(tmp_path, matrix, order):
    path = encode(tmp_path / "a.mp4", [quarters()])
    content = bytearray(path.read_bytes())
    start = content.index(b"tkhd") + 44
    content[start : start + 20] = pack(">2i4x2i", *np.multiply(matrix, 65536))
    path.write_bytes(content)
    video, (frame,) = read(path)
    assert video.size == frame.picture.shape[1::-1] == ((48, 64) if matrix[1] else (64, 48))
    assert corners_of(frame.picture) == pytest.approx(CORNERS[order], abs=6)


def test_wide_pixels_are_made_square(tmp_path):
    video, _ = read(encode(tmp_path / "a.mp4", [quarters()], sample_aspect_ratio=Fraction(3, 2)))
    assert video.size == (96, 48)


def test_a_size_that_changes_is_fitted_into_the_first(tmp_path):
    parts = [
        encode(tmp_path / "part", [quarters(*size)] * 5, "mpegts").read_bytes()
        for size in ((64, 48), (128, 96), (32, 48))
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    video, frames = read(tmp_path / "a.ts")
    assert [frame.time for frame in frames] == pytest.approx(np.arange(15) / 25)
    assert ({frame.picture.shape for frame in frames}, video.warning) == ({(48, 64, 3)}, None)
    assert corners_of(frames[7].picture) == pytest.approx(CORNERS, abs=6)
    assert corners_of(frames[-1].picture[:, 16:48]) == pytest.approx(CORNERS, abs=6)
    assert not frames[-1].picture[:, :16].any()


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    ("code", "red", "blue"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593)]
)
def test_colours_are_true_in_any_matrix_range_and_depth(tmp_path, bits, is_full, code, red, blue):
    rgb = quarters() / 255
    luma = rgb @ (red, 1 - red - blue, blue)
    chroma = (rgb[..., 2] - luma) / (2 - 2 * blue), (rgb[..., 0] - luma) / (2 - 2 * red)
    black, luma_span, chroma_span = (0, 255, 255) if is_full else (16, 219, 224)
    planes = black + luma_span * luma, *(128 + chroma_span * c[::2, ::2] for c in chroma)
    pixel_format = "yuv420p10le" if bits == 10 else "yuv420p"
    frame = av.VideoFrame(64, 48, pixel_format)
    for plane, levels in zip(frame.planes, planes, strict=True):
        rows = np.frombuffer(plane, np.uint16 if bits == 10 else np.uint8).reshape(plane.height, -1)
        rows[:, : plane.width] = np.rint(levels * 2 ** (bits - 8))
    tags = {"pix_fmt": pixel_format, "colorspace": code, "color_range": 1 + is_full}
    _, (shown,) = read(encode(tmp_path / "a", [frame], "matroska", "ffv1", **tags))
    assert corners_of(shown.picture) == pytest.approx(CORNERS, abs=3)


def test_longer_sound_and_cover_art_are_not_taken_for_the_video(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(10), sound_seconds=2)
    Image.new("RGB", (400, 400), "red").save(tmp_path / "cover.png")
    atom = pack(">II", 14, 0) + (tmp_path / "cover.png").read_bytes()
    for name, start in (b"data", 0), (b"covr", 0), (b"ilst", 0), (b"meta", 16), (b"udta", 0):
        handler = pack(">4xI4s4x", 12, b"hdlr")[:start]
        atom = pack(">I4s", 8 + start + len(atom), name) + handler + atom
    content = path.read_bytes()
    index = content.rindex(b"moov") - 4
    path.write_bytes(
        content[:index] + pack(">I", len(content) - index + len(atom)) + content[index + 4 :] + atom
    )
    with av.open(path) as file:
        assert [stream.type for stream in file.streams] == ["audio", "video", "video"]
    video, frames = read(path)
    assert (video.size, numbers_in(frames), video.warning) == ((64, 48), list(range(10)), None)


def test_a_title_need_not_be_utf_8(tmp_path):
    path = encode(tmp_path / "a.mkv", numbered(2), "matroska", title="cafe")
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert len(read(path)[1]) == 2


@pytest.mark.parametrize("container", ["matroska", "flv", "avi"])
def test_a_video_that_is_really_cut_short_says_so_and_gives_what_it_has(tmp_path, container):
    noise = np.random.default_rng(0).integers(256, size=(40, 48, 64, 3), dtype=np.uint8)
    path = encode(tmp_path / "a", noise, container)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video, frames = read(path)
    assert 10 < len(frames) < 25
    assert "cut short" in video.warning


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts", "avi"])
def test_any_damage_gives_frames_or_an_input_error(tmp_path, container):
    path, random = encode(tmp_path / "a", numbered(10), container), np.random.default_rng(0)
    whole, opened = np.fromfile(path, np.uint8), 0
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=5)] = random.integers(256, size=5)
        damaged.tofile(path)
        try:
            video, frames = read(path)
        except InputError:
            continue
        opened += 1
        assert {frame.picture.shape[1::-1] for frame in frames} == {video.size}
        assert all(frame.duration > 0 for frame in frames)
    assert opened


def test_a_codec_that_we_lack_is_not_called_damaged(tmp_path):
    path = encode(tmp_path / "a.mkv", numbered(2), "matroska")
    path.write_bytes(path.read_bytes().replace(b"V_MPEG4/ISO/AVC", b"V_LATER/ISO/AVC"))
    with pytest.raises(InputError, match="codec that this FFmpeg lacks"):
        read(path)


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.ts", numbered(25), "mpegts")
    (tmp_path / "list.m3u8").write_text(playlist)
    with pytest.raises(InputError, match="not a video"):
        read(tmp_path / "list.m3u8")


@pytest.mark.parametrize("size", [(64, 48), (65, 48), (64, 47), (1281, 721)])
def test_what_we_write_has_its_size_colours_and_timing(tmp_path, size):
    path, seconds = tmp_path / "a: é.mp4", [None, 0.5, 0.001, 3]
    with write_video(path, size, 30000 / 1001, overwrite=False) as add:
        for duration in seconds:
            add(picture := quarters(*size), duration)
            picture[:] = 0  # the caller may use its array again
    video, frames = read(path)
    assert (video.size, video.warning) == (size, None)
    assert [frame.duration for frame in frames] == pytest.approx([1001 / 30000, *seconds[1:]])
    assert corners_of(frames[-1].picture) == pytest.approx(CORNERS, abs=5)
    assert frames[-1].picture[-1, -1].astype(int) == pytest.approx(CORNERS[-1], abs=8)


@pytest.mark.parametrize("size", [(1280, 720), (321, 181)])
def test_a_browser_shows_the_true_size_and_colours(tmp_path, page, size):
    with write_video(tmp_path / "a.mp4", size, 15, overwrite=False) as add:
        for _ in range(3):
            add(quarters(*size))
    (tmp_path / "a.html").write_text('<video src="a.mp4" autoplay muted></video>')
    page.goto((tmp_path / "a.html").as_uri())
    page.wait_for_function("document.querySelector('video').ended")
    page.locator("video").screenshot(path=tmp_path / "shown.png")
    with Image.open(tmp_path / "shown.png") as shown:
        assert shown.size == size
        assert corners_of(np.asarray(shown.convert("RGB"))) == pytest.approx(CORNERS, abs=5)


def test_a_long_video_has_its_index_and_our_mark_at_the_start(tmp_path):
    with write_video(tmp_path / "a.mp4", (16, 16), 15, overwrite=False) as add:
        for picture in np.random.default_rng(0).integers(256, size=(1500, 16, 16, 3), dtype="u1"):
            add(picture)
    content = (tmp_path / "a.mp4").read_bytes()
    assert content.index(b"moov") < 100 < 4096 < content.index(b"mdat")
    assert is_marked(tmp_path / "a.mp4")


def test_a_path_may_be_text(tmp_path):
    with write_video(f"{tmp_path}/a.mp4", (64, 48), 15, overwrite=False) as add:
        add(quarters())
    assert len(read(f"{tmp_path}/a.mp4")[1]) == 1


@pytest.mark.parametrize(
    ("rate", "picture", "message"),
    [
        (15, quarters(128, 96), "of shape"),
        (15, quarters()[..., 0], "of shape"),
        (15, quarters() / 255, "uint8"),
        (0, quarters(), "above 0"),
    ],
)
def test_a_picture_or_a_rate_that_does_not_fit_is_refused(tmp_path, rate, picture, message):
    with (
        pytest.raises(InputError, match=message),
        write_video(tmp_path / "a.mp4", (64, 48), rate, overwrite=False) as add,
    ):
        add(picture)
    assert not any(tmp_path.iterdir())


def test_an_ffmpeg_without_h264_writes_vp9(tmp_path, monkeypatch):
    monkeypatch.setattr(writing.av, "codecs_available", {"libvpx-vp9"})
    with write_video(tmp_path / "a.mp4", (64, 48), 15, overwrite=False) as add:
        add(quarters())
    assert b"vp09" in (tmp_path / "a.mp4").read_bytes()


@contextmanager
def room_for(size):
    """Files cannot grow beyond it, as on a disk that is nearly full."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("width", [320, 321])
def test_a_failed_write_is_an_error_and_keeps_the_old_file(tmp_path, width):
    path = tmp_path / "a.mp4"
    noise = np.random.default_rng(0).integers(256, size=(20, 180, width, 3), dtype=np.uint8)

    def write():
        with write_video(path, (width, 180), 15, overwrite=True) as add:
            for picture in noise:
                add(picture)

    write()
    whole = path.read_bytes()
    for room in (0, 100, len(whole) // 2, len(whole) - 2000, len(whole) - 100, len(whole) - 1):
        with pytest.raises(InputError, match="Could not write"), room_for(room):
            write()
        assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]
