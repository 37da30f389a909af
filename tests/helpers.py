import json
import os
import subprocess
import sys
import textwrap
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from platepatrol import Command
from platepatrol.agents.lanes import turn_rate
from platepatrol.core.geometry import RoundedPath

EXAMPLES = Path(__file__).parents[1] / "examples"
MARK = "PLATEPATROL_TEST_MARK"
COMMAND = [sys.executable, "-P", "-m", "platepatrol"]


def hold(env, frames, speed=0.0, turn=0.0):
    """Returns the reward for all of them."""
    return sum(env.step(Command(speed, turn).to_action())[1] for _ in range(frames))


def report(env, stall, plate):
    return env.step(Command(report=(stall, plate)).to_action())[1]


def follow(env, waypoints, speed=0.9):
    """Drive through waypoints by the true pose, from rest to rest."""
    route, place, now = RoundedPath(waypoints, 0.25), 0.0, 0.0
    while place < route.length - 0.005:
        pose = env.state.robot.pose
        place = route.nearest(pose.x, pose.y, place - 0.2, place + 0.3)
        now = min(speed, now + 0.2, 4 * (route.length - place) + 0.05)
        hold(env, 1, now, turn_rate(route, place, pose, now, 1 / 15))
    hold(env, 2)


def kinds(env):
    return [str(event.kind) for event in env.referee.sheet.events]


def platepatrol(*words, cwd, **options):
    """The command in a process of its own."""
    return subprocess.run(
        [*COMMAND, *map(str, words)],
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=200,
        **options,
    )


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=200,
        **options,
    )


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def evaluate(folder, *words, **options):
    """The command, which must succeed."""
    result = platepatrol("evaluate", *words, cwd=folder, **options)
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    return result


def results(folder):
    """All but the one figure that is measured by the wall's clock."""
    rows = json_lines((folder / "results.jsonl").read_text())
    return [{key: value for key, value in row.items() if key != "thinking_ms"} for row in rows]


def write_agent(path, act="pass", top="", name="Mine"):
    """An agent that runs `act` in each frame, creeps forward, and finishes after five frames."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"from platepatrol import Agent, Command\n{top}\n"
        f"class {name}(Agent):\n"
        "    camera_size = (32, 18)\n"
        "    def act(self, observation):\n"
        f"{textwrap.indent(act, ' ' * 8)}\n"
        "        return Command(0.1, finished=observation['time'] > 0.3)\n",
        encoding="utf-8",
    )
    return path


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def marked(tmp_path):
    """An environment by which a command's descendants and scratch files can be found."""
    (tmp_path / "scratch").mkdir(exist_ok=True)
    return os.environ | {MARK: uuid.uuid4().hex, "TMPDIR": str(tmp_path / "scratch")}


def survivors(environment):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARK) == environment[MARK]:
                found.append(process.cmdline())
    return found


class Cluster:
    """A real Dask scheduler and its workers, all on this machine's loopback address."""

    OPTIONS = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "scheduler.json",
    )

    def __init__(self, folder):
        self.folder, self.environment, self.processes = folder, marked(folder), []
        self.start([sys.executable, "-m", "dask", "scheduler", "--port", "0", *self.OPTIONS])

    @property
    def address(self):
        file = self.folder / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        return json.loads(file.read_text())["address"]

    def add_worker(self):
        return self.start(
            [sys.executable, "-m", "dask", "worker", "--nthreads", "1", "--no-nanny", *self.OPTIONS]
        )

    def start(self, command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(
            subprocess.Popen(command, cwd=self.folder, env=self.environment, **quiet)
        )
        return self.processes[-1]

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
