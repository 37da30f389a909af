"""Options that several commands share."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from platepatrol.core.errors import InputError
from platepatrol.envs.conditions import NAMES, Conditions
from platepatrol.envs.rules import checked_camera_size
from platepatrol.support.files import check_writable

PATH = click.Path(path_type=Path, readable=False)

Decorator = Callable[[Any], Any]


def seed(decides: str, most: int | None = None) -> Decorator:
    kind = click.IntRange(0, most)
    return click.option("--seed", type=kind, default=0, metavar="N", help=f"Decides {decides}.")


def model(command: str) -> Decorator:
    text = f"From `train {command}`, in place of the shipped one."
    return click.option("--model", type=PATH, metavar="FILE", help=text)


def model_out(default: str, text: str | None = None) -> Decorator:
    return click.option("--out", type=PATH, default=default, metavar="MODEL", help=text)


def size(default: str) -> Decorator:
    return click.option(
        "--size", callback=_parse_size, metavar="WxH", show_default=default, help="Of the camera."
    )


episode_seed = seed("the plates, the traffic and the start")
training_seed = seed("the data and the first weights", most=2**32 - 1)
renderer = click.option(
    "--renderer",
    type=click.Choice(["fast", "pybullet"], case_sensitive=False),
    default="fast",
    help="pybullet is the slow reference.",
)
track = click.option(
    "--track",
    default="classic",
    metavar="NAME|FILE",
    help="classic, generated, generated:9x9 or a track file.",
)
conditions = click.option(
    "--conditions",
    default=["clear"],
    multiple=True,
    metavar="NAME[:STRENGTH]",
    callback=lambda context, option, texts: str(Conditions.parse("+".join(texts))),
    help=f"{', '.join(sorted(NAMES))} or random; from 0 to 1, and 0.5 if not given.",
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print only JSON, one object to a line."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace output files that exist.")
video = click.option(
    "--video", type=PATH, metavar="FILE.mp4", help="Write a video that plays in a browser."
)
save_replay = click.option(
    "--save-replay", type=PATH, metavar="FILE.npz", help="Keep a replay of the episode."
)
no_traffic = click.option(
    "--no-traffic", is_flag=True, help="Leave out pedestrians and the truck; unranked."
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 512),
    metavar="N",
    show_default="all cores",
    help="Processes to use.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
edges = click.option("--edges", is_flag=True, help="The images are edge images already.")
features = click.option(
    "--features", type=PATH, metavar="FILE.py", help="Functions of your own to use as features."
)
classifier = click.option(
    "--classifier",
    type=PATH,
    metavar="FILE.py",
    help="A class of your own, with train and classify.",
)
classifier_data = click.option(
    "--data",
    type=PATH,
    metavar="DIR",
    help="Pictures for --classifier to train on, in train/<label>/.",
)
units = click.option(
    "--units",
    type=click.Choice(["m", "cm", "mm"], case_sensitive=False),
    default="m",
    help="Of the clouds' coordinates. Options and results are always in metres.",
)


def _parse_size(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([0-9]{1,9})\s*[xX,]\s*([0-9]{1,9})", text.strip())):
        raise click.BadParameter("give a width and a height, like 640x480.")
    return checked_camera_size((int(match[1]), int(match[2])))


def check_one_classifier(
    own: Path | None, *, data: Path | None = None, **ours: Path | None
) -> None:
    """Refuse options that would be passed over in silence."""
    if own and (given := [name for name, value in ours.items() if value]):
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
    """Each output, if it was asked for, comes with the suffixes that it may have."""
    taken = {path.resolve() for path in inputs}
    for path, suffixes in outputs:
        if path is None:
            continue
        if path.suffix.lower() not in suffixes:
            raise InputError(f"Cannot write {path}. End its name with {' or '.join(suffixes)}.")
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output. Choose another name.")
        taken.add(path.resolve())
        check_writable(path, overwrite=overwrite)
