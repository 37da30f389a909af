import math

import numpy as np
import pytest

from platepatrol.envs.world.robot import CAMERA_AHEAD, CAMERA_HEIGHT
from platepatrol.geometry import Pose
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.obstacles import ObstacleFinder
from platepatrol.perception.road import EdgeFinder, MarkerFinder, fit_edge


@pytest.fixture(scope="module")
def camera(full_env):
    return GroundCamera(full_env.intrinsics, CAMERA_HEIGHT, CAMERA_AHEAD)


def view(env, pose, seed=0):
    return env.reset(seed=seed, options={"start": pose})[0]["camera"]


def test_the_edge_gives_distance_and_angle(full_env, camera):
    finder = EdgeFinder(camera)
    for x, offset, heading in np.random.default_rng(0).uniform(
        (-1, -0.025, -0.1), (0.6, 0.025, 0.1), (30, 3)
    ):
        _, right = finder.find_points(view(full_env, (x, -1.24 + offset, heading)))
        edge = fit_edge(right, Pose(0, -0.11, 0))
        assert edge.left == pytest.approx(-0.11 - offset, abs=0.004)
        assert edge.angle == pytest.approx(-heading, abs=0.015)


def test_a_marker_line_is_found_at_its_distance_and_a_crosswalk_is_none(full_env, camera):
    finder = MarkerFinder(camera)
    for ahead in np.linspace(0.145, 0.24, 10):
        points = finder.find(view(full_env, (1.24, 0.31 - ahead, math.pi / 2)))
        assert points[:, 0].mean() == pytest.approx(ahead, abs=0.004)
    for y in np.linspace(0.22, 0.62, 25):
        assert finder.find(view(full_env, (1.24, y, math.pi / 2))) is None


def test_pedestrians_are_found_where_they_are(full_env, camera):
    finder, robot = ObstacleFinder(camera), Pose(1.24, 0.2, math.pi / 2)
    for seed in range(25):
        (seen,) = finder.find_pedestrians(view(full_env, robot, seed))
        walker = max(full_env.state.pedestrians, key=lambda other: other.pose.x)
        assert math.dist(robot.point_at(seen.ahead, seen.left), walker.pose[:2]) < 0.04


def test_the_truck_is_found_when_it_is_in_view_and_only_then(full_env, camera):
    finder, robot = ObstacleFinder(camera), Pose(0, -0.9, math.pi / 2)
    near = 0
    for seed in range(60):
        seen = finder.find_truck(view(full_env, robot, seed))
        pixels = (full_env.camera_view().ids == full_env.stage.scene.names.index("truck")).sum()
        assert pixels or not seen
        if pixels > 1500:
            near += 1
            assert (
                math.dist(robot.point_at(seen.ahead, seen.left), full_env.state.trucks[0].pose[:2])
                < 0.15
            )
    assert near > 10
