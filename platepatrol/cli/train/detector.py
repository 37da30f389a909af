"""`platepatrol train detector`."""

from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json, progress_bar, say

_FIGURES = "objects", "precision", "recall", "mean_average_precision", "average_precision"


@click.command()
@click.argument("data", type=options.PATH, required=False)
@options.model_out("detector.tflite", "Its curves are saved beside it.")
@click.option(
    "--count",
    type=click.IntRange(20, 1_000_000),
    default=24_000,
    help="Frames to make, without DATA.",
)
@click.option(
    "--steps", type=click.IntRange(1, 10_000_000), default=36_000, help="Of 32 crops each."
)
@options.training_seed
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
    scores = report.scores
    if as_json:
        files = {name: click.format_filename(getattr(report, name)) for name in ("model", "curves")}
        counts = {name: getattr(report, name) for name in ("frames", "held_out", "unlabelled")}
        print_json(files | counts | {name: getattr(scores, name) for name in _FIGURES})
        return
    click.echo(
        f"Trained on {report.frames:,} frames. In {report.held_out:,} held out, "
        f"{scores.objects:,} objects are {MIN_HEIGHT} pixels high or more."
    )
    if scores.objects:
        click.echo(
            f"mAP at IoU 0.5: {scores.mean_average_precision:.3f}; "
            f"precision {scores.precision:.3f}, recall {scores.recall:.3f}"
        )
    for label, precision in scores.average_precision.items():
        click.echo(f"  {precision:.3f}  {label}")
    say(f"Wrote {report.model} and {report.curves}.")
