"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Decides the plates, the traffic and the start.",
)
renderer = click.option(
    "--renderer",
    type=click.Choice(["fast", "pybullet"], case_sensitive=False),
    default="fast",
    help="pybullet is the slow reference.",
)
track = click.option(
    "--track", default="classic", metavar="NAME|FILE", help="A shipped track, or a track file."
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
