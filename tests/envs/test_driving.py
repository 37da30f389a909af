import math
import sys
from unittest.mock import MagicMock

import gymnasium as gym
import numpy as np
import psutil
import pytest

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import RoundedPath
from platepatrol.envs.engine.physics import CONTACT
from platepatrol.envs.tasks.drive.task import DriveEnv

ID = "platepatrol:PlatePatrolDrive-v0"


@pytest.fixture(scope="module")
def drive():
    with DriveEnv(traffic=False) as env:
        yield env


def steps(env, count, speed, turn=0.0):
    return [env.step(np.array([speed / 1.5, turn / 8], np.float32)) for _ in range(count)]


def test_the_spaces_are_plain_boxes(drive):
    assert drive.observation_space == gym.spaces.Box(0, 255, (84, 84, 3), np.uint8)
    assert drive.action_space == gym.spaces.Box(-1, 1, (2,), np.float32)


def test_the_reward_is_its_named_terms_and_pays_for_road_covered(drive):
    totals = []
    for y in (-1.24, -1.30):
        drive.reset(seed=0, options={"start": (-1.0, y, 0)})
        outcomes = steps(drive, 30, 1.0)
        for _, reward, _, _, info in outcomes:
            assert reward == sum(
                value for name, value in info.items() if name.startswith("reward_")
            )
        assert info["distance"] == pytest.approx(drive.state.robot.pose.x + 1.0, abs=0.06)
        totals.append(sum(outcome[1] for outcome in outcomes))
    assert totals[0] > 1.8
    assert 0.7 < totals[1] / totals[0] < 0.92, "less, away from the centre line"


@pytest.mark.parametrize("place", [(-0.3, -1.24), (0.0, -1.24)])
@pytest.mark.parametrize("move", ["spin", "circle", "rock"])
def test_spinning_and_rocking_earn_nothing(drive, place, move):
    def one_round():
        if move == "rock":
            return steps(drive, 10, 0.3) + steps(drive, 10, -0.3)
        return steps(drive, 20, 0.2 * (move == "circle"), 5.0)

    drive.reset(seed=0, options={"start": (*place, 0)})
    one_round()
    outcomes = [outcome for _ in range(12) for outcome in one_round()]
    assert not outcomes[-1][2]
    assert sum(outcome[1] for outcome in outcomes) <= 0.04


def test_a_loop_counts_again_each_time_round(drive):
    corners = [(0.62, -0.62), (0.62, 0.62), (-0.62, 0.62), (-0.62, -0.62)]
    route = RoundedPath([(0, -0.62), *corners * 3, (0, -0.62)], 0.2)
    drive.reset(seed=0, options={"start": (0, -0.62, 0)})
    state = drive.state.arrays
    for place in np.arange(0, route.length, 0.08):
        state.place_robot(0, route.pose_at(place))
        drive.task.judge(state, np.empty(0, CONTACT))
        state["referee"]["events"] = 0
    assert drive.task.info(state)["distance"] == pytest.approx(route.length, rel=0.08)


@pytest.mark.parametrize(
    ("pose", "term"),
    [((0.631, -1.22, math.pi / 2), "crash"), ((0, -1.3, -math.pi / 2), "off_road")],
)
def test_a_crash_or_leaving_the_road_ends_it(drive, pose, term):
    drive.reset(seed=0, options={"start": pose})
    outcomes = steps(drive, 12, 0.4)
    assert [info[f"reward_{term}"] for *_, info in outcomes].count(-1) == 1
    assert outcomes[-1][1:4] == (0, True, False)


def test_thirty_seconds_truncate_it(drive):
    drive.reset(seed=0)
    assert [outcome[3] for outcome in steps(drive, 450, 0)].index(True) == 449


def test_random_starts_are_all_over_the_roads_and_safe():
    with DriveEnv() as env:
        tiles = set()
        for seed in range(300):
            env.reset(seed=seed)
            tiles.add(env.track.grid.cell_at(*env.state.robot.pose[:2]))
            assert not steps(env, 2, 0.3)[-1][2]
    assert len(tiles) >= 22, "every road tile but the two where pedestrians walk"


def test_a_batch_survives_a_bad_action_and_leaves_no_process():
    before = psutil.Process().children()
    envs = gym.make_vec(ID, 2, jobs=2, camera_size=(16, 16), render_mode="rgb_array")
    first, _ = envs.reset(seed=[4, 4])
    for actions in ([[np.nan, 0], [0, 0]], [[0, 0], [np.nan, 0]], [[0, 0]]):
        with pytest.raises(InputError):
            envs.step(actions)
    assert np.array_equal(envs.reset(seed=[4, 4])[0], first)
    assert np.array_equal(*envs.render())
    envs.close()
    assert psutil.Process().children() == before


def test_record_video(tmp_path, monkeypatch):
    # RecordVideo hands its frames to MoviePy, which brings a GPL encoder; a mock takes them here.
    moviepy = MagicMock()
    for name in ("moviepy", "moviepy.video.io.ImageSequenceClip"):
        monkeypatch.setitem(sys.modules, name, moviepy)
    with gym.wrappers.RecordVideo(
        gym.make(ID, render_mode="rgb_array"), str(tmp_path / "videos")
    ) as env:
        env.reset(seed=0)
        steps(env, 3, 0.3)
    (frames,), options = moviepy.ImageSequenceClip.call_args
    assert (np.shape(frames), options) == ((4, 720, 1280, 3), {"fps": 15})
    assert not np.array_equal(frames[0], frames[-1])
