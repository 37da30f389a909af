"""A collection from start to finish: what is missing is made, and the listings are written."""

import shutil
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from os import PathLike
from pathlib import Path

import cv2
import msgspec
import numpy as np

from platepatrol.datasets.collecting.objects import Objects
from platepatrol.datasets.collecting.plan import BLOCK, FORMAT_VERSION, Files, Kind, Plan
from platepatrol.datasets.collecting.plates import Plates
from platepatrol.datasets.collecting.scenes import Scenes
from platepatrol.drawing import BACKGROUND, BRIGHT, Area, write
from platepatrol.envs import rules, snapshot
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.render.renderers import check_renderer
from platepatrol.envs.seeding import checked_seed
from platepatrol.envs.tracks import open_source
from platepatrol.envs.walking.places import MEADOW
from platepatrol.errors import InputError
from platepatrol.files import STAGING, locked, write_atomically, write_together
from platepatrol.formats import read_versioned, write_json
from platepatrol.parallel import Workers, share_out
from platepatrol.perception.colours import Image
from platepatrol.perception.images import png_bytes

KINDS: dict[str, type[Kind]] = {"objects": Objects, "plates": Plates, "scenes": Scenes}
MAX_COUNT = 1_000_000
MANIFEST, CONTACT_SHEET = "collection.json", "contact-sheet.png"

_SHEET_COLUMNS, _SHEET_ROWS, _CELL_WIDTH = 4, 6, 360
_CAPTION_HEIGHT, _GAP = 26, 8


class _Manifest(msgspec.Struct):
    version: int
    plan: Plan
    count: int
    """The most samples ever asked for."""


def collect(
    kind: str,
    count: int,
    out: str | PathLike[str],
    *,
    seed: int = 0,
    size: tuple[int, int] | None = None,
    renderer: str = "fast",
    track: str | None = None,
    conditions: str = "clear",
    workers: Workers = Workers(),  # noqa: B008 - it is frozen
    progress: Callable[[int, int], None] = lambda done, total: None,
    notice: Callable[[str], None] = lambda text: None,
) -> dict[str, Counter[str]]:
    """Make the first `count` samples that `out` lacks, and return the class counts of all in it."""
    if kind not in KINDS or not 0 < count <= MAX_COUNT:
        raise InputError(f"Collect 1 to {MAX_COUNT:,} of {', '.join(KINDS)}, not {count:,} {kind}.")
    check_renderer(renderer)
    is_meadow = kind == "objects" and track in (None, MEADOW)
    size = rules.checked_camera_size(
        size or (snapshot.CAMERA_SIZE if kind == "objects" else rules.CAMERA_SIZE)
    )
    plan = Plan(
        kind,
        checked_seed(seed),
        size,
        renderer,
        None if is_meadow else open_source(track or "classic").text,
        str(Conditions.parse(conditions)),
    )
    folder, maker = Path(out), KINDS[kind](plan)
    _refuse_other_work(folder, maker)
    with locked(folder):
        most = _adopt(folder, plan, count)
        shutil.rmtree(folder / STAGING, ignore_errors=True)  # left by a kill
        missing = {
            number for number in range(count) if not (folder / maker.marker(number)).exists()
        }
        progress(count - len(missing), count)
        if missing:
            notice(
                f"Making {len(missing):,} samples. A first run also compiles the simulator, "
                "for about 15 s."
            )
            calls = (
                (plan, block, min(count - block * BLOCK, BLOCK))
                for block in sorted({n // BLOCK for n in missing})
            )
            with closing(share_out(_make_block, calls, workers)) as blocks:
                for samples in blocks:
                    for number in sorted(samples.keys() & missing):
                        write_together(folder, samples[number])
                        missing.remove(number)
                    progress(count - len(missing), count)
        numbers = [number for number in range(most) if (folder / maker.marker(number)).exists()]
        summary = maker.finish(folder, numbers, numbers[: _SHEET_COLUMNS * _SHEET_ROWS])
        write_atomically(folder / CONTACT_SHEET, png_bytes(_contact_sheet(summary.samples)))
        return summary.counts


def _refuse_other_work(folder: Path, maker: Kind) -> None:
    if not (folder / MANIFEST).exists():
        for name in (*maker.folders, CONTACT_SHEET):
            if (folder / name).exists():
                raise InputError(
                    f"{folder} holds {name}, which no collection here made. Choose another --out."
                )


def _adopt(folder: Path, plan: Plan, count: int) -> int:
    """Record the plan, or check it against the folder's. Returns the largest count yet."""
    path = folder / MANIFEST
    # A folder in which nothing was ever made is bound to nothing.
    has_samples = any((folder / name).exists() for kind in KINDS.values() for name in kind.folders)
    if has_samples and path.exists():
        before = read_versioned(
            path, _Manifest, FORMAT_VERSION, "is damaged. Restore it, or choose another --out."
        )
        for name in Plan.__struct_fields__:
            if (value := getattr(before.plan, name)) != getattr(plan, name):
                was = "another track" if name == "track" else f"{name} {value}"
                raise InputError(
                    f"{folder} was collected with {was}. Use the same, or choose another --out."
                )
        count = max(count, before.count)
    write_json(path, _Manifest(FORMAT_VERSION, plan, count))
    return count


_makers = threading.local()


def _make_block(plan: Plan, block: int, count: int) -> dict[int, Files]:
    """In a worker, which keeps its world between blocks."""
    cv2.setNumThreads(1)
    if getattr(_makers, "plan", None) != plan:
        _makers.plan, _makers.maker = plan, KINDS[plan.kind](plan)
    return dict(enumerate(islice(_makers.maker.make_block(block), count), block * BLOCK))


def _contact_sheet(samples: list[tuple[Image, str]]) -> Image:
    height, width, _ = samples[0][0].shape
    picture_height = min(max(round(_CELL_WIDTH * height / width), 1), _CELL_WIDTH)
    across, down = _CELL_WIDTH + _GAP, picture_height + _CAPTION_HEIGHT + _GAP
    rows = -(-len(samples) // _SHEET_COLUMNS)
    sheet = np.full((rows * down + _GAP, _SHEET_COLUMNS * across + _GAP, 3), BACKGROUND, np.uint8)
    for index, (image, caption) in enumerate(samples):
        row, column = divmod(index, _SHEET_COLUMNS)
        cell = Area(_GAP + column * across, _GAP + row * down, _CELL_WIDTH, picture_height)
        cell.paste(image, sheet)
        write(sheet, caption, (cell.left, cell.top + picture_height + 4), 18, BRIGHT)
    return sheet
