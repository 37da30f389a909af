"""Other simulators, as far as they are installed."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym

from benchmarks.timing import STEPS, stepper

Peer = tuple[str, int, Callable[[], None]]
"""Its name, a number of steps, and the job of taking them."""
_FEW_STEPS = STEPS // 5  # for the slow ones


def peers(width: int, height: int, stack: ExitStack) -> Iterator[Peer]:
    has_display = "DISPLAY" in os.environ
    if find_spec("vizdoom"):
        import_module("vizdoom.gymnasium_wrapper")
        sizes = import_module("vizdoom").ScreenResolution
        # It has nothing smaller than 160 x 120, so that stands in for 84 x 84.
        size = getattr(sizes, f"RES_{width}X{height}", sizes.RES_160X120)
        env = gym.make("VizdoomMyWayHome-v1", screen_resolution=size)
        yield "ViZDoom", STEPS, stepper(stack.enter_context(env))
    if find_spec("miniworld") and has_display and width < 640:
        env = gym.make("miniworld:MiniWorld-Sidewalk-v0", obs_width=width, obs_height=height)
        yield "MiniWorld", STEPS, stepper(stack.enter_context(env))
    if find_spec("Box2D") and width < 100:  # it is always 96 x 96
        env = gym.make("CarRacing-v3")
        yield "CarRacing", _FEW_STEPS, stepper(stack.enter_context(env), _FEW_STEPS)
    if (python := os.environ.get("DUCKIETOWN_PYTHON")) and has_display and width <= 640:
        yield "Duckietown", _FEW_STEPS, _duckietown(python, width, height, stack)


def _duckietown(python: str, width: int, height: int, stack: ExitStack) -> Callable[[], None]:
    # -I keeps this folder off its path, where our modules could stand in for its own.
    command = [
        python,
        "-I",
        str(Path(__file__).with_name("duckietown.py")),
        str(width),
        str(height),
    ]
    process = subprocess.Popen(
        command, 1, None, subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL, text=True
    )
    stack.enter_context(process)

    def take_steps() -> None:
        print(_FEW_STEPS, file=process.stdin)
        if not (process.stdout and process.stdout.readline()):
            raise SystemExit(f"Duckietown failed. To see why, run: {' '.join(command)}")

    return take_steps
