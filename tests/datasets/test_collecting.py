import csv
import json
import shutil
import signal
import subprocess
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

from platepatrol import Drivetrain, Entity, Robot, Route, load_track
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import rotation_matrix
from platepatrol.datasets.collecting.drives import Driver
from platepatrol.datasets.collecting.plan import Plan
from platepatrol.datasets.collecting.running import collect
from platepatrol.datasets.detector.folders import labelled_scenes
from platepatrol.datasets.plates.characters import load_characters
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.envs.worlds.robots import parse_robot
from platepatrol.envs.worlds.tracks import parse_source
from platepatrol.perception.colours import CAR_BLUE, to_hsv
from platepatrol.perception.images import load_image, png_bytes
from platepatrol.perception.plates import CharacterClassifier, PlateReader
from platepatrol.support.parallel import Workers
from tests.helpers import COMMAND, json_lines, marked, python, survivors, wait_until

STORED = Path(__file__).parents[1] / "stored"


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


def test_objects_are_balanced_and_split_two_one_one(snapshots):
    counts = Counter(path.parts[-3:-1] for path in snapshots.glob("*/*/*.png"))
    labels = ("Cube", "Steve", "Sydney", "Tree")
    assert counts == {
        (split, label): n
        for split, n in (("train", 10), ("test", 5), ("validation", 5))
        for label in labels
    }
    assert len(list(snapshots.glob("stages/*/*/*/*.png"))) == 3 * 80
    assert load_image(snapshots / "contact-sheet.png").shape[1] > 1000


def test_no_world_is_in_two_splits_and_labels_are_the_worlds(monkeypatch):
    from platepatrol.datasets.collecting.objects import Objects
    from platepatrol.datasets.collecting.plan import Plan

    visit = SnapshotEnv.visit

    def stamped(env, label):
        image = visit(env, label)
        image[0, :, 0] = np.resize(
            list(f"{env.np_random_seed:x}{env.subject().label},".encode()), 64
        )
        return image

    monkeypatch.setattr(SnapshotEnv, "visit", stamped)
    maker, splits = Objects(Plan("objects", 0, (64, 48), "fast", None, "clear")), {}
    for files in (files for block in range(3) for files in maker.make_block(block)):
        path, png = list(files.items())[-1]
        split, label, _ = path.split("/")
        stamp = (
            bytes(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)[0, :, 2])
            .decode()
            .split(",")[0]
        )
        assert stamp.endswith(label)
        splits.setdefault(stamp.removesuffix(label), set()).add(split)
    assert [len(found) for found in splits.values()] == [1] * 12


def test_an_interrupted_collection_is_whole_and_goes_on_to_the_same_files(snapshots, tmp_path):
    out, environment = tmp_path / "out", marked(tmp_path)
    command = [
        *COMMAND,
        "collect",
        "objects",
        "--count",
        "80",
        "--seed",
        "7",
        "--jobs",
        "1",
        "--out",
        out,
    ]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: list(out.glob("train/*/*.png")))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    wait_until(lambda: not survivors(environment), 10)
    expected, originals = contents(snapshots), list(out.glob("*/*/*.png"))
    assert 0 < len(originals) < 80
    for name in (path.relative_to(out).as_posix() for path in originals):
        for file in (
            name,
            f"stages/grey/{name}",
            f"stages/smoothed/{name}",
            f"stages/edges/{name}",
        ):
            assert (out / file).read_bytes() == expected[file]
    collect("objects", 80, out, seed=7)
    assert contents(out) == expected


def test_a_cluster_extends_a_collection_to_the_same_files(snapshots, tmp_path, cluster):
    cluster.add_worker()
    assert sum(map(Counter.total, collect("objects", 21, tmp_path / "out", seed=7).values())) == 21
    collect("objects", 80, tmp_path / "out", seed=7, workers=Workers(scheduler=cluster.address))
    assert contents(tmp_path / "out") == contents(snapshots)


