"""Ways to time things."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from statistics import median

FIRST_SEED = 2_000_000
"""Far from any seed that anything was tuned or trained on."""
COMMAND = [sys.executable, "-m", "platepatrol"]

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
    """Each job's median seconds, after a round to warm up."""
    times = [[seconds(job) for job in jobs.values()] for _ in range(rounds + 1)]
    return dict(zip(jobs, map(median, zip(*times[1:], strict=True)), strict=True))


def run_command(command: list[str], **environment: str) -> tuple[float, float]:
    """Seconds from launch to exit, and the peak megabytes of its largest process."""
    outcome = subprocess.run(
        [sys.executable, "-c", _PARENT, *command],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    if outcome.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{outcome.stderr}")
    wall, kilobytes = outcome.stdout.split()
    return float(wall), int(kilobytes) * 1024 / 1e6
