"""Every Python entry point that the docs name, on a small and a large input."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import cv2
import gymnasium as gym
import numpy as np

from benchmarks.timing import (
    DRIVE,
    FIRST_SEED,
    PATROL,
    peak_megabytes,
    print_heading,
    run_module,
    seconds,
)
from platepatrol import Command, Sketch, assets
from platepatrol.agents.oracle import OracleAgent
from platepatrol.contest.episode import run_episode
from platepatrol.contest.evaluation.running import evaluate
from platepatrol.contest.settings import Settings
from platepatrol.core.drawing import write
from platepatrol.datasets.vehicles.patches import load_patches
from platepatrol.datasets.vehicles.pipeline import VehicleClassifier
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.envs.worlds.tracks import load_track
from platepatrol.perception import clouds, detection, stereo
from platepatrol.perception.clouds import clusters, filters, planes
from platepatrol.perception.edges import find_edges, orientations_of
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.images import load_image, png_bytes
from platepatrol.perception.markers import MarkerFinder
from platepatrol.perception.objects.classifier import NaiveBayesClassifier
from platepatrol.perception.obstacles import ObstacleFinder
from platepatrol.perception.plates import CharacterClassifier, PlateReader, PlateVote
from platepatrol.perception.road import RoadFinder

Jobs = Iterator[tuple[str, Callable[[], object]]]


class Input(NamedTuple):
    size: tuple[int, int]
    town: str
    scale: int
    """Of whatever is counted."""


INPUTS = {
    "small": Input((640, 360), "generated:5x5", 1),
    "large": Input((2048, 1152), "generated:16x16", 10),
}
"""The large has ten times the pixels, the tiles and the samples."""
BY_A_CAR = (0.25, -1.24, 0.1)


def observe(size: tuple[int, int]) -> tuple[dict[str, Any], GroundCamera]:
    with PlatePatrolEnv(size, sensors=("depth", "stereo")) as env:
        seen, _ = env.reset(seed=FIRST_SEED, options={"start": BY_A_CAR})
    return seen, GroundCamera(
        env.intrinsics, env.model.robot.camera.height, env.model.robot.camera.ahead
    )


def write_patches(folder: Path, image: np.ndarray, count: int) -> None:
    """So many of each kind, from a frame that was taken `BY_A_CAR`."""
    frame, random = cv2.resize(image, (640, 360)), np.random.default_rng(FIRST_SEED)
    for kind, corner in {"vehicles": (190, 160), "non-vehicles": (380, 220)}.items():
        (folder / kind).mkdir(parents=True)
        for n, (x, y) in enumerate(random.integers(24, size=(count, 2)) + corner):
            (folder / kind / f"{n}.png").write_bytes(png_bytes(frame[y : y + 64, x : x + 64]))


def environments(given: Input) -> Jobs:
    yield "load_track", partial(load_track, given.town, FIRST_SEED)
    keywords: dict[str, Any] = {"camera_size": given.size, "track": given.town}
    yield "gym.make", lambda: gym.make(PATROL, **keywords).close()
    yield "gym.make_vec, with its first reset", partial(_start_batch, 4 * given.scale)
    with PlatePatrolEnv(render_mode="rgb_array", **keywords) as env:
        yield "reset", partial(env.reset, seed=FIRST_SEED)
        yield "step", lambda: env.step(Command(turn=1).to_action())
        yield "render", env.render
        yield "camera_view", env.camera_view
        yield "save_state", env.save_state
        yield "restore_state", partial(env.restore_state, env.save_state())
    with SnapshotEnv(given.size) as walker:
        yield "snapshot reset", partial(walker.reset, seed=FIRST_SEED)
        yield "snapshot step", partial(walker.step, np.array([0, 0, 1, 0], np.float32))
        yield "snapshot visit", partial(walker.visit, "Tree")


def _start_batch(environments: int) -> None:
    batch = gym.make_vec(DRIVE, environments)
    batch.reset(seed=FIRST_SEED)
    batch.close()


def contest(given: Input) -> Jobs:
    yield "run_episode", partial(run_episode, OracleAgent, FIRST_SEED, Settings(track=given.town))
    seeds, runs = range(FIRST_SEED, FIRST_SEED + 2 * given.scale), count()
    yield "evaluate", lambda: evaluate(["scripted"], seeds, f"results-{next(runs)}")
    image = observe(given.size)[0]["camera"]
    yield "Sketch.mask", partial(Sketch(image.copy(), given.size).mask, image[..., 1] > 128)


def driving(given: Input) -> Jobs:
    seen, camera = observe(given.size)
    image, reader = seen["camera"], PlateReader()
    Path("frame.png").write_bytes(png_bytes(image))
    yield "load_image", partial(load_image, "frame.png")
    yield "PlateReader.read", partial(reader.read, image)
    reading = PlateReader().read(observe((1280, 720))[0]["camera"])[0]
    yield "PlateVote.add", partial(PlateVote().add, reading)
    plate = np.full((given.size[1] // 4, given.size[0] // 3, 3), 220, np.uint8)
    write(plate, "XR58", (len(plate) / 4, 0), len(plate), (0, 0, 0))
    yield "PlateReader.read_cropped", partial(reader.read_cropped, plate)
    characters = [plate[:, : len(plate)]] * 10 * given.scale
    yield "CharacterClassifier.predict", partial(CharacterClassifier().predict, characters)
    yield "RoadFinder.look", partial(RoadFinder(camera).look, image)
    yield "RoadView.drivable", partial(RoadFinder(camera).look(image).drivable, *given.size)
    yield "MarkerFinder.find", partial(MarkerFinder(camera).find, image)
    yield "ObstacleFinder.find_pedestrians", partial(ObstacleFinder(camera).find_pedestrians, image)
    yield "ObstacleFinder.find_truck", partial(ObstacleFinder(camera).find_truck, image)


def detectors(given: Input) -> Jobs:
    image = observe(given.size)[0]["camera"]
    for method in detection.METHODS:
        yield f"detect, {method}", partial(detection.load_detector(method).detect, image)
    yield "follow, hog", partial(detection.follow(detection.load_detector("hog")), image)
    yield "Preprocessing", partial(detection.Preprocessing(equalise=True, median=3), image)
    found = [detection.load_detector().detect(image)] * 100 * given.scale
    yield "score_detections", partial(detection.score_detections, found, found)
    write_patches(Path("patches"), image, 50 * given.scale)
    yield "load_patches", partial(load_patches, "patches")
    patches, classifier = load_patches("patches"), VehicleClassifier()
    yield "VehicleClassifier.fit", partial(classifier.fit, patches.images, patches.is_vehicle)
    yield "VehicleClassifier.predict", partial(classifier.predict, patches.images)


def depths(given: Input) -> Jobs:
    seen, _ = observe(given.size)
    most = given.size[1] // 4 + 6
    yield "find_disparity", partial(stereo.find_disparity, seen["camera"], seen["stereo"], most)
    yield "depth_from_disparity", partial(stereo.depth_from_disparity, seen["depth"], 100, 0.04)
    yield "draw_disparity", partial(stereo.draw_disparity, seen["depth"])


def point_clouds(given: Input) -> Jobs:
    seen, camera = observe(given.size)
    make = partial(clouds.cloud_from_depth, seen["depth"], camera.intrinsics, seen["camera"])
    yield "cloud_from_depth", make
    cloud, finder = make(), clouds.ObjectFinder(clouds.ROBOT)
    yield "save_cloud", partial(clouds.save_cloud, cloud, "cloud.pcd")
    yield "load_cloud", partial(clouds.load_cloud, "cloud.pcd")
    yield "ObjectFinder.find", partial(finder.find, cloud)
    yield "segment", partial(clouds.segment, cloud, clouds.ROBOT)
    yield "draw_findings", partial(clouds.draw_findings, cloud, finder.find(cloud))
    yield "within", partial(filters.within, cloud.points, clouds.ROBOT.crops)
    yield "voxel_grid", partial(filters.voxel_grid, cloud.points, 0.005)
    voxels, _ = filters.voxel_grid(cloud.points, 0.005)
    yield "inliers", partial(filters.inliers, voxels, 20, 2)
    yield "fit_plane", partial(planes.fit_plane, voxels, 0.01)
    yield "dbscan", partial(clusters.dbscan, voxels, 0.02)
    yield "k_means", partial(clusters.k_means, voxels, 5)


def snapshots(given: Input) -> Jobs:
    with SnapshotEnv(given.size) as env:
        env.reset(seed=FIRST_SEED)
        pictures = {label: env.visit(label) for label in env.labels}
    yield "find_edges", partial(find_edges, pictures["Tree"])
    edges = {label: find_edges(picture).edges for label, picture in pictures.items()}
    yield "orientations_of", partial(orientations_of, edges["Tree"])
    examples = [(pixels, orientations_of(pixels), label) for label, pixels in edges.items()]
    model = NaiveBayesClassifier.load(assets.MEADOW_MODEL)
    yield "NaiveBayesClassifier.classify", partial(model.classify, *examples[0][:2])
    yield "NaiveBayesClassifier.train", partial(model.train, examples * 10 * given.scale)


GROUPS = {
    group.__name__: group
    for group in (environments, contest, driving, detectors, depths, point_clouds, snapshots)
}


def library() -> None:
    """Time each call, with a new process for each group of them."""
    print_heading(
        "One call in Python, and the whole process's peak memory during it, with the simulator\n"
        "loaded. Small is a 640 x 360 frame and a 5 x 5 town. Large is 2048 x 1152 and 16 x 16,\n"
        "with ten times as many of whatever is counted.",
        ("Call", "Small", "Large"),
    )
    for group in GROUPS:
        small, large = (json.loads(run_module(__name__, group, name)) for name in INPUTS)
        for name in small:
            print(f"| `{name}` | {small[name]} | {large[name]} |", flush=True)


def measure(jobs: Jobs) -> dict[str, str]:
    cv2.setNumThreads(1)
    figures = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, job in jobs:
            rounds = 3 if seconds(job) > 0.3 else 9
            Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far
            wall = 1000 * median(seconds(job) for _ in range(rounds))
            figures[name] = f"{wall:,.{1 if wall < 100 else 0}f} ms, {peak_megabytes():.0f} MB"
    return figures


if __name__ == "__main__":
    print(json.dumps(measure(GROUPS[sys.argv[1]](INPUTS[sys.argv[2]]))))
