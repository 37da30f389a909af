import math

import cv2
import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.core.plates import ALPHABET, PLATE_COLUMNS
from platepatrol.envs.worlds.props.panel import BAND, PLATE_INK, panel_texture
from platepatrol.perception.plates import PlateReader, PlateVote, Reading, find_panels
from platepatrol.perception.plates.characters import homography
from tests.plate_pictures import lettered_plate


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
    reading = reader.read(cv2.imdecode(cv2.imencode(".jpg", noisy)[1], cv2.IMREAD_COLOR))[0]
    assert (reading.stall, reading.text) == (3, full_env.state.plates[3])
    assert reading.corners[0, 1] == pytest.approx(364 * scale, abs=4 * scale)


def test_no_reading_anywhere_is_wrong(full_env, reader):
    random = np.random.default_rng(2)
    verdicts = []
    for seed in range(400):
        pose = random.uniform((-1.4, -1.4, -math.pi), (1.4, 1.4, math.pi))
        readings = reader.read(full_env.reset(seed=seed, options={"start": pose})[0]["camera"])
        verdicts += [r.text == full_env.state.plates.get(r.stall) for r in readings]
    assert len(verdicts) > 20
    assert all(verdicts)


def test_a_partly_hidden_plate_is_refused_rather_than_guessed(full_env, reader):
    random = np.random.default_rng(3)
    wrong_guesses = wrong_readings = 0
    for seed in range(120):
        frame = frame_of(full_env, seed % 8 + 1, seed, random).copy()
        x = PLATE_COLUMNS[seed % 4] + random.uniform(-0.04, 0.04)
        patch = np.array([[(x - 0.07, 0.68), (x + 0.07, 0.68), (x + 0.07, 0.83), (x - 0.07, 0.83)]])
        for corners in find_panels(frame):
            outline = cv2.perspectiveTransform(patch, homography(corners)).round().astype(np.int32)
            cv2.fillPoly(frame, list(outline), random.integers(0, 256, 3).tolist())
        plates = full_env.state.plates
        wrong_guesses += sum(r.text != plates.get(r.stall) for r in reader.guess(frame))
        wrong_readings += sum(r.text != plates.get(r.stall) for r in reader.read(frame))
    assert wrong_guesses > 60
    assert wrong_readings <= 1


def test_a_smeared_panel_gives_a_guess_but_no_reading(full_env, reader):
    frame = cv2.blur(frame_of(full_env, 3, 0, np.random.default_rng(1)), (15, 9))
    assert [guess.stall for guess in reader.guess(frame)] == [3]
    assert reader.read(frame) == []


@pytest.mark.parametrize("text", ["ZT-714", "KVU 441", "AB1", "1234"])
def test_a_panel_with_another_kind_of_plate_is_not_forced_into_the_towns(reader, text):
    def frame_with(text):
        panel = cv2.resize(panel_texture(4).pixels, (240, 320))
        letters = lettered_plate(text, paper=BAND, ink=PLATE_INK)[16:-16, 16:-16]
        panel[226:258, 18:222] = cv2.resize(letters, (204, 32), interpolation=cv2.INTER_AREA)
        car = cv2.copyMakeBorder(panel // 2, 0, 0, 60, 60, cv2.BORDER_CONSTANT, value=(0, 0, 102))
        return cv2.copyMakeBorder(car, *[40] * 4, cv2.BORDER_CONSTANT, value=(28, 140, 68))

    assert [(r.stall, r.text) for r in reader.read(frame_with("XR 58"))] == [(4, "XR58")]
    assert reader.read(frame_with(text)) == []


def test_grey_between_two_blues_is_not_enough(reader):
    random = np.random.default_rng(4)
    guesses = 0
    for _ in range(150):
        frame = np.full((240, 300, 3), (28, 140, 68), np.uint8)
        frame[30:210, 40:260] = 0, 0, 102
        frame[30:210, 80:220] = 130
        cv2.putText(frame, f"P{random.integers(10)}", (90, 135), 0, 2.6, (0, 0, 0), 3)
        for stroke in random.integers((90, 155), (210, 178), (6, 3, 2), np.int32):
            cv2.polylines(frame, [stroke], False, (20, 20, 90), 2)
        guesses += len(reader.guess(frame))
        assert reader.read(frame) == []
    assert guesses > 75


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1), (3, 5), (60, 200), (720, 1280)])
def test_images_without_a_plate_give_none(reader, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for flat in (np.zeros_like(noise), np.full_like(noise, 200), np.full_like(noise, (0, 0, 102))):
        assert reader.read(flat) == reader.read_cropped(flat) == []
    assert reader.read(noise) == reader.read_cropped(noise) == []


@pytest.mark.parametrize("image", [np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), None])
def test_only_rgb_bytes_are_taken(reader, image):
    with pytest.raises(InputError, match="RGB"):
        reader.read(image)


def test_no_stalls_give_no_reading_and_impossible_ones_are_refused(full_env, reader):
    frame = frame_of(full_env, 3, 0, np.random.default_rng(1))
    assert [reading.stall for reading in reader.read(frame, [3])] == [3]
    assert reader.read(frame, []) == reader.guess(frame, []) == []
    for stalls in [3, 100], [-1, 3]:
        with pytest.raises(InputError, match="from 0 to 99"):
            reader.read(frame, stalls)


def reading(text, sureness, height):
    probabilities = np.full((len(text), 36), (1 - sureness) / 35)
    probabilities[range(len(text)), [ALPHABET.index(character) for character in text]] = sureness
    return Reading(
        text,
        1,
        sureness ** len(text),
        probabilities,
        np.float32([(0, 0), (1, 0), (1, height), (0, height)]),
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


def test_the_length_is_voted_on_too():
    vote = PlateVote()
    for text in ("ZT74", "ZT714", "ZT714", "ZT714"):
        vote.add(reading(text, 1.0, 50))
    assert (vote.text, vote.confidence) == ("ZT714", pytest.approx(0.75))
