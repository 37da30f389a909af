import math
import re
from itertools import groupby, pairwise

import numpy as np
import pytest

from platepatrol.core.clock import TICKS
from platepatrol.core.geometry import Pose, wrap_angle
from platepatrol.envs.engine.model import World
from platepatrol.envs.engine.physics import Physics
from platepatrol.envs.engine.robot import RobotState
from platepatrol.envs.worlds.tracks import load_track

CLASSIC = load_track("classic")


WORLD = World(CLASSIC)


@pytest.fixture(scope="module")
def physics():
    physics = Physics()
    yield physics
    physics.close()


def drawn(seed):
    return WORLD.draw_state(np.random.default_rng(seed))


def in_the_open(heading=0.0):
    state = drawn(0)
    state.robot = RobotState.at_rest(Pose(20, 0, heading))
    return state


@pytest.mark.parametrize("heading", [0, 0.7, 2, -2.5])
def test_the_robot_holds_a_fast_corner_on_any_heading(physics, heading):
    state = in_the_open(heading)
    for speed, turn in [(0.3, 0), (0.6, 0), (0.9, 0), *[(1.0, 5.0)] * 20]:
        before = state.robot.pose
        WORLD.advance(physics, state, speed, turn)
    assert math.dist(before[:2], state.robot.pose[:2]) * 15 == pytest.approx(1.0, abs=0.1)
    assert wrap_angle(state.robot.pose.heading - before.heading) * 15 == pytest.approx(5.0, abs=0.2)


def test_the_tyres_limit_what_a_command_achieves(physics):
    state = in_the_open()
    WORLD.advance(physics, state, 1.5, 0)
    assert 0.3 < state.robot.forward_speed < 0.87 * 9.81 / 15
    for _ in range(6):
        WORLD.advance(physics, state, 1.5, 0)
    assert state.robot.forward_speed == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize(
    ("speed", "turn"), [(0, 0), (0.3, 0), (-0.5, 0), (1.5, 0), (0, 8), (1.0, 5.0), (0.02, 0)]
)
@pytest.mark.parametrize("stop", [(0, 0), (1e-4, -0.005)])
def test_a_robot_is_still_half_a_second_after_it_is_told_to_stop(physics, speed, turn, stop):
    state = in_the_open(0.7)
    for command in [(speed, turn)] * 11 + [stop] * 7:
        WORLD.advance(physics, state, *command)
    stopped = state.robot
    for _ in range(30):
        WORLD.advance(physics, state, *stop)
        assert (state.robot.position, state.robot.orientation) == (
            stopped.position,
            stopped.orientation,
        )
    assert (state.robot.velocity, state.robot.wheel_turns) == ((0, 0, 0), (0, 0))
    for _ in range(30):
        WORLD.advance(physics, state, 0.004, 0)
    assert stopped.pose.relative(*state.robot.pose[:2])[0] == pytest.approx(0.008, abs=0.002)


def test_a_frame_in_one_step_is_the_same_as_a_step_for_each_tick(physics):
    random, robot = np.random.default_rng(0), in_the_open().robot
    physics.surround_with([])
    for speed, turn in (random.uniform(-1, 1, (60, 2)) * (1.5, 8)).tolist():
        outcomes = []
        for ticks in (1, TICKS):
            physics.drive(robot, speed, turn, ticks)
            for _ in range(TICKS // ticks):
                physics.step()
            outcomes.append(physics.robot.read_state())
        robot = outcomes[0]
        assert robot == outcomes[1]


def test_without_grip_the_robot_goes_nowhere():
    physics = Physics()
    physics._bullet.changeDynamics(0, -1, lateralFriction=0)
    state = in_the_open()
    for _ in range(15):
        WORLD.advance(physics, state, 1.0, 0)
    assert state.robot.pose.x == pytest.approx(20, abs=0.005)
    assert min(state.robot.wheel_speeds) > 30


def test_each_seed_draws_plates_and_a_start_within_bounds():
    states = [drawn(seed) for seed in range(200)]
    plates = [plate for state in states for plate in state.plates.values()]
    assert all(re.fullmatch(r"[A-Z]{2}\d{2}", plate) for plate in plates)
    assert len(set("".join(plates))) == 36
    shifts = abs(np.array([state.robot.pose for state in states]) - (0, -0.85, -math.pi / 2)).max(
        axis=0
    )
    assert shifts / (0.01, 0.01, math.radians(3)) == pytest.approx(0.98, abs=0.02)
    assert 0.08 < np.mean([bool(state.traffic.poses[0, 3]) for state in states]) < 0.25


def test_pedestrians_cross_turn_and_wait():
    for walker in (0, 1):
        traffic = drawn(1).traffic
        poses = [(traffic.advance(1), traffic.pose(walker))[1] for _ in range(3600)]
        assert (min(abs(p.x) for p in poses), max(abs(p.x) for p in poses)) == pytest.approx(
            (1.0, 1.44)
        )
        doings = [
            "walk"
            if abs(a.x - b.x) > 1e-9
            else "turn"
            if abs(wrap_angle(a.heading - b.heading)) > 1e-9
            else "wait"
            for a, b in pairwise(poses)
        ]
        spells = [(doing, len(list(steps)) / 60) for doing, steps in groupby(doings)][1:-1]
        for doing, shortest, longest in (
            ("walk", 0.44, 0.88),
            ("turn", math.pi / 2, math.pi / 2),
            ("wait", 1.0, 2.5),
        ):
            times = [seconds for what, seconds in spells if what == doing]
            assert len(times) > 8
            assert shortest - 0.04 < min(times) <= max(times) < longest + 0.04


def test_the_truck_goes_clockwise_with_a_new_speed_at_each_corner():
    traffic, turned, speeds = drawn(2).traffic, 0.0, set()
    while turned > -2 * math.tau:
        before = traffic.pose(2)
        traffic.advance(1)
        x, y, heading = traffic.pose(2)
        turned += wrap_angle(heading - before.heading)
        speeds.add(round(math.hypot(*traffic.velocity(2)), 9))
        assert 0.299 < math.dist(before[:2], (x, y)) * 60 < 0.901
        assert 0.55 < max(abs(x), abs(y)) < 0.621
    assert len(speeds) in (9, 10)
