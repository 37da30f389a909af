"""What must hold for every registered id. Any warning fails a test."""

import copy
import hashlib
import pickle

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import platepatrol  # noqa: F401
from platepatrol.core.errors import InputError
from platepatrol.envs.engine.render.scene import SKY
from platepatrol.envs.sensors import SENSORS
from platepatrol.envs.tasks.town import TownEnv
from tests.helpers import python

IDS = [f"platepatrol:{name}" for name in gym.registry if name.startswith("PlatePatrol")]
TOWN_IDS = [name for name in IDS if "Snapshot" not in name]


@pytest.fixture(params=IDS)
def name(request):
    return request.param


def make(name, **options):
    return gym.make(name, **{"camera_size": (48, 32)} | options)


def camera(observation):
    return observation["camera"] if isinstance(observation, dict) else observation


def actions(env, count, seed=0):
    """Mostly forward, so that they end in collisions, and never finishing."""
    drives = (
        np.random.default_rng(seed).uniform((-0.3, -0.5), (1, 0.5), (count, 2)).astype(np.float32)
    )
    if isinstance(env.action_space, gym.spaces.Box):
        return list(np.tile(drives, env.action_space.shape[0] // 2))
    return [{"drive": drive, "report": np.zeros(5, int), "finished": 0} for drive in drives]


def truth(env):
    return (
        (env.state.robot, env.state.traffic.poses.tolist())
        if isinstance(env, TownEnv)
        else env.pose
    )


def trace(env, moves):
    digest = hashlib.sha256()
    for action in moves:
        observation, *rest = env.step(action)
        digest.update(camera(observation).tobytes() + repr((rest, truth(env.unwrapped))).encode())
    return digest.hexdigest()


def episode(env, seed, frames=60):
    env.reset(seed=seed)
    return trace(env, actions(env, frames, seed))


def test_check_env(name):
    with gym.make(name) as env:
        check_env(env.unwrapped)
    sensors = set(SENSORS) - ({"odometry"} if name not in TOWN_IDS else set())
    with make(name, track="generated:5x5", conditions="random", sensors=sensors) as env:
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    "extras", [{}, {"conditions": "noisy", "sensors": ["gps", "depth"], "max_episode_steps": 40}]
)
def test_a_batch_returns_what_separate_environments_would(name, extras):
    ours = gym.make_vec(name, 3, camera_size=(48, 32), jobs=1 if extras else 2, **extras)
    theirs = gym.make_vec(name, 3, "sync", camera_size=(48, 32), **extras)
    assert (ours.action_space, ours.observation_space) == (
        theirs.action_space,
        theirs.observation_space,
    )
    outcomes = [(ours.reset(seed=5), theirs.reset(seed=5))]
    ours.action_space.seed(0)
    for _ in range(90 if name in TOWN_IDS else 5):
        action = ours.action_space.sample()
        outcomes.append((ours.step(action), theirs.step(action)))
    ours.close()
    theirs.close()
    assert all(data_equivalence(*pair, exact=True) for pair in outcomes)
    assert name not in TOWN_IDS or any(outcome[2].any() for outcome, _ in outcomes[1:])


def test_import_make_and_reset_print_nothing():
    result = python(f"""
        import gymnasium as gym, itertools, sys
        for name, renderer in itertools.product({IDS}, ("fast", "pybullet")):
            env = gym.make(name, camera_size=(64, 48), renderer=renderer, render_mode="rgb_array")
            env.reset(seed=0)
            env.step(env.action_space.sample())
        unused = {{"pygame", "tensorflow"}}
        assert not unused & set(sys.modules)
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_seed_gives_the_same_episode_in_a_used_environment_and_a_new_one(name):
    with make(name) as used:
        for seed, frames_before in enumerate([1, 2, 3, 40, 150]):
            episode(used, seed + 100, frames_before)
            with make(name) as new:
                assert episode(used, seed) == episode(new, seed)
        assert episode(used, 1) != episode(used, 2)


@pytest.mark.parametrize(
    ("name", "context"), list(zip(IDS, ["fork", "spawn", "forkserver"], strict=True))
)
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_another_process_gives_the_same_episode(name, context):
    with make(name) as env:
        env.reset(seed=5)
        apart = gym.make_vec(name, 1, "async", {"context": context}, camera_size=(48, 32))
        apart.reset(seed=5)
        for action in actions(env, 3):
            batch = (
                {key: np.array([value]) for key, value in action.items()}
                if isinstance(action, dict)
                else action[None]
            )
            assert np.array_equal(camera(env.step(action)[0]), camera(apart.step(batch)[0])[0])
        assert np.array_equal(apart.call("camera_view")[0].depth, env.unwrapped.camera_view().depth)
        apart.close()


def test_a_restored_state_goes_on_bit_for_bit(name):
    with make(name) as env, make(name) as other:
        for seed, frames in enumerate([0, 1, 4, 25, 70]):
            onward = actions(env, 60, seed + 50)
            episode(env, seed, frames)
            never_saved = trace(env, onward), camera(env.reset()[0]).tobytes()
            episode(env, seed, frames)
            picture, saved = env.unwrapped.camera_image(), env.unwrapped.save_state()
            assert (trace(env, onward), camera(env.reset()[0]).tobytes()) == never_saved
            other.reset(seed=999)
            for restored in (env, other, other):
                observation = restored.unwrapped.restore_state(pickle.loads(pickle.dumps(saved)))
                assert np.array_equal(camera(observation), picture)
                assert (
                    trace(restored, onward),
                    camera(restored.reset()[0]).tobytes(),
                ) == never_saved
        with make(name, traffic=False) as unlike, pytest.raises(InputError, match="other settings"):
            unlike.unwrapped.restore_state(saved)


@pytest.mark.parametrize("track", [None, "generated:5x5"])
def test_a_copy_in_mid_episode_goes_on_alike_and_apart(name, track):
    options = {"conditions": "noisy", "sensors": ["gps"], "latency": 0.1, "render_mode": "human"}
    with make(name, **options, **({"track": track} if track else {})) as env:
        env.unwrapped.render_mode = None if track else "human"
        episode(env, 1, 2)
        twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        futures = []
        for each in (env, *twins):
            each.unwrapped.render_mode = None
            futures.append((trace(each, actions(env, 30)), each.reset()[0]["gps"].tolist()))
            each.close()
        assert futures[0] == futures[1] == futures[2]


@pytest.mark.parametrize("renderer", ["fast", "pybullet"])
def test_an_environment_works_again_after_closing(name, renderer):
    env = make(name, renderer=renderer, camera_size=(16, 12))
    before = episode(env, 3, 4)
    env.close()
    assert episode(env, 3, 4) == before
    env.close()


def test_gymnasiums_player_drives_by_keys(name):
    import pygame
    from gymnasium.utils.play import play

    places = []

    def after_step(*_):
        places.append(env.unwrapped.state.robot.pose)
        if len(places) == 2:
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_UP))
        elif len(places) == 5:
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    with make(name, render_mode="rgb_array") as env:
        play(env, fps=1000, seed=0, callback=after_step)
    assert places[1][:2] == pytest.approx(places[0][:2], abs=1e-3), "no key, no motion"
    assert places[1].relative(*places[4][:2])[0] > 0.04


def test_a_users_own_pybullet_calls_do_not_reach_ours():
    result = python("""
        import gymnasium as gym, pybullet
        def drive(meddle):
            env = gym.make("platepatrol:PlatePatrolDrive-v0", renderer="pybullet")
            env.reset(seed=0), env.step([0.2, 0.0])
            meddle()
            return [env.step([0.5, 0.5])[0].tobytes() for _ in range(5)], env.unwrapped.state.robot
        def meddle():
            assert not pybullet.isConnected()
            pybullet.connect(pybullet.DIRECT)
            assert pybullet.getNumBodies() == 0
            pybullet.setPhysicsEngineParameter(contactBreakingThreshold=0.001)
            pybullet.setGravity(0, 0, 5), pybullet.resetSimulation(), pybullet.disconnect()
        assert drive(meddle) == drive(lambda: None)
    """)
    assert result.returncode == 0, result.stderr


def test_environments_are_private_and_close_twice(name):
    first = make(name)
    expected = episode(first, 3)
    first.close()
    with make(name) as second, make(name) as third:
        first.close()  # its client's number is in use again by now
        second.reset(seed=3)
        episode(third, 4)
        assert trace(second, actions(second, 60, 3)) == expected


def test_observations_are_the_callers_to_keep_and_rgb(name):
    with make(name) as env:
        first = camera(env.reset(seed=0)[0])
        kept, sky = first.copy(), env.unwrapped.camera_view().ids == SKY
        trace(env, actions(env, 5))
        assert np.array_equal(first, kept)
        red, _, blue = first[sky].mean(axis=0)
        assert blue > red + 30


def test_info_keeps_its_keys_and_types(name):
    with make(name) as env:
        infos = [env.reset(seed=1)[1], *(env.step(action)[4] for action in actions(env, 80))]
    assert len({tuple((key, type(value)) for key, value in info.items()) for info in infos}) == 1
    assert infos[0] != infos[-1]


def test_any_seed_from_zero_up(name):
    with make(name) as env:
        assert (
            episode(env, 2**64 - 1, 2)
            == episode(env, np.uint64(2**64 - 1), 2)
            != episode(env, 2**70, 2)
        )
        with pytest.raises(InputError, match="from 0 up"):
            env.reset(seed=-1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"camera_size": (0, 10)}, "camera_size"),
        ({"camera_size": (10**6, 10**6)}, "camera_size"),
        ({"camera_size": 84}, "camera_size"),
        ({"renderer": "opengl"}, "fast or pybullet"),
        ({"track": "nowhere"}, "classic"),
        ({"track": "generated:4x9"}, "from 5 to 20"),
        ({"conditions": "snow"}, "fog"),
        ({"conditions": "fog:2"}, "from 0 to 1"),
        ({"sensors": ["sonar"]}, "ultrasonic"),
        ({"robot": "tank"}, "patrol"),
        ({"latency": 67}, "from 0 to 2"),
        ({"theme": "neon"}, "classic"),
        ({"rewards": [len]}, "Reward"),
    ],
)
def test_bad_keywords_name_the_remedy(name, options, message):
    with pytest.raises(InputError, match=message):
        make(name, **options)


@pytest.mark.parametrize(
    "options", [{"start": (9, 0, 0)}, {"start": (0, 0)}, {"start": (0, 0, np.nan)}, {"strat": 1}]
)
@pytest.mark.parametrize("name", TOWN_IDS)
def test_bad_reset_options_are_refused(name, options):
    with make(name) as env, pytest.raises(InputError, match="start"):
        env.reset(options=options)


def test_render_modes(name):
    with make(name, render_mode="rgb_array") as env, make(name, render_mode="human") as shown:
        env.reset(seed=0)
        shown.reset(seed=0)
        assert env.render().shape == ((32, 48, 3) if "Snapshot" in name else (720, 1280, 3))
        import pygame

        surface = shown.unwrapped._window._renderer.to_surface()
        assert np.array_equal(pygame.surfarray.array3d(surface).swapaxes(0, 1), env.render())


@pytest.mark.parametrize(
    ("name", "renderer", "resets"),
    [
        (IDS[0], "fast", 2000),
        (IDS[0], "pybullet", 2000),
        # Each of these builds a new scene, which is slower, and would leak far more if it leaked.
        ("platepatrol:PlatePatrolSnapshot-v0", "fast", 200),
        ("platepatrol:PlatePatrolSnapshot-v0", "pybullet", 25),
    ],
)
def test_memory_is_flat_over_many_resets(name, renderer, resets):
    with make(name, renderer=renderer, camera_size=(8, 8)) as env:
        for seed in range(resets + 10):
            if seed == 10:
                before = psutil.Process().memory_info().rss
            env.reset(seed=seed)
        assert psutil.Process().memory_info().rss - before < 6e6
