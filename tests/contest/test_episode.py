import random

import numpy as np
import pytest

from platepatrol import Agent, Command
from platepatrol.agents import PrivilegedAgent
from platepatrol.contest.episode import run_episode
from platepatrol.contest.settings import Settings
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose


class Tiny(Agent):
    camera_size = (32, 18)

    def act(self, observation):
        return Command(finished=True)


def test_an_agent_is_given_the_camera_the_clock_and_the_published_facts():
    given = []

    class Nosy(Tiny):
        def reset(self, briefing):
            given.append(briefing)

        def act(self, observation):
            given.append(observation)
            return super().act(observation)

    run_episode(Nosy, 123456789)
    briefing, observation = given
    assert set(observation) == {"camera", "time"}
    assert (briefing.stalls, briefing.time_limit, briefing.intrinsics.width) == (
        tuple(range(1, 9)),
        240,
        32,
    )
    assert "123456789" not in repr(briefing)


def test_an_agents_generators_depend_only_on_what_it_sees():
    draws = []

    class Dice(Tiny):
        def act(self, observation):
            draws.append((random.random(), np.random.random()))  # noqa: NPY002
            return super().act(observation)

    facing_a_wall = Settings(start=Pose(1.42, -1.24, 0), traffic=False)
    for seed, settings in ((1, None), (1, None), (2, None), (1, facing_a_wall), (2, facing_a_wall)):
        run_episode(Dice, seed, settings)
    assert draws[0] == draws[1] != draws[2]
    assert draws[3] == draws[4], "two seeds that look alike are told apart by nothing"


@pytest.mark.parametrize(("start", "score"), [(Pose(0.2, -1.24, 0), 0), (Pose(0.15, 0.15, 0), -2)])
def test_a_crash_keeps_only_negative_points_and_is_timed_at_the_limit(env, start, score):
    env.reset(seed=0)

    class Crasher(Tiny):
        def act(self, observation):
            if observation["time"] > 0:
                raise RuntimeError("boom")
            return Command(report=(2, env.state.plates[2]))

    result = run_episode(Crasher, 0, Settings(start=start))
    assert (result.score, result.time, result.status) == (score, 240, "error")
    assert result.stalls[1].points == (6 if score == 0 else 0)
    assert result.error.endswith("RuntimeError: boom")


@pytest.mark.parametrize(
    ("size", "division"), [((1280, 720), "camera"), ((1281, 8), "open"), ((8, 721), "open")]
)
def test_a_larger_camera_runs_in_the_open_division(size, division):
    assert run_episode(type("Sized", (Tiny,), {"camera_size": size})).division == division


def test_a_privileged_agent_is_given_the_environment_and_is_unranked():
    class Peeker(Tiny, PrivilegedAgent):
        def act(self, observation):
            return Command(report=(2, self.env.state.plates[2]), finished=True)

    result = run_episode(Peeker)
    assert (result.stalls[1].guess, result.division) == (result.stalls[1].truth, "unranked")


def test_an_instance_in_place_of_a_class_is_named():
    with pytest.raises(InputError, match="class itself, Tiny"):
        run_episode(Tiny())
