import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.envs.conditions import NAMES, Conditions
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.perception.colours import ROAD, HsvRange, to_hsv
from tests.helpers import hold


def drive(conditions, seed=3):
    """A picture on the move, and all that there is to know of the world then."""
    with PlatePatrolEnv((320, 180), conditions=conditions) as env:
        env.reset(seed=seed, options={"start": (1.24, -1.14, 1.5)})
        hold(env, 4, 0.9, 1.0)
        state = env.state
        return env.camera_image(), (state.plates, state.robot, state.traffic.poses.tolist())


@pytest.mark.parametrize("name", NAMES)
def test_a_condition_grows_with_its_strength_and_changes_only_the_picture(name):
    (clear, world), *others = (drive(f"{name}:{strength}") for strength in (0, 0.2, 0.5, 1))
    changes = [abs(picture.astype(int) - clear).mean() for picture, _ in others]
    assert 0 < changes[0] < changes[1] < changes[2]
    assert all(other == world for _, other in others)
    assert np.array_equal(others[1][0], drive(name)[0])


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"blur"}))
def test_half_strength_defeats_fixed_thresholds(name):
    clear, spoilt = (to_hsv(drive(conditions)[0])[100:] for conditions in ("clear", name))
    masks = ROAD, HsvRange(saturation=(0, 40), value=(225, 255))
    assert min((m.mask(clear) & m.mask(spoilt)).sum() / m.mask(clear).sum() for m in masks) < 0.7


def test_random_is_one_of_the_others_by_the_seed():
    drawn = [Conditions.parse("random:0.7").sampled(seed) for seed in range(16)]
    assert {item for each in drawn for item in each.strengths} == {(n, 0.7) for n in NAMES}


@pytest.mark.parametrize("size", [(8, 8), (9, 300), (301, 8)])
def test_all_conditions_at_awkward_sizes(size):
    with PlatePatrolEnv(size, conditions="+".join(f"{name}:1" for name in NAMES)) as env:
        env.reset(seed=0)
        hold(env, 3, 1.5, 8)
        assert env.camera_image().shape == (*size[::-1], 3)


def test_the_meadow_has_weather_too():
    pictures = []
    for conditions in ("clear", *NAMES):
        with SnapshotEnv(conditions=conditions) as env:
            pictures.append(env.reset(seed=0)[0].tobytes())
    assert len(set(pictures)) == len(pictures)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(" Fog ", "fog:0.5"), ("rain:.3 + DUSK", "rain:0.3+dusk:0.5"), ("fog:0", "clear")],
)
def test_conditions_as_typed(typed, meant):
    assert str(Conditions.parse(typed)) == meant


@pytest.mark.parametrize("typed", ["", "fog:", "fog:-1", "fog:nan", "fog:0,5", "fog+fog", None])
def test_unclear_conditions_are_refused(typed):
    with pytest.raises(InputError):
        Conditions.parse(typed)
