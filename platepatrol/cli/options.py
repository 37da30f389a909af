"""Options that several commands share."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from platepatrol.core.errors import InputError
from platepatrol.core.optics import checked_camera_size
from platepatrol.envs.conditions import NAMES, Conditions
from platepatrol.support.files import check_writable

PATH = click.Path(path_type=Path, readable=False)

Decorator = Callable[[Any], Any]


def value(name: str, kind: Any, metavar: str, text: str | None = None, **more: Any) -> Decorator:
    """An option that takes a value of some type, which `--help` calls `metavar`."""
    return click.option(name, type=kind, metavar=metavar, help=text, **more)


def count(name: str, least: int, most: int | None, text: str, **more: Any) -> Decorator:
    """An option that takes a whole number within limits."""
    return value(name, click.IntRange(least, most), "N", text, **more)


def path(name: str, metavar: str, text: str | None = None, **more: Any) -> Decorator:
    """An option that names a file or a folder."""
    return value(name, PATH, metavar, text, **more)


def named(name: str, text: str, **more: Any) -> Decorator:
    """An option that takes the name of something that is shipped, or a file's path."""
    return value(name, str, "NAME|FILE", text, **more)


def flag(name: str, text: str, parameter: str = "") -> Decorator:
    """An option that is on or off, which may arrive under another `parameter` name."""
    return click.option(name, *filter(None, [parameter]), is_flag=True, help=text)


def choice(name: str, words: Sequence[str], text: str, **more: Any) -> Decorator:
    """An option that is one of some words, in any letter case."""
    return click.option(name, type=click.Choice(words, case_sensitive=False), help=text, **more)


def seed(decides: str, most: int | None = None) -> Decorator:
    return count("--seed", 0, most, f"Decides {decides}.", default=0)


def model(command: str) -> Decorator:
    return path("--model", "FILE", f"From `train {command}`, in place of the shipped one.")


def size(default: str) -> Decorator:
    def parse(context: click.Context, option: click.Parameter, text: str | None) -> object:
        if text is None:
            return None
        if not (match := re.fullmatch(r"([0-9]{1,9})\s*[xX,]\s*([0-9]{1,9})", text.strip())):
            raise click.BadParameter("give a width and a height, like 640x480.")
        return checked_camera_size((int(match[1]), int(match[2])))

    return click.option(
        "--size", callback=parse, metavar="WxH", show_default=default, help="The camera's size."
    )


episode_seed = seed("the plates, the traffic and the start")
training_seed = seed("the data and the first weights", most=2**32 - 1)
renderer = choice(
    "--renderer", ["fast", "pybullet"], "pybullet is the slow reference.", default="fast"
)
track = named(
    "--track", "classic, ubc-2020, plain, generated, generated:9x9 or a file.", default="classic"
)
robot = named("--robot", "patrol, ubc-2020 or a robot file.", show_default="the track's own")
theme = value("--theme", str, "NAME", "classic or gazebo.", show_default="the track's own")
latency = value("--latency", float, "SECONDS", "Until a command acts, in place of the robot's own.")
conditions = click.option(
    "--conditions",
    default=["clear"],
    multiple=True,
    metavar="NAME[:STRENGTH]",
    callback=lambda context, option, texts: str(Conditions.parse("+".join(texts))),
    help=f"{', '.join(sorted(NAMES))} or random; from 0 to 1, and 0.5 if not given.",
)
as_json = flag("--json", "Print only JSON, one object to a line.", parameter="as_json")
overwrite = flag("--overwrite", "Replace output files that exist.")
watch = flag("--watch", "Show the episode in a window, which can pause and step.")
save_frames = path("--save-frames", "DIR", "Save each camera frame as a PNG.")
video = path("--video", "FILE.mp4", "Write a video that plays in a browser.")
save_replay = path("--save-replay", "FILE.npz", "Keep a replay of the episode.")
no_traffic = flag("--no-traffic", "Leave out everything that moves; unranked.")
jobs = count("--jobs", 1, 512, "Processes to use.", show_default="all cores")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
edges = flag("--edges", "The images are edge images already.")
features = path("--features", "FILE.py", "Functions of your own to use as features.")
classifier = path("--classifier", "FILE.py", "A class of your own, with train and classify.")
classifier_data = path("--data", "DIR", "Pictures for --classifier to train on, in train/<label>/.")
units = choice(
    "--units",
    ["m", "cm", "mm"],
    "The clouds' unit. Options and results are always in metres.",
    default="m",
)


def check_one_classifier(
    own: Path | None, *, data: Path | None = None, **ours: Path | None
) -> None:
    """Refuse options that would be passed over in silence."""
    if own and (given := [name for name, file in ours.items() if file]):
        raise click.UsageError(
            f"--{given[0]} is for the built-in classifier. Leave out it or --classifier."
        )
    if data and not own:
        raise click.UsageError(
            "--data is for --classifier. For the built-in one, use `train objects` and --model."
        )


def check_outputs(
    outputs: Iterable[tuple[Path | None, Sequence[str]]], inputs: Iterable[Path], *, overwrite: bool
) -> None:
    """Refuse bad output paths before any work. Each comes with the suffixes that it may have."""
    taken = {file.resolve() for file in inputs}
    for file, suffixes in outputs:
        if file is None:
            continue
        if file.suffix.lower() not in suffixes:
            raise InputError(f"Cannot write {file}. End its name with {' or '.join(suffixes)}.")
        if file.resolve() in taken:
            raise InputError(f"{file} is already an input or an output. Choose another name.")
        taken.add(file.resolve())
        check_writable(file, overwrite=overwrite)
