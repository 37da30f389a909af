"""The finders of roads, markers and traffic in the `gazebo` theme."""

import math

import numpy as np
import pytest

from platepatrol import Briefing
from platepatrol.core.geometry import Pose
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.perception.markers import MarkerFinder
from platepatrol.perception.obstacles import ObstacleFinder
from platepatrol.perception.road import RoadFinder


@pytest.fixture(scope="module")
def original():
    with PlatePatrolEnv(track="ubc-2020") as env:
        env.reset(seed=0)
        yield env


@pytest.fixture(scope="module")
def camera(original):
    return Briefing.of(original).camera


def view(env, pose, seed=0):
    return env.reset(seed=seed, options={"start": pose})[0]["camera"]


def test_pixel_noise_is_not_bad_weather(original, camera):
    finder = RoadFinder(camera)
    for seed in range(5):
        assert finder.look(view(original, (1.24, -0.5, math.pi / 2), seed)).is_clear


def test_a_faint_marker_line_is_found_at_its_distance(original, camera):
    for ahead in (0.15, 0.18, 0.21):
        points = MarkerFinder(camera).find(view(original, (0.31 - ahead, -1.24, 0)))
        assert points[:, 0].mean() == pytest.approx(ahead, abs=0.005)


def test_faded_jeans_are_found_where_they_are(original, camera):
    finder, robot = ObstacleFinder(camera), Pose(-1.24, -0.2, -math.pi / 2)
    for seed in range(8):
        (seen,) = finder.find_pedestrians(view(original, robot, seed))
        place = robot.point_at(seen.ahead, seen.left)
        assert min(math.dist(place, original.state.traffic.pose(n)[:2]) for n in (0, 1)) < 0.05


def test_the_grey_pickup_is_found_once_when_it_is_near_and_the_forest_never(original, camera):
    finder, robot, near = ObstacleFinder(camera), Pose(0, -1.0, math.pi / 2), 0
    for seed in range(30):
        found = finder.find_grey_trucks(view(original, robot, seed))
        pixels = (original.camera_view().ids == original.stage.scene.names.index("truck")).sum()
        assert pixels or not found
        if pixels > 2000:
            (seen,) = found
            place, near = robot.point_at(seen.ahead, seen.left), near + 1
            assert math.dist(place, original.state.traffic.pose(2)[:2]) < 0.15
    assert near > 4
    for x in np.linspace(-1.2, 1.2, 12):
        assert finder.find_grey_trucks(view(original, (x, -1.24, -0.6))) == []


@pytest.mark.parametrize("gap", [0.28, 0.33, 0.5])
def test_the_pickup_keeps_its_place_from_close_behind_where_its_tyres_are_hidden(
    original, camera, gap
):
    for seed in range(3):
        original.reset(seed=seed)
        truck = Pose(*original.state.traffic.pose(2)[:3])
        behind = Pose(*truck.point_at(-gap), truck.heading)
        seen = ObstacleFinder(camera).find_truck(view(original, behind, seed))
        assert gap - 0.13 < seen.ahead < gap - 0.05
