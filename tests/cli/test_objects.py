import shutil
import sys
import unicodedata

import numpy as np
import pytest
from PIL import Image

from platepatrol.datasets.snapshots.album import load_edges
from tests.helpers import json_lines


@pytest.fixture(autouse=True)
def forgetting_users_files(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("mine", None)


def test_training_prints_its_table_and_scores_and_leaves_the_hold_out_alone(
    cli, snapshots, tmp_path
):
    data = shutil.copytree(snapshots, tmp_path / "data", ignore=shutil.ignore_patterns("stages"))
    (data / "validation" / "Cube" / "broken.png").write_text("would fail if it were opened")
    result = cli("train", "objects", data, "--out", "m.json")
    assert result.exit_code == 0
    for text in (
        "P(feature | label)",
        "more than ",
        "On test/",
        "Precision",
        "Recall",
        "F1",
        " of 20",
    ):
        assert text in result.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"data", "m.json", "m-test-confusion.png"}
    assert "already exists" in cli("train", "objects", data, "--out", "m.json").stderr
    assert "broken.png" in cli("train", "objects", data, "--validation").stderr


def test_edge_images_alone_give_the_same_arrays_model_and_verdicts(cli, snapshots, tmp_path):
    edges = snapshots / "stages" / "edges"
    for original in snapshots.glob("test/*/*.png"):
        live, saved = (
            load_edges(original, is_edges=False),
            load_edges(edges / original.relative_to(snapshots), is_edges=True),
        )
        np.testing.assert_array_equal(live, saved)
    (first,) = json_lines(
        cli("train", "objects", snapshots, "--out", "a.json", "--validation", "--json").stdout
    )
    cli("train", "objects", edges, "--edges", "--out", "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    rows = json_lines(
        cli("classify", edges / "test", "--edges", "--model", "b.json", "--json").stdout
    )
    assert (
        np.mean([f"/{row['label']}/" in row["file"] for row in rows]) == first["test"]["accuracy"]
    )
    assert np.sum(first["validation"]["confusion"]) == 20


def test_folders_as_people_keep_them_give_the_same_model(cli, snapshots, tmp_path):
    for number, path in enumerate(sorted(snapshots.glob("t*/*/*.png"))):
        split, label = path.parent.parent.name, path.parent.name
        folder = (
            tmp_path / "données" / split.title() / (label.lower() if split == "test" else label)
        )
        folder.mkdir(parents=True, exist_ok=True)
        Image.open(path).convert("RGBA" if number % 2 else "RGB").save(
            folder / f"{path.stem} é.{'PNG' if number % 3 else 'tif'}"
        )
        (folder / ".DS_Store").write_text("stray")
        (folder / "notes.txt").write_text("stray")
    clean, messy = (
        json_lines(cli("train", "objects", d, "--out", f"{n}.json", "--json").stdout)[0]
        for n, d in enumerate((snapshots, "données"))
    )
    assert clean["test"] == messy["test"]
    assert (tmp_path / "0.json").read_bytes() == (tmp_path / "1.json").read_bytes()


def test_classify_shows_why(cli, snapshots):
    lines = cli(
        "classify", next(snapshots.glob("test/Tree/*.png")), "--explain"
    ).stdout.splitlines()
    assert "Tree (" in lines[0]
    assert len(lines) == 6
    assert all("more than" in line or "at most" in line for line in lines[1:])


