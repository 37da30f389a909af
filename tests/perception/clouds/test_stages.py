"""Each stage against brute force, and then all of them on scenes whose truth is known."""

from itertools import chain

import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.core.optics import Intrinsics
from platepatrol.datasets.clouds.scenes import FRAMES, KINDS, make_table_scene
from platepatrol.perception.clouds import Cloud, Crop, Settings, cloud_from_depth, segment
from platepatrol.perception.clouds.classifier import surface_normals
from platepatrol.perception.clouds.clusters import NOISE, dbscan
from platepatrol.perception.clouds.filters import inliers, mean_distances, voxel_grid
from platepatrol.perception.clouds.planes import fit_plane
from tests.table_scenes import BOXES, box, joined, sheet, table_scene


@pytest.fixture(params=["even", "clumps", "lattice", "repeats", "strays"])
def points(request):
    random = np.random.default_rng(1)
    even = random.uniform(-0.5, 0.5, (400, 3))
    return {
        "even": even,
        "clumps": even * random.choice([0.02, 0.3, 3], (400, 1)),
        "lattice": np.indices((20, 20, 1)).reshape(3, -1).T / 16,
        "repeats": even[random.integers(15, size=400)],
        "strays": np.vstack([even, even[:3] * 1e7]),
    }[request.param]


