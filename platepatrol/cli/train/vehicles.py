"""`platepatrol train vehicles`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import print_json, progress_bar, say
from platepatrol.core.errors import InputError
from platepatrol.support.files import check_writable

if TYPE_CHECKING:
    from platepatrol.datasets.vehicles.training import Step


@click.command()
@click.argument("data", type=options.PATH)
@options.model_out("vehicles.json")
@click.option(
    "--without",
    type=click.Choice(["hog", "texture", "histogram", "bins"], case_sensitive=False),
    multiple=True,
    help="Switch a feature off. May be repeated.",
)
@click.option("--search", is_flag=True, help="Grid-search the features, then C. Takes minutes.")
@click.option("--mine", is_flag=True, help="Train again with the worst false alarms.")
@click.option(
    "--backgrounds",
    type=options.PATH,
    metavar="DIR",
    help="Whole frames with no vehicle in them, to mine too. Implies --mine.",
)
@click.option(
    "--horizon",
    type=float,
    metavar="SHARE",
    show_default="0.57",
    help="Of the frames to be searched, as a share of their height from the top.",
)
@options.seed("the varied copies")
@options.overwrite
@options.as_json
def vehicles(
    data: Path,
    out: Path,
    without: tuple[str, ...],
    search: bool,
    mine: bool,
    backgrounds: Path | None,
    horizon: float | None,
    seed: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train HOG and a linear SVM to find vehicles in dash-camera frames.

    DATA holds vehicles/ and non-vehicles/, of images cut out as patches.
    """
    check_writable(out, overwrite=overwrite)
    from platepatrol.datasets.vehicles.patches import load_patches
    from platepatrol.datasets.vehicles.training import Settings, train_vehicles
    from platepatrol.perception.images import images_in
    from platepatrol.perception.vehicles import Features, dash_camera_areas

    frames = images_in(backgrounds) if backgrounds else []
    if backgrounds and not frames:
        raise InputError(f"{backgrounds} is not a folder with images in it. Check the path.")
    settings = Settings(
        features=replace(Features(), **dict.fromkeys(without)),
        areas=dash_camera_areas() if horizon is None else dash_camera_areas(horizon),
        search=search,
        mine=mine or bool(frames),
        backgrounds=frames,
        seed=seed,
    )
    with progress_bar() as progress:
        patches = load_patches(data, progress)
        training = train_vehicles(patches, settings, progress)
    training.model.save(out)
    if as_json:
        print_json(
            {
                "model": click.format_filename(out),
                "patches": len(patches),
                "held_out": training.held_out,
                "features": training.model.features,
                "C": training.C,
                "steps": training.steps,
            }
        )
        return
    click.echo(f"On the last {training.held_out:,} of {len(patches):,} patches, held out:")
    for step in training.steps:
        click.echo(f"  {_describe(step)}")
    if search:
        chosen = ", ".join(map(str, training.model.features.chosen.values()))
        click.echo(f"Chose {chosen} and C = {training.C}.")
    say(f"Wrote {out}, trained on all the patches.")


def _describe(step: "Step") -> str:
    alarms = "" if step.false_alarms is None else f", {step.false_alarms:,} false windows"
    verdict = {None: "", True: "; it helped, and is kept", False: "; no help, so left out"}
    return (
        f"{step.name}: accuracy {step.accuracy:.2%}, ROC AUC {step.roc_auc:.4f}"
        f"{alarms}{verdict[step.helped]}"
    )