@pytest.mark.parametrize("options", [[], ["--edges"], ["--classifier", "mine.py"]])
def test_a_picture_of_nothing_gets_no_label(cli, tmp_path, options):
    (tmp_path / "mine.py").write_text(
        "class A:\n def train(s): pass\n def classify(s, e, o): return 'Tree'"
    )
    for colour in "white", "black", "grey", "navy":
        Image.new("RGB", (640, 480), colour).save(f"{colour}.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8)).save("n.png")
    Image.linear_gradient("L").rotate(90).save("gradient.png")
    result = cli("classify", ".", "--json", "--explain", *options)
    assert (result.exit_code, [row["label"] for row in json_lines(result.stdout)]) == (
        0,
        [None] * 6,
    )
    assert "no subject" in cli("classify", "white.png", *options).stdout


def test_a_picture_that_gets_no_label_is_scored_as_a_miss(cli, snapshots, tmp_path):
    shutil.copytree(snapshots / "train", tmp_path / "train")
    shutil.copytree(snapshots / "test" / "Tree", tmp_path / "test" / "Tree")
    Image.new("RGB", (640, 480), "white").save("test/Tree/white.png")
    (scores,) = json_lines(cli("train", "objects", ".", "--json").stdout)
    assert scores["test"]["labels"] == ["Tree", "(no label)"]
    assert scores["test"]["confusion"] == [[5, 1], [0, 0]]


def test_a_photograph_is_not_taken_for_edges(cli, snapshots):
    assert (
        "leave out --edges"
        in cli("classify", next(snapshots.glob("test/Tree/*.png")), "--edges").stderr
    )


def test_one_function_adds_a_feature(cli, snapshots, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from numpy import count_nonzero\n"
        'def bright(picture):\n    """bright pixels in the top row"""\n'
        "    return count_nonzero(picture.edge_pixels[0] > 99)\n"
        "def is_tall(picture):\n    return picture.figure.height > picture.figure.drop\n"
    )
    table = cli("train", "objects", snapshots, "--features", "mine.py").stdout
    assert "bright pixels in the top row" in table
    assert " is tall " in table
    picture = next(snapshots.glob("test/Tree/*.png"))
    assert "--features" in cli("classify", picture, "--model", "objects.json").stderr
    assert (
        cli("classify", picture, "--model", "objects.json", "--features", "mine.py").exit_code == 0
    )


@pytest.mark.parametrize(
    "train",
    [
        "def train(self): self.best = Path('label.txt').read_text()",
        "def train(self, directory): self.best = sorted(os.listdir(directory))[-1]",
        "def train(self, examples): self.best = examples[-1][2]",
    ],
)
def test_a_class_of_the_users_own(cli, snapshots, tmp_path, train):
    (tmp_path / "hw").mkdir()
    (tmp_path / "hw" / "label.txt").write_text("Tree")
    (tmp_path / "hw" / "mine.py").write_text(
        f"import os\nfrom pathlib import Path\nclass ObjectClassifier():\n    {train}\n"
        "    def classify(self, edge_pixels, orientations):\n"
        "        print(edge_pixels.shape == orientations.shape == (480, 640) or 1 / 0)\n"
        "        return self.best\n"
    )
    (scores,) = json_lines(
        cli("train", "objects", snapshots, "--classifier", "hw/mine.py", "--json").stdout
    )
    assert (scores["model"], scores["test"]["accuracy"], scores["test"]["recall"]) == (
        None,
        0.25,
        [0, 0, 0, 1],
    )
    words = (
        "classify",
        next(snapshots.glob("test/Cube/*.png")),
        "--classifier",
        "hw/mine.py",
        "--json",
    )
    assert json_lines(cli(*words, "--data", snapshots).stdout)[0]["label"] == "Tree"


@pytest.mark.parametrize(
    ("option", "code", "message"),
    [
        ("--classifier", "class Mine: pass", "needs one class with `train` and `classify`"),
        ("--classifier", "print 'old'", "Did you mean print(...)"),
        (
            "--classifier",
            "class A:\n def train(s): pass\n def classify(s, e, o): return 3",
            "returned 3",
        ),
        (
            "--classifier",
            "class A:\n def train(s): 1 / 0\n def classify(s, e, o): pass",
            'mine.py", line 2, in train',
        ),
        ("--features", "x = 1", "has no features"),
        ("--features", "def f(picture): return picture.edge_pixels", "Return one number"),
    ],
)
def test_a_mistake_in_a_users_file_is_named(cli, snapshots, tmp_path, option, code, message):
    (tmp_path / "mine.py").write_text(code)
    result = cli("train", "objects", snapshots, option, "mine.py")
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "objects.json").exists()


def test_too_little_data_is_explained(cli, snapshots, tmp_path):
    assert "train/<label>/" in cli("train", "objects", ".").stderr
    shutil.copytree(snapshots / "train" / "Cube", tmp_path / "train" / "Cube")
    assert "2 to 30 labels, and has 1" in cli("train", "objects", ".").stderr


def test_edges_are_not_taken_for_a_photograph(cli, snapshots):
    assert (
        "add --edges"
        in cli("classify", next(snapshots.glob("stages/edges/test/Tree/*.png"))).stderr
    )


def test_linked_folders_and_either_form_of_an_accent(cli, snapshots, tmp_path):
    for split, form in (("train", "NFC"), ("test", "NFD")):
        (tmp_path / split).mkdir()
        for label, name in (("Cube", "Cube"), ("Tree", unicodedata.normalize(form, "Árbol"))):
            (tmp_path / split / name).symlink_to(snapshots / split / label)
        (tmp_path / split / "loop").symlink_to(tmp_path / split)
    (scores,) = json_lines(cli("train", "objects", ".", "--json").stdout)
    assert (scores["test"]["labels"], np.sum(scores["test"]["confusion"])) == (
        ["Cube", "Árbol"],
        10,
    )
