import math

import cv2
import numpy as np
import pytest

from platepatrol.errors import InputError
from platepatrol.perception.plates import PlateReader, PlateVote, Reading
from platepatrol.plates import ALPHABET
from tests.plate_pictures import plain_plate, random_plate, varied_plate


@pytest.fixture(scope="module")
def reader():
    return PlateReader()


def frame_of(env, stall, seed, random):
    car = env.track.stalls[stall - 1].car
    road_side = 1 if stall > 6 else -1
    place = car.point_at(-random.uniform(0.31, 0.42), road_side * random.uniform(0.17, 0.22))
    return env.reset(
        seed=seed, options={"start": (*place, car.heading + random.uniform(-0.1, 0.1))}
    )[0]["camera"]


def test_every_stall_is_read_from_the_road(full_env, reader):
    random = np.random.default_rng(0)
    right = 0
    for seed in range(80):
        stall = seed % 8 + 1
        readings = reader.read(frame_of(full_env, stall, seed, random))
        right += [(r.stall, r.text) for r in readings[:1]] == [
            (stall, full_env.state.plates[stall])
        ]
    assert right >= 78


@pytest.mark.parametrize("scale", [0.75, 1, 4])
def test_noise_jpeg_and_size_do_not_matter(full_env, reader, scale):
    random = np.random.default_rng(1)
    frame = cv2.resize(frame_of(full_env, 3, 0, random), None, fx=scale, fy=scale)
    noisy = np.clip(frame + random.normal(0, 1.8, frame.shape), 0, 255).astype(np.uint8)
    reading = reader.read(
        cv2.imdecode(cv2.imencode(".jpg", noisy[..., ::-1])[1], cv2.IMREAD_COLOR_RGB)
    )[0]
    assert (reading.stall, reading.text) == (3, full_env.state.plates[3])
    assert reading.corners[0, 1] == pytest.approx(364 * scale, abs=4 * scale)


def test_no_confident_reading_anywhere_is_wrong(full_env, reader):
    random = np.random.default_rng(2)
    confident = []
    for seed in range(400):
        pose = random.uniform((-1.4, -1.4, -math.pi), (1.4, 1.4, math.pi))
        readings = reader.read(full_env.reset(seed=seed, options={"start": pose})[0]["camera"])
        confident += [
            r.text == full_env.state.plates.get(r.stall) for r in readings if r.confidence > 0.98
        ]
    assert len(confident) > 20
    assert all(confident)


def test_cropped_plates_in_any_dark_on_light_colours(reader):
    random = np.random.default_rng(7)
    plates = [random_plate(random) for _ in range(300)]
    guesses = [
        [r.text for r in reader.read_cropped(varied_plate(plate, random))] for plate in plates
    ]
    assert sum(guess == [plate] for guess, plate in zip(guesses, plates, strict=True)) >= 294


def test_the_place_decides_between_look_alikes(reader):
    for plate in ("OI01", "BZ82", "QV00", "YS55"):
        assert reader.read_cropped(np.asarray(plain_plate(plate)))[0].text == plate


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1), (3, 5), (60, 200), (720, 1280)])
def test_images_without_a_plate_give_none(reader, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for flat in (np.zeros_like(noise), np.full_like(noise, 200), np.full_like(noise, (0, 0, 102))):
        assert reader.read(flat) == reader.read_cropped(flat) == []
    assert reader.read(noise) == []
    assert all(reading.confidence < 0.5 for reading in reader.read_cropped(noise))


@pytest.mark.parametrize("image", [np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), None])
def test_only_rgb_bytes_are_taken(reader, image):
    with pytest.raises(InputError, match="RGB"):
        reader.read(image)


def reading(text, sureness, height):
    probabilities = np.full((4, 36), (1 - sureness) / 35)
    probabilities[range(4), [ALPHABET.index(character) for character in text]] = sureness
    return Reading(
        text, 1, sureness**4, probabilities, np.float32([(0, 0), (1, 0), (1, height), (0, height)])
    )


def test_votes_go_by_majority_and_by_nearness():
    vote = PlateVote()
    for text in ("AB12", "AB72", "RB12"):
        vote.add(reading(text, 0.9, 50))
    assert vote.text == "AB12"
    vote.add(reading("AB13", 0.9, 150))
    assert vote.text == "AB13"


def test_repeating_a_doubtful_frame_does_not_make_it_sure():
    vote = PlateVote()
    for _ in range(50):
        vote.add(reading("AB12", 0.7, 50))
    assert vote.confidence == pytest.approx(0.7**4)
