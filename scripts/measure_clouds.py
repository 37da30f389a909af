"""Measure the point cloud pipeline: on other people's files, beside Open3D, and in unseen worlds.

python scripts/measure_clouds.py FOLDER [--worlds N]

FOLDER, or its clouds/, holds tabletop.pcd, osd_*.pcd and milk_cartoon_all_small_clorox.pcd.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np

from platepatrol.datasets.clouds.scenes import (
    FRAMES,
    KINDS,
    LEAST_PIXELS,
    REACH,
    judge,
    make_frames,
    make_table_scene,
)
from platepatrol.perception.clouds import ROBOT, Crop, ObjectFinder, Settings, load_cloud, segment
from platepatrol.perception.clouds.clusters import dbscan
from platepatrol.perception.clouds.files import SUFFIXES
from platepatrol.perception.clouds.filters import inliers, voxel_grid
from platepatrol.perception.clouds.planes import ITERATIONS, fit_plane
from platepatrol.support.files import files_in

PCL_SETTINGS = Settings(crops=(Crop("z", 0.76, 1.1),), voxel=0, neighbours=0, cluster_distance=0.03)
PCL_CLUSTERS = [1018, 985, 717, 526, 373, 240]
VOXEL, NEIGHBOURS, SIGMAS, PLANE_DISTANCE, CLUSTER_DISTANCE, CORE = 0.01, 20, 2.0, 0.01, 0.02, 10
ROUNDS = 21
UNSEEN_SEED = 7001
TABLE_SCENES = 60


def measure_files(folder: Path) -> None:
    finder = ObjectFinder()
    for path in files_in(folder, SUFFIXES):
        cloud = load_cloud(path)
        objects = finder.find(cloud).objects
        labels = Counter(found.label for found in objects if found.label)
        print(f"{path.name}: {len(cloud):,} points, {len(objects)} objects, labels {dict(labels)}")


def measure_tabletop(path: Path) -> None:
    for name, settings in (("PCL's settings", PCL_SETTINGS), ("the defaults", Settings())):
        sizes = [len(indices) for indices in segment(load_cloud(path), settings).objects]
        line = f"{path.name} with {name}: {sizes}"
        if len(sizes) == len(PCL_CLUSTERS):
            line += f", at most {abs(np.divide(sizes, PCL_CLUSTERS) - 1).max():.1%} from PCL's"
        print(line)


def measure_without_tables(folder: Path) -> None:
    for path in files_in(folder, SUFFIXES):
        cloud = load_cloud(path)
        if (whole := segment(cloud)).support and whole.objects:
            cut = segment(cloud[np.concatenate(whole.objects)])
            print(f"{path.name}, its {len(whole.objects)} objects alone: {len(cut.objects)} found")


def measure_table_scenes() -> None:
    for kind in KINDS:
        seeds = range(UNSEEN_SEED, UNSEEN_SEED + TABLE_SCENES)
        scenes = (make_table_scene(kind, FRAMES[seed % len(FRAMES)], seed) for seed in seeds)
        solved = sum(scene.is_solved_by(segment(scene.cloud).objects) for scene in scenes)
        print(f"Random rooms, {kind}: {solved} of {TABLE_SCENES} wholly right")


def measure_speed(path: Path) -> None:
    cloud = load_cloud(path)
    settings = Settings(
        voxel=VOXEL,
        neighbours=NEIGHBOURS,
        sigmas=SIGMAS,
        plane_distance=PLANE_DISTANCE,
        cluster_distance=CLUSTER_DISTANCE,
        core_points=CORE,
    )

    def four_stages() -> int:
        points, _ = voxel_grid(cloud.points, VOXEL)
        points = points.compress(inliers(points, NEIGHBOURS, SIGMAS), axis=0)
        if plane := fit_plane(points, PLANE_DISTANCE):
            points = points[abs(plane.heights(points)) > PLANE_DISTANCE]
        return int(dbscan(points, CLUSTER_DISTANCE, CORE).max()) + 1

    runs: dict[str, Callable[[], int]] = {
        "the four stages": four_stages,
        "all of `segment`": lambda: len(segment(cloud, settings).objects),
    }
    if find_spec("open3d"):
        import open3d

        theirs = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(cloud.points))

        def peer() -> int:
            kept, _ = theirs.voxel_down_sample(VOXEL).remove_statistical_outlier(NEIGHBOURS, SIGMAS)
            _, on_plane = kept.segment_plane(PLANE_DISTANCE, 3, ITERATIONS)
            rest = kept.select_by_index(on_plane, invert=True)
            return int(max(rest.cluster_dbscan(CLUSTER_DISTANCE, CORE))) + 1

        runs["Open3D's four stages"] = peer
    clusters = {name: run() for name, run in runs.items()}
    walls, cpus = defaultdict(list), defaultdict(list)
    for _ in range(ROUNDS):
        for name, run in runs.items():
            time.sleep(0.05)  # Open3D's threads spin for a while after it returns
            wall, cpu = time.perf_counter(), time.process_time()
            run()
            walls[name].append(time.perf_counter() - wall)
            cpus[name].append(time.process_time() - cpu)
    for name in runs:
        print(
            f"{path.name}, {name}: {median(walls[name]) * 1000:.1f} ms "
            f"({median(cpus[name]) * 1000:.1f} ms of CPU), {clusters[name]} clusters"
        )


def measure_recognition(worlds: int) -> None:
    finder, seconds = ObjectFinder(ROBOT), defaultdict(list)
    verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for frame in make_frames(worlds, UNSEEN_SEED):
        began = time.process_time()
        findings = finder.find(frame.cloud)
        seconds[frame.source].append(time.process_time() - began)
        for outcome in judge(frame, findings):
            for group in ("All", frame.source, outcome.truth):
                verdicts[group][outcome.verdict] += 1
    print(f"{worlds} unseen worlds; things within {REACH} m that show {LEAST_PIXELS} pixels:")
    for group, counts in sorted(verdicts.items()):
        pace = f", {median(seconds[group]) * 1000:.0f} ms a frame" if group in seconds else ""
        fraction = counts["right"] / counts.total()
        print(f"  {group}: {fraction:.2%} of {counts.total()} {dict(counts.most_common())}{pace}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--worlds", type=int, default=120, help="0 leaves rooms and worlds out")
    arguments = parser.parse_args()
    folder = arguments.folder / "clouds"
    folder = folder if folder.is_dir() else arguments.folder
    measure_files(folder)
    measure_tabletop(folder / "tabletop.pcd")
    measure_speed(folder / "milk_cartoon_all_small_clorox.pcd")
    measure_without_tables(folder)
    if arguments.worlds:
        measure_table_scenes()
        measure_recognition(arguments.worlds)


if __name__ == "__main__":
    main()
