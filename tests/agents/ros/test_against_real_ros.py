"""The same nodes on the stand-in and on real rospy, with `platepatrol ros` in Gazebo's place."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from xmlrpc.client import ServerProxy

import pytest

from platepatrol.agents.ros.messages import definitions, is_service, message_class, service_class
from tests.helpers import COMMAND, platepatrol, wait_until

PROBE = Path(__file__).with_name("probe")
SYSTEM_PYTHON = "/usr/bin/python3"

needs_ros = pytest.mark.skipif(not shutil.which("roslaunch"), reason="needs ROS on the path")


def facts_in(text):
    return dict(re.findall(r"^FACT (.*? \d+): (.*)$", text, re.MULTILINE))


def check_result(result):
    assert result["status"] == "finished"
    assert [stall["guess"] for stall in result["stalls"] if stall["guess"]] == ["AB12"]
    assert result["distance"] > 0.01


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def own_master(tmp_path):
    """The variables for a master on a free port of the loopback address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("ROS_")}
    return inherited | {
        "ROS_MASTER_URI": f"http://127.0.0.1:{port}",
        "ROS_IP": "127.0.0.1",
        "ROS_HOME": str(tmp_path),
        "ROS_PACKAGE_PATH": str(PROBE),
    }


@pytest.fixture
def network(tmp_path):
    environment = own_master(tmp_path)
    uri = environment["ROS_MASTER_URI"]

    def answers():
        with suppress(OSError), ServerProxy(uri) as master:
            return master.setParam("/test", "/run_id", "test")

    command = ["rosmaster", "--core", "-p", uri.rpartition(":")[2]]
    with running(command, env=environment, stdout=subprocess.DEVNULL):
        wait_until(answers)
        yield environment


@contextmanager
def bridge(network, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running([*COMMAND, "ros", "--json", *words], env=network, **pipes) as process:
        assert any(line.startswith("Ready") for line in process.stderr)
        yield process


@pytest.fixture(scope="module")
def on_stand_in(tmp_path_factory):
    run = platepatrol(
        "run", PROBE, "--track", "ubc-2020", "--json", cwd=tmp_path_factory.mktemp("in")
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout), facts_in(run.stderr)


def test_the_stand_in_does_what_rospy_documents(on_stand_in):
    result, facts = on_stand_in
    check_result(result)
    assert result["time"] == pytest.approx(1.2, abs=0.07)
    assert [facts[f"queues {n}"] for n in range(3)] == [
        "'[0, 5]'",
        "'[0, 3, 4, 5]'",
        "'[0, 1, 2, 3, 4, 5]'",
    ]
    assert facts["another node 0"] == "\"('one!', 'two!')\""
    assert facts["parameters 0"] == "\"'red and blue'\""
    assert facts["services 4"] == "'raises ServiceException'"


@needs_ros
def test_real_rospy_does_the_same_through_the_bridge(on_stand_in, network):
    with bridge(network, "--speed", "2") as simulator:
        command = ["roslaunch", "--skip-log-check", PROBE / "launch/probe.launch"]
        with running(command, env=network, stdout=subprocess.PIPE) as nodes:
            printed = nodes.communicate(timeout=200)[0]
        result = json.loads(simulator.communicate(timeout=200)[0])
    assert facts_in(printed) == on_stand_in[1]
    check_result(result)
    assert (result["track"], result["division"]) == ("ubc-2020", "unranked")


@needs_ros
def test_an_interrupt_prints_the_score_and_leaves_the_master_as_it_was(network):
    with bridge(network) as simulator:
        simulator.send_signal(signal.SIGINT)
        assert json.loads(simulator.communicate(timeout=200)[0])["time"] == 0
    with ServerProxy(network["ROS_MASTER_URI"]) as master:
        assert master.getSystemState("/test")[2] == [[], [], []]
        assert not master.hasParam("/test", "/use_sim_time")[2]


def test_a_missing_master_is_named(tmp_path):
    run = platepatrol("ros", cwd=tmp_path, env=own_master(tmp_path))
    assert run.returncode == 1
    assert run.stderr.startswith("Error: No ROS master answers at http://127.0.0.1:")


@needs_ros
def test_every_message_has_the_real_ones_digest():
    ours = {
        name: (service_class if is_service(name) else message_class)(name)._md5sum
        for name in definitions()
        if not name.startswith("gazebo_msgs")  # which Debian does not have
    }
    code = (
        "import sys, genpy.message as m\n"
        "for name in sys.argv[1:]:\n"
        "    print((m.get_message_class(name) or m.get_service_class(name))._md5sum)"
    )
    real = subprocess.check_output([SYSTEM_PYTHON, "-c", code, *ours], text=True).split()
    assert dict(zip(ours, real, strict=True)) == ours