def test_other_work_and_other_settings_are_left_alone(cli, snapshots, tmp_path):
    (tmp_path / "mine" / "train").mkdir(parents=True)
    assert "no collection here made" in cli("collect", "objects", "--out", "mine").stderr
    before = contents(snapshots)
    for other in (
        ["objects", "--seed", 8],
        ["scenes", "--seed", 7],
        ["objects", "--seed", 7, "--size", "320x240"],
    ):
        assert "was collected with" in cli("collect", *other, "--out", snapshots).stderr
    assert "1 to 1,000,000" in cli("collect", "objects", "--count", 10**9, "--out", "new").stderr
    assert contents(snapshots) == before


@pytest.mark.parametrize("kind", ["objects", "plates", "scenes"])
def test_a_collection_of_version_1_opens_whole(cli, tmp_path, kind):
    out = shutil.copytree(STORED / f"{kind}-1", tmp_path / "out")
    size = "{}x{}".format(*json.loads((out / "collection.json").read_text())["plan"]["size"])
    (row,) = json_lines(
        cli("collect", kind, "--count", 1, "--size", size, "--out", out, "--json").stdout
    )
    assert any(sum(classes.values()) for classes in row["counts"].values())
    assert contents(STORED / f"{kind}-1").items() <= contents(out).items()


def scenes(count, out):
    return collect("scenes", count, out, size=(64, 36), workers=Workers(jobs=1))


@pytest.fixture(scope="module")
def two_scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    scenes(2, folder)
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "collection.json",
        "annotations.json",
        "contact-sheet.png",
        ".listings.json",
        ".lock",
        "labels",
    ],
)
@pytest.mark.parametrize("text", ['{"mine": 1}', '{"version": 1}'])
def test_a_new_collection_replaces_none_of_a_users_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="--out"):
        scenes(1, tmp_path)
    assert (tmp_path / name).read_text() == text
    assert set(contents(tmp_path)) <= {name}


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize(
    "name", ["annotations.json", "classes.txt", "contact-sheet.png", "labels/000002.txt"]
)
def test_going_on_replaces_no_file_that_a_user_changed(two_scenes, tmp_path, name, has_record):
    out = shutil.copytree(two_scenes, tmp_path / "out")
    if not has_record:
        (out / ".listings.json").unlink()
    if name.endswith(".png"):
        sheet = load_image(out / name)
        sheet[20:24, 20:24] = 255, 0, 255
        edited = png_bytes(sheet)
    else:
        edited = contents(out).get(name, b"") + b"\n"
    (out / name).write_bytes(edited)
    with pytest.raises(InputError, match=f"would replace {name} in"):
        scenes(3, out)
    assert (out / name).read_bytes() == edited
    (out / name).rename(tmp_path / "mine")
    scenes(2, out)
    assert len(COCO(out / "annotations.json").imgs) == 2


def test_going_on_keeps_edited_samples_and_other_files_and_mends_gaps(two_scenes, tmp_path):
    out = shutil.copytree(two_scenes, tmp_path / "out")
    (out / ".incoming").mkdir()
    own = dict.fromkeys(("labels/000000.txt", ".incoming/1-0", "images/notes.txt"), b"mine")
    for name, content in own.items():
        (out / name).write_bytes(content)
    (out / "samples/000001.json").unlink()  # as a kill leaves a sample, along with its staging
    (out / ".platepatrol-incoming-x").mkdir()
    (out / ".platepatrol-incoming-x/0").touch()
    scenes(2, out)
    assert contents(out) == contents(two_scenes) | own
    (out / "samples/000001.json").write_text("mine")
    with pytest.raises(InputError, match=r"000001\.json is damaged"):
        scenes(2, out)


