from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from platepatrol.envs.render.camera import rotation_matrix
from platepatrol.envs.world.robot import camera_intrinsics
from platepatrol.perception.stereo import depth_from_disparity, disparity, find_disparity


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
    camera = env.state.robot.camera(camera_intrinsics(320, 180))
    beside = camera.position - 0.04 * rotation_matrix(camera.orientation)[:, 1]
    left, right = env.renderer.view(camera), env.renderer.colour(replace(camera, position=beside))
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
