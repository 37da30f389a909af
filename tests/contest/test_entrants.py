import shutil
from pathlib import Path

import numpy as np
import pytest

from platepatrol import assets
from platepatrol.contest.entrants import agent_files as agent_files_module
from platepatrol.contest.entrants.agent_files import agent_files, fingerprint_of, pack
from platepatrol.contest.entrants.loading import resolve, resolve_all
from platepatrol.contest.evaluation.seeds import RandomSeeds, parse_seeds
from platepatrol.contest.watching import frame_saver
from platepatrol.core.errors import InputError
from platepatrol.viewer.video import write_video
from tests.helpers import write_agent

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("0")


def test_names_come_from_files_and_folders_and_never_clash():
    touch(
        "a/mine.py",
        "b/mine.py",
        "solo.py",
        "x/Équipe 1/Agent.PY",
        "y/team/unzipped/agent.py",
        "z/random/agent.py",
    )
    given = [
        "a/mine.py",
        "b/mine.py",
        "./a/mine.py",
        "solo.py:Fast",
        "x/Équipe 1/",
        "y/team",
        "z/random",
        "random",
    ]
    assert [entrant.name for entrant in resolve_all(given)] == [
        "a/mine",
        "b/mine",
        "solo:Fast",
        "Équipe 1",
        "team",
        "z/random",
        "random",
    ]


@pytest.mark.parametrize("name", ["scriptd", "no.such.module:Mine", ""])
def test_an_unknown_agent_lists_the_ways_to_name_one(name):
    with pytest.raises(InputError, match="scripted, random, oracle"):
        resolve(name)


def test_a_missing_file_is_called_that():
    with pytest.raises(InputError, match="There is no file"):
        resolve("missing.py:Mine")


def test_a_file_owns_what_it_imports_and_names_and_the_weights_beside_it():
    write_agent(
        Path("mine.py"), top="import helper\nfrom pack.deep import x\nTABLE = 'tables/a.csv'"
    )
    Path("helper.py").write_text("import second")
    own = ["second.py", "pack/deep.py", "tables/a.csv", "weights.NPZ"]
    touch(
        *own,
        "tables/b.csv",
        "rival.py",
        "rival.npz",
        "notes.txt",
        "run.mp4",
        "pack/__pycache__/x.pyc",
    )
    assert set(agent_files(resolve("mine.py")).files) == {"mine.py", "helper.py", "pack", *own}


def test_a_folder_owns_everything_but_clutter():
    touch(
        "t/agent.py",
        "t/data/w.txt",
        "t/.DS_Store",
        "t/.git/HEAD",
        "t/env/pyvenv.cfg",
        "t/evaluation.json",
        "t/pyvenv.cfg",
        "t/lib/x.py",
    )
    shutil.copytree(STORED / "evaluation-1", "t/results")
    assert set(agent_files(resolve("t")).files) == {
        "agent.py",
        "data",
        "data/w.txt",
        "evaluation.json",
        "pyvenv.cfg",
    }


def test_the_fingerprint_follows_code_and_weights_and_nothing_else(tmp_path):
    write_agent(Path("a/mine.py"))
    touch("a/weights.pt")

    def fingerprint(name="a/mine.py"):
        return pack(resolve(name), tmp_path / "archives").fingerprint

    first = fingerprint()
    touch("a/rival.py")
    Path("a").rename("b")
    assert fingerprint("b/mine.py") == first
    Path("b/weights.pt").write_text("1")
    assert len({first, fingerprint("b/mine.py"), fingerprint("b/mine.py:Mine")}) == 3


def test_an_oversized_team_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(agent_files_module, "MAX_FILES", 2)
    touch("t/agent.py", "t/a", "t/b")
    assert "over 2 files" in pack(resolve("t"), tmp_path).refusal


@pytest.mark.parametrize(
    ("text", "seeds"),
    [("2:5", [2, 3, 4]), ("7", [7]), ("9, 0:2,1", [9, 0, 1]), ("Random: 3", RandomSeeds(3))],
)
def test_seeds(text, seeds):
    assert parse_seeds(text) == seeds


