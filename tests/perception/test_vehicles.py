import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.perception.boxes import box_iou
from platepatrol.perception.detection import follow, load_detector
from platepatrol.perception.vehicles import (
    Bins,
    Features,
    Histogram,
    Hog,
    HogDetector,
    SearchArea,
    VehicleModel,
)
from platepatrol.perception.vehicles.detector import HeatMap
from platepatrol.perception.vehicles.features import binary_patterns, windows_of
from tests.vehicle_pictures import add_car, road

STORED = Path(__file__).parents[1] / "stored" / "vehicles-1.json"
NOISE = np.random.default_rng(0).integers(256, size=(80, 104, 3), dtype=np.uint8)


@pytest.fixture(scope="module")
def detector():
    """Of red things, with a window that is the size of the toy car."""
    areas = (SearchArea(0.4, 0.9, 1 / 3),)
    return HogDetector(replace(VehicleModel.load(STORED), areas=areas))


def frame(*boxes):
    image = road(np.random.default_rng(1), 480, 120)
    for box in boxes:
        add_car(image, box)
    return image


@pytest.mark.parametrize(("orientations", "block"), [(18, 2), (9, 3)])
def test_hog_is_scikit_images(orientations, block):
    from skimage.feature import hog

    ours = Hog("rgb", orientations, block).grid(NOISE)
    for channel, part in enumerate(np.split(ours, 3, axis=2)):
        peer = hog(NOISE[..., channel], orientations, (8, 8), (block, block), feature_vector=False)
        assert part.ravel() == pytest.approx(peer.ravel(), abs=1e-4)


def test_a_window_has_the_features_of_the_same_pixels_as_a_patch():
    patch = NOISE[16:80, 32:96].copy()
    for feature in (Histogram(), Bins()):
        assert np.array_equal(windows_of(feature, NOISE, 2)[1, 2], windows_of(feature, patch)[0, 0])
    # Gradients at a patch's rim lack their neighbours, so only the inner blocks are the same.
    inner = [
        w.reshape(7, 7, -1)[1:-1, 1:-1]
        for w in (windows_of(Hog(), NOISE, 2)[1, 2], Hog().grid(patch))
    ]
    assert np.array_equal(*inner)
    shares = np.bincount(patch[..., 0].ravel() // 8) / 64**2
    assert Histogram().grid(NOISE)[2, 4, :32] ** 2 == pytest.approx(shares)


def test_a_pattern_marks_the_neighbours_that_are_clearly_brighter():
    levels = np.array([[60, 52, 10], [53, 50, 50], [0, 0, 255]], np.uint8)
    assert binary_patterns(levels, 2)[1, 1] == 0b10001001
    assert binary_patterns(levels, 2)[2, 2] == 0


def test_heat_parts_two_vehicles_that_touch_and_drops_a_faint_one():
    votes = [[10, 20, 50, 60, 9], [70, 20, 110, 60, 4], [40, 30, 80, 50, 1], [150, 20, 190, 60, 1]]
    found = HeatMap.of(np.array(votes, float), (200, 100), 50).boxes(2)
    assert len(found) == 2
    assert box_iou([box for box, _ in found], np.array(votes)[:2, :4]).diagonal().min() > 0.75


def test_boxes_keep_up_with_a_fast_vehicle_and_its_identity(detector):
    track = follow(detector)
    for left in range(10, 300, 24):
        car = (left, 58, left + 40, 98)
        ((identity, found),) = track(frame(car)).items()
        assert identity == 1
        assert abs(found.box[0] + found.box[2] - car[0] - car[2]) / 2 < 5


def test_one_frames_false_alarm_is_averaged_away(detector):
    flash = frame((200, 58, 240, 98))
    peak = detector.heat_map(detector.votes(flash), flash).heat.max()
    strict = HogDetector(replace(detector.model, threshold=float(peak) / 4))
    track = follow(strict)
    assert strict.detect(flash)
    assert not any(track(image) for image in [frame()] * 8 + [flash, frame()])


def test_threads_change_nothing_and_odd_frames_are_handled():
    detector, image = load_detector(model=STORED), frame((200, 66, 240, 96))
    alone = HogDetector(detector.model, threads=1).detect(image)
    assert alone
    assert HogDetector(detector.model, threads=3).detect(image) == alone
    for any_method in (detector, load_detector("hsv")):
        for shape in ((1, 1, 3), (3, 5, 3), (400, 2, 3)):
            assert any_method.detect(np.full(shape, (110, 116, 110), np.uint8)) == []
        with pytest.raises(InputError, match="RGB"):
            any_method.detect(image[..., 0])
    with pytest.raises(InputError, match="Crop"):
        detector.detect(image[:20])


def test_a_model_is_saved_whole_even_after_use(detector, tmp_path):
    detector.detect(frame())
    detector.model.save(tmp_path / "model")
    assert load_detector(model=tmp_path / "model").model == detector.model


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer"),
        ({"weights": {"histogram": [1.0]}}, "not a vehicle model"),
        ({"areas": [{"top": 0, "bottom": 1, "window": 1e-5}]}, "bad setting"),
        ({"threshold": 0}, "bad setting"),
    ],
)
def test_a_bad_model_is_refused(tmp_path, change, message):
    (tmp_path / "m").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_detector(model=tmp_path / "m")


def test_impossible_features_are_refused():
    for make in (lambda: Hog("cmyk"), lambda: Bins(size=20), lambda: Features(*[None] * 4)):
        with pytest.raises(InputError):
            make()
