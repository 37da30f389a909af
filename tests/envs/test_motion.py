import math
import re
from itertools import groupby, pairwise

import numpy as np
import pytest

from platepatrol import Drivetrain, Entity, Model, Robot, State, load_robot, load_theme, load_track
from platepatrol.core.clock import TICKS
from platepatrol.core.geometry import wrap_angle
from platepatrol.envs.adapter.truth import Truth
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import World
from platepatrol.envs.engine.physics.bullet import BulletPhysics
from platepatrol.envs.worlds.ground import PavedField


def model_of(world, robot="patrol", latency=None):
    return Model(world, load_robot(robot, latency), load_theme(), (32, 18))


CLASSIC, PLAIN = model_of(load_track("classic")), load_track("plain")


@pytest.fixture(scope="module")
def physics():
    physics = BulletPhysics()
    yield physics
    physics.close()


def drawn(seed, model=CLASSIC):
    state = State(model)
    state.reset(0, np.random.default_rng(seed))
    return Truth(state)


def in_the_open(heading=0.0, robot="patrol", latency=None, world=PLAIN):
    state = drawn(0, model_of(world, robot, latency))
    state.arrays.place_robot(0, (0, 0, heading))
    return state


def advance(physics, state, speed, turn, frames=1):
    for _ in range(frames):
        physics.step(state.arrays, [(speed, turn)])


@pytest.mark.parametrize("heading", [0, 0.7, 2, -2.5])
def test_the_robot_holds_a_fast_corner_on_any_heading(physics, heading):
    state = in_the_open(heading)
    for speed, turn in [(0.3, 0), (0.6, 0), (0.9, 0), *[(1.0, 5.0)] * 20]:
        before = state.robot.pose
        advance(physics, state, speed, turn)
    assert math.dist(before[:2], state.robot.pose[:2]) * 15 == pytest.approx(1.0, abs=0.1)
    assert wrap_angle(state.robot.pose.heading - before.heading) * 15 == pytest.approx(5.0, abs=0.2)


def test_the_tyres_limit_what_a_command_achieves(physics):
    state = in_the_open()
    advance(physics, state, 1.5, 0)
    assert 0.3 < state.robot.forward_speed < 0.87 * 9.81 / 15
    for _ in range(6):
        advance(physics, state, 1.5, 0)
    assert state.robot.forward_speed == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize(
    ("speed", "turn"), [(0, 0), (0.3, 0), (-0.5, 0), (1.5, 0), (0, 8), (1.0, 5.0), (0.02, 0)]
)
@pytest.mark.parametrize("stop", [(0, 0), (1e-4, -0.005)])
def test_a_robot_is_still_half_a_second_after_it_is_told_to_stop(physics, speed, turn, stop):
    state = in_the_open(0.7)
    for command in [(speed, turn)] * 11 + [stop] * 7:
        advance(physics, state, *command)
    stopped = state.robot
    for _ in range(30):
        advance(physics, state, *stop)
        assert (state.robot.position, state.robot.orientation) == (
            stopped.position,
            stopped.orientation,
        )
    assert (state.robot.velocity, state.robot.wheel_turns) == ((0, 0, 0), (0, 0))
    for _ in range(30):
        advance(physics, state, 0.004, 0)
    assert stopped.pose.relative(*state.robot.pose[:2])[0] == pytest.approx(0.008, abs=0.002)


def test_a_frame_in_one_step_is_the_same_as_a_step_for_each_tick(physics):
    class Watched(Entity):
        """Always within reach and never touched, so that contacts are looked for at each tick."""

        size = 30, 30, 0.01

    class UnderARoof(PavedField):
        def height_at(self, x, y):
            return 1.0 * (x == 0.123)

    roofed = World()
    roofed.terrain, roofed.entities = UnderARoof(12), [Watched(0.123, 0)]
    whole, ticked = in_the_open(), in_the_open(world=roofed)
    for command in (np.random.default_rng(0).uniform(-1, 1, (60, 2)) * (1.5, 8)).tolist():
        ticks = []
        for state in (whole, ticked):
            advance(physics, state, *command)
            ticks.append(physics._bullet.client.getPhysicsEngineParameters()["numSubSteps"])
        assert (whole.robot, ticks) == (ticked.robot, [TICKS, 1])


