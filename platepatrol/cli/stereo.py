"""`platepatrol stereo`."""

from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import compiling_announced, print_json

_POSITIVE = click.FloatRange(0, 1e9, min_open=True)


@click.command()
@click.argument("left", type=options.PATH)
@click.argument("right", type=options.PATH)
@click.option(
    "--max-disparity",
    type=click.IntRange(min=1),
    default=64,
    metavar="N",
    help="Pixels by which the nearest thing shifts between the views, or a little more.",
)
@click.option("--out", type=options.PATH, default="disparity.npy", metavar="FILE.npy")
@click.option("--depth", type=options.PATH, metavar="FILE.npy", help="Also write f * b / d.")
@click.option("--focal-length", type=_POSITIVE, metavar="PIXELS", help="For --depth.")
@click.option("--baseline", type=_POSITIVE, metavar="METRES", help="For --depth.")
@click.option("--picture", type=options.PATH, metavar="FILE.png", help="Draw the disparity.")
@options.overwrite
@options.as_json
def stereo(
    left: Path,
    right: Path,
    max_disparity: int,
    out: Path,
    depth: Path | None,
    focal_length: float | None,
    baseline: float | None,
    picture: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Find the left view's disparity, in pixels, from a rectified pair of images."""
    import numpy as np

    from platepatrol.core.atomic import atomic_path, write_atomically
    from platepatrol.perception.images import load_image, png_bytes
    from platepatrol.perception.stereo import depth_from_disparity, draw_disparity, find_disparity

    if len({value is None for value in (depth, focal_length, baseline)}) > 1:
        raise click.UsageError("Give --depth, --focal-length and --baseline together.")
    options.check_outputs(
        [(out, [".npy"]), (depth, [".npy"]), (picture, [".png"])],
        [left, right],
        overwrite=overwrite,
    )
    with compiling_announced("the stereo matcher"):
        disparity = find_disparity(load_image(left), load_image(right), max_disparity)
    arrays = {out: disparity}
    if depth and focal_length and baseline:
        arrays[depth] = depth_from_disparity(disparity, focal_length, baseline)
    for path, array in arrays.items():
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.save(file, array)
    if picture:
        write_atomically(picture, png_bytes(draw_disparity(disparity)))

    written = {"out": out, "depth": depth, "picture": picture}
    names = {key: click.format_filename(path) for key, path in written.items() if path}
    low, high = round(float(disparity.min()), 2), round(float(disparity.max()), 2)
    if as_json:
        print_json({"file": click.format_filename(left)} | names | {"range": [low, high]})
    else:
        click.echo(f"Disparities from {low:g} to {high:g}. Wrote {', '.join(names.values())}.")
