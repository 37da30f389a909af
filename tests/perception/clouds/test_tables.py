"""Scenes in which a table and a flat object look much alike, each in several frames."""

import numpy as np
import pytest

from platepatrol.perception.clouds import Cloud, segment

STEP = 0.005


def sheet(corner, size):
    """One of the sizes is 0."""
    axes = [np.linspace(0, side, round(side / STEP) + 1) for side in size]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3) + corner


def carton(x, y, size, z=0):
    """Its top, its front and its two ends."""
    a, b, c = size
    faces = [((0, 0, c), (a, b, 0)), ((0, 0, 0), (a, 0, c))]
    faces += [((end, 0, 0), (0, b, c)) for end in (0, a)]
    return np.vstack([sheet(*face) for face in faces]) + np.array([x, y, z])


def mug(x, y, turns=1.0):
    angles, heights = np.mgrid[0 : turns * 2 * np.pi : 0.1, 0:0.1:STEP].reshape(2, -1)
    return np.column_stack([x - 0.04 * np.cos(angles), y - 0.04 * np.sin(angles), heights])


def wall(y):
    return sheet((-0.5, y, -0.4), (1.6, 0, 1.0))[::3]


def assert_found(objects, scenery, pitch):
    """The pitch is a camera's, downwards. None leaves the cloud in a z-up world."""
    points = np.vstack([*objects, *scenery])
    points += np.random.default_rng(0).normal(0, 0.001, points.shape)
    if pitch is not None:
        ahead = np.array([0, np.cos(pitch), -np.sin(pitch)])
        points = (points - (0.3, -1, 0.5)) @ np.array(
            [(1, 0, 0), np.cross(ahead, (1, 0, 0)), ahead]
        ).T
    owners = np.repeat(np.arange(len(objects) + 1), [*map(len, objects), sum(map(len, scenery))])
    found = sorted(segment(Cloud(points)).objects, key=np.median)
    assert len(found) == len(objects)
    for number, indices in enumerate(found):
        assert (owners[indices] == number).mean() > 0.95
        assert len(indices) > 0.6 * len(objects[number])


@pytest.fixture(params=[None, 0, 0.6], ids=["world", "level camera", "tilted camera"])
def pitch(request):
    return request.param


@pytest.mark.parametrize("size", [(0.35, 0.3, 0), (0.6, 0.5, 0)])
@pytest.mark.parametrize(
    "thing",
    [
        mug(0.045, 0.045),
        mug(0.045, 0.045, turns=0.5),
        mug(0.02, 0.02),
        carton(0, 0, (0.08, 0.06, 0.2)),
        carton(0, 0, (0.28, 0.08, 0.12)),
    ],
    ids=["mug", "its front alone", "overhanging", "carton", "long carton"],
)
def test_a_thing_at_the_corner_of_a_table_stands_on_it(thing, size, pitch):
    assert_found([thing], [sheet((0, 0, 0), size)], pitch)


@pytest.mark.parametrize("size", [(0.35, 0.3, 0), (0.6, 0.5, 0)])
def test_a_mug_at_the_corner_is_found_before_a_wall(size, pitch):
    assert_found([mug(0.045, 0.045)], [sheet((0, 0, 0), size), wall(0.7)], pitch)


@pytest.mark.parametrize(("width", "depth"), [(0.45, 0.4), (0.6, 0.45), (0.8, 0.7)])
@pytest.mark.parametrize("gap", [0.08, 0.6])
def test_a_flat_object_with_things_beside_it_is_no_table(width, depth, gap, pitch):
    objects = [sheet((0, 0, 0.02), (width, depth, 0)), mug(width + gap, 0.1)]
    assert_found(objects, [], pitch)
    assert_found([*objects, carton(-0.3, 0, (0.1, 0.1, 0.1))], [], pitch)


@pytest.mark.parametrize("height", [0.02, 0.06])
def test_a_large_flat_object_beside_a_small_one_is_no_table(height, pitch):
    large, small = sheet((0, 0, height), (0.8, 0.7, 0)), sheet((0.9, 0, 0.02), (0.2, 0.25, 0))
    assert_found([large, small], [], pitch)


def test_a_flat_object_and_a_mug_are_found_before_a_wall(pitch):
    assert_found([sheet((0, 0, 0.02), (0.6, 0.45, 0)), mug(0.8, 0.1)], [wall(0.7)], pitch)


def test_legs_at_its_corners_and_a_chair_beside_it_leave_a_table_empty(pitch):
    legs = [carton(x, y, (0.04, 0.04, 0.7), z=-0.7) for x in (0, 0.86) for y in (0, 0.66)]
    chair = sheet((0.2, 0.95, -0.4), (0.35, 0, 0.45))
    assert_found([], [sheet((0, 0, 0), (0.9, 0.7, 0)), *legs, chair], pitch)
