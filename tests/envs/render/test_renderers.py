import math
from functools import partial

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from platepatrol.core.geometry import yaw_and_pitch
from platepatrol.core.optics import Camera
from platepatrol.envs.conditions import NAMES
from platepatrol.envs.engine.render import RENDERERS, make_renderer, threads
from platepatrol.envs.engine.render.scene import SKY
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.worlds.robots import PATROL
from tests.helpers import hold

SMALL = PATROL.intrinsics(160, 90)


@pytest.fixture(scope="module")
def renderers(full_env):
    reference = make_renderer("pybullet", full_env.stage.scene)
    yield {"fast": full_env.stage.renderer, "pybullet": reference}
    reference.close()


def assert_agree(renderers, camera, colour=4):
    fast, reference = (renderers[name].view(camera) for name in RENDERERS)
    solid = (fast.ids != SKY) & (reference.ids != SKY)
    assert (fast.ids == reference.ids).mean() >= 0.99
    assert np.median(abs(fast.depth[solid] - reference.depth[solid])) <= 0.001
    assert abs(fast.colour.astype(int) - reference.colour).mean() <= colour


@pytest.mark.parametrize("seed", range(8))
def test_the_renderers_agree_from_random_poses(full_env, renderers, seed):
    pose = np.random.default_rng(seed).uniform((-1.4, -1.4, -math.pi), (1.4, 1.4, math.pi))
    full_env.reset(seed=seed, options={"start": pose})
    assert_agree(renderers, full_env.stage.camera())


@pytest.mark.parametrize(
    ("position", "pitch"),
    [
        pytest.param((0.631, -1.041, 0.04), 0, id="inside a car"),
        pytest.param((0.31, 0.31, 0.0825), 0, id="inside a trunk"),
        pytest.param((0.31, -1.24, 0.0825), 0, id="corners in the camera's plane"),
        pytest.param((0.31, 0.93, 1.0), math.pi / 2, id="straight above a corner"),
    ],
)
def test_awkward_views(full_env, renderers, position, pitch):
    full_env.reset(seed=0)
    assert_agree(
        renderers, Camera(PATROL.intrinsics(320, 180), position, yaw_and_pitch(0, pitch)), colour=6
    )


def test_the_camera_never_sees_through_a_wall(empty_env):
    for heading in np.linspace(-1.3, 1.3, 9):
        empty_env.reset(seed=0, options={"start": (1.4, 0.0, heading)})
        for _ in range(8):
            hold(empty_env, 1, 1.5)
            assert (empty_env.camera_view().ids[10:] != SKY).all()


@pytest.mark.parametrize("name", RENDERERS)
def test_depth_and_ids_match_the_geometry(full_env, renderers, name):
    full_env.reset(seed=0)
    view = renderers[name].view(Camera(SMALL, (0.331, -1.041, 0.04), yaw_and_pitch(0)))
    names = full_env.stage.scene.names
    assert [names[view.ids[row, 80]] for row in (0, 42, 89)] == ["sky", "panel 2", "ground"]
    assert view.depth[0, 80] == math.inf
    assert view.depth[42, 80] == pytest.approx(0.2, abs=0.001)
    assert view.depth[89, 80] == pytest.approx(0.04 * SMALL.focal_length / 44.5, abs=1e-4)


@pytest.mark.parametrize("name", RENDERERS)
@pytest.mark.parametrize(
    ("stall", "blue", "grey"),
    [(2, (0, 0, 102), 102), (3, (20, 20, 122), 122), (4, (99, 99, 201), 201)],
)
def test_cars_and_panels_have_the_published_colours(full_env, renderers, name, stall, blue, grey):
    car = full_env.track.stalls[stall - 1].car
    colour = renderers[name].colour(
        Camera(SMALL, (*car.point_at(-0.15), 0.07), yaw_and_pitch(car.heading))
    )
    assert colour[50, 80] == pytest.approx([grey] * 3, abs=1)
    assert colour[50, 80 - 26] == pytest.approx(blue, abs=1)


