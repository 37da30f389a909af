from pkgutil import resolve_name

import numpy as np
import pytest

from platepatrol import Command
from platepatrol.agents import PrivilegedAgent
from platepatrol.agents.explorer import ExplorerAgent
from platepatrol.agents.oracle import OracleAgent
from platepatrol.agents.random_agent import RandomAgent
from platepatrol.agents.registry import SHIPPED, TRUSTED
from platepatrol.agents.scripted import ScriptedAgent
from platepatrol.agents.starter import MyAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode, run_episode
from platepatrol.contest.settings import Settings
from platepatrol.core.errors import InputError
from platepatrol.support.user_code import import_file
from tests.helpers import EXAMPLES, python

SEED_WITH_A_CLASH = 2


@pytest.fixture(scope="module")
def envs():
    with EnvCache(Settings()) as envs:
        yield envs


@pytest.mark.parametrize("seed", range(2))
def test_scripted_scores_in_full(envs, seed):
    contestant = LocalContestant(ScriptedAgent)
    result = Episode(envs, contestant, "scripted", seed).play()
    assert (result.score, result.status, result.division) == (57, "finished", "camera")
    assert result.time < 22
    assert 20 <= contestant.agent.localiser.lines_counted <= 28


def test_scripted_chooses_its_way_in_by_where_the_truck_is(envs):
    turns = set()
    for seed in range(2, 30):
        episode = Episode(envs, LocalContestant(ScriptedAgent), "", seed)
        assert episode.play().score == 57
        path = [moment.robot.pose for moment in episode.replay().frames]
        turns.add(next(p.x > 0 for p in path[60:] if abs(p.y) < 0.7 > abs(p.x) > 0.3))
        if len(turns) == 2:
            break
    assert turns == {True, False}


def test_scripted_keeps_its_place_when_its_wheels_mislead_it(envs):
    class Slipping(ScriptedAgent):
        def act(self, observation):
            command = super().act(observation)
            return Command(0.9 * command.speed, command.turn, command.report, command.finished)

    assert Episode(envs, LocalContestant(Slipping), "", 0).play().score == 57


@pytest.mark.parametrize("conditions", ["noisy", "fog+shadows:0.3"])
def test_scripted_copes_with_conditions(conditions):
    assert run_episode(ScriptedAgent, 0, Settings(conditions=conditions)).score >= 51


def test_the_explorer_maps_a_town_and_obeys_its_signs(tmp_path):
    (tmp_path / "town").write_text("+-P-L-C-+\n|   |   |\nX   P   +\n|   |   |\n+->-S-+-+")
    with EnvCache(Settings(track=tmp_path / "town", conditions="dusk:0.3")) as envs:
        episode = Episode(envs, contestant := LocalContestant(ExplorerAgent), "", 0)
        result, track = episode.play(), episode.env.track
    assert (result.is_perfect, result.status, result.division) == (True, "finished", "camera")
    mapped = {(x + 1, y): tile for (x, y), tile in contestant.agent.town.tiles.items()}
    assert mapped == {cell: tile for cell, tile in track.tiles.items() if tile.exits}


def test_the_lidar_example_waits_for_pedestrians_that_the_starter_hits(envs):
    lidar_agent = import_file(EXAMPLES / "lidar_agent.py").LidarAgent
    careless, careful = (
        Episode(envs, LocalContestant(agent), "", SEED_WITH_A_CLASH).play()
        for agent in (MyAgent, lidar_agent)
    )
    assert "pedestrian" in [event.kind for event in careless.penalties]
    assert (careful.score, careful.division, careful.sensors) == (41, "open", ("lidar",))


def test_scripted_does_not_wait_at_an_empty_crosswalk():
    result = run_episode(ScriptedAgent, 0, Settings(traffic=False))
    assert (result.score, result.division) == (57, "unranked")


def test_an_episode_prints_nothing_and_never_imports_tensorflow():
    result = python("""
        import sys
        from platepatrol.agents.scripted import ScriptedAgent
        from platepatrol.contest.episode import run_episode
        assert run_episode(ScriptedAgent, 1).score == 57
        assert not {"tensorflow", "keras", "pygame"} & set(sys.modules)
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_oracle_scores_in_full_fast_and_unranked(envs):
    class Blind(OracleAgent):
        camera_size = (32, 18)

    results = [Episode(envs, LocalContestant(Blind), "oracle", seed).play() for seed in range(25)]
    assert {(result.score, result.division) for result in results} == {(57, "unranked")}
    assert np.median([result.time for result in results]) < 12.4


def test_just_the_privileged_agents_are_trusted_with_the_worlds_process():
    assert {t for t in SHIPPED.values() if issubclass(resolve_name(t), PrivilegedAgent)} == TRUSTED


def test_the_starter_drives_a_lap_and_reads_its_plates():
    assert run_episode(MyAgent, 0, Settings(traffic=False)).score == 41


def test_random_differs_between_seeds_and_repeats_within_one(envs):
    first, again, other = (
        Episode(envs, LocalContestant(RandomAgent), "", seed).play() for seed in (1, 1, 2)
    )
    assert first == again
    assert first.time != other.time


@pytest.mark.parametrize(
    "fields",
    [
        {"speed": np.nan},
        {"turn": np.inf},
        {"speed": "1"},
        {"speed": None},
        {"turn": np.ones(2)},
        {"report": "XR58"},
        {"report": ("4", "XR58")},
        {"report": (4, 58)},
        {"report": (4.5, "XR58")},
    ],
)
def test_a_bad_command_names_its_field(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        Command(**fields)


def test_a_command_takes_numpy_values_and_is_held_to_the_limits(env):
    action = Command(np.float32(3), -20, [np.int64(4), np.str_("xr 58")], np.True_).to_action()
    assert action in env.action_space
    assert (action["drive"].tolist(), action["report"].tolist(), action["finished"]) == (
        [1, -1],
        [4, 33, 27, 5, 8],
        1,
    )
