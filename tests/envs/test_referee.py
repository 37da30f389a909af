"""Every rule, made to happen in the world."""

import copy
import math
from functools import partial

import numpy as np
import pytest

from platepatrol import Command
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from tests.helpers import follow, hold, kinds, report

EAST, NORTH, WEST, SOUTH = 0.0, math.pi / 2, math.pi, -math.pi / 2
BEFORE_P2 = (0.2, -1.24, EAST)
ANTICLOCKWISE = [(0, -1.24), (1.24, -1.24), (1.24, 1.24), (-1.24, 1.24), (-1.24, -1.24), (0, -1.24)]


def start(env, pose, seed=0):
    env.reset(seed=seed, options={"start": pose})
    return env.state.plates


def test_a_right_plate_scores_once_whatever_its_case_and_spaces(env):
    plate = start(env, BEFORE_P2)[2]
    assert report(env, 2, f" {plate[:2].lower()} {plate[2:]}\n") == 6
    assert report(env, 2, plate) == 0
    assert kinds(env) == ["plate_right"]


def test_an_inner_plate_scores_eight(empty_env):
    assert report(empty_env, 7, start(empty_env, (-0.62, -0.4, NORTH))[7]) == 8


def test_the_last_report_counts(env):
    plate = start(env, BEFORE_P2)[2]
    assert [report(env, 2, text) for text in (plate, "ZZ99", plate)] == [6, -6, 6]
    assert [event.time for event in env.referee.sheet.events] == [0, 1 / 15, 2 / 15]


@pytest.mark.parametrize(
    ("stall", "text", "kind"),
    [
        *((2, text, "malformed_plate") for text in ("", "AB1", "AB123", "12AB", "É?12", "AB-12")),
        *((stall, "AB12", "unknown_stall") for stall in (0, -1, 9, 99, 10**30)),
    ],
)
def test_a_bad_report_is_logged_and_changes_nothing(env, stall, text, kind):
    report(env, 2, start(env, BEFORE_P2)[2])
    action = Command(report=(stall, text)).to_action()
    _, reward, terminated, _, info = env.step(action)
    assert action in env.action_space
    assert (reward, terminated, info["score"], kinds(env)[-1]) == (0, False, 6, kind)


@pytest.mark.parametrize(
    "pose",
    [
        pytest.param((-0.12, -1.24, EAST), id="too far"),
        pytest.param((0.2, -1.24, WEST), id="out of view"),
        pytest.param((0.95, -1.24, WEST), id="from behind"),
    ],
)
def test_a_panel_must_have_been_seen(env, pose):
    assert report(env, 2, start(env, pose)[2]) == 0
    assert kinds(env) == ["plate_unseen"]


def test_a_panel_is_seen_only_where_the_picture_shows_its_plate(full_env):
    """The margins allow for things that hide a part of it, or do not fill their boxes."""
    random, verdicts = np.random.default_rng(0), []
    for seed in range(500):
        stall = full_env.track.stalls[6 + seed % 2]  # the inner two, with most to hide them
        place = stall.panel.point_at(random.uniform(0.25, 0.55), random.uniform(-0.35, 0.35))
        heading = math.atan2(stall.panel.y - place[1], stall.panel.x - place[0])
        start(full_env, (*place, heading), seed)
        x, y = full_env.stage.camera().project(np.array([*stall.panel[:2], 0.02])).astype(int)
        name = full_env.stage.scene.names[full_env.camera_view().ids[y, x]]
        verdicts.append((name.split()[0], stall.number in full_env.seen_stalls))
    hidden = [(name, is_seen) for name, is_seen in verdicts if name != "panel"]
    assert {name for name, _ in hidden} == {"truck", "tree"}
    assert np.mean([is_seen for _, is_seen in hidden]) < 0.1
    assert np.mean([is_seen for name, is_seen in verdicts if name == "panel"]) > 0.9


def test_an_early_report_does_not_ripen_but_a_seen_panel_stays_seen(env):
    plate = start(env, (-0.3, -1.24, EAST))[2]
    assert report(env, 2, plate) + hold(env, 40, 0.5) == 0
    assert env.state.robot.pose.x > 0.9
    assert report(env, 2, plate) == 6


