"""Ways to time things."""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import gymnasium as gym

from platepatrol.envs.engine.render.threads import CORES_ARE_TAKEN

FIRST_SEED = 2_000_000
"""Far from any seed that anything was tuned or trained on."""
COMMAND = [sys.executable, "-m", "platepatrol"]
DRIVE, PATROL = "platepatrol:PlatePatrolDrive-v0", "platepatrol:PlatePatrol-v0"
STEPS, ROUNDS = 400, 15

# A small parent starts the command and reports on it, as a child begins with its parent's peak.
_PARENT = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def in_alternation(jobs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each job's median seconds, after a round to warm up.

    The order changes in each round, as a job is slowed by what the one before leaves running.
    """
    shuffler, times = random.Random(0), {name: list[float]() for name in jobs}
    for _ in range(rounds + 1):
        for name in shuffler.sample(list(jobs), len(jobs)):
            times[name].append(seconds(jobs[name]))
    return {name: median(own[1:]) for name, own in times.items()}


def stepper(env: Any, count: int = STEPS, *, threads: bool = True) -> Callable[[], None]:
    """Takes `count` random steps, resetting as needed. It never says that it has finished."""
    env.reset(seed=FIRST_SEED)
    env.action_space.seed(FIRST_SEED)
    actions = [env.action_space.sample() for _ in range(count * (ROUNDS + 1))]
    waiting = iter([a | {"finished": 0} if isinstance(a, dict) else a for a in actions])

    def take_steps() -> None:
        token = CORES_ARE_TAKEN.set(not threads)
        for _ in range(count):
            ended = env.step(next(waiting))[2:4]
            if not isinstance(env, gym.vector.VectorEnv) and any(ended):
                env.reset()
        CORES_ARE_TAKEN.reset(token)

    return take_steps


def print_heading(caption: str, columns: Sequence[str]) -> None:
    """Begin a Markdown table, whose rows follow as they are measured."""
    print(f"{caption}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def peak_megabytes() -> float:
    """Of this process."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def run_module(module: str, *arguments: str) -> str:
    """One of the benchmark's own, as a program. Returns the last line that it prints."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    return _output_of([sys.executable, "-m", module, *arguments], environment).splitlines()[-1]


def run_command(command: list[str], **environment: str) -> tuple[float, float]:
    """Seconds from launch to exit, and the peak megabytes of its largest process."""
    report = _output_of([sys.executable, "-c", _PARENT, *command], os.environ | environment)
    wall, kilobytes = report.split()
    return float(wall), int(kilobytes) * 1024 / 1e6


def _output_of(command: list[str], environment: Mapping[str, str]) -> str:
    outcome = subprocess.run(command, capture_output=True, text=True, env=environment)
    if outcome.returncode:
        sys.exit(outcome.stderr)
    return outcome.stdout
