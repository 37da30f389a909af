"""ROS code as `run` and `evaluate` are given it."""

import shutil
import subprocess

from platepatrol.contest.entrants.loading import resolve
from tests.agents.ros.helpers import has_ended, write_node, write_package
from tests.helpers import (
    COMMAND,
    EXAMPLES,
    evaluate,
    json_lines,
    marked,
    platepatrol,
    results,
    survivors,
    wait_until,
    write_agent,
)

UNRULY = """
    import random, numpy as np
    def wander():
        while True:
            drive(0.1 * random.random(), np.random.rand() + time.time() % 1 + hash("a") % 2)
    threading.Thread(target=wander, daemon=True).start()
    rospy.Subscriber(CAMERA, Image, lambda image: drive(image.data[-1] / 500))
    time.sleep(1)
    plates.publish("team,password,-1,XR58")
    while True: pass
"""


def test_each_way_of_naming_ros_code(tmp_path):
    package = write_package(tmp_path / "ws/src/équipe", node="")
    loose = write_node(tmp_path / "loose/node.py", "")
    (loose.parent / "main.py").write_text("import node\r\nprint 'Python 2'")
    (loose.parent / "script").write_text("#!/usr/bin/env python\nimport os, rospy")
    (loose.parent / "reads.py").write_text(
        "import rospy\nfrom platepatrol.perception import plates"
    )
    (loose.parent / "RUN.LAUNCH").write_text("<launch/>")
    wanted = {
        package: ("équipe", package, "."),
        package / "launch/team.launch": ("team", package, "launch/team.launch"),
        package / "nodes/node.py": ("node", package, "nodes/node.py"),
        tmp_path / "ws": ("ws", tmp_path / "ws", "."),
        **{path: (path.stem, loose.parent, path.name) for path in loose.parent.iterdir()},
    }
    for path, (name, folder, module) in wanted.items():
        entrant = resolve(str(path))
        assert entrant.is_ros
        assert (entrant.name, entrant.folder, entrant.module) == (name, folder, module)
    (package / "agent.py").write_text("class Agent: pass")
    assert resolve(str(package)).is_ros
    agent = write_agent(package / "agent.py", top="import rospy")
    assert not resolve(str(agent)).is_ros
    assert not resolve(str(package)).is_ros


def test_results_repeat_in_run_and_for_any_jobs_and_a_bad_team_costs_only_itself(tmp_path):
    write_package(tmp_path / "unruly", one=UNRULY, two=UNRULY)
    write_node(tmp_path / "alone/driver.py", UNRULY)
    shutil.copy(
        write_package(tmp_path / "vague") / "launch/team.launch", tmp_path / "vague/b.launch"
    )
    environment, words = marked(tmp_path), ("unruly", "alone", "vague", "--seeds", "0:2")
    for jobs in (1, 2):
        evaluate(tmp_path, *words, "--jobs", jobs, "--out", jobs, env=environment)
    rows = sorted(results(tmp_path / "1"), key=repr)
    assert rows == sorted(results(tmp_path / "2"), key=repr)
    by_name = {row["agent"]: row for row in rows if row["seed"] == 1}
    assert "several launch files" in by_name["vague"]["error"]
    assert by_name["alone"]["status"] == "finished"
    run = platepatrol("run", "unruly", "--seed", 1, "--json", cwd=tmp_path, env=environment)
    (result,) = json_lines(run.stdout)
    assert result.items() <= by_name["unruly"].items()
    assert result["distance"] > 0
    assert not survivors(environment)


def running(tmp_path, code):
    write_node(tmp_path / "node.py", code)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, "run", "node.py", "--json"], cwd=tmp_path, **pipes)


def test_ctrl_c_ends_the_episode_in_good_order(tmp_path):
    code = """
        import os, signal
        rospy.sleep(1)
        os.kill(os.getppid(), signal.SIGINT)
        rospy.spin()
        say("saved")
    """
    out, errors = running(tmp_path, code).communicate(timeout=200)
    assert json_lines(out)[0]["time"] < 1.2
    assert "saved" in errors


def test_a_stuck_node_is_pointed_at_and_ends_with_its_episodes_process(tmp_path):
    code = """
        import os
        from platepatrol.agents.ros.node import watchdog
        watchdog.PATIENCE = 0.1, 0.1
        rospy.sleep(1)
        print(os.getpid(), flush=True)
        os.read(os.pipe()[0], 1)
    """
    with running(tmp_path, code) as process:
        node = int(next(line for line in process.stderr if line.strip().isdigit()))
        assert "node.py, line 17" in next(line for line in process.stderr if "stood still" in line)
        process.kill()
    wait_until(lambda: has_ended(node))


def test_the_example_package_laps_and_reads(tmp_path):
    run = platepatrol(
        "run", EXAMPLES / "ros_package", "--track", "ubc-2020", "--json", cwd=tmp_path
    )
    (result,) = json_lines(run.stdout)
    assert (result["score"], result["status"], result["division"]) == (41, "finished", "camera")