@pytest.mark.parametrize(("way", "heading"), [(1, EAST), (-1, WEST)])
def test_a_lap_scores_once_either_way_round(empty_env, way, heading):
    start(empty_env, (0, -1.24, heading))
    follow(empty_env, ANTICLOCKWISE[::way])
    (lap,) = empty_env.referee.sheet.events
    assert (lap.kind, lap.points) == ("lap", 5)
    assert lap.x == pytest.approx(-0.31 * way, abs=0.07), "on crossing the sixteenth line"
    follow(empty_env, ANTICLOCKWISE[::way])
    assert empty_env.referee.sheet.score == 5


def test_crossing_back_undoes_a_line(empty_env):
    start(empty_env, (0.2, -1.24, EAST))
    for _ in range(17):
        hold(empty_env, 9, 0.4)
        assert empty_env.state.robot.pose.x > 0.31
        hold(empty_env, 9, -0.4)
    follow(empty_env, [*ANTICLOCKWISE[:-1], (-0.4, -1.24)])
    assert kinds(empty_env) == []
    hold(empty_env, 8, 0.4)
    assert kinds(empty_env) == ["lap"]


def test_a_short_cut_through_the_inner_loop_breaks_the_lap(empty_env):
    start(empty_env, (0, -1.24, EAST))
    cut = [(1.24, 0), (0.62, 0), (0.62, 0.62), (0, 0.62), (0, 1.24)]
    follow(empty_env, [*ANTICLOCKWISE[:2], *cut, *ANTICLOCKWISE[3:5], (1.24, -1.24), (1.24, 0.5)])
    assert kinds(empty_env) == [], "seventeen lines, but not one after another"


@pytest.mark.parametrize("seed", range(8))
def test_a_pedestrian_costs_ten_once_and_then_walks_round_a_robot_that_stays(env, seed):
    place = np.random.default_rng(seed).uniform((1.18, 0.56, -math.pi), (1.3, 0.68, math.pi))
    start(env, place, seed)
    path = []
    for _ in range(300):
        hold(env, 1)
        path.append(env.state.traffic.pose(1)[:2])
    assert kinds(env) == ["pedestrian"]
    assert max(map(math.dist, path, path[1:])) < 1.21 / 15, "with no jump"
    late = np.array(path[120:])
    assert late[:, 0].min() < 1.07 and late[:, 0].max() > 1.4, "from kerb to kerb"
    assert np.linalg.norm(late - env.state.robot.pose[:2], axis=1).min() > 0.13
    assert math.dist(place[:2], env.state.robot.pose[:2]) < 0.03, "without shoving the robot"


@pytest.mark.parametrize("speed", [0.1, 0.4, 1.0])
def test_a_pedestrian_who_is_pushed_gets_clear_and_is_soon_back_on_time(env, speed):
    start(env, (1.24, 0.2, NORTH))
    walker = partial(env.state.traffic.pose, 1)
    while abs(walker().x - 1.24) > 0.04:
        hold(env, 1)
    undisturbed, began = copy.deepcopy(env.state.traffic), env.state.frame
    env.state.arrays.place_robot(0, (walker().x, 0.62 - 0.084, NORTH))
    while env.state.robot.pose.y < 0.95:
        hold(env, 1, speed)
        assert env.state.frame - began < 15 + 0.45 / speed * 15, "the robot is not held up"
    hold(env, 15)
    undisturbed.advance(4 * (env.state.frame - began))
    assert (walker(), env.state.traffic.movers["is_detouring"].any()) == (
        undisturbed.pose(1),
        False,
    )
    assert kinds(env) == ["pedestrian"]


def test_the_truck_holds_still_only_while_touching(env):
    meet_truck(env, math.pi, 0.0)
    hold(env, 5, 0.1)
    held_at = env.state.traffic.pose(2)
    hold(env, 20, 0.1)
    assert math.dist(env.state.traffic.pose(2)[:2], held_at[:2]) < 0.02
    hold(env, 8, -0.5)
    assert math.dist(env.state.traffic.pose(2)[:2], held_at[:2]) > 0.1


def test_a_parked_car_costs_five_for_each_incident_and_does_not_move(env):
    start(env, (0.631, -1.22, NORTH))
    assert hold(env, 45, 0.3) == -5
    _, y, z = env.state.robot.position
    assert (y, z) == pytest.approx((-1.041 - 0.05 - 0.065, 0.03), abs=0.003), (
        "stopped, and not climbing"
    )
    assert hold(env, 3, -0.2) + hold(env, 8, 0.3) == 0, "back within a second"
    assert hold(env, 3, -0.2) + hold(env, 15) + hold(env, 8, 0.3) == -5