def distances(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def test_a_voxel_is_the_mean_of_its_cube(points):
    voxels, owners = voxel_grid(points, 0.25)
    cubes, homes = np.unique(np.floor(points * 4), axis=0, return_inverse=True)
    assert len(voxels) == len(cubes)
    np.testing.assert_allclose(voxels[owners], [points[homes == h].mean(axis=0) for h in homes])


@pytest.mark.parametrize("neighbours", [1, 20])
def test_neighbours_are_the_nearest(points, neighbours):
    expected = np.sort(distances(points), axis=1)[:, 1 : neighbours + 1].mean(axis=1)
    np.testing.assert_allclose(mean_distances(points, neighbours), expected, rtol=1e-3, atol=1e-4)


def test_only_the_stray_is_an_outlier():
    points = np.vstack([np.random.default_rng(0).random((200, 3)), [9, 9, 9]])
    assert np.flatnonzero(~inliers(points, 20, 2)).tolist() == [200]


@pytest.mark.parametrize("core_points", [1, 5])
def test_dbscan_keeps_to_its_definition(points, core_points):
    from scipy.sparse.csgraph import connected_components

    labels, near = dbscan(points, 0.12, core_points), distances(points) <= 0.12
    core = near.sum(axis=1) >= core_points
    _, groups = connected_components(near[core][:, core])
    assert ((labels[core][:, None] == labels[core]) == (groups[:, None] == groups)).all()
    assert ((labels != NOISE) == near[:, core].any(axis=1)).all()
    assert (near & (labels[:, None] == labels))[labels != NOISE][:, core].any(axis=1).all()


@pytest.mark.parametrize("seed", range(5))
def test_ransac_finds_a_plane_with_a_quarter_of_the_points(seed):
    random = np.random.default_rng(seed)
    points, turn = random.uniform(-1, 1, (4000, 3)), np.linalg.qr(random.normal(size=(3, 3)))[0]
    points[:1000, 2] = random.normal(0.3, 0.002, 1000)
    plane = fit_plane(points @ turn, 0.01)
    assert abs(plane.heights(points[:1000] @ turn)).max() < 0.01


def test_a_balls_normals_point_outwards():
    points = np.random.default_rng(0).normal(size=(200, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    assert abs((surface_normals(points) * points).sum(axis=1)).mean() > 0.98


def test_depth_goes_back_through_the_lens():
    lens, depth = Intrinsics(4, 2, 3.0), np.array([[0, np.nan, np.inf, 2], [5, 0, 0, 0]], "f4")
    cloud = cloud_from_depth(depth, lens, np.arange(24, dtype=np.uint8).reshape(2, 4, 3))
    pixels = [lens.project(z, -x, -y) for x, y, z in cloud.points]
    np.testing.assert_allclose(pixels, [(3.5, 0.5), (0.5, 1.5)], atol=1e-6)
    assert cloud.colours[:, 0].tolist() == [9, 12]


@pytest.mark.parametrize(("seed", "room"), [(0, False), (1, False), (2, True)])
def test_the_defaults_find_what_is_on_the_table_in_any_frame(seed, room):
    scene, random = table_scene(seed, room=room), np.random.default_rng(seed)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    found = segment(Cloud(scene.points @ turn + random.normal(size=3) * 100))
    places = [scene.points[indices, :2].mean(axis=0) for indices in found.objects]
    np.testing.assert_allclose(places, [place for place, _, _ in BOXES], atol=0.01)
    assert found.support.normal @ turn[2] > 0.999


@pytest.mark.parametrize("kind", KINDS)
def test_the_defaults_solve_random_rooms_with_a_table_or_without(kind):
    scenes = [make_table_scene(kind, FRAMES[seed % 3], seed) for seed in range(9)]
    assert sum(scene.is_solved_by(segment(scene.cloud).objects) for scene in scenes) >= 8


def test_a_mug_on_a_small_table_is_found_before_a_large_and_bulging_wall():
    random = np.random.default_rng(0)
    wall = sheet(random, (-1, 1, -0.6), (2, 0, 1.5))
    wall.points[:, 1] -= 0.06 * np.sin(wall.points[:, 0] * 5) * np.sin(wall.points[:, 2] * 4)
    scene = joined(wall, sheet(random, (0.1, -0.25, 0), (0.3, 0.3, 0)), box(random, *BOXES[2]))
    (mug,) = segment(scene).objects
    assert abs(scene.colours[mug].mean(axis=0) - BOXES[2][2]).max() < 2


@pytest.mark.parametrize(
    "boxes",
    [
        [((0, 0), (0.4, 0.3, 0.05))],
        [((0, 0), (0.7, 0.6, 0.55))],
        [((0, 0), (0.7, 0.5, 0.1)), ((0.5, 0), (0.06, 0.06, 0.2))],
        [((x, y), (0.3, 0.22, 0.04)) for x in (0, 0.34, 0.68) for y in (0, 0.26)],
    ],
)
def test_flat_objects_are_no_table(boxes):
    random = np.random.default_rng(0)
    scene = joined(*(box(random, *shape, (99, 99, 99)) for shape in boxes))
    found = segment(scene)
    assert (len(found.objects), found.support) == (len(boxes), None)
    assert sum(map(len, found.objects)) > 0.93 * len(scene)


def test_a_book_with_a_mug_on_it_is_no_table_to_the_things_beside_it():
    random = np.random.default_rng(0)
    book, mug = (
        box(random, (0, 0), (0.35, 0.3, 0.04), (9, 9, 9)),
        box(random, (0, 0), *BOXES[2][1:]),
    )
    mug.points[:, 2] += 0.04
    assert len(segment(joined(book, mug, box(random, (0.6, 0), *BOXES[0][1:]))).objects) == 2


@pytest.mark.parametrize("size", [(0.45, 0.4, 0), (1.0, 0.7, 0)])
def test_an_empty_table_is_no_object(size):
    assert segment(sheet(np.random.default_rng(0), (0, 0, 0), size)).objects == []


def test_a_warped_corner_of_the_table_is_no_object():
    scene = table_scene()
    scene.points[:, 2] += (scene.points[:, 0] - 0.4).clip(0) * 0.21 * (scene.points[:, 1] > 0.1)
    assert len(segment(scene).objects) == 3


def test_a_crop_keeps_the_indices_of_the_whole_cloud():
    scene = table_scene()
    (indices,) = segment(scene, Settings(crops=(Crop("x", 0.1, 0.5),), voxel=0)).objects
    assert abs(scene.colours[indices].mean(axis=0) - BOXES[2][2]).max() < 1


def test_k_means_parts_what_dbscan_joins():
    scene, loose = table_scene(), {"voxel": 0.02, "cluster_distance": 0.3, "min_points": 5}
    assert len(segment(scene, Settings(**loose, plane_area=0)).objects) < 3
    assert len(segment(scene, Settings(**loose, count=3)).objects) == 3


@pytest.mark.parametrize("count", [0, 1, 2, 30])
def test_a_few_points_in_a_line_are_no_objects(count):
    assert segment(Cloud(np.arange(count)[:, None] * np.ones(3) / 100)).objects == []


@pytest.mark.parametrize(("scale", "remedy"), [(1000, "--units mm"), (1e30, "Crop the cloud")])
def test_an_unlikely_size_is_refused(scale, remedy):
    with pytest.raises(InputError, match=remedy):
        segment(Cloud(table_scene().points * scale))


def test_any_cloud_and_settings_give_objects_that_share_no_points():
    random, with_several = np.random.default_rng(0), 0
    for _ in range(60):
        sizes = random.choice([0, 0.01, 0.3, 1, 15], (random.integers(1, 5), 1, 3))
        points = random.random((len(sizes), random.choice([3, 40, 1500]), 3)) * sizes
        points += random.normal(0, random.choice([0.1, 5]), sizes.shape)
        settings = Settings(
            neighbours=random.choice([0, 20]),
            plane_area=random.choice([0, 0.01, 0.25]),
            min_points=random.choice([1, 20]),
            up=(None, (0, 0, 1))[random.integers(2)],
        )
        objects = segment(Cloud(points.reshape(-1, 3)), settings).objects
        assert sum(map(len, objects)) == len(set(chain(*objects)))
        with_several += len(objects) > 1
    assert with_several > 15