def test_without_grip_the_robot_goes_nowhere(physics):
    state = in_the_open(robot=Robot(drive=Drivetrain(friction=0)))
    advance(physics, state, 1.0, 0, 15)
    assert state.robot.pose.x == pytest.approx(0, abs=0.005)
    assert min(state.robot.wheel_speeds[:2]) > 30


@pytest.mark.parametrize("frames", [1, 2, 7])
def test_a_latency_of_whole_frames_is_the_same_drive_later(physics, frames):
    prompt, late = in_the_open(), in_the_open(latency=round(frames / 15, 3))
    commands = (np.random.default_rng(frames).uniform(-1, 1, (30, 2)) * (1.5, 8)).tolist()
    for now, earlier in zip(commands, [(0, 0)] * frames + commands, strict=False):
        advance(physics, prompt, *earlier)
        advance(physics, late, *now)
        assert late.robot == prompt.robot
    assert late.robot.pose != (0, 0, 0)


def test_a_latency_within_a_frame_loses_that_much_distance(physics):
    def distance(ticks):
        state = in_the_open(latency=ticks / 60)
        advance(physics, state, 0.3, 0, 15)
        return state.robot.pose.x

    assert -np.diff([distance(ticks) for ticks in range(7)]) == pytest.approx([0.005] * 6, abs=6e-4)


@pytest.mark.parametrize("seed", range(30))
def test_any_sensible_robot_drives_and_turns_as_it_is_told(physics, seed):
    random = np.random.default_rng(seed)
    length, width, height = (
        Robot.size * random.uniform(0.85, 1.2, 3) * (scale := random.uniform(0.6, 4))
    )
    mass, radius, has_four = 0.85 * scale**2, height * random.uniform(0.3, 0.5), seed % 3 == 0
    drive = Drivetrain(
        wheel_radius=radius,
        wheel_spacing=width + 0.03,
        wheelbase=0.55 * length * has_four,
        torque=7 * mass * radius,
    )
    robot = Robot(size=(length, width, height), mass=mass, drive=drive, max_speed=3)
    state = in_the_open(robot=robot)
    for speed in np.linspace(0.1, 1.6, 16):
        advance(physics, state, speed, 0)
    advance(physics, state, 1.6, 0, 4)
    assert state.robot.forward_speed == pytest.approx(1.6, abs=0.05)
    for speed in np.linspace(1.5, 0.3, 13):
        advance(physics, state, speed, 0)
    advance(physics, state, 0.3, 1.5, 15)
    turn = state.robot.angular_velocity[2]
    assert 0.6 < turn < 1.5 if has_four else turn == pytest.approx(1.5, abs=0.1), "four wheels skid"
    assert state.robot.position[2] == pytest.approx(robot.centre_height, abs=0.003)


def test_the_robot_climbs_a_terrains_heights_and_entities_stand_on_them(physics):
    hill = World()
    hill.terrain, hill.entities = PavedField(4), [Entity(1.5, 0.0)]
    hill.terrain.heights = np.array([[0, 0, 0, 0.1, 0.2]] * 3)
    state = in_the_open(world=hill)
    state.arrays.place_robot(0, (0.3, 0, 0))
    advance(physics, state, 0.5, 0, 60)
    x, _, z = state.robot.position
    assert (x, z) == pytest.approx((1.5 - 0.025 - 0.065, 0.1 * x + 0.03), abs=0.01)
    assert state.arrays.has_touched("prop")
    assert Graphics(state.arrays.model).scene.poses[-2, 2] == pytest.approx(0.15)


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
