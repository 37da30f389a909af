"""The shipped agents on robots other than `patrol`."""

import numpy as np
import pytest

from platepatrol import Briefing, Drivetrain, Mount, Robot, Settings, run_episode
from platepatrol.agents.oracle import OracleAgent
from platepatrol.agents.scripted import ScriptedAgent
from platepatrol.agents.starter import MyAgent
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv

ASKEW = Mount(ahead=0.06, left=0.02, height=0.1, pitch=0.3, yaw=0.1)
SLOW = {"max_speed": 0.6, "max_turn": 2.5}


class BlindOracle(OracleAgent):
    camera_size = (16, 9)


def test_the_briefings_camera_agrees_with_the_simulators():
    pictures = []
    for mount in (Mount(ahead=0.06, left=0.02, height=0.1), ASKEW):
        with PlatePatrolEnv((320, 180), robot=Robot(camera=mount)) as env:
            pictures.append(env.reset(seed=0)[0]["camera"])
            camera, pose, true = Briefing.of(env).camera, env.state.robot.pose, env.stage.camera()
    pixel = true.project(np.array([*pose.point_at(0.4, -0.15), 0.03]))
    assert camera.to_image(0.4, -0.15, 0.03) == pytest.approx(tuple(pixel), abs=0.05)
    assert camera.to_ground(*pixel, 0.03) == pytest.approx((0.4, -0.15), abs=0.001)
    level, askew = pictures
    errors = [
        abs(image.astype(int) - level)[100:, 60:220].mean()
        for image in (camera.levelled(askew), askew)
    ]
    assert errors[0] < errors[1] / 4


@pytest.mark.parametrize(
    "robot",
    [
        *(Robot(latency=seconds) for seconds in (0.05, 0.067, 0.2)),
        Robot(**SLOW),
        Robot(drive=Drivetrain(wheelbase=0.08)),
    ],
)
def test_the_oracle_scores_in_full(robot):
    assert run_episode(BlindOracle, 6, Settings(track="generated", robot=robot)).is_perfect


def test_scripted_scores_in_full_with_a_tilted_camera_on_a_slow_robot():
    robot = Robot(camera=Mount(ahead=0.07, height=0.12, pitch=0.3), **SLOW)
    assert run_episode(ScriptedAgent, 0, Settings(robot=robot, traffic=False)).score == 57


def test_the_starter_drives_its_lap_with_a_camera_askew_on_a_slow_robot():
    robot = Robot(camera=ASKEW, max_speed=0.36)
    result = run_episode(MyAgent, 0, Settings(robot=robot, traffic=False))
    assert (result.lap_done, result.penalties) == (True, [])


@pytest.mark.parametrize(
    ("agent", "robot", "message"),
    [
        (ScriptedAgent, Robot(field_of_view=1), "Use a wider"),
        (ScriptedAgent, Robot(camera=Mount(height=0.5)), "Use a wider"),
        (ScriptedAgent, Robot(camera=Mount(pitch=1.5)), "Use a wider"),
        (MyAgent, Robot(field_of_view=1), "Raise AHEAD"),
    ],
)
def test_an_agent_refuses_a_robot_that_it_cannot_drive(agent, robot, message):
    error = run_episode(agent, 0, Settings(robot=robot)).error
    assert (message in error, "Traceback" in error) == (True, False)
