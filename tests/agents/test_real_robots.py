"""`scripted` and `explorer` with a delay, wrong gains, and wheels that skid or tip."""

import math
from dataclasses import replace

import numpy as np
import pytest

from platepatrol import Drivetrain, Robot, Settings, load_robot
from platepatrol.agents.driving.odometry import MAX_DELAY, CommandLog, Response
from platepatrol.agents.explorer import ExplorerAgent
from platepatrol.agents.scripted import ScriptedAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.core.geometry import Pose

FRAME = 1 / 15


def drive(agent, seconds, **settings):
    """Returns the result after that time, and the most radians by which the robot leaned."""
    with EnvCache(Settings(**settings)) as envs:
        episode, lean = Episode(envs, LocalContestant(lambda: agent), "", 0), 0.0
        for observation in episode.frames():
            lean = max(lean, 2 * math.hypot(*episode.env.state.robot.orientation[:2]))
            if observation["time"] > seconds:
                break
        return episode.result(), lean


def test_scripted_races_the_original_course_two_frames_late():
    agent = ScriptedAgent()
    result, lean = drive(agent, 30, track="ubc-2020", latency=0.133)
    assert (result.is_perfect, result.status, agent.is_clear) == (True, "finished", True)
    assert result.time < 19
    assert lean < 0.03
    assert agent.driver.motion.braking > 1.8
    assert agent.localiser.response[:3] == pytest.approx((0.133, 1, 0.84), abs=0.02)


@pytest.mark.parametrize(
    ("latency", "speed_gain", "turn_gain"), [(0.05, 1.1, 1.1), (0.25, 0.9, 0.7)]
)
def test_the_delay_and_the_gains_are_found_by_driving(latency, speed_gain, turn_gain):
    class Untrue(ScriptedAgent):
        def act(self, observation):
            asked = super().act(observation)
            return replace(asked, speed=speed_gain * asked.speed, turn=turn_gain * asked.turn)

    result, _ = drive(agent := Untrue(), 6, latency=latency, traffic=False)
    assert result.penalties == []
    found = agent.localiser.response
    assert found.delay == pytest.approx(latency, abs=0.025)
    assert found[1:3] == pytest.approx((speed_gain, turn_gain), abs=0.04)


def test_a_robot_that_slides_slows_for_bends():
    agent = ScriptedAgent()
    result, _ = drive(agent, 6, robot=Robot(drive=Drivetrain(wheelbase=0.08)), traffic=False)
    assert result.penalties == []
    assert agent.driver.motion.corner_speed < 0.9


def test_a_robot_that_is_seen_to_tip_brakes_more_gently():
    nose_heavy = replace(load_robot("ubc-2020"), mass_ahead=0.016, mass_above=0.01)
    result, lean = drive(agent := ScriptedAgent(), 4, robot=nose_heavy, traffic=False)
    assert result.penalties == []
    assert 0.03 < lean < 0.2
    assert agent.driver.motion.braking < 1.8  # it began at 1.84


def test_the_explorer_drives_the_original_robot_late_and_stays_upright(tmp_path):
    (tmp_path / "town").write_text("+-P-+\n|   |\n+   X\n|   |\n+->-+")
    settings = {"robot": "ubc-2020", "theme": "gazebo", "latency": 0.133}
    result, lean = drive(ExplorerAgent(), 30, track=tmp_path / "town", **settings)
    assert (result.is_perfect, result.status) == (True, "finished")
    assert lean < 0.05


@pytest.mark.parametrize("delay", np.linspace(0, MAX_DELAY, 13))
def test_each_command_has_either_acted_or_is_still_on_its_way(delay):
    speeds = np.random.default_rng(0).uniform(0, 1.5, 20).tolist()
    log, travelled = CommandLog(FRAME), 0.0
    for speed in speeds:
        log.add(speed, 0.0)
        travelled += log.at(delay)[0] * FRAME
    ahead = log.pose_after(Pose(travelled, 0.0, 0.0), Response(delay, 1.0, 1.0, 0.0))
    assert ahead == pytest.approx((sum(speeds) * FRAME, 0, 0), abs=1e-9)
