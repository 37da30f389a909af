"""`platepatrol detect`."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from platepatrol.cli import options
from platepatrol.cli.terminal import (
    Finding,
    files_named,
    print_json,
    progress_bar,
    report_on_files,
    say,
)
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.support.files import check_writable, readable

if TYPE_CHECKING:
    from platepatrol.perception.detection import Detection, Detector, Preprocessing
    from platepatrol.viewer.video import Video

_RATE_TOLERANCE = 0.01  # timestamps are rounded, often to a millisecond


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="IMAGE_OR_VIDEO...")
@click.option(
    "--method",
    metavar="NAME",
    show_default="the model's, else cnn",
    help="cnn finds the town's vehicles, pedestrians, cones, signs and lights; hog finds vehicles; "
    "hsv finds the town's cars, pedestrians and truck by colour.",
)
@options.path(
    "--model",
    "FILE",
    "From `train detector` or `train vehicles`. The shipped ones know only the town.",
)
@options.flag("--patches", "Each image is cut out: is it a vehicle or not?")
@options.flag("--equalise", "Equalise the brightness histogram first.")
@click.option("--median", default=1, metavar="N", help="Median-filter N x N pixels first.")
@options.path("--draw", "DIR", "Save copies with the boxes here.")
@options.overwrite
@options.as_json
def detect(
    inputs: tuple[str, ...],
    method: str | None,
    model: Path | None,
    patches: bool,
    equalise: bool,
    median: int,
    draw: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Find objects in images, folders of images, and videos."""
    from platepatrol.perception.detection import Preprocessing, load_detector
    from platepatrol.perception.detection.detectors import PatchClassifier
    from platepatrol.perception.images import load_image

    prepare = Preprocessing(equalise, median)
    if patches and not (method or model):
        method = "hog"  # the only one that judges them
    detector = load_detector(method and method.lower(), model)
    files = files_named(inputs)
    if patches:
        if draw:
            raise click.UsageError("--patches finds no boxes to draw. Leave out it or --draw.")
        if not isinstance(detector, PatchClassifier):
            raise click.UsageError("This method cannot judge --patches. Use hog.")

        def judge(file: str) -> Finding:
            decision = detector.decision(prepare(load_image(file)))
            fields = {"boxes": [], "vehicle": decision > 0, "decision": round(decision, 4)}
            return fields, f"{'vehicle' if decision > 0 else 'no vehicle'} ({decision:+.2f})"

        report_on_files(files, judge, {"boxes": [], "vehicle": False}, as_json=as_json)
        return
    search = _Search(detector, prepare, draw, overwrite, {Path(file).resolve() for file in files})

    def look(file: str) -> Finding:
        path = Path(file)
        return search.video(path) if _is_video(path) else search.image(path)

    with search.frames:
        report_on_files(files, look, _fields([]), as_json=as_json, print_json=search.print_json)


@dataclass
class _Search:
    """Finds objects in one file after another, and draws them into `folder` if there is one."""

    detector: "Detector"
    prepare: "Preprocessing"
    folder: Path | None
    overwrite: bool
    inputs: set[Path]
    names: set[str] = field(default_factory=set)
    frames: IO[bytes] = field(default_factory=tempfile.TemporaryFile)
    """The latest video's JSON, on disk so that its length costs no memory."""

    def image(self, path: Path) -> Finding:
        from platepatrol.perception.boxes import draw_detections
        from platepatrol.perception.images import load_image, png_bytes

        out, image = self._output(path, ".png"), load_image(path)
        found = self.detector.detect(self.prepare(image))
        if out:
            write_atomically(out, png_bytes(draw_detections(image, found)))
        text = ", ".join(f"{d.label} {list(d.pixels)} ({d.score:.2f})" for d in found)
        return _fields(found), text or "nothing found"

    def video(self, path: Path) -> Finding:
        import msgspec

        from platepatrol.perception.boxes import draw_detections
        from platepatrol.perception.detection import follow
        from platepatrol.viewer.video import read_video

        out, track = self._output(path, ".mp4"), follow(self.detector)
        seen: Counter[str] = Counter()
        newest = count = 0
        self.frames.seek(0)
        self.frames.truncate()
        with read_video(path) as video, _writer_like(video, out) as add, progress_bar() as progress:
            for count, (picture, time, duration) in enumerate(video, 1):
                tracked = track(self.prepare(picture))
                fields: dict[str, Any] = _fields(tracked.values()) | {"ids": list(tracked)}
                row = msgspec.json.encode({"time": round(time, 6)} | fields)
                self.frames.write(b"," * (count > 1) + row)
                seen.update(d.label for identity, d in tracked.items() if identity > newest)
                newest = max([newest, *tracked])
                if add:
                    add(draw_detections(picture, tracked), duration)
                progress("Frames", count, max(video.length, count))
        if video.warning:
            say(warning := click.format_filename(video.warning))
            fields |= {"warning": warning}
        mean_rate = (count - 1) / time if time else video.rate
        rate = video.rate if abs(mean_rate / video.rate - 1) < _RATE_TOLERANCE else mean_rate
        tally = ", ".join(f"{label} {number}" for label, number in sorted(seen.items()))
        text = f"{count} frames; " + (f"followed: {tally}" if tally else "nothing found")
        return fields | {"size": video.size, "frame_rate": rate, "frames": []}, text

    def print_json(self, fields: dict[str, Any]) -> None:
        """Print a file's JSON. A video's `frames` come last, and are filled in from the disk."""
        import msgspec

        if "frames" not in fields:
            print_json(fields)
            return
        click.echo(msgspec.json.encode(fields).removesuffix(b"]}"), nl=False)
        self.frames.seek(0)
        shutil.copyfileobj(self.frames, sys.stdout.buffer)
        click.echo(b"]}")

    def _output(self, path: Path, suffix: str) -> Path | None:
        """The path to draw to, numbered if inputs share a name, so that nothing is written over."""
        if self.folder is None:
            return None
        stem, number = f"{readable(path.stem)}-boxes", 1
        name = stem + suffix
        while name.casefold() in self.names or (self.folder / name).resolve() in self.inputs:
            number += 1
            name = f"{stem}-{number}{suffix}"
        self.names.add(name.casefold())
        check_writable(self.folder / name, overwrite=self.overwrite)
        return self.folder / name


def _is_video(path: Path) -> bool:
    """Whether a file is a video or an animation by its contents, whatever its name."""
    from platepatrol.perception.images.formats import format_by_contents, format_of, head_of

    head = head_of(path)
    kind = format_of(head, path)
    if kind is None:
        return path.is_file()
    if not format_by_contents(head):
        return _has_frames(path, 2)
    if kind.name == "JPEG":  # a photograph may have a second picture after it, such as a preview
        return path.suffix.lower() not in kind.suffixes and _has_frames(path, 3)
    may_move = kind.name == "GIF" or (kind.name == "PNG" and b"acTL" in head)
    return may_move and _has_frames(path, 2)


def _has_frames(path: Path, count: int) -> bool:
    from platepatrol.viewer.video import read_video

    try:
        with read_video(path) as video:
            return len(list(islice(video, count))) == count
    except InputError:
        return False


def _writer_like(video: "Video", out: Path | None) -> AbstractContextManager[Any]:
    from platepatrol.viewer.video import write_video

    return write_video(out, video.size, video.rate, overwrite=True) if out else nullcontext()


def _fields(found: Iterable["Detection"]) -> dict[str, Any]:
    found = list(found)
    return {
        "boxes": [d.pixels for d in found],
        "labels": [d.label for d in found],
        "scores": [round(d.score, 4) for d in found],
    }
