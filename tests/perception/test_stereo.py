import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import rotation_matrix
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.worlds.robots import PATROL
from platepatrol.perception.stereo import depth_from_disparity, disparity, find_disparity
from platepatrol.perception.stereo.checks import check_pair


def card_before_a_wall():
    random = np.random.default_rng(0)
    wall, card = (cv2.blur(random.integers(0, 200, (80, 140, 3), np.uint8), (2, 2)) for _ in "ab")
    left, right, truth = wall[:, :120].copy(), wall[:, 4:124].copy(), np.full((80, 120), 4.0)
    left[20:60, 50:90] = right[20:60, 36:76] = card[:40, :40] + 50
    truth[20:60, 50:90] = 14
    return left, right, truth


@pytest.mark.parametrize("gain", [1, 0.7])
def test_hidden_and_unseen_pixels_are_filled_whatever_the_exposure(gain):
    left, right, truth = card_before_a_wall()
    found = find_disparity(left, (right * gain).astype(np.uint8), 20)
    assert found.dtype == np.float32
    assert (abs(found - truth) > 1).mean() < 0.02


def test_a_pair_too_large_to_match_whole_keeps_its_own_scale(monkeypatch):
    left, right, truth = card_before_a_wall()
    monkeypatch.setattr(disparity, "MAX_COMPARISONS", 40_000)
    assert (abs(find_disparity(left, right, 20) - truth) > 1).mean() < 0.08


def test_the_towns_flat_colours_are_spanned(env):
    env.reset(seed=0, options={"start": (1.24, -0.9, 1.5)})
    camera = PATROL.camera_at(env.state.robot, PATROL.intrinsics(320, 180))
    beside = camera.position - 0.04 * rotation_matrix(camera.orientation)[:, 1]
    left, right = (
        env.stage.renderer.view(camera),
        env.stage.renderer.colour(replace(camera, position=beside)),
    )
    found = find_disparity(left.colour, right, 48)
    truth = camera.intrinsics.focal_length * 0.04 / left.depth
    assert (abs(found - truth)[truth > 0] > 2).mean() < 0.08


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 30, 3), (30, 2, 3)])
def test_a_blank_pair_of_any_size_has_no_depth(shape):
    blank = np.zeros(shape, np.uint8)
    found = find_disparity(blank, blank, 1000)
    assert found.shape == shape[:2]
    assert not depth_from_disparity(found, 100, 0.1).any()


def test_the_command_writes_disparity_depth_and_a_picture(cli):
    left, right, _ = card_before_a_wall()
    Image.fromarray(left).convert("RGBA").save("à gauche.png")
    Image.fromarray(right).save("right.BMP")
    Image.fromarray(right[1:]).save("short.png")
    words = "stereo", "à gauche.png", "right.BMP", "--max-disparity", 20, "--out", "d.NPY"
    assert "together" in cli(*words, "--depth", "z.npy").stderr
    cli(*words, "--depth", "z.npy", "--focal-length", 70, "--baseline", 0.1, "--picture", "p.png")
    assert np.load("d.NPY")[40, 70] == pytest.approx(14, abs=0.2)
    assert np.load("z.npy")[40, 70] == pytest.approx(0.5, abs=0.01)
    with Image.open("p.png") as picture:
        assert picture.size == (120, 80)
    assert "--overwrite" in cli(*words).stderr
    assert "of one size" in cli("stereo", "à gauche.png", "short.png").stderr
    assert "swapped" in cli("stereo", "right.BMP", "à gauche.png", "--out", "e.npy").stderr
    assert not Path("e.npy").exists()


def texture(seed, grain=1.5):
    wall = cv2.GaussianBlur(np.random.default_rng(seed).random((240, 420)), (0, 0), grain)
    return (wall - wall.min()) / np.ptp(wall) * 255


def views(wall, shift, noise=2):
    """Of a flat wall, 320 pixels wide, each with its own noise."""
    random = np.random.default_rng(0)
    for start in 0, shift:
        view = wall[:, start : start + 320, None] + random.normal(0, noise, (240, 320, 3))
        yield view.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(("seed", "shift"), list(enumerate([3, 12, 40, 90])))