def test_an_edit_made_while_collecting_is_kept(two_scenes, tmp_path):
    out = shutil.copytree(two_scenes, tmp_path / "out")
    with pytest.raises(InputError, match=r"classes\.txt"):
        collect("scenes", 3, out, size=(64, 36), notice=(out / "classes.txt").write_text)
    assert (out / "classes.txt").read_text().startswith("Making")


@pytest.mark.parametrize("kind", ["objects", "plates", "scenes"])
def test_a_collection_of_version_1_goes_on_even_after_an_interruption(tmp_path, kind):
    out = shutil.copytree(STORED / f"{kind}-1", tmp_path / "out")
    size = tuple(json.loads((out / "collection.json").read_text())["plan"]["size"])
    collect(kind, 2, out, size=size, workers=Workers(jobs=1))
    manifest = json.loads((out / "collection.json").read_text())
    (out / "collection.json").write_text(json.dumps(manifest | {"count": 3}))
    for name in ".listings.json", "contact-sheet.png":
        (out / name).unlink()
    shutil.copytree(
        STORED / f"{kind}-1", out, dirs_exist_ok=True, ignore=lambda *_: ["collection.json"]
    )
    collect(kind, 3, out, size=size, workers=Workers(jobs=1))
    assert len(list(out.glob("samples/*") if kind != "objects" else out.glob("*/*/*.png"))) == 3


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the train extra")
def test_keras_loads_the_objects_unchanged(snapshots):
    result = python(f"""
        import keras
        data = keras.utils.image_dataset_from_directory({str(snapshots / "train")!r}, verbose=False)
        print(data.class_names, sum(len(labels) for _, labels in data))
    """)
    assert result.stdout.strip() == "['Cube', 'Steve', 'Sydney', 'Tree'] 40"


def test_plates_say_what_they_show_and_are_ready_for_training(tmp_path):
    collect("plates", 40, tmp_path)
    with (tmp_path / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), {row["stall"] for row in rows}) == (40, set("12345678"))
    reader = PlateReader()
    near = [row for row in rows if int(row["panel_height"]) > 90]
    is_read = [
        [r.text for r in reader.read_cropped(load_image(tmp_path / row["file"]))] == [row["text"]]
        for row in near
    ]
    assert np.mean(is_read) > 0.85
    characters = load_characters(tmp_path)
    assert len(characters) == 160
    assert (
        CharacterClassifier().predict_proba(characters.images).argmax(axis=1) == characters.labels
    ).mean() > 0.95


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_scenes_load_in_pycocotools_and_every_label_agrees_with_the_picture(tmp_path):
    counts = collect("scenes", 32, tmp_path, size=(640, 360))
    coco = COCO(tmp_path / "annotations.json")
    assert (len(coco.imgs), len(coco.anns)) == (32, counts["objects"].total())
    assert all(counts["objects"][name] for name in ("car", "pedestrian", "truck"))
    for number, entry in coco.imgs.items():
        image = load_image(tmp_path / "images" / entry["file_name"])
        yolo = np.reshape(
            [
                line.split()
                for line in (tmp_path / f"labels/{number:06}.txt").read_text().splitlines()
            ],
            (-1, 5),
        )
        cars = np.zeros(image.shape[:2], bool)
        for found, (kind, *shares) in zip(coco.imgToAnns[number], yolo.astype(float), strict=True):
            mask = coco.annToMask(found)
            left, top, width, height = found["bbox"]
            assert (list(cv2.boundingRect(np.ascontiguousarray(mask))), mask.sum()) == (
                found["bbox"],
                found["area"],
            )
            assert np.multiply(shares, (640, 360) * 2) == pytest.approx(
                (left + width / 2, top + height / 2, width, height), abs=0.01
            )
            assert kind == found["category_id"] - 1
            cars |= (mask > 0) & (kind == 0)
        assert cars[CAR_BLUE.mask(to_hsv(image)) > 0].all(), "no car goes unlabelled"

        sample = json.loads((tmp_path / f"samples/{number:06}.json").read_text())
        camera, depth = (
            sample["camera"],
            cv2.imread(str(tmp_path / f"depth/{number:06}.png"), cv2.IMREAD_UNCHANGED),
        )
        ray = rotation_matrix(camera["orientation"]) @ (
            1,
            -0.5 / camera["focal_length"],
            -179.5 / camera["focal_length"],
        )
        assert camera["position"][2] + ray[2] * depth[359, 320] / 1000 == pytest.approx(
            0, abs=0.001
        ), "it lands on the ground"
        assert 0 <= sample["command"]["speed"] <= 1.5


