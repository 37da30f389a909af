"""A grade depends on the agent alone: not on its seeds being known, the machine or other runs."""

import csv
import os
import signal
import subprocess
from pathlib import Path
from textwrap import dedent

import psutil
import pytest

from platepatrol.contest.isolation import monitoring
from tests.helpers import (
    COMMAND,
    evaluate,
    json_lines,
    marked,
    platepatrol,
    results,
    wait_until,
    write_agent,
)

THINK = """
def think(seconds):
    began = time.process_time()
    while time.process_time() - began < seconds: pass
"""
ONCE = """
import errno, os, signal, time
def is_first(name):
    is_new = not os.path.exists(path := os.path.join(os.environ["NOTES"], name + ".note"))
    open(path, "a").close()
    return is_new
"""


def statuses(folder):
    return {row["agent"]: row["status"] for row in results(folder / "results")}


def test_default_seeds_are_secret_are_reused_and_never_reach_the_agent(tmp_path):
    spy = """
    import glob, os, sys
    NAMED = "evaluation.json", "results.jsonl", "logs", "replays", "link.json"
    print(sys.argv, sys.orig_argv, os.environ, os.getcwd(), glob.glob("../**", recursive=True))
    for path in filter(os.path.isfile, glob.glob("**", recursive=True)):
        print(open(path, errors="replace").read())
    """
    write_agent(tmp_path / "spy.py", top=dedent(spy))
    (tmp_path / "link.json").symlink_to("evaluation.json")
    first = evaluate(tmp_path, "spy.py", "--out", ".")
    assert "public" not in first.stdout + (tmp_path / "report.html").read_text()
    seeds = {row["seed"] for row in results(tmp_path)}
    assert (len(seeds), min(seeds) > 10**6) == (20, True)

    more = evaluate(tmp_path, "spy.py", "--out", ".", "--seeds", "random:21", "--jobs", 1)
    assert "Playing 1 of 21" in more.stderr
    again = evaluate(tmp_path, "spy.py", "--out", ".", "--json")
    assert "Playing" not in again.stderr
    assert [(row["seeds"], row["episodes"]) for row in json_lines(again.stdout)] == [("secret", 21)]
    logs = "".join(path.read_text() for path in tmp_path.glob("logs/*/*"))
    assert logs.count("class Mine") == 21
    assert not [row for row in results(tmp_path) if str(row["seed"]) in logs]

    evaluate(tmp_path, "spy.py", "--seeds", "random:1", "--out", "other")
    assert results(tmp_path / "other")[0]["seed"] not in seeds


def test_a_teams_privileged_agent_gets_neither_the_world_nor_a_rank(tmp_path):
    for name, base in {"peeks": "PrivilegedAgent", "borrows": "OracleAgent"}.items():
        source = f"""
        from platepatrol.agents import Command, PrivilegedAgent
        from platepatrol.agents.oracle import OracleAgent

        class Mine({base}):
            def attach(self, env): open({str(tmp_path / "attached")!r}, "w")
            def reset(self, briefing): pass
            def act(self, observation): return Command(finished=True)
        """
        (tmp_path / f"{name}.py").write_text(dedent(source))
    write_agent(tmp_path / "honest.py")
    words = "peeks.py", "borrows.py", "honest.py", "oracle", "--seeds", "random:1", "--jobs", 1
    board = json_lines(evaluate(tmp_path, *words, "--json").stdout)
    assert [(row["agent"], row["rank"], row["score"]) for row in board] == [
        ("honest", 1, 0),
        ("oracle", None, 57),
        ("borrows", None, None),
        ("peeks", None, None),
    ]
    assert "could read the seeds" in results(tmp_path / "results")[0]["error"]
    assert not (tmp_path / "attached").exists()


