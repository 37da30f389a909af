import math

import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.render import make_renderer
from platepatrol.envs.tasks.snapshot.subject import things_in
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv

FORWARD, TURN, LOOK_UP = np.eye(4, dtype=np.float32)[[0, 2, 3]]


@pytest.fixture(scope="module")
def meadow():
    with SnapshotEnv((320, 240)) as env:
        yield env


@pytest.mark.parametrize(
    ("track", "labels"),
    [("meadow", "Cube Steve Sydney Tree"), ("classic", "Car Pedestrian Tree Truck")],
)
def test_a_label_names_the_nearest_thing_that_shows(track, labels):
    with SnapshotEnv((320, 240), track=track) as env:
        assert env.labels == tuple(labels.split())
        for seed in range(24):
            label = env.labels[seed % 4]
            assert env.reset(seed=seed, options={"subject": label})[1] == {
                "label": label,
                "doubt": "",
            }
            entity = env.subject().thing.entity
            assert (env.stage.scene.owners[env.camera_view().ids] == entity).mean() > 0.0015
            assert env.model.entities[entity].label == label.lower()


def test_each_seed_changes_the_objects_and_the_scenery(meadow):
    def shapes(seed):
        meadow.reset(seed=seed)
        return [np.ptp(part.mesh.corners[..., 2]) for part in meadow.stage.scene.parts[1:-1]]

    assert shapes(1) == shapes(1)
    assert not set(shapes(1)) & set(shapes(2))
    assert len(set(shapes(1))) == 2 + 8


def test_the_renderers_agree_here_too(meadow):
    meadow.reset(seed=3)
    reference = make_renderer("pybullet", meadow.stage.scene)
    assert (reference.view(meadow.stage.camera()).ids == meadow.camera_view().ids).mean() > 0.99
    reference.close()


def test_a_picture_without_a_clear_subject_has_no_label_and_says_why(meadow):
    meadow.reset(seed=0, options={"subject": "Cube"})
    doubts = {meadow.step(TURN)[4]["doubt"] for _ in range(80)} | {
        meadow.step(LOOK_UP)[4]["doubt"] for _ in range(20)
    }
    assert {"", "the Cube is at the edge", "nothing is in view"} <= doubts

    things = things_in(meadow.state.arrays, 0)
    one, other = min(
        ((a, b) for a in things for b in things if a.label != b.label),
        key=lambda p: math.dist(p[0].place, p[1].place),
    )
    (x0, y0), (x1, y1) = one.place, other.place
    across = Pose((x0 + x1) / 2, (y0 + y1) / 2, math.atan2(y1 - y0, x1 - x0) + math.pi / 2)
    meadow.stand_at(Pose(*across.point_at(-0.7), across.heading))
    assert meadow.step(np.zeros(4))[4]["label"] == ""


def test_the_walker_moves_but_not_through_things_or_out_of_the_field(meadow):
    meadow.reset(seed=0)
    x, y = meadow.subject().thing.place
    meadow.stand_at(Pose(x - 0.3, y, 0))
    for _ in range(20):
        meadow.step(FORWARD)
    assert 0.1 <= x - meadow.pose.x < 0.13
    meadow.stand_at(Pose(1.2, 0, 0))
    for _ in range(20):
        meadow.step(FORWARD)
    assert 1.47 < meadow.pose.x < 1.5


def test_an_unknown_subject_lists_the_known(meadow):
    with pytest.raises(InputError, match="Cube, Steve, Sydney, Tree"):
        meadow.reset(options={"subject": "Cat"})
