"""The oracle with a robot that skids and tips, and with commands that act late."""

import math
from dataclasses import replace

import numpy as np
import pytest

from platepatrol import Drivetrain, Robot, Settings, load_robot, load_track, run_episode
from platepatrol.agents.oracle import OracleAgent
from platepatrol.core.geometry import axes_of
from platepatrol.datasets.collecting.drives import Driver
from platepatrol.datasets.collecting.plan import Plan


class WatchedOracle(OracleAgent):
    camera_size = (16, 9)

    def act(self, observation):
        assert not self.was_lost
        return super().act(observation)


@pytest.mark.parametrize(
    ("track", "latency", "seconds"),
    [("ubc-2020", 0, 16), ("ubc-2020", 0.133, 16), ("classic", 0.067, 13), ("classic", 0.133, 13)],
)
def test_it_scores_in_full_and_quickly(track, latency, seconds):
    result = run_episode(WatchedOracle, 3, Settings(track=track, latency=latency))
    assert (result.error, result.score) == (None, 57)
    assert result.time < seconds


@pytest.mark.parametrize(
    "robot",
    [
        replace(load_robot("ubc-2020"), name="tail-heavy", mass_ahead=-0.015, mass_above=0.01),
        Robot(drive=Drivetrain(wheelbase=0.15), latency=0.1),
    ],
)
def test_it_takes_its_limits_from_the_robot(robot):
    assert run_episode(WatchedOracle, 0, Settings(robot=robot)).is_perfect


def test_its_drives_for_collections_keep_the_original_robot_level():
    driver = Driver(
        Plan("scenes", 0, (16, 9), "fast", load_track("ubc-2020").text, "clear", "ubc-2020")
    )
    frames = driver.drive(np.random.default_rng(0))
    assert driver.env.referee.sheet.lap_done
    tilts = [math.acos(min(axes_of(f.state.robot.orientation)[2][2], 1)) for f in frames]
    assert max(tilts) < 0.05
