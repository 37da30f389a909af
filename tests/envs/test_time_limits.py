import gymnasium as gym
import pytest

from platepatrol import Command

DRIVE, PATROL = "platepatrol:PlatePatrolDrive-v0", "platepatrol:PlatePatrol-v0"


def steps_until_truncated(env, skipped=0, most=600):
    """With the clock put on by so many frames first, to spare the test their driving."""
    env.reset(seed=0)
    env.unwrapped.state.arrays.frame += skipped
    action = Command().to_action()
    for step in range(1, most):
        observation, _, _, truncated, _ = env.step(
            action if "time" in str(env.observation_space) else [0, 0]
        )
        assert observation in env.observation_space
        if truncated:
            return skipped + step
    return None


def make(name, **options):
    return gym.make(name, camera_size=(8, 8), traffic=False, **options)


def test_the_limits_are_registered():
    assert (make(DRIVE).spec.max_episode_steps, make(PATROL).spec.max_episode_steps) == (450, 3600)


@pytest.mark.parametrize(("asked", "steps"), [(None, 450), (20, 20), (500, 500), (-1, None)])
def test_max_episode_steps_lowers_raises_or_removes_the_limit(asked, steps):
    assert steps_until_truncated(make(DRIVE, max_episode_steps=asked)) == steps


@pytest.mark.parametrize(("asked", "steps"), [(None, 3600), (3650, 3650), (-1, None)])
def test_it_does_the_same_to_the_competition(asked, steps):
    env = make(PATROL, max_episode_steps=asked)
    assert steps_until_truncated(env, 3590, 100) == steps
    assert env.unwrapped.referee.sheet.ending == ("time_limit" if steps else None)


def test_a_larger_town_keeps_its_own_limit():
    env = make(PATROL, track="generated:6x6")
    steps = steps_until_truncated(env, most=6000)
    assert steps == env.unwrapped.track.time_limit * 15 > 3600


@pytest.mark.parametrize("asked", [None, 300])
def test_a_restored_state_has_its_own_time_left(asked):
    env = make(DRIVE, max_episode_steps=asked)
    env.reset(seed=0)
    saved = env.unwrapped.save_state()
    for _ in range(3):
        env.unwrapped.restore_state(saved)
        assert not any(env.step([0, 0])[3] for _ in range(200))


def test_a_users_own_wrapper_still_counts():
    assert steps_until_truncated(gym.wrappers.TimeLimit(make(DRIVE), 30)) == 30


@pytest.mark.parametrize("mode", [None, "sync"])
@pytest.mark.parametrize(("asked", "steps"), [(None, 450), (460, 460), (-1, None)])
def test_a_batch_takes_the_same(mode, asked, steps):
    options = {"max_episode_steps": asked} if asked else {}
    envs = gym.make_vec(DRIVE, 1, mode, camera_size=(8, 8), traffic=False, **options)
    envs.reset(seed=0)
    assert next((n for n in range(1, 470) if envs.step([[0, 0]])[3][0]), None) == steps