def test_limits_count_the_agents_own_processor_time_and_memory(tmp_path):
    top = f"import multiprocessing, time, numpy\n{THINK}"
    pool = "multiprocessing.get_context('fork').Pool"
    acts = {
        "thinks": "think(0.6)",
        "naps": "time.sleep(1.5)",
        "overthinks": "think(1.02)",
        "delegates": f"{pool}(1).apply(think, [3])",
        "shares": f"kept = numpy.ones(20_000_000); pool = {pool}(4); time.sleep(1.5)",
        "copies": f"pool = {pool}(4, hoard); time.sleep(99)",
    }
    top += "def hoard(): global kept; kept = numpy.ones(20_000_000)"
    for name, act in acts.items():
        write_agent(tmp_path / f"{name}.py", f"{act}; return Command(finished=True)", top)
    one_core = {min(os.sched_getaffinity(0))}
    evaluate(
        tmp_path,
        *(f"{name}.py" for name in acts),
        *("--seeds", 0, "--jobs", 3, "--act-limit", 1, "--memory-limit", 0.5),
        preexec_fn=lambda: os.sched_setaffinity(0, one_core),
    )
    assert {row["agent"]: row["limit_hit"] for row in results(tmp_path / "results")} == {
        **dict.fromkeys(["thinks", "naps", "shares"]),
        **dict.fromkeys(["overthinks", "delegates"], "act_seconds"),
        "copies": "memory_gb",
    }


def test_what_the_machine_did_is_tried_again_and_never_recorded(tmp_path):
    kill = "os.system(f'kill -{} {{os.{}()}}'); time.sleep(99)".format
    full = "raise RuntimeError from OSError(errno.ENOSPC, 'No space left on device')"
    acts = {
        "killed": f"if is_first('a'): {kill('KILL', 'getpid')}",
        "terminated": f"if is_first('b'): {kill('TERM', 'getpid')}",
        "orphaned": f"if is_first('c'): {kill('KILL', 'getppid')}",
        "disk": f"if is_first('d'): {full}",
        "child": "if is_first('e'): raise EOFError",
        "suicidal": "os.kill(os.getpid(), signal.SIGKILL)",
        "resigns": "signal.raise_signal(signal.SIGTERM)",
        "stuck": f"if os.environ['DISK'] == 'full': {full}",
    }
    words = [write_agent(tmp_path / f"{name}.py", act, ONCE) for name, act in acts.items()]
    words += ["--seeds", 0]
    environment = os.environ | {"NOTES": str(tmp_path), "DISK": "full"}
    first = platepatrol("evaluate", *words, cwd=tmp_path, env=environment)
    assert first.returncode == 1
    assert "For stuck, a disk said: No space left" in first.stderr.splitlines()[-1]
    expected = dict.fromkeys(list(acts)[:5], "finished") | {"suicidal": "error", "resigns": "error"}
    assert statuses(tmp_path) == expected
    assert "Playing 1 of 8" in evaluate(tmp_path, *words, env=environment | {"DISK": ""}).stderr
    assert statuses(tmp_path) == expected | {"stuck": "finished"}


def test_a_disk_with_no_room_is_found(tmp_path, monkeypatch):
    assert monitoring.full_disk(tmp_path / "workspace") is None
    monkeypatch.setattr(monitoring, "_MIN_FREE_BYTES", 10**18)
    assert monitoring.full_disk(tmp_path / "workspace") == tmp_path


def test_a_killed_worker_costs_nothing(tmp_path):
    write_agent(tmp_path / "mine.py", "if is_first('waiting'): time.sleep(99)", ONCE)
    words = ["evaluate", "mine.py", "--seeds", "0:3", "--jobs", "1", "--act-limit", "99"]
    environment = os.environ | {"NOTES": str(tmp_path)}
    with subprocess.Popen([*COMMAND, *words], cwd=tmp_path, env=environment) as process:
        wait_until((tmp_path / "waiting.note").exists)
        children = psutil.Process(process.pid).children()
        (worker,) = (child for child in children if "spawn_main" in "".join(child.cmdline()))
        worker.send_signal(signal.SIGKILL)
    assert process.returncode == 0
    assert [row["status"] for row in results(tmp_path / "results")] == ["finished"] * 3


