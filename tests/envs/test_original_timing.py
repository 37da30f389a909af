from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from platepatrol import Agent, Briefing, Command, PlatePatrolEnv, Settings, run_episode
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.replay import load_replay
from platepatrol.contest.watching import Playback
from tests.helpers import hold, kinds

ORIGINAL = Settings(track="ubc-2020", traffic=False)


def agent_that(**commands):
    """It gives each command from the frame that its name numbers, as in `at30`."""

    class Timed(Agent):
        camera_size = (32, 18)
        command = Command()

        def act(self, observation):
            frame = round(float(observation["time"]) * 15)
            self.command = commands.get(f"at{frame}", self.command)
            return self.command

    return Timed


@pytest.mark.parametrize(
    "first", [Command(started=True), Command(0.05), Command(turn=0.1), Command(report=(1, "AA11"))]
)
def test_the_clock_runs_from_the_first_word_or_movement(first):
    agent = agent_that(at30=first, at45=Command(0.05, started=True), at60=Command(finished=True))
    assert run_episode(agent, settings=ORIGINAL).time == 2
    assert run_episode(agent).time == 4


def test_the_time_limit_runs_from_the_start_too():
    with PlatePatrolEnv((8, 8), track="ubc-2020", traffic=False) as env:
        env.reset(seed=0)
        assert Briefing.of(env).time_limit == 240
        hold(env, 30)
        env.step(Command(started=True).to_action())
        hold(env, 3598)
        assert kinds(env) == ["started"]
        assert env.step(Command().to_action())[3]


def test_a_clock_waits_a_minute_at_most():
    result = run_episode(agent_that(at930=Command(finished=True)), settings=ORIGINAL)
    assert result.time == 2


def test_a_limit_of_the_users_own_counts_every_step():
    with PlatePatrolEnv((8, 8), track="ubc-2020", max_episode_steps=10) as env:
        env.reset(seed=0)
        endings = [env.step(Command(0.01 * (n > 4)).to_action())[3] for n in range(10)]
    assert endings == [False] * 9 + [True]


def test_a_replay_keeps_the_clock_the_theme_and_the_distance(tmp_path):
    agent = agent_that(at15=Command(0.1), at45=Command(finished=True))
    with EnvCache(Settings(track="ubc-2020", theme="Classic")) as envs:
        episode = Episode(envs, LocalContestant(agent), "timed", 0)
        result = episode.play()
        (tmp_path / "replay.npz").write_bytes(episode.replay().to_bytes())
        live = episode.env.camera_image()
    assert (result.time, result.theme, result.robot) == (2, "classic", "ubc-2020")
    assert result.distance == pytest.approx(0.2, abs=0.01)
    replay = load_replay(tmp_path / "replay.npz")
    assert replay.result == result
    assert [replay.scoresheet_at(n).clock(replay.track, n) for n in (10, 30)] == [0, 1]
    assert abs(Playback(replay).draw(45)[1] - live.astype(int)).mean() < 1


def test_the_original_course_starts_alike_and_its_pedestrians_turn_just_before_they_cross():
    with PlatePatrolEnv((8, 8), track="ubc-2020") as env:
        starts, poses = set(), []
        for seed in range(3):
            env.reset(seed=seed)
            starts.add(env.state.robot.pose)
        for _ in range(200):
            hold(env, 1)
            poses.append(env.state.traffic.poses[0, :3].copy())
    assert len(starts) == 1
    changes = np.abs(np.diff(poses, axis=0)) > 1e-9
    doings = ["walks" if x or y else "turns" if heading else "waits" for x, y, heading in changes]
    assert "waits turns walks waits turns walks" in " ".join(key for key, _ in groupby(doings))


def test_a_stored_replay_of_the_original_course_opens_whole():
    replay = load_replay(Path(__file__).parents[1] / "stored/ubc-2020-replay-2.npz")
    result = replay.result
    assert (result.score, result.theme, result.robot) == (41, "gazebo", "ubc-2020")
    assert replay.scoresheet_at(15).started_at == 15
    assert Playback(replay).draw(200)[1].shape == (720, 1280, 3)
