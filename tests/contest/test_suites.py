import hashlib

import pytest

from platepatrol.contest.evaluation import seeds
from platepatrol.contest.evaluation.seeds import SUITES, Suite
from tests.helpers import json_lines, write_agent


def test_version_1_is_fixed_and_uses_no_training_seed():
    episodes = [Suite(name).episodes for name in SUITES]
    assert len(set().union(*episodes)) == sum(map(len, episodes))
    assert min(map(min, episodes)) >= seeds.FIRST_SEED
    assert (seeds.SUITE_VERSION, hashlib.sha256(repr(episodes).encode()).hexdigest()[:12]) == (
        1,
        "18ad6337a14e",
    )


def test_a_suite_gives_each_seed_its_settings_and_plots_the_weather(cli, tmp_path, monkeypatch):
    few = [
        ("classic", "clear"),
        ("classic", "fog:0.5"),
        ("classic", "fog:1"),
        ("generated:5x5", "clear"),
    ]
    monkeypatch.setitem(seeds._EPISODES, "weather", few)
    write_agent(tmp_path / "mine.py", "assert observation['lidar'].shape == (360,)")
    with (tmp_path / "mine.py").open("a") as file:
        file.write("    sensors = ['lidar']\n")
    assert cli("evaluate", "mine.py", "--suite", "weather", "--jobs", 1).exit_code == 0
    rows = json_lines((tmp_path / "results" / "results.jsonl").read_text())
    assert [(row["track"], row["conditions"]) for row in rows] == few
    assert {(row["status"], row["division"]) for row in rows} == {("finished", "open")}
    report = (tmp_path / "results" / "report.html").read_text()
    assert 'aria-label="Score in fog"' in report
    assert "another track or suite" in cli("evaluate", "mine.py", "--suite", "towns").stderr


@pytest.mark.parametrize(
    "extra", [("--seeds", "0:2"), ("--track", "generated"), ("--conditions", "fog")]
)
def test_a_suite_takes_no_other_episodes(cli, extra):
    assert "A suite has its own" in cli("evaluate", "random", *extra, "--suite").stderr