def test_a_swapped_pair_is_refused(seed, shift):
    left, right = views(texture(seed), shift)
    with pytest.raises(InputError, match="are swapped"):
        find_disparity(right, left, 96)


@pytest.mark.parametrize(("shift", "limit"), [(12, 4), (40, 32), (90, 64)])
def test_too_small_a_limit_is_refused_with_one_that_does(shift, limit):
    left, right = views(texture(shift), shift)
    with pytest.raises(InputError, match="Use --max-disparity") as refusal:
        find_disparity(left, right, limit)
    advice = int(re.findall(r"\d+", str(refusal.value))[-1])
    assert advice < 1.5 * shift
    assert (abs(find_disparity(left, right, advice) - shift) < 1).mean() > 0.95


def test_a_pair_that_does_not_match_is_refused():
    (left, right), (other, _) = views(texture(0), 12), views(texture(1), 12)
    turned = cv2.warpAffine(right, cv2.getRotationMatrix2D((160, 120), 4, 1), (320, 240))
    crossed = np.vstack([right[:120], np.roll(right[120:], 24, axis=1)])
    for wrong, cause in [
        (other, "do not match"),
        (right * 0, "do not match"),
        (np.roll(right, 5, axis=0), "about 5 rows apart"),
        (turned, "rows apart"),
        (crossed, "parallel cameras"),
    ]:
        with pytest.raises(InputError, match=cause):
            find_disparity(left, wrong, 32)


@pytest.mark.parametrize("shift", [0, 1, 7, 30])
@pytest.mark.parametrize("noise", [0, 3, 15])
def test_a_good_pair_passes_however_hard_it_is(shift, noise):
    rows, columns = np.indices((240, 420))
    for wall in (
        texture(0),
        texture(1, 12) / 10 + 100,
        rows * 0 + 128,
        128 + 100 * np.sin(columns / 1.7),
        columns // 20 % 2 * 200,
        (columns // 9 + rows // 9) % 2 * 200,
    ):
        check_pair(*views(wall, shift, noise), 32)


@pytest.mark.parametrize(
    ("divisors", "black"), [((16, 16), 0), ((24, 24), 0), ((1, 16), 0), ((16, 16), 230)]
)
def test_faults_are_found_whatever_the_exposure(divisors, black):
    def exposed(*pair):
        return [view // by + black for view, by in zip(pair, divisors, strict=True)]

    (left, right), (other, _) = views(texture(0), 30), views(texture(1), 30)
    check_pair(*exposed(left, right), 32)
    for pair, limit, cause in [
        ((right, left), 32, "are swapped"),
        ((left, right), 16, "Use --max-disparity"),
        ((left, np.roll(right, 5, axis=0)), 32, "rows apart"),
        ((left, other), 32, "do not match"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_pair(*exposed(*pair), limit)


@pytest.mark.parametrize("noise", [0, 0.5, 3])
@pytest.mark.parametrize("gain", [0.8, 1, 1.2])
def test_the_steps_and_noise_of_a_dim_plain_wall_are_no_fault(noise, gain):
    columns = np.indices((240, 420))[1]
    for wall in columns * 0 + 5, columns / 20, texture(0, 40) / 16:
        (left, _), (_, right) = views(wall, 6, noise), views(wall * gain, 6, noise)
        check_pair(left, right, 32)


def test_a_limit_that_one_small_thing_exceeds_passes():
    left, right = views(texture(0), 8)
    left[100:150, 150:210] = right[100:150, 100:160] = texture(1)[:50, :60, None]
    assert np.median(find_disparity(left, right, 16)) == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize("conditions", ["clear", "fog:1", "rain", "glare:1", "dusk+noisy"])
def test_the_town_passes_in_any_weather_unless_it_is_swapped(conditions):
    with PlatePatrolEnv((320, 180), sensors=["stereo"], conditions=conditions) as env:
        seen, _ = env.reset(seed=3, options={"start": (0.25, -1.24, 0.1)})
    check_pair(seen["camera"], seen["stereo"], 48)
    with pytest.raises(InputError, match="swapped"):
        check_pair(seen["stereo"], seen["camera"], 48)
