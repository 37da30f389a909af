"""Each sensor against the known geometry of the classic course."""

import math
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from platepatrol import Command
from platepatrol.core.geometry import Pose, rotation_matrix, wrap_angle
from platepatrol.envs.sensors import SENSORS
from platepatrol.envs.sensors.segmentation import CLASSES
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv

FACING_A_WALL = (1.24, 0.0, 0.0)
BEHIND_A_CAR = (0.2, -1.041, 0.0)


@pytest.fixture(scope="module")
def exact():
    with PlatePatrolEnv((320, 180), sensors=SENSORS, sensor_noise=False) as env:
        yield env


@pytest.fixture(scope="module")
def noisy():
    with PlatePatrolEnv((64, 36), sensors=SENSORS) as env:
        yield env


def at(env, pose, seed=0):
    return env.reset(seed=seed, options={"start": pose})[0]


def step(env, speed=0.0, turn=0.0):
    return env.step(Command(speed, turn).to_action())[0]


def test_depth_and_segmentation(exact):
    seen = at(exact, BEHIND_A_CAR)
    places = {
        "sky": (0, 160),
        "panel": (100, 160),
        "car": (100, 150),
        "road": (113, 160),
        "ground": (170, 130),
    }
    assert {name: CLASSES[seen["segmentation"][place]] for name, place in places.items()} == {
        n: n for n in places
    }
    assert (seen["depth"][0, 160], seen["depth"][100, 160]) == pytest.approx((0, 0.261), abs=0.001)


def test_stereo_shifts_by_focal_length_times_baseline_over_depth(exact):
    seen = at(exact, BEHIND_A_CAR)
    left, right = (
        np.flatnonzero((seen[eye][92] == 102).all(axis=1)).mean() for eye in ("camera", "stereo")
    )
    assert left - right == pytest.approx(exact.intrinsics.focal_length * 0.04 / 0.261, abs=1)


@pytest.mark.parametrize("degrees", [0, 90, 217])
def test_lidar_goes_anticlockwise_from_the_robots_nose(exact, degrees):
    ranges = np.roll(at(exact, (1.24, 0.0, math.radians(degrees)))["lidar"], degrees)
    angles = np.arange(-60, 61)
    assert ranges[angles] == pytest.approx(0.31 / np.cos(np.radians(angles)), abs=0.002)
    assert ranges[180] == pytest.approx(1.24 - 0.45, abs=0.002), "the side of P8"


@pytest.mark.parametrize(("name", "far_off"), [("ultrasonic", 1.0), ("radar", 1.575)])
def test_range_finders_give_range_and_closing_speed(exact, name, far_off):
    assert at(exact, FACING_A_WALL)[name] == pytest.approx((0.24, 0), abs=0.001)
    for _ in range(4):
        seen = step(exact, 0.3)
    assert seen[name] == pytest.approx((1.48 - exact.state.robot.pose.x, 0.3), abs=0.01)
    # Down a long straight, the ultrasonic sensor meets nothing, and the radar's fan meets a car.
    assert at(exact, (-1.0, 1.24, 0))[name] == pytest.approx((far_off, 0), abs=0.01)


def test_radar_measures_the_trucks_speed(exact):
    at(exact, (0.9, -0.62, math.pi))
    while not (exact.state.traffic.pose(2).y < -0.619 and 0 < exact.state.traffic.pose(2).x < 0.3):
        seen = step(exact)
    assert seen["radar"][1] == pytest.approx(
        -math.hypot(*exact.state.traffic.velocity(2)), abs=0.01
    )


def test_the_imu_feels_gravity_speeding_up_and_a_turn(exact):
    assert at(exact, (-1.0, 1.24, 0.3))["imu"] == pytest.approx((0, 0, 9.81, 0, 0, 0), abs=1e-4)
    assert step(exact, 0.15)["imu"][0] == pytest.approx(0.15 * 15, abs=0.3)
    for _ in range(6):
        seen = step(exact, 0.4, -2.0)
    assert seen["imu"][[1, 5]] == pytest.approx((-0.8, -2.0), abs=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_the_imu_adds_up_to_the_heading_and_the_velocity(exact, seed):
    at(exact, (-1.0, 1.24, 3.0))
    heading, velocity = 3.0, np.zeros(3)
    for speed, turn in np.random.default_rng(seed).uniform((-0.2, -8), (0.2, 8), (100, 2)):
        imu, robot = step(exact, speed, turn)["imu"], exact.state.robot
        heading += imu[5] / 15
        velocity += (rotation_matrix(robot.orientation) @ imu[:3] - (0, 0, 9.81)) / 15
        assert wrap_angle(heading - robot.pose.heading) == pytest.approx(0, abs=0.003)
        assert velocity == pytest.approx(robot.velocity, abs=1e-3)


def test_odometry_starts_at_zero_and_gps_is_the_place(exact):
    start = Pose(1.24, -0.2, math.pi / 2)
    assert not at(exact, start)["odometry"].any()
    for _ in range(12):
        seen = step(exact, 0.25, 1.0)
    pose = exact.state.robot.pose
    truth = (*start.relative(pose.x, pose.y), pose.heading - start.heading, 0.25, 1.0)
    assert seen["odometry"] == pytest.approx(truth, abs=0.05)
    assert seen["gps"] == pytest.approx(pose[:2])


def test_noise_has_its_stated_size(noisy):
    seen = [at(noisy, FACING_A_WALL, seed) for seed in range(150)]
    for name, index, sigma in (
        ("depth", (17, 32), 0.0005 + 0.002 * 0.24**2),
        ("lidar", 0, 0.001 + 0.002 * 0.31),
        ("radar", 0, 0.01),
        ("imu", 2, math.hypot(0.03, 0.05)),
        ("gps", 0, math.hypot(0.01, 0.02)),
    ):
        assert np.std([each[name][index] for each in seen]) == pytest.approx(sigma, rel=0.2), name


def test_noise_is_seeded_saved_and_apart_from_other_sensors(noisy):
    with PlatePatrolEnv((64, 36), sensors="GPS") as alone:
        assert set(at(alone, FACING_A_WALL)) == {"camera", "time", "gps"}
        at(noisy, FACING_A_WALL)
        assert np.array_equal(step(alone, 0.2)["gps"], step(noisy, 0.2)["gps"])
        assert alone.state.plates == noisy.state.plates
    saved = pickle.dumps(noisy.save_state())
    onward = step(noisy, 0.3, 1.0)
    noisy.reset(seed=9)
    noisy.restore_state(pickle.loads(saved))
    assert data_equivalence(step(noisy, 0.3, 1.0), onward, exact=True)
