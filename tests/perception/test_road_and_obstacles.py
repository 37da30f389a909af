import math

import numpy as np
import pytest

from platepatrol import Briefing
from platepatrol.agents.scripted import TOWN
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.envs.sensors.segmentation import CLASSES
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.markers import MarkerFinder
from platepatrol.perception.obstacles import ObstacleFinder
from platepatrol.perception.road import RoadFinder


@pytest.fixture(scope="module")
def camera(full_env):
    mount = full_env.model.robot.camera
    return GroundCamera(full_env.intrinsics, mount.height, mount.ahead)


def view(env, pose, seed=0):
    return env.reset(seed=seed, options={"start": pose})[0]["camera"]


@pytest.mark.parametrize(
    "conditions", ["clear", "noisy", "dusk", "glare", "shadows", "fog", "worn"]
)
def test_drivable_space_and_edges_match_the_ground_truth(camera, conditions):
    with PlatePatrolEnv(conditions=conditions, sensors=["segmentation"], traffic=False) as env:
        # With these seeds, a shadow covers the road at the first pose and misses it at the second.
        places = [(Pose(-0.2, -1.23, 0.1), True), (Pose(1.24, 0.8, 1.7), False)]
        for seed, (pose, is_shaded) in enumerate(places):
            observation, _ = env.reset(seed=seed, options={"start": pose})
            road = RoadFinder(camera).look(observation["camera"])
            found = road.drivable(1280, 720)[390:]
            truth = observation["segmentation"][390:] == CLASSES.index("road")
            assert (found & truth).sum() / (found | truth).sum() > 0.9
            near = road.edges[road.edges[:, 0] < 0.4]
            misses = TOWN.edge_distances(np.column_stack(pose.point_at(*near.T)))
            assert len(near) > 40
            assert np.median(abs(misses)) < 0.004
            has_true_colours = {"clear": True, "worn": True, "shadows": not is_shaded}
            assert road.is_clear == has_true_colours.get(conditions, False)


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
        assert (
            math.dist(robot.point_at(seen.ahead, seen.left), full_env.state.traffic.pose(1)[:2])
            < 0.04
        )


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
                math.dist(robot.point_at(seen.ahead, seen.left), full_env.state.traffic.pose(2)[:2])
                < 0.15
            )
    assert near > 10


@pytest.mark.parametrize("finder", [RoadFinder, MarkerFinder, ObstacleFinder])
def test_a_finder_refuses_a_camera_that_is_not_level(full_env, finder):
    with pytest.raises(InputError, match="levelled"):
        finder(GroundCamera(full_env.intrinsics, 0.1, 0.07, pitch=0.3))


def test_noise_at_dusk_is_not_taken_for_grass_where_little_is_in_view():
    with PlatePatrolEnv(conditions="dusk:1", traffic=False) as env:
        env.reset(seed=0)
        finder = RoadFinder(Briefing.of(env).camera)
        for y in (-1.1, -1.05, -1.0, -0.97, -0.95, -0.93, -0.9):
            observation, _ = env.reset(seed=0, options={"start": Pose(0.0, y, math.pi / 2)})
            assert len(finder.look(observation["camera"]).edges) < 500
