"""`platepatrol read`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import print_json, say
from platepatrol.errors import InputError

if TYPE_CHECKING:
    from platepatrol.perception.plates import Reading


@click.command()
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@click.option(
    "--cropped", is_flag=True, help="Each image is one plate, already cut out, dark on light."
)
@click.option(
    "--model",
    type=options.PATH,
    metavar="FILE",
    help="From `train plates`, in place of the shipped one.",
)
@options.as_json
def read(images: tuple[str, ...], cropped: bool, model: Path | None, as_json: bool) -> None:
    """Read the stalls and plates in images, or in folders of them."""
    from platepatrol.perception.images import images_in, load_image
    from platepatrol.perception.plates import PlateReader

    reader = PlateReader(model)
    read_plates = reader.read_cropped if cropped else reader.read
    any_failed = False
    for given in images:
        files = [str(path) for path in images_in(Path(given))] if Path(given).is_dir() else []
        for file in files or [given]:
            name = click.format_filename(file)
            try:
                readings = read_plates(load_image(file))
            except InputError as error:  # one bad file does not cost the rest
                any_failed = True
                say(f"Error: {error}")
                if as_json:
                    print_json(
                        {"file": name, "plates": [], "error": click.format_filename(str(error))}
                    )
                continue
            if as_json:
                plates = [
                    {"text": r.text, "stall": r.stall, "confidence": round(r.confidence, 4)}
                    for r in readings
                ]
                print_json({"file": name, "plates": plates})
            else:
                nothing = (
                    "no plate found"
                    if cropped
                    else "no panel found; if this is a bare plate, add --cropped"
                )
                click.echo(f"{name}: {', '.join(map(_describe, readings)) or nothing}")
    sys.exit(any_failed)


def _describe(reading: "Reading") -> str:
    stall = "" if reading.stall is None else f"P{reading.stall} "
    return f"{stall}{reading.text} ({reading.confidence:.0%})"