def meet_truck(env, heading_difference, speed, ahead=0.2):
    """Stand on a straight in the truck's way, and drive until just after it arrives."""
    start(env, BEFORE_P2)
    truck = partial(env.state.traffic.pose, 2)
    while not (truck().y < -0.61 and 0.3 < truck().x < 0.4):
        hold(env, 1)
    pose = Pose(*truck().point_at(ahead), truck().heading + heading_difference)
    env.state.arrays.place_robot(0, pose)
    lost = hold(env, 6, speed)
    assert math.dist(truck()[:2], env.state.robot.pose[:2]) < 0.2, "they met"
    return lost


@pytest.mark.parametrize(
    ("heading_difference", "speed", "points"),
    [
        pytest.param(0.0, 0.0, 0, id="hit from behind"),
        pytest.param(0.5, 0.05, 0, id="from behind at 29 degrees"),
        pytest.param(0.0, -0.2, -5, id="reversing"),
        pytest.param(1.0, 0.0, -5, id="from behind at 57 degrees"),
        pytest.param(math.pi / 2, 0.0, -5, id="from the side"),
        pytest.param(math.pi, 0.0, -5, id="head on"),
    ],
)
def test_the_truck_costs_five_unless_it_hits_the_rear(env, heading_difference, speed, points):
    assert meet_truck(env, heading_difference, speed) == points


def test_running_into_the_trucks_rear_costs_five(env):
    assert meet_truck(env, 0.0, 1.5, ahead=-0.1) == -5


def test_two_wheel_points_inside_the_lines_are_enough(env):
    start(env, (0.0, -1.24 - 0.18, EAST))
    assert hold(env, 5) == 0
    start(env, (0.0, -1.24 - 0.18, EAST + 0.3))
    assert hold(env, 5) == -2


def test_a_bay_is_road(env):
    start(env, (0.0, -1.24, EAST))
    assert env.track.is_road(0.5, -0.97)
    assert not env.track.is_road(0.45, -0.97)


def test_staying_off_the_road_costs_two_every_two_seconds(env):
    start(env, (0.15, 0.15, EAST))
    assert hold(env, 70) == -6
    assert [event.time for event in env.referee.sheet.events] == pytest.approx(
        [1 / 15, 31 / 15, 61 / 15]
    )


def test_an_off_road_incident_ends_after_a_second_on_the_road(env):
    start(env, (0.0, -1.37, SOUTH))
    assert hold(env, 4, 0.2) + hold(env, 6, -0.2) + hold(env, 6, 0.2) == -2
    assert hold(env, 6, -0.2) + hold(env, 15) + hold(env, 6, 0.2) == -2


def test_finishing_counts_its_own_report_and_nothing_scores_afterwards(env):
    plate = start(env, BEFORE_P2)[2]
    assert env.step(Command(report=(2, plate), finished=True).to_action())[1:4] == (6, True, False)
    assert env.step(Command(1.0, report=(2, "ZZ99")).to_action())[1:4] == (0, True, False)
    assert env.state.time == 0


def test_the_time_limit_truncates(empty_env):
    plate = start(empty_env, BEFORE_P2)[2]
    hold(empty_env, 3598)
    assert empty_env.step(Command().to_action())[2:4] == (False, False)
    observation, _, terminated, truncated, _ = empty_env.step(Command().to_action())
    assert (observation["time"], terminated, truncated) == (240, False, True)
    assert report(empty_env, 2, plate) == 0


def test_rewards_add_up_to_the_events_for_any_driving(env):
    for seed in range(5):
        env.reset(seed=seed)
        random = np.random.default_rng(seed)
        total = sum(hold(env, 10, *random.uniform((-0.5, -4), (1.5, 4))) for _ in range(20))
        assert total == sum(event.points for event in env.referee.sheet.events) < 0


@pytest.mark.parametrize(
    "change",
    [
        {"drive": [np.nan, 0]},
        {"drive": [0]},
        {"drive": "up"},
        {"report": [1, 2]},
        {"report": [1, 99, 0, 0, 0]},
        {"extra": 1},
    ],
)
def test_an_action_outside_the_space_is_refused(env, change):
    env.reset(seed=0)
    with pytest.raises(InputError):
        env.step(Command().to_action() | change)
