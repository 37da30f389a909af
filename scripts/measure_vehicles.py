"""Measure the HOG vehicle detector on Udacity's data, side by side with scikit-image.

    python scripts/measure_vehicles.py DATA_FOLDER

DATA_FOLDER holds `udacity_patches/train`, `udacity_patches/test` and `udacity_road`, which has
photos and MP4 clips. It needs scikit-image.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from skimage.feature import hog
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC

from platepatrol.core.arrays import Array, Image
from platepatrol.datasets.vehicles.patches import Patches, load_patches
from platepatrol.datasets.vehicles.training import train_vehicles
from platepatrol.perception.detection import follow
from platepatrol.perception.detection.tracking import Tracked
from platepatrol.perception.images import images_in, load_image
from platepatrol.perception.vehicles import Hog, HogDetector, VehicleModel
from platepatrol.perception.vehicles.features import converted, resized
from platepatrol.viewer.video import read_video

NEAR_CARS = {"test1.jpg": 2, "test2.jpg": 0, "test3.jpg": 1, "test_video.mp4": 2}
"""The number of near cars in each file. These counts are model-labelled."""


class PeerHog(Hog):
    """The same features, from scikit-image, once for each frame, scale and channel."""

    def grid(self, image: Image) -> Array:
        channels = [
            hog(channel, self.orientations, (8, 8), (self.block,) * 2, feature_vector=False)
            for channel in np.moveaxis(image, 2, 0)
        ]
        return np.stack(channels, axis=2, dtype=np.float32).reshape(*channels[0].shape[:2], -1)


def with_peer_hog(model: VehicleModel) -> VehicleModel:
    return replace(model, features=replace(model.features, hog=PeerHog(**vars(model.features.hog))))


def usual_recipe(train: Patches, test: Patches) -> Array:
    """scikit-image's HOG of LAB, 32 HLS bins and LAB at 32 x 32, into `LinearSVC`."""

    def features(patch: Image) -> Array:
        lab, hls = converted(patch, "lab"), converted(patch, "hls")
        counts = [np.bincount(hls[..., c].ravel() // 8, minlength=32) for c in range(3)]
        parts = [PeerHog().grid(lab).ravel(), *counts, resized(lab, 32, 32).ravel()]
        return np.concatenate(parts, dtype=np.float32)

    scaler = MinMaxScaler()
    scaled = scaler.fit_transform([features(patch) for patch in train.images])
    svm = LinearSVC(C=0.01, random_state=0).fit(scaled, train.is_vehicle)
    return np.asarray(svm.predict(scaler.transform([features(patch) for patch in test.images])))


def report_accuracy(name: str, guesses: Array, test: Patches) -> None:
    right = int((guesses == test.is_vehicle).sum())
    print(f"  {name}: {right} of {len(test)} ({right / len(test):.2%})")


def watch(
    name: str, detector: HogDetector, clip: Path, most: int | None
) -> tuple[list[Tracked], Array]:
    """What it found, and the seconds a frame by the clock and of CPU, decoding included."""
    began = np.array([time.perf_counter(), time.process_time()])
    with read_video(clip) as video:
        found = list(map(follow(detector), islice(video.frames, most)))
    seconds = (np.array([time.perf_counter(), time.process_time()]) - began) / len(found)
    print(f"  {name}: {1 / seconds[0]:.1f} frames a second, {seconds[1] * 1e3:.1f} ms of CPU each")
    return found, seconds


def measure_clip(model: VehicleModel, clip: Path, peer_frames: int | None) -> None:
    print(f"{clip.name}, with {NEAR_CARS.get(clip.name, 'unknown')} near cars:")
    ours, peers = [], []
    for threads, name in ((None, "all cores"), (1, "one search thread")):
        found, seconds = watch(f"ours, {name}", HogDetector(model, threads=threads), clip, None)
        ours.append(seconds)
        peer = HogDetector(with_peer_hog(model), threads=threads)
        by_peer, seconds = watch(f"on scikit-image's HOG, {name}", peer, clip, peer_frames)
        peers.append(seconds)
    clock, cpu = np.min(peers, axis=0) / np.min(ours, axis=0)
    print(f"  each at its best, ours is {clock:.1f} times as fast, and {cpu:.1f} times by CPU time")
    counts = Counter(map(len, found))
    print("  " + ", ".join(f"{n} boxes in {frames} frames" for n, frames in sorted(counts.items())))
    print(f"  identities in all: {len({identity for frame in found for identity in frame})}")
    same = sum(
        [d.box for d in a.values()] == [d.box for d in b.values()]
        for a, b in zip(found, by_peer, strict=False)
    )
    print(f"  scikit-image gives the same boxes in {same} of {len(by_peer)} frames")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path, help="in place of training one")
    parser.add_argument("--peer-frames", type=int, help="stop scikit-image after so many frames")
    arguments = parser.parse_args()
    train, test = (
        load_patches(arguments.folder / "udacity_patches" / s) for s in ("train", "test")
    )
    began = time.process_time()
    model = VehicleModel.load(arguments.model) if arguments.model else train_vehicles(train).model
    if not arguments.model:
        print(f"Trained on {len(train)} patches in {time.process_time() - began:.0f} s of CPU.")
    detector = HogDetector(model)

    print("Test patches:")
    report_accuracy("ours", np.array([detector.decision(p) > 0 for p in test.images]), test)
    report_accuracy("scikit-image, the usual recipe", usual_recipe(train, test), test)

    road = arguments.folder / "udacity_road"
    print("Photos:")
    for path in images_in(road):
        found = detector.detect(load_image(path))
        boxes = "".join(f" {list(d.box)} {d.score:.2f}" for d in found)
        print(f"  {path.name}: {len(found)} for {NEAR_CARS.get(path.name, 'unknown')} cars{boxes}")
    for clip in sorted(road.glob("*.mp4")):
        measure_clip(model, clip, arguments.peer_frames)


if __name__ == "__main__":
    main()
