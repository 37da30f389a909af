"""`platepatrol train clouds`."""

from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json, progress_bar
from platepatrol.support.files import check_writable


@click.command()
@click.argument("data", type=options.PATH, required=False)
@options.model_out("clouds.npz", "Its confusion matrix is saved beside it.")
@click.option(
    "--worlds",
    type=click.IntRange(8, 4000),
    default=200,
    metavar="N",
    help="Without DATA, the worlds to take eight frames from.",
)
@options.seed("those worlds")
@options.units
@options.overwrite
@options.as_json
def clouds(
    data: Path | None, out: Path, worlds: int, seed: int, units: str, overwrite: bool, as_json: bool
) -> None:
    """Train the SVM that labels objects in point clouds.

    DATA holds a folder for each label, with a PCD or PLY file for each view of an object, as
    `segment --cut-outs` writes them. Without DATA, it learns the simulator's objects.
    """
    from platepatrol.datasets.clouds.examples import simulated_examples, stored_examples
    from platepatrol.datasets.clouds.training import cross_validate, fit
    from platepatrol.datasets.plots import plot_confusion

    check_writable(out, overwrite=overwrite)
    plot = out.with_name(f"{out.stem}-confusion.png")
    check_writable(plot, overwrite=overwrite)
    with compiling_announced("the fast loops"), progress_bar() as progress:
        if data:
            examples = stored_examples(data, units, progress)
        else:
            examples = simulated_examples(worlds, seed, progress)
        scores = cross_validate(examples, progress)
        fit(examples).save(out)
    plot_confusion(scores.confusion, scores.labels, plot)
    model = click.format_filename(out)
    if as_json:
        figures = {"accuracy": scores.accuracy, "confusion": scores.confusion.tolist()}
        print_json({"model": model, "labels": scores.labels} | figures)
        return
    for n, label in enumerate(scores.labels[:-1]):
        click.echo(f"{label:16}{scores.confusion[n, n]:6} of {scores.confusion[n].sum()}")
    click.echo(f"Cross-validated accuracy: {scores.accuracy:.2%}")
    click.echo(f"Wrote {model} and {click.format_filename(plot)}.")
