from pathlib import Path

import cv2
import numpy as np
import pytest

from platepatrol import assets
from platepatrol.core.errors import InputError
from platepatrol.perception.boxes import box_iou
from platepatrol.perception.detection import load_detector
from platepatrol.perception.detection.cnn import CnnDetector, ModelCard, fuse_boxes, with_card
from platepatrol.perception.images import load_image
from tests.helpers import python

TOWN = load_image(Path(__file__).parents[1] / "stored" / "town-frame.png")
TRUCK = 786, 372, 886, 462
SHIPPED = assets.DETECTOR_MODEL.read_bytes()
NETWORK = SHIPPED[: SHIPPED.rindex(b"PK\x03\x04")]


@pytest.fixture(scope="module")
def detector():
    return CnnDetector()


@pytest.mark.parametrize(("scale", "trimmed"), [(1, 0), (0.25, 0), (1.5, 0), (0.783, 101)])
def test_boxes_are_in_the_pixels_of_a_frame_of_any_size(detector, scale, trimmed):
    frame = cv2.resize(TOWN[trimmed : 720 - trimmed], None, fx=scale, fy=scale)
    trucks = [found.box for found in detector.detect(frame) if found.label == "truck"]
    truth = np.subtract(TRUCK, (0, trimmed) * 2) * scale
    assert box_iou(trucks, truth).max() > 0.7


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (720, 1280), (500, 500)])
@pytest.mark.parametrize("grey", [0, 255])
def test_a_blank_picture_of_any_shape_holds_nothing(detector, shape, grey):
    assert detector.detect(np.full((*shape, 3), grey, np.uint8)) == []


def test_a_frame_always_gives_the_same_and_is_left_alone(detector):
    frame = np.asfortranarray(TOWN)
    frame.flags.writeable = False
    first = detector.detect(frame)
    detector.detect(TOWN[::3, ::2])
    assert first == detector.detect(TOWN) == CnnDetector().detect(TOWN) != []


def test_a_lower_least_score_only_adds_detections(detector):
    sure, all_found = detector.detect(TOWN), CnnDetector(min_score=0.001).detect(TOWN)
    assert len(all_found) > len(sure)
    assert np.allclose([d.box for d in sure], [d.box for d in all_found[: len(sure)]])


def test_overlapping_boxes_vote_so_that_a_light_has_one_colour():
    boxes = np.array([(0, 0, 10, 30), (1, 0, 11, 30), (2, 0, 12, 30), (50, 0, 60, 30)], float)
    scores = np.array([(0.8, 0.1), (0.1, 0.79), (0.1, 0.78), (0.6, 0)], np.float32)
    light, other = fuse_boxes(boxes, scores, ("red", "amber"), 0.5)
    assert (light.label, light.pixels, other.label) == ("amber", (1, 0, 11, 30), "red")


def test_class_names_travel_in_the_file_whatever_it_is_called(tmp_path):
    names = tuple(f"é{n}" for n in range(8))
    (tmp_path / "M.JSON").write_bytes(with_card(NETWORK, ModelCard(names, 48)))
    assert "é2" in {found.label for found in load_detector(model=tmp_path / "M.JSON").detect(TOWN)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a detector's model"),
        (SHIPPED[:5000], "not a detector's model"),
        (NETWORK, "not a detector's model"),
        (assets.CHARACTER_MODEL.read_bytes(), "not a detector's model"),
        (with_card(NETWORK, ModelCard(("one",), 48)), "not a detector's model"),
        (with_card(NETWORK, ModelCard(tuple("abcdefgh"), 50)), "not a detector's model"),
        (with_card(NETWORK, ModelCard(tuple("abcdefgh"), 48, version=2)), "Upgrade"),
    ],
    ids=["empty", "cut short", "no card", "plates", "too few names", "odd band", "newer"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "m.tflite").write_bytes(content)
    with pytest.raises(InputError, match=message):
        CnnDetector(tmp_path / "m.tflite")


def test_it_prints_nothing_and_imports_nothing_heavy():
    result = python("""
        import sys, numpy as np
        from platepatrol.perception.detection.cnn import CnnDetector
        CnnDetector().detect(np.zeros((9, 9, 3), np.uint8))
        assert not {"numba", "matplotlib", "sklearn", "tensorflow"} & set(sys.modules)
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
