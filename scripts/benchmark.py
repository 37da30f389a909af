"""Time Plate Patrol on this machine. Run it when nothing else is running.

    python scripts/benchmark.py [renderers] [steps] [episode] [start] [isolation] [cores] [collect]

With no names, it runs them all, in about eight minutes.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import gymnasium as gym
import numpy as np

from platepatrol.agents.scripted import ScriptedAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.entrants.naming import resolve
from platepatrol.contest.episode import Arena, Episode
from platepatrol.contest.isolation.remote import Host, RemoteContestant
from platepatrol.contest.settings import Limits, Settings
from platepatrol.envs.competition import PlatePatrolEnv
from platepatrol.envs.render.renderers import make_renderer

FIRST_SEED = 2_000_000
"""Far from any seed that anything was tuned or trained on."""
COMMAND = [sys.executable, "-m", "platepatrol"]


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def quietly(command: list[str], **environment: str) -> None:
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def renderers(poses: int = 100) -> None:
    """Both draw the same frames, in alternation, from random poses all over the field."""
    random = np.random.default_rng(FIRST_SEED)
    times, agreement = [], []
    with PlatePatrolEnv() as env:
        both = env.renderer, make_renderer("pybullet", env.stage.scene)
        for seed in range(FIRST_SEED, FIRST_SEED + poses):
            env.reset(seed=seed, options={"start": random.uniform(-1, 1, 3) * (1.4, 1.4, math.pi)})
            camera = env.state.robot.camera(env.intrinsics)
            fast, reference = (renderer.view(camera) for renderer in both)
            times.append(
                [
                    seconds(partial(draw, camera))
                    for draw in (both[0].colour, both[0].view, both[1].colour)
                ]
            )
            solid = np.isfinite(fast.depth) & np.isfinite(reference.depth)
            depth = 1000 * np.median(abs(fast.depth[solid] - reference.depth[solid]))
            colour = abs(fast.colour.astype(int) - reference.colour).mean()
            agreement.append((100 * (fast.ids == reference.ids).mean(), depth, colour))
    colour_only, with_depth, pybullet = 1000 * np.mean(times, axis=0)
    print(f"Renderers at 1280 x 720, {poses} poses: pybullet {pybullet:.0f} ms")
    print(f"  fast {colour_only:.2f} ms ({pybullet / colour_only:.0f} times as fast)")
    print(f"  fast with depth and ids {with_depth:.2f} ms ({pybullet / with_depth:.0f} times)")
    ids, depths, colours = np.transpose(agreement)
    print(f"  same id: {ids.mean():.3f}% of pixels, worst frame {ids.min():.3f}%")
    print(f"  median depth difference: {depths.mean():.3f} mm, worst frame {depths.max():.3f} mm")
    print(f"  mean colour difference: {colours.mean():.2f} levels, worst frame {colours.max():.2f}")


def steps(count: int = 3000) -> None:
    """Through `gym.make`, with random actions drawn beforehand and resets included."""
    actions = np.random.default_rng(FIRST_SEED).uniform(-1, 1, (count, 2)).astype(np.float32)
    for size in ((84, 84), (160, 120), (640, 480), (1280, 720)):
        with gym.make("platepatrol:PlatePatrolDrive-v0", camera_size=size) as env:
            env.reset(seed=FIRST_SEED)
            began = time.perf_counter()
            for action in actions:
                if any(env.step(action)[2:4]):
                    env.reset()
            print(
                f"Steps at {size[0]} x {size[1]}: "
                f"{count / (time.perf_counter() - began):,.0f} a second"
            )


def episode(count: int = 10) -> None:
    """The scripted agent, loading and resetting included; then the whole command."""
    with Arena(Settings()) as arena:
        play_here(arena, 0)
        began = time.perf_counter()
        simulated = sum(play_here(arena, FIRST_SEED + n) for n in range(count))
        print(f"Scripted episodes: {simulated / (time.perf_counter() - began):.1f} times real time")
        simulated = play_here(arena, FIRST_SEED)
    run = [*COMMAND, "run", "--seed", str(FIRST_SEED)]
    peak = peak_megabytes(run)
    wall = median(seconds(partial(quietly, run)) for _ in range(5))
    print(
        f"  platepatrol run: {wall:.2f} s from launch to scorecard for {simulated:.1f} simulated, "
        f"{peak:.0f} MB at most"
    )


def start() -> None:
    """From launching Python to holding the first frame."""
    code = "import gymnasium, os; gymnasium.make('platepatrol:PlatePatrol-v0').reset(); os._exit(0)"
    with tempfile.TemporaryDirectory() as cache:
        first_frame = partial(quietly, [sys.executable, "-c", code], NUMBA_CACHE_DIR=cache)
        cold, warm = seconds(first_frame), median(seconds(first_frame) for _ in range(5))
    helped = median(seconds(partial(quietly, [*COMMAND, "--help"])) for _ in range(5))
    print(
        f"First frame: {warm:.2f} s, or {cold:.1f} s with the one-time compile; "
        f"--help {helped:.2f} s"
    )


def isolation(count: int = 20) -> None:
    """The same episodes with the agent in this process and in one of its own, in alternation."""
    host = Host()

    def play_apart(arena: Arena, seed: int) -> None:
        contestant = RemoteContestant(host, resolve("scripted"), Limits())
        Episode(arena, contestant, "scripted", seed).play()
        contestant.finish()

    with Arena(Settings()) as arena:
        seeds = range(FIRST_SEED, FIRST_SEED + count + 1)
        times = [
            [seconds(partial(play, arena, seed)) for play in (play_here, play_apart)]
            for seed in seeds
        ]
    host.close()
    here, apart = np.mean(times[1:], axis=0)
    print(
        f"Agent in its own process: {apart:.3f} s an episode against {here:.3f} s, "
        f"{apart / here - 1:+.1%}"
    )


def cores(count: int = 60) -> None:
    """The whole command, held to one core and then given two."""
    allowed, times = sorted(os.sched_getaffinity(0)), []
    for jobs in (1, 2):
        os.sched_setaffinity(0, allowed[:jobs])
        with tempfile.TemporaryDirectory() as folder:
            options = [
                "--seeds",
                f"{FIRST_SEED}:{FIRST_SEED + count}",
                "--jobs",
                str(jobs),
                "--out",
                str(Path(folder, "out")),
            ]
            times.append(seconds(partial(quietly, [*COMMAND, "evaluate", "scripted", *options])))
    os.sched_setaffinity(0, allowed)
    print(
        f"Evaluating {count} episodes: {times[0]:.1f} s on one core, {times[1]:.1f} s on two, "
        f"{times[0] / times[1]:.2f} times"
    )


def collect() -> None:
    """The whole command, on every core, with the peak memory of its largest process."""
    for kind, count in (("objects", 1000), ("objects", 10_000), ("plates", 400), ("scenes", 400)):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            peak = peak_megabytes(
                [*COMMAND, "collect", kind, "--count", str(count), "--out", folder]
            )
            print(
                f"Collecting {count:,} {kind}: "
                f"{count / (time.perf_counter() - began):.0f} a second, {peak:.0f} MB at most"
            )


def peak_megabytes(command: list[str]) -> float:
    # Asked of a small parent, as a child begins with its parent's peak.
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, "
        "check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", parent, *command])) * 1024 / 1e6


def play_here(arena: Arena, seed: int) -> float:
    return Episode(arena, LocalContestant(ScriptedAgent), "scripted", seed).play().time


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        part.__name__: part
        for part in (renderers, steps, episode, start, isolation, cores, collect)
    }
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    cv2.setNumThreads(1)  # as the commands do
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
