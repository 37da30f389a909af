import random
from pathlib import Path

import msgspec
import numpy as np
import pytest

from platepatrol import Agent, Command
from platepatrol.agents.oracle import OracleAgent
from platepatrol.contest import replay as replay_module
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.replay import load_replay
from platepatrol.contest.settings import Settings
from platepatrol.contest.watching import Playback
from platepatrol.core.errors import InputError
from tests.plate_pictures import random_plate

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("traffic", [True, False])
def test_a_replay_shows_what_the_camera_saw(tmp_path, traffic):
    with EnvCache(Settings(traffic=traffic)) as envs:
        episode = Episode(
            envs,
            LocalContestant(type("Small", (OracleAgent,), {"camera_size": (320, 180)})),
            "oracle",
            3,
        )
        seen = [observation["camera"] for observation in episode.frames()]
        (tmp_path / "run.npz").write_bytes(episode.replay().to_bytes())
        replay = load_replay(tmp_path / "run.npz")
        assert replay.result == episode.result()
    playback = Playback(replay)
    for frame in (70, 0, len(seen) - 1, 20):
        assert abs(playback.draw(frame)[1].astype(int) - seen[frame]).mean() < 0.5
    assert [replay.scoresheet_at(frame).score for frame in (0, playback.last_frame)] == [0, 57]


def test_the_noisiest_episode_fits_in_200_kb():
    draws = np.random.default_rng(0)

    class Noisy(Agent):
        camera_size = (8, 8)

        def act(self, observation):
            report = random.randint(1, 12), random_plate(draws)
            return Command(random.uniform(-1.5, 1.5), random.uniform(-8, 8), report)

    with EnvCache(Settings()) as envs:
        episode = Episode(envs, LocalContestant(Noisy), "noisy", 0)
        assert episode.play().status == "time_limit"
        assert len(episode.replay().events) > 3600
        assert len(episode.replay().to_bytes()) <= 200_000


def test_a_replay_of_version_1_opens_whole():
    replay = load_replay(next((STORED / "evaluation-1").glob("replays/*/0.npz")))
    assert replay.scoresheet_at(len(replay.frames) - 1).score == replay.result.score != 0
    assert replay.result.time == pytest.approx((len(replay.frames) - 1) / 15)


def test_a_damaged_or_newer_replay_is_refused(tmp_path, monkeypatch):
    source = next((STORED / "evaluation-1").glob("replays/*/0.npz"))
    whole, path = source.read_bytes(), tmp_path / "replay.npz"
    for content in (
        b"",
        whole[: len(whole) // 2],
        whole[:300] + bytes(50) + whole[350:],
        msgspec.json.encode({}),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged or not a replay"):
            load_replay(path)
    monkeypatch.setattr(replay_module, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer"):
        load_replay(source)
