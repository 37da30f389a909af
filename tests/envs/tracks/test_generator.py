import numpy as np
import pytest

from platepatrol.agents.oracle import OracleAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.replay import load_replay
from platepatrol.contest.settings import Settings
from platepatrol.envs.worlds.tracks import load_track


class Blind(OracleAgent):
    camera_size = (16, 9)


@pytest.mark.parametrize(
    ("seed", "size"), list(enumerate(["5x5", "5x5", "6x5", "7x7", "7x7", "5x12", "9x9", "14x11"]))
)
def test_the_oracle_scores_in_full_in_any_town(seed, size):
    with EnvCache(Settings(track=f"generated:{size}")) as envs:
        result = Episode(envs, LocalContestant(Blind), "", seed).play()
    assert (result.is_perfect, result.status) == (True, "finished")
    assert result.track_text == load_track(f"generated:{size}", seed).text


def test_the_oracle_undoes_lines_that_it_crossed_the_wrong_way(tmp_path):
    (tmp_path / "town").write_text(
        "+-+-+-+-+\n|       |\n+-+-+-+ +\n|   | | |\n^   +-+ +\n|       |\n+-+-+-+-+"
    )
    with EnvCache(Settings(track=tmp_path / "town")) as envs:
        assert Episode(envs, LocalContestant(Blind), "", 0).play().lap_done


def test_towns_differ_and_half_have_signs():
    towns = [load_track("generated", seed) for seed in range(80)]
    for feature in ("outer_loop", "truck_loops", "pedestrian_crossings", "stalls", "time_limit"):
        assert len({getattr(town, feature) for town in towns}) > 8
    signed = [(bool(town.lights), bool(town.stop_signs), bool(town.cones)) for town in towns]
    assert set(signed) == {(True,) * 3, (False,) * 3}
    assert 0.35 < np.mean(signed) < 0.65
    assert {len(str(stall.number)) for town in towns for stall in town.stalls} == {1, 2}
    assert load_track("Generated:7X7", 3) == towns[3]


@pytest.mark.parametrize("size", [(5, 20), (20, 5), (20, 20)])
def test_the_extreme_sizes(size):
    for seed in range(3):
        grid = load_track("generated:{}x{}".format(*size), seed).grid
        assert (grid.columns, grid.rows) == size


def test_a_saved_town_plays_as_it_did_and_a_replay_needs_no_file(tmp_path):
    (tmp_path / "town").write_text(load_track("generated:5x5", 0).text)
    replays = []
    for track in ("generated:5x5", tmp_path / "town"):
        with EnvCache(Settings(track=track)) as envs:
            episode = Episode(envs, LocalContestant(Blind), "", 0)
            episode.play()
            replays.append(episode.replay().to_bytes())
    (tmp_path / "town").write_bytes(replays[1])
    replay = load_replay(tmp_path / "town")
    assert replays[0] == replays[1]
    assert {phase for moment in replay.frames for phase in moment.phases.tolist()} == {0, 1, 2, 3}
