"""Robots, latencies, fields and a user's own entities, in episodes and evaluations."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from platepatrol import Agent, Settings, run_episode
from platepatrol.contest.evaluation.running import reopen
from platepatrol.contest.replay import load_replay
from platepatrol.contest.watching import Playback
from tests.helpers import json_lines, platepatrol, results, write_agent

STORED = Path(__file__).parents[1] / "stored" / "evaluation-3"


@pytest.fixture
def rover(tmp_path):
    (path := tmp_path / "rover.toml").write_text("max_speed = 0.05\nlatency = 0.1\n")
    return path


def test_run_finds_a_robots_file_though_the_agent_changes_folder(tmp_path, rover):
    write_agent(tmp_path / "team" / "agent.py")
    words = "run", "team", "--track", "plain", "--robot", rover.name, "--save-replay", "run.npz"
    assert "Robot      rover, with 0.1 s of latency" in platepatrol(*words, cwd=tmp_path).stdout
    places = [frame.robot.pose.x for frame in load_replay(tmp_path / "run.npz").frames]
    assert places[1] == pytest.approx(places[0], abs=2e-4)
    assert places[-1] - places[-2] == pytest.approx(0.05 / 15, abs=3e-4)


def test_the_scorecard_names_only_a_robot_or_a_latency_that_is_not_the_default(cli):
    words = "run", "oracle", "--track", "plain"
    assert "Robot" not in cli(*words).stdout
    assert "patrol, with 0.2 s of latency" in cli(*words, "--latency", 0.2).stdout


@pytest.mark.parametrize("command", [["run"], ["evaluate", "random"], ["play"]])
@pytest.mark.parametrize(
    ("option", "message"), [("--robot=nope", "No robot 'nope'"), ("--latency=nan", "from 0 to 2")]
)
def test_a_bad_robot_or_latency_is_refused(cli, tmp_path, command, option, message):
    result = cli(*command, option)
    assert (result.exit_code, message in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_an_evaluation_keeps_its_robot_and_refuses_another(cli, tmp_path, rover):
    words = "evaluate", "oracle", "--track", "plain", "--seeds", 0, "--jobs", 1
    assert cli(*words, "--robot", rover).exit_code == 0
    (row,) = results(tmp_path / "results")
    assert ('"max_speed":0.05' in row["robot"], row["latency"]) == (True, 0.1)
    assert "Playing" not in cli(*words, "--robot", rover, "--latency", 0.1).stderr
    assert "(--latency 0.1)" in cli(*words, "--robot", rover, "--latency", 0).stderr
    rover.write_text("max_speed = 1\nlatency = 0.1\n")
    assert "another robot" in cli(*words, "--robot", rover).stderr
    for option in (("--robot", rover), ("--latency", 0.1)):
        assert "Leave those out" in cli("evaluate", "oracle", "--suite", "towns", *option).stderr


def test_an_evaluation_of_version_2_opens_whole_without_its_files(cli, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "results")
    assert [(standing.agent, standing.score) for standing in reopen(folder)] == [("circle", -2)]
    page = (folder / "report.html").read_text()
    assert "the robot rover, with 0.1 s of latency" in page
    assert ("Touched barrel 1" in page, "No lap" in page, "Misread" in page) == (True, False, False)
    manifest = folder / "evaluation.json"
    manifest.write_text(manifest.read_text().replace('\\"mass\\":', "?"))
    assert "is damaged" in cli("report").stderr


def test_a_replay_of_version_2_shows_a_users_prop_mover_and_robot(cli):
    (path,) = STORED.glob("replays/*/0.npz")
    (row,) = json_lines(cli("replay", path, "--json").stdout)
    assert [event["kind"] for event in row["penalties"]] == ["obstacle"]
    playback = Playback(load_replay(path))
    pictures = [playback.draw(frame)[1].astype(int) for frame in (0, 6)]
    red, _, blue = pictures[0].transpose(2, 0, 1)
    barrel_rows = np.flatnonzero(((red > 100) & (blue < 40)).any(axis=1))
    assert barrel_rows[-1] < len(red) / 2 + 4, "as the rover's camera looks down"
    dogs = [np.argwhere(picture[..., 0] > 2 * picture[..., 1]) for picture in pictures]
    assert abs(dogs[0][:, 1].mean() - dogs[1][:, 1].mean()) > 1


def test_an_agent_that_fails_on_a_field_is_not_perfect():
    class Broken(Agent):
        camera_size = (8, 8)

        def act(self, observation):
            raise RuntimeError

    result = run_episode(Broken, settings=Settings(track="plain"))
    assert (result.score, result.max_score, result.is_perfect) == (0, 0, False)
