import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from platepatrol.perception.boxes import box_iou
from platepatrol.perception.images import load_image
from platepatrol.viewer.video import read_video, write_video
from tests.helpers import COMMAND, json_lines
from tests.vehicle_pictures import add_car, road, write_patches
from tests.video_files import encode, numbered

STORED = Path(__file__).parents[1] / "stored"
MODEL = STORED / "vehicles-1.json"
TOWN = STORED / "town-frame.png"
TRUTH = {
    "car": (1029, 365, 1280, 500),
    "pedestrian": (0, 396, 91, 495),
    "truck": (786, 372, 886, 462),
}
"""The largest of each, from `collect scenes`."""


def street(left=120):
    return add_car(road(np.random.default_rng(5), 320, 180), (left, 100, left + 42, 130))


def test_a_trained_model_judges_patches_and_finds_cars_at_any_size(cli, tmp_path):
    write_patches(tmp_path / "data")
    (report,) = json_lines(cli("train", "vehicles", "data", "--out", "m", "--json").stdout)
    assert (report["held_out"], report["steps"][0]["accuracy"]) == (4, 1)
    assert "--overwrite" in cli("train", "vehicles", "data", "--out", "m").stderr
    rows = json_lines(cli("detect", "data", "--model", "m", "--patches", "--json").stdout)
    assert [row["vehicle"] for row in rows] == [False] * 10 + [True] * 10
    for scale in (1, 5):
        Image.fromarray(cv2.resize(street(), None, fx=scale, fy=scale)).save(f"{scale}.bmp")
        (row,) = json_lines(cli("detect", f"{scale}.bmp", "--model", "m", "--json").stdout)
        assert box_iou(row["boxes"][0], np.multiply((120, 100, 162, 130), scale)).item() > 0.5


@pytest.mark.parametrize(
    ("method", "labels"), [("cnn", set(TRUTH)), ("hog", {"car"}), ("HSV", set(TRUTH))]
)
def test_the_shipped_methods_find_what_is_in_the_town(cli, method, labels):
    (row,) = json_lines(cli("detect", TOWN, "--method", method, "--json").stdout)
    for label in labels:
        boxes = [b for b, name in zip(row["boxes"], row["labels"], strict=True) if name == label]
        assert box_iou(boxes, TRUTH[label]).max() > 0.5


def test_a_video_gives_one_line_with_every_frame_and_a_drawn_copy(cli, tmp_path):
    with write_video(tmp_path / "clip é.MP4", (320, 180), 10, overwrite=False) as add:
        for left in (100, 110, 120):
            add(street(left))
    (tmp_path / "bad.mp4").write_text("not a video")
    result = cli("detect", "clip é.MP4", "bad.mp4", "--model", MODEL, "--draw", "out", "--json")
    good, bad = json_lines(result.stdout)
    assert [frame["ids"] for frame in good["frames"]] == [[1]] * 3
    assert good["boxes"] == good["frames"][2]["boxes"] != good["frames"][0]["boxes"]
    assert (result.exit_code, bad["boxes"]) == (1, [])
    assert "not a video" in bad["error"]
    (drawn,) = (tmp_path / "out").iterdir()
    with read_video(drawn) as video:
        assert (video.size, video.rate, len(list(video.frames))) == ((320, 180), 10, 3)


def test_a_drawn_copy_keeps_an_odd_size_and_a_variable_rate(cli, tmp_path):
    ticks = [0, 1, 2, 10, 30]
    encode(tmp_path / "clip", [street()[:179, :319]] * 5, "webm", "libvpx-vp9", ticks)
    (row,) = json_lines(cli("detect", "clip", "--method", "hsv", "--draw", ".", "--json").stdout)
    times = pytest.approx(np.divide(ticks, 25))
    assert [frame["time"] for frame in row["frames"]] == times
    assert (row["size"], row["frame_rate"]) == ([319, 179], pytest.approx(4 / 1.2))
    with read_video(tmp_path / "clip-boxes.mp4") as video:
        assert (video.size, [frame.time for frame in video]) == ((319, 179), times)


