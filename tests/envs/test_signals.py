"""The rules for lights, stop signs and cones."""

import math

import numpy as np
import pytest

from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.worlds.props.signs import LIT
from platepatrol.envs.worlds.tracks.file import parse_track, track_text
from tests.helpers import hold, kinds

TOWN = parse_track(track_text("signs", "+-+-L-C-+\n|   |   |\n+   +   +\n|   |   |\n+->-S-+-+"))
BEFORE_LIGHT, BEFORE_SIGN = (-0.36, 0.62, 0.0), (-0.36, -0.62, 0.0)


@pytest.fixture(scope="module")
def town():
    with PlatePatrolEnv((320, 180), track=TOWN) as env:
        yield env


def lamp_shown(env):
    view = env.camera_view()
    entities = env.model.entities
    facing_west = (n for n in env.model.indices("light") if entities[n].pose.heading == math.pi)
    name = env.track.names[next(facing_west)]
    colours = {
        tuple(c) for c in view.colour[view.ids == env.stage.scene.names.index(name)].tolist()
    }
    (lamp,) = (lamp.name for lamp, colour in LIT.items() if colour in colours)
    return lamp


def test_only_crossing_on_the_red_that_is_shown_costs_two(town):
    outcomes = set()
    for seed in range(40):
        town.reset(seed=seed, options={"start": BEFORE_LIGHT})
        while town.state.robot.pose.x < -0.275:
            lost = hold(town, 1, 0.4)
        outcomes.add((lamp_shown(town), lost, *kinds(town)))
        assert hold(town, 15, 0.4) == 0, "leaving is free, whatever the light does"
    assert outcomes == {("GREEN", 0), ("AMBER", 0), ("RED", -2, "red_light")}


@pytest.mark.parametrize(
    ("start", "frames", "points"),
    [(BEFORE_SIGN, 15, 0), (BEFORE_SIGN, 14, -2), ((-0.6, -0.62, 0.0), 30, -2)],
    ids=["a second", "too short", "too far back"],
)
def test_a_stop_sign_needs_a_halt_of_a_second_at_its_line(town, start, frames, points):
    town.reset(seed=0, options={"start": start})
    assert hold(town, frames) + hold(town, 20, 0.4) == points
    assert kinds(town) == ["stop_sign"] * (points < 0)


def test_a_halt_serves_once(town):
    town.reset(seed=0, options={"start": BEFORE_SIGN})
    assert hold(town, 16) + hold(town, 8, 0.3) + hold(town, 9, -0.3) == 0
    assert hold(town, 10, 0.3) == -2


@pytest.mark.parametrize(("swerve", "points"), [(0.0, -2), (0.05, 0)])
def test_a_cone_must_be_driven_round(town, swerve, points):
    ((x, y),) = TOWN.cones
    town.reset(seed=0, options={"start": (x - 0.25, 0.62 - math.copysign(swerve, y - 0.62), 0)})
    assert hold(town, 20, 0.3) == points
    assert np.isin(kinds(town), ["cone"]).all()