def test_the_reference_shows_each_episodes_own_plates(full_env, renderers):
    close_up = Camera(SMALL, (0.505, -1.041, 0.02), yaw_and_pitch(0))
    pictures = []
    for seed in (1, 2):
        full_env.reset(seed=seed)
        pictures.append(
            [renderers[name].colour(close_up)[38:52, 44:116].astype(int) for name in RENDERERS]
        )
    (fast, reference), (_, other) = pictures
    assert (abs(fast - reference) > 40).sum() < (abs(fast - other) > 40).sum() / 3


def test_a_pybullet_built_without_numpy_gives_the_same_arrays(full_env, renderers, monkeypatch):
    reference, camera = renderers["pybullet"], Camera(SMALL, (0, -1.24, 0.08), yaw_and_pitch(0))
    expected, capture = reference.view(camera), reference._bullet.getCameraImage

    def as_tuples(*arguments, **options):
        width, height, *images = capture(*arguments, **options)
        return width, height, *(tuple(np.ravel(image).tolist()) for image in images)

    monkeypatch.setattr(reference._bullet, "getCameraImage", as_tuples)
    for name, array in vars(reference.view(camera)).items():
        np.testing.assert_array_equal(array, getattr(expected, name), strict=True)


def test_the_ground_has_no_cracks_at_any_size(full_env):
    random = np.random.default_rng(0)
    for _ in range(60):
        lens = PATROL.intrinsics(*sorted(random.integers(8, 400, 2).tolist(), reverse=True))
        position = (*random.uniform(-1.4, 1.4, 2), 0.0825)
        view = full_env.stage.renderer.view(
            Camera(lens, position, yaw_and_pitch(random.uniform(0, 7)))
        )
        assert np.isfinite(view.depth[lens.height // 2 :]).all()


def test_filtering_keeps_a_marker_line_visible_beyond_a_pixels_thickness(full_env):
    for distance in np.linspace(0.25, 0.4, 12):
        image = full_env.stage.renderer.colour(
            Camera(full_env.intrinsics, (0.31 - distance, 1.24, 0.0825), yaw_and_pitch(0))
        )
        row = int(360 + full_env.intrinsics.focal_length * 0.0825 / distance)
        assert image[row - 1 : row + 2, 640, 1].max() > 84 + 4


def test_a_frame_is_the_same_on_any_number_of_threads(monkeypatch):
    pictures = []
    for count in (1, 2, 3):
        monkeypatch.setattr(threads, "cores", partial(int, count))
        with PlatePatrolEnv(
            (800, 450), conditions="+".join(NAMES), sensors=["segmentation"]
        ) as env:
            pictures.append(env.reset(seed=1)[0])
        assert threads.threads_for(800 * 450) == count
    assert all(data_equivalence(pictures[0], other, exact=True) for other in pictures[1:])


def test_the_renderers_agree_in_a_town_with_signs_and_in_bad_weather():
    options = {
        "camera_size": (320, 180),
        "track": "generated:5x5",
        "conditions": "fog+worn+shadows",
    }
    pictures = []
    for name in RENDERERS:
        with PlatePatrolEnv(renderer=name, **options) as env:
            pictures.append((env.reset(seed=0)[0]["camera"].astype(int), env.camera_view().ids))
            assert env.track.lights
    (fast, fast_ids), (reference, reference_ids) = pictures
    assert (fast_ids == reference_ids).mean() > 0.99
    assert abs(fast - reference).mean() < 2


@pytest.mark.parametrize("renderer", ["fast", "pybullet"])
def test_the_red_bar_and_the_grass_are_seen_in_the_originals_colours(renderer):
    with PlatePatrolEnv((640, 360), renderer, traffic=False) as env:
        image = env.reset(seed=0, options={"start": (1.24, 0.2, np.pi / 2)})[0]["camera"]
        camera = env.stage.camera()
    places = camera.project(np.array([(1.24, 0.44, 0), (1.43, 0.44, 0)])).astype(int)
    assert [image[y, x].tolist() for x, y in places] == [[255, 0, 0], [28, 140, 68]]
