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
    "--cropped", is_flag=True, help="Each image is one plate of any length, already cut out."
)
@options.model("plates")
@options.as_json
def read(images: tuple[str, ...], cropped: bool, model: Path | None, as_json: bool) -> None:
    """Read the stalls and plates in images, or in folders of them.

    Where it is not sure, it gives no plate, and says why.
    """
    from platepatrol.perception.images import load_image
    from platepatrol.perception.plates import PlateReader, Refusal

    reader = PlateReader(model)
    examine = reader.examine_cropped if cropped else reader.examine

    def look(file: str) -> Finding:
        answer = examine(load_image(file))
        if isinstance(answer, Refusal):
            hint = "; if this is a bare plate, add --cropped" if answer is Refusal.NO_PANEL else ""
            return {"plates": [], "reason": answer.name.lower()}, answer + hint
        plates = [
            {"text": r.text, "stall": r.stall, "confidence": round(r.confidence, 4)} for r in answer
        ]
        return {"plates": plates}, ", ".join(map(_describe, answer))

    report_on_each(images, look, {"plates": []}, as_json=as_json)


def _describe(reading: "Reading") -> str:
    stall = "" if reading.stall is None else f"P{reading.stall} "
    return f"{stall}{reading.text} ({reading.confidence:.0%})"
