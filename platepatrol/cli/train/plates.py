"""`platepatrol train plates`."""

from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json, progress_bar


@click.command()
@click.argument("data", type=options.PATH, required=False)
@options.model_out("plates.tflite", "Its plots are saved beside it.")
@click.option(
    "--count", type=click.IntRange(500, 2_000_000), default=300_000, help="Characters to generate."
)
@click.option("--epochs", type=click.IntRange(1, 1000), default=10)
@options.training_seed
@options.overwrite
@options.as_json
def plates(
    data: Path | None, out: Path, count: int, epochs: int, seed: int, overwrite: bool, as_json: bool
) -> None:
    """Train the CNN that reads characters. This needs the "train" extra.

    It makes its own data. DATA adds yours: images of single characters, in folders named for
    them, such as A/ and 7/.
    """
    from platepatrol.datasets.plates.training import train_plate_reader

    with compiling_announced(), progress_bar() as progress:
        report = train_plate_reader(
            out, data, count=count, epochs=epochs, seed=seed, overwrite=overwrite, progress=progress
        )
    if as_json:
        files = {
            k: click.format_filename(v) for k, v in vars(report).items() if isinstance(v, Path)
        }
        print_json(vars(report) | files)
        return
    click.echo(f"Accuracy on held-out generated characters: {report.accuracy:.2%}")
    if report.own_accuracy is not None:
        click.echo(f"Accuracy on the held-out part of {data}: {report.own_accuracy:.2%}")
    click.echo(f"Wrote {report.model}, {report.curves} and {report.confusion}.")
