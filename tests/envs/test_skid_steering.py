"""The `ubc-2020` robot, against figures that were measured in Gazebo."""

import math

import msgspec
import numpy as np
import pytest

from platepatrol import Drivetrain, Entity, Model, Robot, State, load_robot, load_theme, load_track
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose, axes_of
from platepatrol.envs.engine.model import World
from platepatrol.envs.engine.physics.bullet import BulletPhysics
from platepatrol.envs.worlds.ground import PavedField
from platepatrol.envs.worlds.robots import parse_robot, robot_text

UBC, PLAIN = load_robot("ubc-2020"), load_track("plain")
STOP = 0.0, 0.0


@pytest.fixture(scope="module")
def drive():
    """Gives the robot's state at the start, and after each of some commands."""
    physics = BulletPhysics()

    def states(commands, start=(0, 0, 0), robot=UBC, world=PLAIN):
        state = State(Model(world, robot, load_theme(), (32, 18)))
        state.place_robot(0, start)
        passed = [state.robot_state(0)]
        for command in commands:
            physics.step(state, [command])
            passed.append(state.robot_state(0))
        return passed

    yield states
    physics.close()


def pitches(states):
    """In radians, nose down."""
    return np.array([-math.asin(axes_of(state.orientation)[0][2]) for state in states])


def turned(states):
    headings = np.unwrap([state.pose.heading for state in states])
    return headings[-1] - headings[0]


def upright(state):
    return axes_of(state.orientation)[2][2]


@pytest.mark.parametrize(
    ("speed", "turn", "ratio", "within"),
    [
        (0, 0.05, 0.66, 0.015),
        (0, 0.2, 0.742, 0.01),
        (0, 0.5, 0.815, 0.005),
        (0, 1, 0.845, 0.01),
        (0, 3, 0.835, 0.01),
        (0.22, 0.4, 0.804, 0.005),
        (0.18, 0.57, 0.821, 0.005),
        (0.15, 1, 0.843, 0.01),
        (0.3, 1.5, 0.832, 0.005),
        (0.4, 3, 0.834, 0.01),
    ],
)
def test_it_turns_by_gazebos_fraction_of_what_is_asked(drive, speed, turn, ratio, within):
    left, right = (turned(drive([(speed, side * turn)] * 30)) for side in (1, -1))
    assert left / (2 * turn) == pytest.approx(ratio, abs=within)
    assert -right == pytest.approx(left, rel=0.01)


@pytest.mark.parametrize(
    ("command", "end"), [((0, 1), (0.0275, -0.027)), ((0.18, 0.57), (0.316, 0.135))]
)
def test_its_tail_slides_outwards_as_in_gazebo(drive, command, end):
    assert drive([command] * 30)[-1].pose[:2] == pytest.approx(end, abs=0.005)


@pytest.mark.parametrize("start", [Pose(0, 0, 0.5), Pose(2, -1, math.pi / 4), Pose(-1, 3, -2.8)])
def test_it_drives_the_same_from_any_pose(drive, start):
    commands = np.random.default_rng(0).uniform((0.1, -3), (0.25, 3), (15, 2)).repeat(4, 0).tolist()
    usual, other = drive(commands), drive(commands, start)
    assert start.relative(*other[-1].pose[:2]) == pytest.approx(usual[-1].pose[:2], abs=0.003)
    assert turned(other) == pytest.approx(turned(usual), abs=0.01)


@pytest.mark.parametrize(("speed", "rears", "dives"), [(0.2, 0.0, 0.07), (0.5, -0.1, 0.61)])
def test_it_rears_when_it_starts_and_dives_when_it_stops(drive, speed, rears, dives):
    pitch = pitches(drive([(speed, 0)] * 22 + [STOP] * 23))
    assert pitch[:22].min() == pytest.approx(rears, abs=0.02)
    assert pitch[22:].max() == pytest.approx(dives, rel=0.15)
    assert pitch[[22, -1]] == pytest.approx(0, abs=0.001)


