"""Measure how closely a robot repeats drives that were recorded in Gazebo.

python scripts/measure_gazebo_motion.py FOLDER [--robot NAME] [--heading DEGREES] [--plot FILE]

FOLDER, or its motion/2020/, holds a CSV file for each drive. A drive begins from rest at the
origin, and has a row for each frame: t, speed, turn, x, y, heading and pitch. Gazebo turns a little
differently on each heading, so its mean turn ratios are shown too, if there is a spread.csv above.
"""

import argparse
import csv
import math
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from platepatrol import Command, Robot, load_robot
from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Pose, axes_of

PLOT_COLUMNS = 4
LEAST_PLOTTED_PITCH = 0.02


def replay(env: gym.Env[Any, Any], robot: Robot, recorded: Array, heading: float) -> Array:
    """A copy of a recorded drive, with our robot's poses as seen from where it began."""
    start, driven = Pose(0.0, 0.0, heading), recorded.copy()
    env.reset(seed=0, options={"start": start})
    for row in driven:
        state = env.get_wrapper_attr("state").robot
        row["x"], row["y"] = start.relative(state.pose.x, state.pose.y)
        row["heading"] = math.remainder(state.pose.heading - heading, math.tau)
        row["pitch"] = -math.asin(np.clip(axes_of(state.orientation)[0][2], -1, 1))
        env.step(Command(speed=row["speed"], turn=row["turn"]).to_action(robot))
    driven["heading"] = np.unwrap(driven["heading"])
    return driven


def largest_gap(recorded: Array, driven: Array) -> float:
    return float(np.hypot(recorded["x"] - driven["x"], recorded["y"] - driven["y"]).max())


def turn_ratio(drive: Array) -> str:
    """The turn achieved for each radian that was asked, by least squares."""
    asked, achieved = drive["turn"][:-1] * np.diff(drive["t"]), np.diff(drive["heading"])
    return f"{asked @ achieved / (asked @ asked):.3f}" if asked.any() else "-"


def mean_turn_ratios(folder: Path) -> dict[str, str]:
    """For each drive in a folder that turns, Gazebo's turn ratio over all its start headings."""
    ratios, spread = defaultdict(list), folder.parent / "spread.csv"
    for row in csv.DictReader(spread.read_text().splitlines() if spread.is_file() else []):
        if row["robot"] == folder.name and row["turn_ratio"]:
            ratios[Path(row["file"]).stem].append(float(row["turn_ratio"]))
    return {name: f"{mean(values):.3f}" for name, values in ratios.items()}


def print_table(drives: dict[str, tuple[Array, Array]], means: dict[str, str]) -> None:
    print(f"{'':22}{'largest gap':>16}{'turn ratio':>24}{'pitch, in radians':>32}")
    titles = "".join(f"{title:>8}" for title in ("m", "degrees", "mean", "Gazebo", "ours"))
    print(f"{'':22}{titles}{'Gazebo':>16}{'ours':>16}")
    for name, pair in drives.items():
        turned = math.degrees(abs(pair[0]["heading"] - pair[1]["heading"]).max())
        ratios = "".join(f"{ratio:>8}" for ratio in (means.get(name, "-"), *map(turn_ratio, pair)))
        pitches = "".join(f"{d['pitch'].min():+10.2f}{d['pitch'].max():+6.2f}" for d in pair)
        print(f"{name:22}{largest_gap(*pair):8.3f}{turned:8.1f}{ratios}{pitches}")
    if gaps := [largest_gap(*pair) for name, pair in drives.items() if "sequence" in name]:
        print(f"Median largest gap of {len(gaps)} sequences: {median(gaps):.3f} m")


def plot_pitches(drives: dict[str, tuple[Array, Array]], path: Path) -> None:
    nodding = [name for name in drives if abs(drives[name][0]["pitch"]).max() > LEAST_PLOTTED_PITCH]
    rows = max(math.ceil(len(nodding) / PLOT_COLUMNS), 1)
    figure = Figure((4 * PLOT_COLUMNS, 3 * rows), layout="constrained")
    for number, name in enumerate(nodding, 1):
        axes = figure.add_subplot(rows, PLOT_COLUMNS, number)
        for drive, label in zip(drives[name], ("Gazebo", "ours"), strict=True):
            axes.plot(drive["t"], drive["pitch"], label=label)
        axes.set(title=name, xlabel="seconds", ylabel="radians, nose down")
        axes.legend()
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--robot", default="ubc-2020", help="a robot's name or file")
    parser.add_argument("--heading", type=float, default=0.0, help="at the start, in degrees")
    parser.add_argument("--plot", type=Path, help="a picture to draw the pitches in")
    options = parser.parse_args()
    inner = options.folder / "motion" / "2020"
    if not (paths := sorted((inner if inner.is_dir() else options.folder).glob("*_*.csv"))):
        parser.error(f"{options.folder} holds no drives, such as sequence_1_gentle.csv.")

    robot, drives = load_robot(options.robot), {}
    with gym.make("platepatrol:PlatePatrol-v0", track="plain", robot=robot) as env:
        for path in paths:
            recorded = np.genfromtxt(path, delimiter=",", names=True)
            drives[path.stem] = (
                recorded,
                replay(env, robot, recorded, math.radians(options.heading)),
            )
    print_table(drives, mean_turn_ratios(paths[0].resolve().parent))
    if options.plot:
        plot_pitches(drives, options.plot)


if __name__ == "__main__":
    main()
