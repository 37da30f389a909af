import copy
import io
import json
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from platepatrol.contest.replay import load_replay
from platepatrol.contest.watching import Playback
from platepatrol.core.errors import InputError
from platepatrol.perception.clouds.classifier import CloudClassifier

STORED = Path(__file__).parents[1] / "stored"
SOURCE = next((STORED / "evaluation-1").glob("replays/*/0.npz"))
with np.load(SOURCE) as stored:
    HEADER, MOTION = json.loads(stored["header"].tobytes()), stored["motion"]
HEADER["camera_size"] = [64, 36]
STALLS = HEADER["result"]["stalls"]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def write(path, header=HEADER, motion=MOTION, method=zipfile.ZIP_DEFLATED):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    with zipfile.ZipFile(path, "w", method) as archive:
        archive.writestr("header.npy", npy(np.frombuffer(text, np.uint8)))
        archive.writestr("motion.npy", motion if isinstance(motion, bytes) else npy(motion))
    return path


def changed(place, value):
    header = part = copy.deepcopy(HEADER)
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    return header


def is_drawn(path):
    """Whether it loads, in which case it must draw. Nothing but InputError may come of it."""
    try:
        replay = load_replay(path)
    except InputError:
        return False
    playback = Playback(replay)
    for frame in (0, playback.last_frame // 2, playback.last_frame):
        assert playback.draw(frame)[0].shape == (720, 1280, 3)
    return True


def assert_refused(cli, path):
    result = cli("replay", path, "--video", "a.mp4")
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout, Path("a.mp4").exists()) == (1, "", False)
    assert str(path) in line and "damaged" in line


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (["camera_size"], [0, 10**6]),
        (["traffic"], False),
        (["events"], [[-1, "lap", 5, "", None]]),
        (["events"], [[MOTION.shape[1], "lap", 5, "", None]]),
        (["events"], [[0, "plate_right", 6, "", [99, "AB12"]]]),
        (["result", "stalls"], STALLS[1:]),
        (["result", "stalls"], [*STALLS, STALLS[0]]),
        (["result", "stalls", 0, "truth"], "A?12"),
        (["result", "stalls", 0, "truth"], "AB1"),
        (["result", "conditions"], "hail"),
        (["result", "seed"], -1),
        (["result", "track_text"], "version = 1\nmap = 'Q'"),
        (["result", "track_text"], "a = " + "[" * 5000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_header_that_no_episode_leaves_is_one_line_of_error(cli, tmp_path, place, value):
    assert_refused(cli, write(tmp_path / "a.npz", changed(place, value)))


@pytest.mark.parametrize(
    "motion",
    [
        MOTION[:, :0],
        MOTION[1:],
        MOTION[0],
        MOTION[..., None],
        MOTION * 0,
        MOTION * np.nan,
        MOTION.astype(str),
        MOTION.astype(object),
        np.pad(MOTION, ((0, 0), (0, 3601))),
        npy(MOTION)[:-4],
        b"text",
    ],
    ids=lambda _: "",
)
def test_motion_that_no_episode_leaves_is_one_line_of_error(cli, tmp_path, motion):
    assert_refused(cli, write(tmp_path / "a.npz", motion=motion))


def test_any_cut_or_flipped_byte_is_refused_or_harmless(tmp_path):
    whole, path = np.fromfile(SOURCE, np.uint8), tmp_path / "a.npz"
    expected, random = load_replay(SOURCE).to_bytes(), np.random.default_rng(0)
    for length in random.integers(len(whole), size=30):
        whole[:length].tofile(path)
        assert not is_drawn(path)
    for place in [*range(-150, 60), *random.integers(len(whole), size=50)]:  # its directory too
        damaged = whole.copy()
        damaged[place] ^= 1 << random.integers(8)
        damaged.tofile(path)
        try:
            assert load_replay(path).to_bytes() == expected
        except InputError as error:
            assert "damaged" in str(error)


def places_in(value, place=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield (*place, key)
        yield from places_in(value[key], (*place, key))


def test_whatever_loads_can_be_drawn_and_printed(cli, tmp_path):
    random, path, places = np.random.default_rng(0), tmp_path / "a.npz", list(places_in(HEADER))
    values = [None, -1, 0, 10**30, 1e308, "", "\n", "[/x]\0", "random", "é" * 5000, [], {}, True]
    drawn = 0
    for _ in range(60):
        place, value = places[random.integers(len(places))], values[random.integers(len(values))]
        if is_drawn(write(path, changed(place, value))):
            drawn += 1
            assert cli("replay", path, "--json").exit_code == 0
    for size in (10**4, 10**7, 2**31 - 1):
        motion = MOTION.copy()
        motion[7:] = random.integers(-size, size, motion[7:].shape)
        motion[:3, 1:] = random.integers(-size, size, motion[:3, 1:].shape) // 10
        drawn += is_drawn(write(path, changed(["result", "conditions"], "blur+shadows"), motion))
    assert drawn > 5
    assert is_drawn(write(path, changed(["events"], [[0, "plate_wrong", 0, "a\nb", [1, "\n"]]])))


def peak_megabytes_to_refuse(load, path):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=path.name):
            load(path)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_a_small_file_cannot_take_much_memory(tmp_path):
    path, frames = tmp_path / "a.npz", np.zeros((len(MOTION), 200_000), np.int32)
    claim = npy(MOTION).replace(f"{MOTION.shape[1]}), }}      ".encode(), b"%9d), }" % 10**8)
    assert claim != npy(MOTION)
    for options in (
        {"motion": frames},
        {"motion": claim},
        {"motion": frames[:, :60_000], "method": zipfile.ZIP_BZIP2},
        {"header": b" " * 17_000_000 + json.dumps(HEADER).encode()},
        {"header": b'{"version": 1, "events": [' + b"[]," * 300_000 + b"[]]}"},
        {"header": b'{"a": ' + b"[" * 300_000},
    ):
        assert peak_megabytes_to_refuse(load_replay, write(path, **options)) < 5


def test_nor_can_a_small_model(tmp_path):
    with np.load(STORED / "clouds-1.npz") as model:
        arrays = dict(model) | {"weights": np.zeros(20_000_000, np.int8)}
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    assert peak_megabytes_to_refuse(CloudClassifier.load, tmp_path / "a.npz") < 5
