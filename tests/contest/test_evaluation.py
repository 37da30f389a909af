"""Whole evaluations, through the command."""

import csv
import os
import shutil
import signal
import subprocess

import pytest

from tests.helpers import (
    COMMAND,
    evaluate,
    json_lines,
    marked,
    platepatrol,
    results,
    survivors,
    wait_until,
    write_agent,
)

WANDER = "return Command(random.random(), np.random.uniform(-3, 3), finished=next(FRAMES) > 25)"
WANDER_IMPORTS = "import itertools, random, time\nimport numpy as np\nFRAMES = itertools.count()"
FAILURES = {
    "raises": ("", "1 / 0", "error", "ZeroDivisionError"),
    "exits": ("import sys", "sys.exit(3)", "error", "SystemExit: 3"),
    "vanishes": ("import os", "os._exit(0)", "error", "exited with code 0"),
    "segfaults": ("import ctypes", "ctypes.string_at(0)", "error", "SIGSEGV"),
    "floods": ("", "while True: print('x' * 9999)", "error", "printed over 20 MB"),
    "eats": ("HOARD = []", "while True: HOARD.append(b'x' * 10**7)", "error", "over 0.5 GB"),
    "imports": ("import no_such_module", "pass", "error", "no_such_module"),
    "typo": ("def", "pass", "error", "SyntaxError"),
    "asks": ("", "input()", "error", "EOFError"),
    "nan": ("", "return Command(float('nan'))", "error", "speed must be one finite number"),
    "breeds": (
        "import subprocess",
        "subprocess.Popen(['sleep', '999'], start_new_session=True); raise OSError('gone')",
        "error",
        "OSError: gone",
    ),
}
HANGS = {
    "hangs": ("", "while True: pass", "timeout", "over 1 s of processor time in one `act`"),
    "hangs-loading": (
        "import time\ntime.sleep(999)",
        "pass",
        "timeout",
        "blocked for over 8 s to load",
    ),
}


def count(folder):
    path = folder / "results.jsonl"
    return path.read_text().count("\n") if path.exists() else 0


def evaluate_failures(folder, failures, *words):
    """Returns each agent's result, once the failures have been checked."""
    teams = [
        write_agent(folder / name / "agent.py", act, top).parent
        for name, (top, act, _, _) in failures.items()
    ]
    environment = marked(folder)
    evaluate(folder, *teams[:6], *words, *teams[6:], "--seeds", "4:5", env=environment)
    wait_until(lambda: not survivors(environment), 10)
    assert not list((folder / "scratch").iterdir())
    rows = {row["agent"]: row for row in results(folder / "results")}
    for name, (_, _, status, message) in failures.items():
        row = rows[name]
        assert (row["status"], row["score"], row["time"]) == (status, 0, 240), name
        assert message in row["error"], name
        assert (folder / "results" / row["log"]).stat().st_size < 100_000
    return rows


def test_a_hang_costs_only_its_own_episode(tmp_path):
    rows = evaluate_failures(tmp_path, HANGS, "oracle", "--act-limit", 1, "--load-limit", 3)
    assert 'agent.py", line 6 in act' in (tmp_path / "results" / rows["hangs"]["log"]).read_text()
    assert rows["oracle"]["score"] == 57