def test_videos_and_images_are_told_apart_by_their_contents(cli, tmp_path):
    first, *rest = map(Image.fromarray, numbered(4))
    for name, kind in ("moving.gif", "GIF"), ("moving.png", "PNG"):
        first.save(name, kind, save_all=True, append_images=rest, duration=100)
    first.save("photo.jpg", "MPO", save_all=True, append_images=rest[:1])
    first.save("still.gif")
    first.save("still.mp4", "JPEG")
    encode(tmp_path / "movie.gif", numbered(4))
    encode(tmp_path / "stream", numbered(4), "mjpeg", "mjpeg", pix_fmt="yuvj420p")
    lengths = {"moving.gif": 4, "moving.png": 4, "movie.gif": 4, "stream": 4}
    lengths |= {"photo.jpg": 0, "still.gif": 0, "still.mp4": 0}
    result = cli("detect", *lengths, "--method", "hsv", "--json")
    assert result.exit_code == 0
    assert {row["file"]: len(row.get("frames", [])) for row in json_lines(result.stdout)} == lengths


def test_what_a_folder_holds_besides_images_is_counted(tmp_path):
    Image.fromarray(street()).save(tmp_path / "street", "PNG")
    (tmp_path / "photo.HEIC").touch()
    words = [*COMMAND, "detect", ".", "--method", "hsv"]
    result = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.startswith("street: ")
    assert result.stderr == "Passed over 1 file in .: 1 .heic.\n"


def test_a_drawing_never_replaces_an_input(cli, tmp_path):
    for name in ("a.png", "a-boxes.png"):
        Image.fromarray(street()).save(name)
    assert cli("detect", ".", "--model", MODEL, "--draw", ".", "--overwrite").exit_code == 0
    assert np.array_equal(load_image("a-boxes.png"), street())
    assert (load_image("a-boxes-2.png") != street()).any()


def test_drawings_never_replace_each_other_or_earlier_ones(cli, tmp_path):
    for name in ("a.png", "a.bmp"):
        Image.fromarray(street()).save(name)
    words = "detect", "a.png", "a.bmp", "--model", MODEL, "--draw", "out"
    assert cli(*words).exit_code == 0
    for name in ("a-boxes.png", "a-boxes-2.png"):
        assert (load_image(tmp_path / "out" / name) != street()).any()
    assert "--overwrite" in cli(*words).stderr
    assert cli(*words, "--overwrite").exit_code == 0


def test_filters_come_before_the_method(cli):
    specks = np.zeros((60, 80, 3), np.uint8)
    specks[32::2, ::2] = (0, 0, 255)
    Image.fromarray(specks).save("a.png")
    assert "car" in cli("detect", "a.png", "--method", "hsv").stdout
    assert "nothing" in cli("detect", "a.png", "--method", "hsv", "--median", 3).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["detect", TOWN, "--method", "sift"], "Choose from cnn, hog"),
        (["detect", TOWN, "--method", "hsv", "--model", MODEL], "Leave out --method"),
        (["detect", TOWN, "--method", "hsv", "--patches"], "Use hog"),
        (["detect", TOWN, "--model", TOWN], "not a detector's model"),
        (["detect", TOWN, "--model", STORED / "objects-1.json"], "not a vehicle model"),
        (["detect", TOWN, "--model", "nowhere"], "No model at"),
        (["detect", "nowhere.mp4"], "Check the path"),
        (["train", "vehicles", "."], "no folder vehicles/"),
        (["train", "vehicles", ".", "--horizon", "57"], "0.2 to 0.7"),
    ],
)
def test_mistakes_are_named(cli, words, message):
    result = cli(*words)
    assert result.exit_code
    assert message in result.stderr
