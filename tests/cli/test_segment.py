import numpy as np
import pytest
import yaml

from platepatrol.perception.clouds import Cloud, load_cloud, save_cloud
from platepatrol.perception.clouds.finder import cluster_colour
from platepatrol.perception.images import load_image
from platepatrol.support.files import is_marked
from tests.helpers import json_lines
from tests.table_scenes import BOXES, box, table_scene


@pytest.fixture
def scene(tmp_path):
    save_cloud(scene := table_scene(), tmp_path / "table.pcd")
    return scene


def test_it_lists_draws_and_saves_the_objects(cli, tmp_path, scene):
    outputs = "--clusters", "c.ply", "--yaml", "o.yaml", "--picture", "p.png", "--cut-outs", "cut"
    (row,) = json_lines(cli("segment", "table.pcd", "--json", *outputs).stdout)
    assert (row["file"], row["points"], len(row["objects"])) == ("table.pcd", len(scene), 3)
    assert row["objects"][1]["box"] == pytest.approx(
        [-0.05, 0.05, 0.01, 0.05, 0.15, 0.1], abs=0.006
    )
    assert yaml.safe_load((tmp_path / "o.yaml").read_bytes())["objects"] == row["objects"]
    sizes = [found["points"] for found in row["objects"]]
    _, counts = np.unique(load_cloud("c.ply").colours, axis=0, return_counts=True)
    assert sorted(counts, reverse=True) == sizes
    assert [len(load_cloud(f"cut/table-{n}.pcd")) for n in (1, 2, 3)] == sizes
    assert (load_image("p.png") == cluster_colour(2)).all(axis=2).any()
    assert "--overwrite" in cli("segment", "table.pcd", *outputs).stderr


def test_map_coordinates_last_through_every_output(cli, tmp_path, scene):
    origin = np.array([5e5, 54e5, 300])
    save_cloud(Cloud(scene.points + origin, scene.colours, tuple(origin + 1)), "map.pcd")
    outputs = "--clusters", "c.ply", "--yaml", "o.yaml", "--picture", "p.png", "--cut-outs", "cut"
    near, far = (
        [
            found["centroid"]
            for found in json_lines(cli("segment", *w, "--json").stdout)[0]["objects"]
        ]
        for w in (["table.pcd"], ["map.pcd", *outputs])
    )
    np.testing.assert_allclose(far - origin, near, atol=0.001)
    assert yaml.safe_load((tmp_path / "o.yaml").read_bytes())["objects"][0]["centroid"] == far[0]
    piece = load_cloud("cut/map-1.pcd")
    np.testing.assert_allclose(piece.points.mean(axis=0), far[0], rtol=0, atol=1e-5)
    assert piece.viewpoint == load_cloud("c.ply").viewpoint == tuple(origin + 1)
    assert (load_image("p.png") == cluster_colour(2)).all(axis=2).any()
    assert all(is_marked(tmp_path / name) for name in ("c.ply", "o.yaml", "cut/map-1.pcd"))


def test_a_bad_file_in_a_folder_does_not_cost_the_rest(cli, tmp_path, scene):
    (tmp_path / "empty.PLY").touch()
    (tmp_path / "notes.txt").touch()
    result = cli("segment", ".", "--json", "--yaml", "out/{name}.yml")
    assert [len(row["objects"]) for row in json_lines(result.stdout)] == [0, 3]
    assert result.exit_code == 1
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["table.yml"]


def test_millimetres_are_refused_until_they_are_declared(cli, scene):
    save_cloud(Cloud(scene.points * 1000), "mm.ply")
    assert "--units mm" in cli("segment", "mm.ply").stderr
    assert "3 objects" in cli("segment", "mm.ply", "--units", "MM").stdout


def test_no_objects_still_gives_every_output(cli, scene):
    words = "--crop", "z", 5, 6, "--picture", "p.png", "--clusters", "c.pcd"
    assert "no objects\n  Left after: crop 0" in cli("segment", "table.pcd", *words).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--voxel nan", "voxel setting"),
        ("--voxel 0.05", "two or three voxels"),
        ("--crop z 2 1", "low end"),
        ("--clusters table.pcd --overwrite", "already an input"),
        ("--picture a.txt", ".png"),
        ("table.pcd --yaml a.yaml", "{name}"),
        ("--model table.pcd", "not a cloud model"),
    ],
)
def test_bad_options_are_explained(cli, scene, words, message):
    result = cli("segment", "table.pcd", *words.split())
    assert result.exit_code
    assert message in result.stderr


def test_a_users_own_labels_are_learnt_and_stay_text(cli, tmp_path, scene):
    random, labels = np.random.default_rng(5), ["no", "1e3", "thé: #1"]
    for label, shape in zip(labels, BOXES, strict=True):
        assert cli("train", "clouds", "data", "--out", "m.npz").exit_code
        for n in range(3 if label == labels[-1] else 2):
            save_cloud(box(random, *shape), tmp_path / "data" / label / f"{n}.ply")
    for label, shape in zip(labels, BOXES, strict=True):
        save_cloud(box(random, *shape), tmp_path / "data" / label.upper() / "more.PCD")
    (row,) = json_lines(cli("train", "clouds", "data", "--out", "m.npz", "--json").stdout)
    assert (row["accuracy"], np.trace(row["confusion"])) == (1, 10)
    assert (tmp_path / "m-confusion.png").exists()
    cli("segment", "table.pcd", "--model", "m.npz", "--yaml", "o.yaml")
    listing = (tmp_path / "o.yaml").read_text("utf-8").lower()
    assert [found["label"] for found in yaml.safe_load(listing)["objects"]] == labels
    assert '"1e3"' in listing
