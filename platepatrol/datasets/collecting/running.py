"""A collection from start to finish: what is missing is made, and the listings are written."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from os import PathLike
from os.path import lexists
from pathlib import Path
from typing import Annotated

import cv2
import msgspec

from platepatrol.core.errors import InputError
from platepatrol.core.optics import checked_camera_size
from platepatrol.datasets.collecting.listings import CONTACT_SHEET, Listings, in_the_way
from platepatrol.datasets.collecting.objects import Objects
from platepatrol.datasets.collecting.plan import BLOCK, Files, Kind, Plan
from platepatrol.datasets.collecting.plates import Plates
from platepatrol.datasets.collecting.scenes import Scenes
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.engine.render import check_renderer
from platepatrol.envs.engine.seeding import checked_seed
from platepatrol.envs.tasks import rules
from platepatrol.envs.tasks.snapshot import task as snapshot
from platepatrol.envs.worlds.meadow import MEADOW
from platepatrol.envs.worlds.robots import PATROL, RobotName, load_robot, robot_text
from platepatrol.envs.worlds.themes import shipped_name
from platepatrol.envs.worlds.tracks import TrackName, open_source
from platepatrol.support.files import clear_staging, locked, write_together
from platepatrol.support.formats import read_versioned, write_json
from platepatrol.support.parallel import Workers, parallel_map

KINDS: dict[str, type[Kind]] = {"objects": Objects, "plates": Plates, "scenes": Scenes}
MAX_COUNT = 1_000_000
MANIFEST, FORMAT_VERSION = "collection.json", 2


class _Manifest(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    plan: Plan
    count: Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)]  # the most samples ever asked for


def collect(
    kind: str,
    count: int,
    out: str | PathLike[str],
    *,
    seed: int = 0,
    size: tuple[int, int] | None = None,
    renderer: str = "fast",
    track: TrackName | None = None,
    conditions: str = "clear",
    robot: RobotName | None = None,
    latency: float | None = None,
    theme: str | None = None,
    workers: Workers = Workers(),  # noqa: B008 - it is frozen
    progress: Callable[[int, int], None] = lambda done, total: None,
    notice: Callable[[str], None] = lambda text: None,
) -> dict[str, Counter[str]]:
    """Make the first `count` samples that `out` lacks, and return the class counts of all in it."""
    if kind not in KINDS or not 0 < count <= MAX_COUNT:
        raise InputError(f"Collect 1 to {MAX_COUNT:,} of {', '.join(KINDS)}, not {count:,} {kind}.")
    check_renderer(renderer)
    is_driven, town = kind != "objects", open_source("classic")
    if is_in_town := is_driven or track not in (None, MEADOW):
        town = open_source(track or town)
    own, look = load_robot(robot or town.robot, latency), shipped_name(theme or town.theme)
    if latency and not is_driven:
        raise InputError("Nothing is driven for objects, so they have no latency. Leave it out.")
    is_usual = robot_text(own) == PATROL.name if is_driven else robot is None
    plan = Plan(
        kind,
        checked_seed(seed),
        checked_camera_size(size or (rules.CAMERA_SIZE if is_driven else snapshot.CAMERA_SIZE)),
        renderer,
        town.text if is_in_town else None,
        str(Conditions.parse(conditions)),
        None if is_usual else robot_text(own),
        own.latency if is_driven and own.latency else 0,
        None if look == town.theme else look,
    )
    folder, maker = Path(out), KINDS[kind](plan)
    _count_so_far(folder, plan)  # so that a folder that is refused does not even get a lock
    with locked(folder):
        clear_staging(folder)
        before = _count_so_far(folder, plan)
        listings, most = Listings(folder, maker, before), max(before, count)
        is_newer = plan.robot or plan.latency or plan.theme  # version 1 has all the rest
        version = FORMAT_VERSION if is_newer else 1
        write_json(folder / MANIFEST, _Manifest(version, plan, most))
        missing = {n for n in range(count) if not (folder / maker.marker(n)).exists()}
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
            with closing(parallel_map(_make_block, calls, workers)) as blocks:
                for samples in blocks:
                    for number in sorted(samples.keys() & missing):
                        _add_sample(folder, samples[number])
                        missing.remove(number)
                    progress(count - len(missing), count)
        return listings.renew(most)


def _count_so_far(folder: Path, plan: Plan) -> int:
    """The most samples asked for in a folder. Raises InputError if it holds other work."""
    kind = KINDS[plan.kind]
    if not lexists(folder / MANIFEST):
        for name in (*kind.folders, *kind.listings, CONTACT_SHEET):
            if lexists(folder / name):
                raise InputError(
                    f"{folder} holds {name}, which no collection here made. Choose another --out."
                )
        return 0
    if_bad = "is damaged, or was not written by `collect`. Restore it, or choose another --out."
    before = read_versioned(folder / MANIFEST, _Manifest, FORMAT_VERSION, if_bad)
    if before.plan == plan:
        return before.count
    # A folder in which nothing was ever made is bound to nothing.
    if not any(lexists(folder / name) for kind in KINDS.values() for name in kind.folders):
        return 0
    name = next(n for n in Plan.__struct_fields__ if getattr(before.plan, n) != getattr(plan, n))
    was = (
        f"another {name}"
        if name in ("track", "robot", "theme")
        else f"{name} {getattr(before.plan, name)}"
    )
    raise InputError(f"{folder} was collected with {was}. Use the same, or choose another --out.")


def _add_sample(folder: Path, files: Files) -> None:
    """Write a sample's files. Any that a kill left there must be the same, byte for byte."""
    there = {name: folder / name for name in files if lexists(folder / name)}
    others = [n for n, path in there.items() if not path.is_file() or path.read_bytes() != files[n]]
    if others:
        raise in_the_way(folder, others)
    write_together(folder, {name: files[name] for name in files if name not in there})


_makers = threading.local()


def _make_block(plan: Plan, block: int, count: int) -> dict[int, Files]:
    """Make a block's first `count` samples, in a worker, which keeps its world between blocks."""
    cv2.setNumThreads(1)
    if getattr(_makers, "plan", None) != plan:
        _makers.plan, _makers.maker = plan, KINDS[plan.kind](plan)
    return dict(enumerate(islice(_makers.maker.make_block(block), count), block * BLOCK))
