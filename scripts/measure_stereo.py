"""Measure stereo on a Middlebury pair and in the town, beside OpenCV's plain SGBM.

python scripts/measure_stereo.py FOLDER

FOLDER, or its stereo/, holds left.png, right.png and disparity_x4.png, in which 0 is unknown.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean, median

import cv2
import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import rotation_matrix
from platepatrol.envs.conditions import CLEAR, NAMES
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.perception.colours import to_grey
from platepatrol.perception.images import load_image
from platepatrol.perception.stereo import find_disparity
from platepatrol.perception.stereo.checks import check_pair

MIDDLEBURY_DISPARITY = 64
TOWN_DISPARITY = 96
TOLERANCE = 2
DIMMING = 16
BASELINE = 0.04
STARTS = [
    (0, -0.85, -1.57),
    (0.28, -1.24, 0),
    (1.24, 0.2, 1.57),
    (-0.62, -0.4, 1.57),
    (-1, 1.24, 3),
]

Pair = tuple[Image, Image, NDArray[np.floating]]


def plain_sgbm(left: Image, right: Image, max_disparity: int) -> NDArray[np.floating]:
    matcher = cv2.StereoSGBM.create(0, max_disparity, 5, 8 * 3 * 25, 32 * 3 * 25)
    return np.asarray(matcher.compute(left, right) / 16)


def town_pairs() -> Iterator[Pair]:
    with PlatePatrolEnv(camera_size=(640, 360)) as env:
        for seed, start in enumerate(STARTS):
            env.reset(seed=seed, options={"start": start})
            camera, view = env.stage.camera(), env.camera_view()
            x, y, z = camera.position - BASELINE * rotation_matrix(camera.orientation)[:, 1]
            right = env.stage.renderer.colour(replace(camera, position=(x, y, z)))
            yield view.colour, right, env.intrinsics.focal_length * BASELINE / view.depth


def measure(name: str, pairs: list[Pair], max_disparity: int) -> None:
    for method, find in (("ours", find_disparity), ("plain SGBM", plain_sgbm)):
        errors, seconds = [], []
        for left, right, truth in pairs * 3:
            began = time.process_time()
            found = find(left, right, max_disparity)
            seconds.append(time.process_time() - began)
            errors.append(float((abs(found - truth)[truth > 0] > TOLERANCE).mean()))
        print(
            f"{name}, {method}: {mean(errors):.2%} of known pixels off by over {TOLERANCE}, "
            f"{median(seconds) * 1000:.0f} ms of CPU"
        )


def weather_pairs() -> Iterator[Pair]:
    for number, conditions in enumerate((CLEAR, *NAMES, *(f"{name}:1" for name in NAMES))):
        with PlatePatrolEnv((640, 360), sensors=["stereo"], conditions=conditions) as env:
            for seed, start in enumerate(STARTS, 100 * number):
                seen, _ = env.reset(seed=seed, options={"start": start})
                truth = env.intrinsics.focal_length * BASELINE / env.camera_view().depth
                yield seen["camera"], seen["stereo"], truth


def measure_refusals(name: str, pairs: list[Pair], max_disparity: int) -> None:
    refused: Counter[str] = Counter()
    seconds = []
    for left, right, _ in pairs:
        cases = {
            "as it is": (left, right, max_disparity),
            "swapped": (right, left, max_disparity),
            "a sixth of the limit": (left, right, max_disparity // 6),
            "8 rows apart": (left[8:], right[:-8], max_disparity),
            "one upside down": (left, right[::-1, ::-1].copy(), max_disparity),
        }
        for case, arguments in cases.items():
            began = time.process_time()
            try:
                check_pair(*arguments)
                refused[case] += 0
            except InputError:
                refused[case] += 1
            seconds.append(time.process_time() - began)
    print(
        f"{name}, refused of {len(pairs)}: {dict(refused)}, {median(seconds) * 1000:.0f} ms of CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args().folder
    folder = given / "stereo" if (given / "stereo").is_dir() else given
    left, right = load_image(folder / "left.png"), load_image(folder / "right.png")
    middlebury: list[Pair] = [(left, right, to_grey(load_image(folder / "disparity_x4.png")) / 4)]
    measure(folder.name, middlebury, MIDDLEBURY_DISPARITY)
    measure("The town at 640 x 360", list(town_pairs()), TOWN_DISPARITY)
    for name, pairs, limit in (
        (folder.name, middlebury, MIDDLEBURY_DISPARITY),
        ("The town in every weather", list(weather_pairs()), TOWN_DISPARITY),
    ):
        measure_refusals(name, pairs, limit)
        dim = [(ours // DIMMING, theirs // DIMMING, truth) for ours, theirs, truth in pairs]
        measure_refusals(f"{name}, {DIMMING} times as dim", dim, limit)


if __name__ == "__main__":
    main()