def test_it_falls_over_on_a_step_to_full_speed_and_lies_there(drive):
    states = drive([(1, 0)] * 30 + [(1, 3)] * 30)
    assert pitches(states[:8]).min() == pytest.approx(-0.58, abs=0.06)
    assert upright(states[30]) == pytest.approx(-1, abs=0.001)
    assert states[30].pose.x == pytest.approx(0.84, abs=0.15)
    assert math.dist(states[30].position, states[-1].position) < 0.005


def test_it_stays_level_if_it_gains_speed_gently(drive):
    states = drive([(speed, 0) for speed in np.linspace(0, 1, 16)] + [(1, 0)] * 5)
    assert abs(pitches(states)).max() < 0.005
    assert states[-1].forward_speed == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("command", [STOP, (0.3, 0), (0.5, 0), (-0.3, 1), (0, 3), (1, 0)])
def test_it_comes_to_rest_when_it_is_told_to_stop(drive, command):
    states = drive([command] * 25 + [STOP] * 45, (0, 0, 0.7))
    assert all(state == states[-1] for state in states[-20:])
    assert states[-1].velocity == (0, 0, 0)


@pytest.mark.parametrize("heading", [0, math.pi])
def test_it_does_not_fall_asleep_with_two_wheels_in_the_air(drive, heading):
    for speed in np.linspace(0.1, 0.5, 9):
        states = drive([(speed, 0)] * 10 + [STOP] * 30, (0, 0, heading))
        assert (states[-1].velocity, abs(pitches(states)[-1]) < 0.001) == ((0, 0, 0), True)


@pytest.mark.parametrize("heading", [0, 0.4, -0.9])
@pytest.mark.parametrize("height", [0.08, 0.5])
def test_it_pushes_against_a_car_or_a_wall_and_can_back_away(drive, heading, height):
    class Block(Entity):
        size = 0.1, 3, height

    world = World()
    world.terrain, world.entities = PavedField(4), [Block(0.25, 0)]
    states = drive([(0.2, 0)] * 60 + [(-0.2, 0)] * 20, (0, 0, heading), world=world)
    assert 0.09 < max(state.pose.x for state in states) < 0.2 - 0.05
    assert min(map(upright, states)) > 0.95
    assert states[-1].forward_speed == pytest.approx(-0.2, abs=0.01)


def test_it_climbs_a_hill_that_lies_at_an_angle_to_it(drive):
    hill = World()
    hill.terrain, hill.entities = PavedField(4), []
    hill.terrain.heights = np.array([[0, 0, 0, 0.1, 0.2]] * 3)
    last = drive([(0.2, 0)] * 75, (-0.2, 0, 0.6), world=hill)[-1]
    assert last.pose[:2] == pytest.approx((-0.2 + math.cos(0.6), math.sin(0.6)), abs=0.05)
    assert last.position[2] == pytest.approx(0.1 * last.pose.x + UBC.centre_height, abs=0.003)


def test_a_copy_under_another_name_is_saved_whole_and_drives_the_same(drive):
    fields = msgspec.to_builtins(UBC) | {"name": "twin"}
    twin = parse_robot(robot_text(msgspec.convert(fields, Robot)), latency=0.0)
    commands = [(0.4, 0.3)] * 10 + [STOP] * 5
    assert twin.name == "twin"
    assert drive(commands, robot=twin) == drive(commands)


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        (Robot, "clearance", 0.08),
        (Robot, "mass_ahead", math.nan),
        (Robot, "mass_above", "high"),
        (Robot, "inertia", (1, 1)),
        (Robot, "inertia", (0.001, 0.001, 0.003)),
        (Drivetrain, "sideways_grip", 1.5),
        (Drivetrain, "contact_spacing", 0),
        (Drivetrain, "wheel_inertia", -1),
        (Drivetrain, "slow_turn_loss", 27),
        (Drivetrain, "slow_turn", 0),
    ],
)
def test_a_field_that_makes_no_sense_is_named(kind, field, value):
    with pytest.raises(InputError, match=f"^{field} must be"):
        kind(**{field: value})
