"""`platepatrol train detector`."""

from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json, progress_bar, say


@click.command()
@click.argument("data", type=options.PATH, required=False)
@click.option(
    "--out",
    type=options.PATH,
    default="detector.tflite",
    metavar="MODEL",
    help="Its curves are saved beside it.",
)
@click.option("--count", type=click.IntRange(20, 1_000_000), default=24_000, help="Frames to make.")
@click.option(
    "--steps", type=click.IntRange(1, 10_000_000), default=36_000, help="Of 32 crops each."
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Decides the data and the first weights.",
)
@options.overwrite
@options.as_json
def detector(
    data: Path | None, out: Path, count: int, steps: int, seed: int, overwrite: bool, as_json: bool
) -> None:
    """Train the CNN that `detect` uses. This needs the "train" extra.

    DATA is from `collect scenes`, or any folder in YOLO's format with a classes.txt. Without it,
    frames are made in new towns, in all conditions.
    """
    from platepatrol.datasets.detector.training import MIN_HEIGHT, train_detector

    with compiling_announced(), progress_bar() as progress:
        report = train_detector(
            out, data, count=count, steps=steps, seed=seed, overwrite=overwrite, progress=progress
        )
    if report.unlabelled:
        say(f"Images left out for want of a label file: {report.unlabelled:,}.")
    if as_json:
        files = {name: click.format_filename(getattr(report, name)) for name in ("model", "curves")}
        print_json(vars(report) | files)
        return
    click.echo(
        f"Trained on {report.frames:,} frames. In {report.held_out:,} held out, "
        f"{report.objects:,} objects are {MIN_HEIGHT} pixels high or more."
    )
    if report.objects:
        click.echo(
            f"mAP at IoU 0.5: {report.mean_average_precision:.3f}; "
            f"precision {report.precision:.3f}, recall {report.recall:.3f}"
        )
    for label, precision in report.average_precision.items():
        click.echo(f"  {precision:.3f}  {label}")
    say(f"Wrote {report.model} and {report.curves}.")
