"""Using an evaluation's folder again: with other limits, other teams, or under other rules."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import json_lines, results, write_agent

STORED = Path(__file__).parents[1] / "stored"


def contents(folder):
    files = filter(Path.is_file, folder.rglob("[!.]*"))
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def stored(tmp_path):
    """The starter on seeds 0 and 1, under today's rules."""
    return shutil.copytree(STORED / "evaluation-2", tmp_path / "results")


def test_raising_a_limit_reruns_only_the_episodes_that_hit_it(cli, tmp_path):
    for name in ("loud", "rival"):
        write_agent(tmp_path / f"{name}.py", "print('x' * 400_000)")
    write_agent(tmp_path / "quiet.py")
    words = "evaluate", "--seeds", 0, "--jobs", 1, "loud.py", "quiet.py"
    assert cli(*words, "rival.py", "--output-limit", 0.5).exit_code == 0
    assert "Playing" not in cli(*words, "--output-limit", 0.5, "--act-limit", 9).stderr
    raised = cli(*words, "--act-limit", 9, "--json")
    assert "Playing 1 of 2" in raised.stderr
    assert "to run again: rival" in raised.stderr
    assert [(row["agent"], row["failures"]) for row in json_lines(raised.stdout)] == [
        ("loud", 0),
        ("quiet", 0),
    ]
    assert "other settings (--act-limit 9)" in cli(*words).stderr


@pytest.mark.parametrize(
    "other", [("--renderer", "pybullet"), ("--act-limit", 1), ("--conditions", "fog")]
)
def test_other_settings_are_refused_and_nothing_is_lost(cli, stored, other):
    result = cli("evaluate", "random", *other)
    assert (result.exit_code, "other settings" in result.stderr) == (1, True)
    assert contents(stored) == contents(STORED / "evaluation-2")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"agent": "new", "renderer": "pybullet"}, "--renderer pybullet"),
        ({"agent": "new", "conditions": "fog:0.5"}, "--conditions fog:0.5"),
        ({"agent": "new", "track_text": "other"}, "another track"),
        ({"agent": "new", "rules_version": 1}, "version 1 of the rules"),
        ({"agent": "new", "limits": {"memory_gb": 8}}, "--memory-limit 8"),
        ({"seed": 7, "fingerprint": "other"}, "a second agent called starter"),
        ({"agent": "new", "division": "zzz"}, "no division"),
        ({"score": 57}, "a second result"),
    ],
)
def test_a_row_from_elsewhere_is_refused(cli, stored, change, message):
    path = stored / "results.jsonl"
    text = path.read_text() + json.dumps(json_lines(path.read_text())[0] | change) + "\n"
    path.write_text(text)
    result = cli("evaluate", "random")
    assert (result.exit_code, "line 3" in result.stderr, message in result.stderr) == (1, 1, 1)
    assert path.read_text() == text


def test_one_team_never_displaces_another_of_its_name(cli, tmp_path):
    def board(team):
        words = "evaluate", team, "--seeds", 0, "--jobs", 1, "--json"
        return [row["agent"] for row in json_lines(cli(*words).stdout)]

    write_agent(tmp_path / "a" / "ann" / "agent.py")
    write_agent(tmp_path / "b" / "ann" / "agent.py", "'another team'")
    assert board("a/ann") == ["ann"]
    (tmp_path / "a").rename(tmp_path / "moved")
    assert board("b/ann") == ["ann", "b/ann"]
    assert board("moved/ann") == ["ann", "b/ann"]
    assert not (tmp_path / "results" / "superseded.jsonl").exists()


def test_results_inside_a_teams_folder_are_never_taken_for_its_files(cli, tmp_path):
    teams = [write_agent(tmp_path / name / "agent.py").parent for name in ("ann", "bob")]
    words = "evaluate", *teams, "--seeds", 0, "--jobs", 1, "--out", "bob/results"
    assert "Playing 2 of 2" in cli(*words).stderr
    assert "Playing" not in cli(*words).stderr


def test_an_evaluation_under_todays_rules_opens_whole_and_goes_on(cli, stored):
    board = json_lines(cli("evaluate", "oracle", "--seeds", "0:2", "--jobs", 1, "--json").stdout)
    assert [(row["agent"], row["rank"]) for row in board] == [("starter", 1), ("oracle", None)]
    implied = {"robot": "patrol", "latency": 0.0, "theme": "classic", "distance": None}
    assert results(stored)[2:] == [row | implied for row in results(STORED / "evaluation-2")]


def test_an_evaluation_under_version_1_opens_whole_and_takes_nothing_new(cli, tmp_path):
    folder = shutil.copytree(STORED / "evaluation-1", tmp_path / "results")
    refusal = cli("evaluate", "oracle", "--seeds", "0:2")
    assert (refusal.exit_code, "platepatrol report results" in refusal.stderr) == (1, True)
    (row,) = json_lines(cli("report", "--json").stdout)
    scores = [result["score"] for result in results(folder)]
    assert (row["agent"], row["rank"], row["score"]) == ("starter", 1, sum(scores) / 2)
    page = (folder / "report.html").read_text()
    assert ("version 1 of the rules" in page, page.count("<polyline")) == (True, 2)
    assert contents(folder).items() >= contents(STORED / "evaluation-1").items()
    assert "holds no evaluation" in cli("report", "nowhere").stderr
