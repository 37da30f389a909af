"""The environments, beside whichever peers are installed."""

import math
import sys
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

import gymnasium as gym
import numpy as np

from benchmarks.peers import peers
from benchmarks.timing import (
    DRIVE,
    FIRST_SEED,
    PATROL,
    ROUNDS,
    STEPS,
    in_alternation,
    print_heading,
    run_command,
    seconds,
    stepper,
)
from platepatrol.envs.conditions import NAMES
from platepatrol.envs.engine.bullet_client import pybullet
from platepatrol.envs.engine.render import make_renderer
from platepatrol.envs.sensors import SENSORS
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv

SIZES = ((84, 84), (160, 120), (640, 480), (1280, 720))


def steps() -> None:
    """Steps a second through `gym.make`."""
    for size in SIZES:
        with ExitStack() as stack:
            drive, patrol, alone = (
                stack.enter_context(gym.make(name, camera_size=size))
                for name in (DRIVE, PATROL, DRIVE)
            )
            ours = {"Drive": stepper(drive), "Patrol": stepper(patrol)}
            ours["Drive on one thread"] = stepper(alone, threads=False)
            others = list(peers(*size, stack))
            times = in_alternation(ours | {name: job for name, _, job in others}, ROUNDS)
        rates = {name: count / times[name] for name, count, _ in others}
        print(f"Steps a second at {size[0]} x {size[1]}")
        for name in ours:
            rate = STEPS / times[name]
            ratios = (f"{rate / theirs:.2f} times {peer}" for peer, theirs in rates.items())
            print(f"  {name}: {rate:,.0f}", *ratios, sep="; ")
        for peer, theirs in rates.items():
            print(f"  {peer}: {theirs:,.0f}")
        if size[0] < 640:
            print(f"  PyBullet's own step: {_bullets_fraction(size):.0%} of Drive's")


def _bullets_fraction(size: tuple[int, int]) -> float:
    """The fraction of a step's time that PyBullet's own `stepSimulation` takes."""
    with gym.make(DRIVE, camera_size=size) as env:
        take_steps, spent = stepper(env, 3 * STEPS), []
        whole = seconds(take_steps)
        own_step = pybullet.stepSimulation
        with patch.object(
            pybullet,
            "stepSimulation",
            lambda client: spent.append(seconds(partial(own_step, client))),
        ):
            take_steps()
    return sum(spent) / whole


def towns() -> None:
    """Resets, and steps in a town of ten times the area."""
    large = "generated:16x16"
    for size in (SIZES[0], SIZES[-1]):
        with (
            gym.make(PATROL, camera_size=size) as small,
            gym.make(PATROL, camera_size=size, track=large) as big,
        ):
            resets = in_alternation({"classic": small.reset, large: big.reset}, 15)
            ratios = []
            for town in range(5):
                jobs = {"classic": stepper(small, 100), large: stepper(big, 100)}
                big.reset(seed=FIRST_SEED + town)
                times = in_alternation(jobs, ROUNDS)
                ratios.append(times[large] / times["classic"])
        print(
            f"At {size[0]} x {size[1]}: a reset takes {1000 * resets['classic']:.2f} ms, or "
            f"{1000 * resets[large]:.0f} ms in {large}, where a step costs "
            f"{np.mean(ratios):.2f} times as much (at most {max(ratios):.2f} in five towns)"
        )
    code = (
        f"import gymnasium as g; e = g.make({PATROL!r}, track={large!r}); "
        "[e.reset(seed=n) for n in range(20)]"
    )
    print(f"  20 such towns take {run_command([sys.executable, '-c', code])[1]:.0f} MB at most")


def extras() -> None:
    """What each condition and each sensor adds to a step at 1280 x 720."""
    choices: list[dict[str, Any]] = [{"conditions": name} for name in sorted(NAMES)]
    choices += [{"sensors": name} for name in SENSORS]
    print_heading("What each adds to a step at 1280 x 720.", ("Condition or sensor", "Time"))
    for choice in choices:
        with (
            gym.make(DRIVE, camera_size=SIZES[-1]) as plain,
            gym.make(DRIVE, camera_size=SIZES[-1], **choice) as env,
        ):
            times = in_alternation({"plain": stepper(plain, 40), "with": stepper(env, 40)}, ROUNDS)
        (name,) = choice.values()
        print(f"| `{name}` | {1000 * (times['with'] - times['plain']) / 40:.2f} ms |", flush=True)


def renderers(poses: int = 30) -> None:
    """Both draw the same frames, in alternation, from random poses all over the field."""
    random = np.random.default_rng(FIRST_SEED)
    times, agreement = [], []
    with PlatePatrolEnv() as env:
        both = env.stage.renderer, make_renderer("pybullet", env.stage.scene)
        for seed in range(FIRST_SEED, FIRST_SEED + poses):
            env.reset(seed=seed, options={"start": random.uniform(-1, 1, 3) * (1.4, 1.4, math.pi)})
            camera = env.stage.camera()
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