def test_every_other_kind_of_failure_costs_only_its_own_episode(tmp_path):
    (tmp_path / "empty").mkdir()
    # With time to spare, so that on a slow machine no clock runs out before another limit.
    limits = ("--act-limit", 60, "--memory-limit", 0.5)
    rows = evaluate_failures(tmp_path, FAILURES, "scripted", "empty", *limits)
    assert "no agent.py" in rows["empty"]["error"]
    assert f'{tmp_path}/raises/agent.py", line 6' in rows["raises"]["error"]
    log = (tmp_path / "results" / rows["segfaults"]["log"]).read_text()
    assert 'agent.py", line 6 in act' in log
    (alone,) = json_lines(platepatrol("run", "--seed", 4, "--json", cwd=tmp_path).stdout)
    assert alone["score"] == 57
    assert alone.items() <= rows["scripted"].items()
    assert rows["scripted"]["limits"]["memory_gb"] == 0.5


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A slowish agent with module state, random moves, a neighbour and weights, on one job."""
    folder = tmp_path_factory.mktemp("unbroken")
    write_agent(
        folder / "wander.py",
        f"time.sleep(PAUSE)\n{WANDER}",
        f"{WANDER_IMPORTS}\nfrom neighbour import PAUSE",
    )
    (folder / "neighbour.py").write_text("PAUSE = float(open('pause.txt').read())")
    (folder / "pause.txt").write_text("0.004")
    evaluate(folder, "wander.py", "--seeds", "0:14", "--jobs", 1)
    return folder / "wander.py", results(folder / "results")


def test_results_equal_those_of_run(unbroken, tmp_path):
    agent, expected = unbroken
    (alone,) = json_lines(platepatrol("run", agent, "--seed", 9, "--json", cwd=tmp_path).stdout)
    assert alone.items() <= expected[9].items()
    assert len({str(row["penalties"]) for row in expected}) > 7


def test_a_killed_evaluation_resumes_to_the_same_results_on_any_number_of_jobs(unbroken, tmp_path):
    agent, expected = unbroken
    words, environment = [str(agent), "--seeds", "0:14", "--jobs", "2"], marked(tmp_path)
    with subprocess.Popen(
        [*COMMAND, "evaluate", *words],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        wait_until(lambda: count(tmp_path / "results") >= 3)
        process.send_signal(signal.SIGKILL)
        assert "Traceback" not in process.communicate()[1]
    wait_until(lambda: not survivors(environment), 10)
    assert not list((tmp_path / "scratch").iterdir())
    done = count(tmp_path / "results")
    assert done < 14
    with (tmp_path / "results" / "results.jsonl").open("a") as file:
        file.write('{"agent":"wander","se')
    assert f"Playing {14 - done} of 14" in evaluate(tmp_path, *words).stderr
    assert results(tmp_path / "results") == expected


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(unbroken, tmp_path, cluster):
    agent, expected = unbroken
    # A copy that is gone before any episode is played, so that only shipped files can serve.
    shutil.copytree(agent.parent, tmp_path / "team", ignore=shutil.ignore_patterns("results"))
    words = ["evaluate", "team/wander.py", "--seeds", "0:14", "--scheduler", cluster.address]
    client = cluster.start([*COMMAND, *words])
    wait_until(lambda: list(tmp_path.glob("results/agents/wander*.zip")))
    shutil.rmtree(tmp_path / "team")
    doomed, _ = cluster.add_worker(), cluster.add_worker()
    wait_until(lambda: count(tmp_path / "results") >= 4)
    doomed.kill()
    assert count(tmp_path / "results") < 14
    assert client.wait(120) == 0
    assert results(tmp_path / "results") == expected
    cluster.stop()
    wait_until(lambda: not survivors(cluster.environment), 10)


def test_late_teams_and_changed_agents_rerun_only_themselves(tmp_path):
    for team in ("ann", "bob"):
        write_agent(tmp_path / team / "agent.py", "print(helper.NAME)", "import helper")
        (tmp_path / team / "helper.py").write_text(f"NAME = '{team}'")
    evaluate(tmp_path, "ann/", "bob/", "--seeds", "random:2", "--jobs", 1)
    first = (tmp_path / "results" / "results.jsonl").read_text().splitlines()
    rows = results(tmp_path / "results")
    assert [(tmp_path / "results" / row["log"]).read_text()[:3] for row in rows] == [
        "ann",
        "ann",
        "bob",
        "bob",
    ]
    assert min(row["seed"] for row in rows) > 10**6

    write_agent(tmp_path / "=late()" / "agent.py")
    (tmp_path / "bob" / "helper.py").write_text("NAME = 'new'")
    second = evaluate(
        tmp_path, "ann/", "bob/", "=late()", "--seeds", "random:2", "--jobs", 1, "--json"
    )
    assert "bob has changed" in second.stderr
    assert "Playing 4 of 6" in second.stderr
    assert [(row["agent"], row["rank"]) for row in json_lines(second.stdout)] == [
        ("=late()", 1),
        ("ann", 1),
        ("bob", 1),
    ]
    assert (tmp_path / "results" / "results.jsonl").read_text().splitlines()[2:4] == first[:2]
    assert sorted((tmp_path / "results" / "superseded.jsonl").read_text().splitlines()) == sorted(
        first[2:]
    )
    assert {row["seed"] for row in results(tmp_path / "results")} == {row["seed"] for row in rows}
    with (tmp_path / "results" / "grades.csv").open(encoding="utf-8-sig") as file:
        assert [row["agent"] for row in csv.DictReader(file)] == ["'=late()", "ann", "bob"]


def test_a_folder_of_somebody_elses_files_is_left_alone(cli, tmp_path):
    (tmp_path / "grades.csv").write_text("mine")
    assert "Choose another --out" in cli("evaluate", "random", "--out", ".").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_frames_are_an_evaluated_agents_to_keep(tmp_path):
    act = (
        "image = observation['camera']\n"
        "KEPT.append((image[4:], image[4:].copy()))\n"
        "assert all((view == copy).all() for view, copy in KEPT)\n"
        "assert len(KEPT) < 2 or (KEPT[-1][0] != KEPT[-2][0]).any()\n"
        "if observation['time'] == 1: del KEPT[:2]\n"
        "return Command(turn=2, finished=observation['time'] > 2)"
    )
    write_agent(tmp_path / "hoarder.py", act, "KEPT = []")
    evaluate(tmp_path, "hoarder.py", "--seeds", "0")
    assert [row["error"] for row in results(tmp_path / "results")] == [None]


def test_a_folder_arrives_as_it_was_whatever_its_name(tmp_path):
    team = tmp_path / os.fsdecode(b"Jos\xe9")
    write_agent(
        team / "agent.py",
        "open('debug/log', 'w'); assert os.system('./helper.sh') == 0",
        "import os",
    )
    (team / "debug").mkdir()
    (team / "helper.sh").write_text("#!/bin/sh\n")
    (team / "helper.sh").chmod(0o755)
    evaluate(tmp_path, team, "--seeds", "0")
    assert [(row["agent"], row["error"]) for row in results(tmp_path / "results")] == [
        ("Jos\ufffd", None)
    ]
    stderr = evaluate(tmp_path, "oracle", "--seeds", "1").stderr
    assert "Left out, as they have not run all of these seeds: Jos" in stderr
