"""`platepatrol read`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from platepatrol.cli import options
from platepatrol.cli.images import Finding, report_on_each

if TYPE_CHECKING:
    from platepatrol.perception.plates import Reading


@click.command()
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@click.option(
    "--cropped", is_flag=True, help="Each image is one plate, already cut out, dark on light."
)
@options.model("plates")
@options.as_json
def read(images: tuple[str, ...], cropped: bool, model: Path | None, as_json: bool) -> None:
    """Read the stalls and plates in images, or in folders of them."""
    from platepatrol.perception.images import load_image
    from platepatrol.perception.plates import PlateReader

    reader = PlateReader(model)
    read_plates = reader.read_cropped if cropped else reader.read
    nothing = (
        "no plate found" if cropped else "no panel found; if this is a bare plate, add --cropped"
    )

    def look(file: str) -> Finding:
        readings = read_plates(load_image(file))
        plates = [
            {"text": r.text, "stall": r.stall, "confidence": round(r.confidence, 4)}
            for r in readings
        ]
        return {"plates": plates}, ", ".join(map(_describe, readings)) or nothing

    report_on_each(images, look, {"plates": []}, as_json=as_json)


def _describe(reading: "Reading") -> str:
    stall = "" if reading.stall is None else f"P{reading.stall} "
    return f"{stall}{reading.text} ({reading.confidence:.0%})"
