import numpy as np
import pytest

from platepatrol import Command
from platepatrol.agents.oracle import OracleAgent
from platepatrol.agents.random_agent import RandomAgent
from platepatrol.agents.scripted import ScriptedAgent
from platepatrol.agents.starter import MyAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import Arena, Episode, run_episode
from platepatrol.contest.settings import Settings
from platepatrol.errors import InputError
from platepatrol.perception.road import MarkerFinder
from tests.helpers import python


@pytest.fixture(scope="module")
def arena():
    with Arena(Settings()) as arena:
        yield arena


@pytest.mark.parametrize("seed", range(4))
def test_scripted_scores_in_full(arena, seed):
    contestant = LocalContestant(ScriptedAgent)
    result = Episode(arena, contestant, "scripted", seed).play()
    assert (result.score, result.status, result.division) == (57, "finished", "camera")
    assert result.time < 35
    assert contestant.agent.locator.lines_missed == 0
    assert contestant.agent.locator.lines_counted >= 22


def test_scripted_recovers_from_missed_lines(arena, monkeypatch):
    contestant, find = LocalContestant(ScriptedAgent), MarkerFinder.find

    def blind_at_times(finder, image):
        return (
            None
            if contestant.agent.locator.lines_counted in (3, 4, 5, 10, 15)
            else find(finder, image)
        )

    monkeypatch.setattr(MarkerFinder, "find", blind_at_times)
    assert Episode(arena, contestant, "scripted", 0).play().score == 57
    assert contestant.agent.locator.lines_missed >= 3


def test_scripted_needs_its_marker_lines_when_its_wheels_mislead_it(arena, monkeypatch):
    class Slipping(ScriptedAgent):
        def act(self, observation):
            command = super().act(observation)
            return Command(0.88 * command.speed, command.turn, command.report, command.finished)

    assert Episode(arena, LocalContestant(Slipping), "", 0).play().score == 57
    monkeypatch.setattr(MarkerFinder, "find", lambda *_: None)
    assert Episode(arena, LocalContestant(Slipping), "", 0).play().score < 57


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


def test_the_oracle_scores_in_full_fast_and_unranked(arena):
    class Blind(OracleAgent):
        camera_size = (32, 18)

    results = [Episode(arena, LocalContestant(Blind), "oracle", seed).play() for seed in range(25)]
    assert {(result.score, result.division) for result in results} == {(57, "unranked")}
    assert np.median([result.time for result in results]) < 12.4


def test_the_starter_drives_a_lap_and_reads_its_plates():
    assert run_episode(MyAgent, 0, Settings(traffic=False)).score == 41


def test_random_differs_between_seeds_and_repeats_within_one(arena):
    first, again, other = (
        Episode(arena, LocalContestant(RandomAgent), "", seed).play() for seed in (1, 1, 2)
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
