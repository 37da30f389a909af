import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from platepatrol import assets
from platepatrol.core.errors import InputError
from platepatrol.datasets.collecting.labels import CLASSES
from platepatrol.datasets.detector import folders
from platepatrol.datasets.detector.crops import Crops, make_batch
from platepatrol.datasets.detector.folders import labelled_scenes, open_yolo_folder
from platepatrol.datasets.detector.training import band_rows_for
from platepatrol.datasets.detector.views import random_views
from platepatrol.perception.detection import Detection, score_detections
from platepatrol.perception.detection.cnn import CnnDetector
from tests.helpers import json_lines

STORED = Path(__file__).parents[1] / "stored"
PAINTS = {"tomate": (230, 30, 30), "mûre": (30, 30, 230)}


def squares(random, tops=(2, 22)):
    """Grey, with a red square on the left and a blue one on the right."""
    rgb, truth = np.full((40, 640, 3), 128, np.uint8), []
    rgb = np.pad(rgb, ((0, max(tops[1] - 22, 0)), (0, 0), (0, 0)), "edge")
    for half, (label, paint) in enumerate(PAINTS.items()):
        left, top = 320 * half + int(random.integers(10, 290)), int(random.integers(*tops))
        rgb[top : top + 16, left : left + 16] = paint
        truth.append(Detection((left, top, left + 16, top + 16), label))
    return rgb, truth


def write_folder(folder, count=10):
    random = np.random.default_rng(0)
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    (folder / "classes.txt").write_text("\n".join(PAINTS), "utf-8")
    for number in range(count):
        rgb, truth = squares(random)
        Image.fromarray(rgb).save(folder / "images" / f"{number:06}.png")
        lines = [
            f"{kind} {(t.box[0] + 8) / 640} {(t.box[1] + 8) / 40} {16 / 640} {16 / 40}\n"
            for kind, t in enumerate(truth)
        ]
        (folder / "labels" / f"{number:06}.txt").write_text("".join(lines))
    return folder


def contents(folder):
    opened = open_yolo_folder(folder)
    parts = opened.training, opened.held_out
    return [[sample.load(opened.classes)[1] for sample in part] for part in parts]


def test_the_shipped_model_finds_what_new_towns_hold_in_any_weather():
    detector, truths, found = CnnDetector(), [], []
    for rgb, truth in random_views(100, np.random.default_rng(12)):
        truths.append(truth)
        found.append(detector.detect(rgb))
    scores = score_detections(truths, found, min_height=16)
    assert set(scores.average_precision) == set(CLASSES)
    assert min(scores.precision, scores.recall, scores.mean_average_precision) > 0.8


def test_targets_follow_the_pixels_through_shifts_and_mirrors():
    random = np.random.default_rng(1)
    crops = Crops(tuple(PAINTS), 48, 10**6, random)
    for _ in range(12):
        crops.add_frame(*squares(random))
    batch = make_batch(crops.records, 2, random)
    cells = np.argwhere(batch.classes)
    assert len(cells) > 60
    for crop, row, column, kind in cells:
        left, top, right, bottom = batch.boxes[crop, row, column]
        inside = batch.pixels[crop, int(top + 1) : int(bottom), int(left + 1) : int(right)]
        assert (inside.argmax(axis=2) == 2 * kind).all()


def test_crops_stop_growing_at_their_limit_but_still_take_in_late_frames():
    random = np.random.default_rng(2)
    crops = Crops(("thing",), 48, 300_000, random)
    for grey in range(200):
        crops.add_frame(np.full((36, 64, 3), grey, np.uint8), [])
    assert 250_000 < crops.records.nbytes <= 300_000
    assert 60 < crops.records["mean"].mean() < 140


def test_the_band_widens_for_objects_far_from_the_middle_row():
    random = np.random.default_rng(3)
    assert band_rows_for(squares(random, (170, 171)) for _ in range(5)) == 96
    assert band_rows_for(squares(random) for _ in range(5)) == 48


def test_a_folder_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean, messy = write_folder(tmp_path / "clean"), write_folder(tmp_path / "messy")
    (messy / "classes.txt").unlink()
    (messy / "labels/Classes.TXT").write_text("tomate \r\n\r\nmu\u0302re\r\n", "utf-8-sig")
    for path in list(messy.glob("labels/0*")):
        text = "\r\n" + path.read_text().replace(" ", "\t").replace("\n", " \r\n\r\n")
        path.unlink()
        path.with_suffix(".TXT").write_text(text, "utf-8-sig")
    for stray in ("images/._000001.png", "images/Thumbs.db", "images/logo.png", "notes.txt"):
        (messy / stray).write_text("stray")
    (messy / "images").rename(messy / "Images")
    assert contents(messy) == contents(clean)
    assert open_yolo_folder(messy).unlabelled == 1


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_text_in_another_encoding_is_not_guessed_at(tmp_path, encoding):
    (write_folder(tmp_path) / "classes.txt").write_text("tomate\nmûre\n", encoding)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        open_yolo_folder(tmp_path)


def test_a_collection_gives_its_own_boxes_and_is_split_by_drive(tmp_path):
    folder = shutil.copytree(STORED / "scenes-1", tmp_path / "scenes")
    for number in range(1, 40):
        for name in ("images/{:06}.png", "labels/{:06}.txt"):
            shutil.copy(folder / name.format(0), folder / name.format(number))
    training, held_out = contents(folder)
    assert (len(training), len(held_out)) == (32, 8)
    assert training[0] == labelled_scenes(folder)[0][1] != []


def test_a_folder_may_choose_what_is_held_out(tmp_path):
    write_folder(tmp_path / "train", 3), write_folder(tmp_path / "Val", 5)
    assert [len(part) for part in contents(tmp_path)] == [3, 5]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("classes.txt", "a\na", "different names"),
        ("classes.txt", "a", "has class 1. Use 0 to 0"),
        ("labels/000003.txt", "\n0 0.5 0.5 0.1", "000003.txt, line 2, is not five numbers"),
        ("labels/000003.txt", "0 300 20 16 16", "fractions of the image"),
        ("labels/000003.txt", "0 nan 0.5 0.1 0.1", "fractions of the image"),
        ("labels/000003.txt", " " * 200_000, "over 100 kB"),
    ],
    ids=["twice", "unlisted", "short", "pixels", "nan", "huge"],
)
def test_mistakes_in_a_folder_are_named(tmp_path, name, text, message):
    (write_folder(tmp_path) / name).write_text(text)
    with pytest.raises(InputError, match=message):
        open_yolo_folder(tmp_path)


def test_too_few_or_too_many_images_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"no classes\.txt"):
        open_yolo_folder(tmp_path)
    with pytest.raises(InputError, match="no objects to learn"):
        open_yolo_folder(STORED / "scenes-1")
    monkeypatch.setattr(folders, "MAX_IMAGES", 9)
    with pytest.raises(InputError, match="over 9 images"):
        open_yolo_folder(write_folder(tmp_path))


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the train extra")
def test_training_learns_a_users_classes(cli, tmp_path):
    shipped = assets.DETECTOR_MODEL.read_bytes()
    write_folder(tmp_path / "data", 20)
    words = "train", "detector", "data", "--out", "new/m.tflite", "--steps", 70, "--json"
    (report,) = json_lines(cli(*words).stdout)
    assert (report["frames"], report["held_out"]) == (18, 2)
    assert report["average_precision"].keys() == PAINTS.keys()
    assert report["mean_average_precision"] > 0.7
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"m.tflite", "m-curves.png"}
    assert "--overwrite" in cli(*words).stderr
    assert assets.DETECTOR_MODEL.read_bytes() == shipped