def test_every_episode_starts_from_the_files_as_submitted(tmp_path):
    top = """
    import glob, os, tempfile
    from multiprocessing.shared_memory import SharedMemory
    from pathlib import Path
    assert sorted(glob.glob("../../**/*.*", recursive=True)) == [
        f"../../files/{TEAM}/{name}" for name in ("agent.py", "gains.txt")
    ]
    assert Path("gains.txt").read_text() == "1"
    assert not os.listdir(tempfile.gettempdir())
    tempfile.mkstemp()
    """
    changes = {
        "edits": "Path('gains.txt').write_text('2')",
        "deletes": "os.remove('gains.txt')",
        "adds": "Path('../mark.txt').touch()",
        "leaks": f"SharedMemory('platepatrol-test-{os.getpid()}', create=True, size=9)",
    }
    for name, change in changes.items():
        write_agent(tmp_path / name / "agent.py", top=f"TEAM = {name!r}{dedent(top)}{change}")
        (tmp_path / name / "gains.txt").write_text("1")
    evaluate(tmp_path, *changes, "--seeds", "0:2", "--jobs", 1, env=marked(tmp_path))
    assert [row["error"] for row in results(tmp_path / "results")] == [None] * 8
    assert not list((tmp_path / "scratch").iterdir())
    assert not Path(f"/dev/shm/platepatrol-test-{os.getpid()}").exists()


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_run_and_evaluate_give_an_agent_the_same_arguments_threads_and_chance(tmp_path, library):
    pytest.importorskip(library)
    top = f"""
    import argparse, sys, threadpoolctl, numpy, {library}
    argparse.ArgumentParser().parse_args()
    MATRIX = numpy.random.rand(700, 700).astype("f4")
    FACTS = [sys.argv, sys.orig_argv[1:], list(set("abcdefgh")), (MATRIX @ MATRIX).sum()]
    FACTS += {{pool["num_threads"] for pool in threadpoolctl.threadpool_info()}}
    if "torch" in sys.modules:
        FACTS += torch.nn.Linear(3, 1).weight.tolist(), torch.get_num_threads()
    """
    write_agent(tmp_path / "mine.py", "raise ValueError(FACTS)", dedent(top))
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    evaluate(tmp_path, "mine.py", "--seeds", 3, env=environment)
    alone = platepatrol("run", "mine.py", "--seed", 3, "--json", cwd=tmp_path, env=environment)
    error = json_lines(alone.stdout)[0]["error"]
    assert "ValueError: [['mine.py'], ['mine.py']" in error
    assert error == results(tmp_path / "results")[0]["error"]


def test_a_team_that_never_loaded_comes_last_with_no_grade_and_is_tried_again(tmp_path):
    write_agent(tmp_path / "absent.py", top="import graders_library")
    write_agent(tmp_path / "late.py", "import graders_library")
    write_agent(tmp_path / "clumsy.py", "return Command(0.5, finished=observation['time'] > 3)")
    write_agent(tmp_path / "crashes.py", "1 / 0")
    words = "absent.py", "late.py", "clumsy.py", "crashes.py", "oracle", "--seeds", 0
    board = evaluate(tmp_path, *words).stdout
    assert board.index("oracle") < board.index("absent") < board.index("did not start")
    assert "These seeds are public" in board
    with (tmp_path / "results" / "grades.csv").open(encoding="utf-8-sig") as file:
        *_, clumsy, _, absent = csv.DictReader(file)
    assert (clumsy["rank"], float(clumsy["score"]) < 0, clumsy["seeds"]) == ("3", True, "public")
    assert (absent["agent"], absent["rank"], absent["score"]) == ("absent", "", "")

    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "graders_library.py").touch()
    path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "site")])
    again = evaluate(tmp_path, *words, env=os.environ | {"PYTHONPATH": path})
    assert "Playing 2 of 5" in again.stderr
    assert [name for name, status in statuses(tmp_path).items() if status != "finished"] == [
        "crashes"
    ]


def test_a_cluster_keeps_our_memory_tuning_and_a_lost_scheduler_is_one_line(tmp_path, cluster):
    top = "import os, time\nprint(os.environ['MALLOC_TRIM_THRESHOLD_'])"
    write_agent(tmp_path / "mine.py", "time.sleep(0.05)", top)
    cluster.environment["MALLOC_TRIM_THRESHOLD_"] = "65536"  # as Dask's nanny sets it
    cluster.add_worker()
    words = ["evaluate", "mine.py", "--seeds", "0:5000", "--scheduler", cluster.address]
    with subprocess.Popen(
        [*COMMAND, *words], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as client:
        wait_until(lambda: list(tmp_path.glob("results/logs/*/[0-9]*.log")))
        cluster.processes[0].kill()
        lines = client.communicate(timeout=120)[1].splitlines()
    (error,) = (line for line in lines if not line.startswith(("Playing", "Episodes")))
    assert (client.returncode, "Lost the Dask scheduler" in error) == (1, True)
    assert int(next(tmp_path.glob("results/logs/*/[0-9]*.log")).read_text()) > 10**7
