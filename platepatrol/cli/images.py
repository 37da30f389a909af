"""The commands that look at still images: `read`, `classify` and `stereo`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from platepatrol import assets
from platepatrol.cli import options
from platepatrol.cli.terminal import (
    Finding,
    compiling_announced,
    files_named,
    print_json,
    report_on_files,
    stdout_to_stderr,
)

if TYPE_CHECKING:
    from platepatrol.perception.plates import Reading

_REASONS = 5
_NO_SUBJECT = "No label: the picture has no subject of a kind that this model knows."
_POSITIVE = click.FloatRange(0, 1e9, min_open=True)


@click.command()
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@options.flag("--cropped", "Each image is one plate of any length, already cut out.")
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

    report_on_files(files_named(images), look, {"plates": []}, as_json=as_json)


def _describe(reading: "Reading") -> str:
    stall = "" if reading.stall is None else f"P{reading.stall} "
    return f"{stall}{reading.text} ({reading.confidence:.0%})"


@click.command()
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@options.model("objects")
@options.edges
@options.flag("--explain", "Show the features that decided each verdict.")
@options.features
@options.classifier
@options.classifier_data
@options.as_json
def classify(
    images: tuple[str, ...],
    model: Path | None,
    edges: bool,
    explain: bool,
    features: Path | None,
    classifier: Path | None,
    data: Path | None,
    as_json: bool,
) -> None:
    """Say what object each snapshot shows, if any."""
    from platepatrol.datasets.objects.training import open_classifier
    from platepatrol.datasets.snapshots.album import load_edges

    options.check_one_classifier(classifier, model=model, features=features, data=data)
    with stdout_to_stderr(as_json):
        judge = open_classifier(
            model or assets.MEADOW_MODEL, features, classifier, data, is_edges=edges
        )

    def look(file: str) -> Finding:
        verdict = judge.explain(*load_edges(file, is_edges=edges))
        label, chances = verdict.label, verdict.probabilities
        fields: dict[str, object] = {"label": label}
        fields["probabilities"] = {name: round(chance, 4) for name, chance in chances.items()}
        text = f"{label} ({chances[label]:.0%})" if label and chances else label or _NO_SUBJECT
        if explain:
            reasons = verdict.reasons[:_REASONS]
            fields["reasons"] = [{"feature": r, "odds": round(odds, 2)} for r, odds in reasons]
            text += "".join(f"\n  x{odds:<6.1f}{reason}" for reason, odds in reasons)
        return fields, text

    report_on_files(files_named(images), look, {"label": None}, as_json=as_json)


@click.command()
@click.argument("left", type=options.PATH)
@click.argument("right", type=options.PATH)
@options.count("--max-disparity", 1, None, "The most pixels that a thing shifts by.", default=64)
@options.path("--out", "FILE.npy", default="disparity.npy")
@options.path("--depth", "FILE.npy", "Also write f * b / d.")
@click.option("--focal-length", type=_POSITIVE, metavar="PIXELS", help="For --depth.")
@click.option("--baseline", type=_POSITIVE, metavar="METRES", help="For --depth.")
@options.path("--picture", "FILE.png", "Draw the disparity.")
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