@pytest.mark.parametrize(
    "text", ["", "5:5", "9:2", "-1:3", "1-5", "random:0", "0:99999999999999999999"]
)
def test_bad_seeds(text):
    with pytest.raises(InputError, match="A:B"):
        parse_seeds(text)


def test_a_name_in_use_is_kept_by_its_owner():
    touch("a/ann/agent.py", "b/ann/agent.py")
    known = {"ann": resolve("a/ann").source}
    assert [e.name for e in resolve_all(["b/ann", "a/ann"], known)] == ["b/ann", "ann"]
    assert [e.name for e in resolve_all(["b/ann"], known)] == ["b/ann"]


def test_a_file_owns_what_its_patterns_name_but_no_replay():
    write_agent(Path("mine.py"), top="n = 1\nNAME = f'gains_{n}.txt'")
    touch("gains_1.txt", "other.txt")
    shutil.copy(next(STORED.rglob("0.npz")), "run.npz")
    assert set(agent_files(resolve("mine.py")).files) == {"mine.py", "gains_1.txt"}


def test_our_outputs_never_change_a_fingerprint_unless_the_agent_names_them(cli):
    write_agent(Path("mine.py"))
    write_agent(Path("agent.py"), top="'frames', 'run.log'")

    def fingerprints():
        return [fingerprint_of(resolve(name)) for name in ("mine.py", ".")]

    before = fingerprints()
    for command in (
        "run oracle --save-replay run.npz --track generated:5x5 --json",
        "track generated --save town.txt --out town.png --json",
        "collect scenes --count 1 --size 64x36 --jobs 1 --out scenes --json",
        "collect plates --count 1 --jobs 1 --out . --json",
        "detect scenes --draw boxes --json",
    ):
        result = cli(*command.split())
        assert result.exit_code == 0, result.stderr
        Path(f"{command[:9]}.json".replace(" ", "")).write_text(result.stdout)
    with write_video("run.mp4", (1280, 720), 15, overwrite=False) as add:
        add(np.zeros((720, 1280, 3), np.uint8))
    frame_saver(Path("frames"), overwrite=False)(0, np.zeros((4, 4, 3), np.uint8))
    np.save("disparity.npy", np.zeros((4, 4), np.float32))
    shutil.copytree(STORED / "evaluation-1", ".", dirs_exist_ok=True)
    shutil.copy(STORED / "objects-1.json", ".")
    shutil.copy(STORED / "clouds-1.npz", ".")
    assert fingerprints() == before

    for top, name in (
        ("'objects-1.json'", "objects-1.json"),
        ("'.npy'", "disparity.npy"),
        ("'scenes'", "scenes/images/000000.png"),
        ("'*.png'", "town.png"),
    ):
        write_agent(Path("agent.py"), top=top)
        files, uncounted = agent_files(resolve("."))
        assert (name in files, name in uncounted) == (True, False)


def test_weights_that_look_like_our_outputs_are_kept_however_the_code_names_them():
    write_agent(Path("t/agent.py"), top="NAME + '_weights.npy', MODE + '_config.json'")
    np.save("t/a_weights.npy", np.zeros((4, 4), np.float32))
    Path("t/a_config.json").write_text('{"version": 2}')
    shutil.copy(assets.CHARACTER_MODEL, "t")
    files, uncounted = agent_files(resolve("t"))
    assert set(files) == {"agent.py", "a_weights.npy", "a_config.json", "characters.tflite"}
    assert uncounted == {"characters.tflite"}


def test_an_evaluation_in_a_collection_that_the_agent_names_stays_out_of_its_files():
    write_agent(Path("mine.py"), top="DATA = 'data'")
    for stored in ("plates-1", "evaluation-1"):
        shutil.copytree(STORED / stored, "data", dirs_exist_ok=True)
    files = agent_files(resolve("mine.py")).files
    assert "data/labels.csv" in files
    assert not {"data/evaluation.json", "data/results.jsonl"} & files.keys()
