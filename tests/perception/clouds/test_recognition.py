from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.datasets.clouds.scenes import LABELS, Frame, judge, make_frames
from platepatrol.envs.sensors.cameras import measured_depth
from platepatrol.perception.clouds import (
    ROBOT,
    Cloud,
    CloudClassifier,
    Findings,
    FoundObject,
    ObjectFinder,
)
from tests.table_scenes import BOXES, box, table_scene

STORED = Path(__file__).parents[2] / "stored" / "clouds-1.npz"


def test_the_shipped_model_knows_the_objects_of_unseen_worlds():
    finder = ObjectFinder(ROBOT)
    outcomes = [
        o for frame in make_frames(4, 55, 4) for o in judge(frame, finder.find(frame.cloud))
    ]
    right = Counter(outcome.truth for outcome in outcomes if outcome.verdict == "right")
    assert set(right) == set(LABELS)
    assert right.total() >= len(outcomes) - 1


def test_the_shipped_model_names_nothing_that_it_has_not_seen():
    assert [found.label for found in ObjectFinder().find(table_scene()).objects] == [None] * 3
    blue_crate = box(np.random.default_rng(0), (0, 0), (0.6, 0.3, 0.3), (20, 20, 122))
    assert CloudClassifier.load().label(blue_crate) is None


@pytest.mark.parametrize(
    ("pieces", "verdicts"),
    [
        ([("Car", 0, 100), (None, 100, 300)], ["right"]),
        ([], ["missed"]),
        ([("Car", 0, 80), ("Car", 80, 100)], ["split"]),
        ([("Car", 0, 300)], ["false", "merged"]),
        ([(None, 0, 100)], ["unlabelled"]),
        ([("Tree", 0, 100)], ["mislabelled"]),
    ],
)
def test_every_kind_of_mistake_counts(pieces, verdicts):
    cloud = Cloud(np.zeros((300, 3)))
    frame = Frame("", 0, cloud, np.repeat([1, 0], [100, 200]), ["scenery", "Car"])
    objects = [FoundObject(label, np.arange(a, b), None, None) for label, a, b in pieces]
    assert [o.verdict for o in judge(frame, Findings(objects, None, {}))] == verdicts


def test_a_model_of_the_first_format_still_works():
    model, random = CloudClassifier.load(STORED), np.random.default_rng(99)
    assert [model.label(box(random, *b)) for b in BOXES] == ["carton", "tin", None]


def test_a_newer_or_damaged_model_is_refused(tmp_path):
    with np.load(STORED) as stored:
        np.savez(tmp_path / "new", **{**stored, "header": np.frombuffer(b'{"version":2}', "u1")})
        np.savez(tmp_path / "odd", **{**stored, "weights": np.zeros(3)})
    (tmp_path / "cut.npz").write_bytes(STORED.read_bytes()[:500])
    for name, message in [("new", "Upgrade"), ("odd", "not a cloud"), ("cut", "not a cloud")]:
        with pytest.raises(InputError, match=message):
            CloudClassifier.load(tmp_path / f"{name}.npz")


def test_depth_noise_grows_with_the_square_of_the_depth():
    depth = np.tile(np.float32([0.1, 3, 10.5, np.inf]), (20_000, 1))
    measured = measured_depth(depth, np.random.default_rng(0))
    assert measured.dtype == np.float32
    np.testing.assert_allclose(measured.astype(float).mean(axis=0), [0.1, 3, 0, 0], atol=1e-3)
    np.testing.assert_allclose(measured.astype(float).std(axis=0), [0.00052, 0.0185, 0, 0], 0.03)