def test_a_folder_in_which_nothing_was_made_takes_other_settings(cli):
    assert (
        "larger --size"
        in cli("collect", "plates", "--count", 1, "--size", "16x9", "--out", "out").stderr
    )
    assert cli("collect", "plates", "--count", 1, "--out", "out").exit_code == 0


def test_a_collection_of_version_2_goes_on_only_with_its_own_track_and_robot(tmp_path):
    out = shutil.copytree(STORED / "scenes-2", tmp_path / "out")
    plan = json.loads((out / "collection.json").read_text())["plan"]
    robot = parse_robot(plan["robot"], plan["latency"])
    same = {"size": (64, 36), "track": parse_source(plan["track"]), "workers": Workers(jobs=1)}
    with pytest.raises(InputError, match="another robot"):
        collect("scenes", 2, out, **same)
    with pytest.raises(InputError, match=r"latency 0\.1"):
        collect("scenes", 2, out, robot=robot, latency=0, **same)
    assert list(collect("scenes", 2, out, robot=robot, **same)["objects"])[8:] == ["barrel", "dog"]
    assert "barrel" in [found.label for found in labelled_scenes(out)[0][1]]
    camera = json.loads((out / "samples" / "000001.json").read_text())["camera"]
    assert camera["position"][2] == pytest.approx(robot.camera.height, abs=0.005)


def test_objects_are_taken_with_a_robots_camera(cli, tmp_path):
    words = "collect", "objects", "--count", 1, "--size", "64x48", "--jobs", 1, "--out"
    assert cli(*words, "usual").exit_code == cli(*words, "wide", "--robot", "patrol").exit_code == 0
    usual, wide = (next(tmp_path.glob(f"{name}/train/*/*")) for name in ("usual", "wide"))
    assert usual.read_bytes() != wide.read_bytes()
    assert "no latency" in cli(*words, "late", "--latency", 0.1).stderr


def test_drives_are_refused_with_no_road_or_a_clumsy_robot(tmp_path):
    options = {"size": (16, 9), "workers": Workers(jobs=1)}
    for wrong, message in (
        ({"track": "plain"}, "no road"),
        ({"robot": Robot(drive=Drivetrain(friction=0))}, "less latency"),
    ):
        with pytest.raises(InputError, match=message):
            collect("scenes", 1, tmp_path, **wrong, **options)


def test_a_blocked_road_is_driven_whole_but_for_the_frames_at_the_block():
    blocked = load_track("classic").with_entities(Entity(1.24, 0.3))
    frames = Driver(Plan("scenes", 0, (16, 9), "fast", blocked.text, "clear")).drive(
        np.random.default_rng(0)
    )
    places = np.array([frame.state.robot.pose[:2] for frame in frames])
    assert 0.08 < np.linalg.norm(places - (1.24, 0.3), axis=1).min() < 0.25
    assert places.min() < -1.2 and places[:, 1].max() > 1.2


def test_a_mover_that_never_gives_way_does_not_keep_the_drive_at_its_start():
    pacing = Entity(route=Route.back_and_forth((-0.02, -1.1), (0.02, -1.1)))
    track = load_track("classic").with_entities(pacing)
    frames = Driver(Plan("scenes", 0, (16, 9), "fast", track.text, "clear")).drive(
        np.random.default_rng(0)
    )
    assert max(frame.state.robot.pose.y for frame in frames) > 1.2
