"""Every public Python entry point of perception, on a small and a large input."""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import cv2

from benchmarks.timing import FIRST_SEED, seconds
from platepatrol import assets
from platepatrol.envs.competition import PlatePatrolEnv
from platepatrol.envs.snapshot import SnapshotEnv
from platepatrol.envs.tracks import load_track
from platepatrol.envs.world.robot import CAMERA_AHEAD, CAMERA_HEIGHT
from platepatrol.perception.clouds import (
    ROBOT,
    ObjectFinder,
    cloud_from_depth,
    load_cloud,
    save_cloud,
)
from platepatrol.perception.detection import METHODS, load_detector
from platepatrol.perception.edges import find_edges, orientations_of
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.images import load_image, png_bytes
from platepatrol.perception.objects.classifier import NaiveBayesClassifier
from platepatrol.perception.obstacles import ObstacleFinder
from platepatrol.perception.plates import PlateReader
from platepatrol.perception.road import RoadFinder
from platepatrol.perception.stereo import find_disparity

SIZES = {"small": (640, 360), "large": (2048, 1152)}
"""The large has ten times the pixels."""
BY_A_CAR = (0.25, -1.24, 0.1)


def observe(size: tuple[int, int]) -> tuple[dict[str, Any], GroundCamera]:
    with PlatePatrolEnv(size, sensors=("depth", "stereo")) as env:
        seen, _ = env.reset(seed=FIRST_SEED, options={"start": BY_A_CAR})
    return seen, GroundCamera(env.intrinsics, CAMERA_HEIGHT, CAMERA_AHEAD)


def entry_points(size: tuple[int, int], folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    seen, camera = observe(size)
    image, tiles = seen["camera"], 5 if size == SIZES["small"] else 16
    (folder / "frame.png").write_bytes(png_bytes(image))
    yield "load_image", partial(load_image, folder / "frame.png")
    yield "load_track", partial(load_track, f"generated:{tiles}x{tiles}", FIRST_SEED)
    yield "PlateReader.read", partial(PlateReader().read, image)
    yield "RoadFinder.look", partial(RoadFinder(camera).look, image)
    yield "ObstacleFinder.find_truck", partial(ObstacleFinder(camera).find_truck, image)
    for method in METHODS:
        yield f"detect, {method}", partial(load_detector(method).detect, image)
    yield "find_disparity", partial(find_disparity, image, seen["stereo"], size[1] // 4 + 6)
    yield (
        "cloud_from_depth",
        (make := partial(cloud_from_depth, seen["depth"], camera.intrinsics, image)),
    )
    yield "ObjectFinder.find", partial(ObjectFinder(ROBOT).find, make())
    yield "save_cloud", partial(save_cloud, make(), folder / "cloud.pcd")
    yield "load_cloud", partial(load_cloud, folder / "cloud.pcd")
    with SnapshotEnv(size) as env:
        snapshot, _ = env.reset(seed=FIRST_SEED)
        yield "SnapshotEnv.reset", env.reset
    yield "find_edges", partial(find_edges, snapshot)
    edges, model = find_edges(snapshot).edges, NaiveBayesClassifier.load(assets.MEADOW_MODEL)
    yield "NaiveBayesClassifier", lambda: model.explain(edges, orientations_of(edges))


def measure(size: tuple[int, int]) -> dict[str, str]:
    cv2.setNumThreads(1)
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, job in entry_points(size, Path(folder)):
            rounds = 3 if seconds(job) > 0.3 else 9
            Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far
            wall = median(seconds(job) for _ in range(rounds))
            peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
            figures[name] = f"{1000 * wall:,.1f} ms, {peak * 1024 / 1e6:.0f} MB"
    return figures


def library() -> None:
    """With the peak memory of the whole process, which holds all that was loaded before."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        small, large = pool.map(measure, SIZES.values(), chunksize=1)
    for name in small:
        print(f"| `{name}` | {small[name]} | {large[name]} |")
