"""Compare the CNN, HOG and the HSV masks on the same unseen frames, as Markdown tables.

    python scripts/compare_detectors.py

The frames are those of `collect scenes --seed SEED`, on each track, but made in memory.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from platepatrol.core.arrays import Image
from platepatrol.datasets.collecting.drives import Driver
from platepatrol.datasets.collecting.labels import CLASSES, visible_objects
from platepatrol.datasets.collecting.plan import BLOCK, Plan
from platepatrol.datasets.collecting.scenes import spread_frames
from platepatrol.datasets.detector.training import MIN_HEIGHT
from platepatrol.envs.conditions import CLEAR, NAMES, Conditions
from platepatrol.envs.engine.render.threads import CORES_ARE_TAKEN
from platepatrol.envs.tasks.rules import CAMERA_SIZE
from platepatrol.envs.worlds.tracks import open_source
from platepatrol.perception.detection import (
    Detection,
    Detector,
    Preprocessing,
    Scores,
    score_detections,
)
from platepatrol.perception.detection.cnn import MIN_SCORE, RANKING_SCORE, CnnDetector
from platepatrol.perception.obstacles import HsvDetector
from platepatrol.perception.vehicles import HogDetector

TRACKS = "classic", "generated"
CONTESTS = {
    "cars": (CLASSES[:1], ("cnn", "hog", "hsv")),
    "cars, pedestrians, trucks": (CLASSES[:3], ("cnn", "hsv")),
    "all eight": (CLASSES, ("cnn",)),
}
"""A method is scored only on classes that it knows."""
FILTERS = {
    "as it is": Preprocessing(),
    "equalised": Preprocessing(equalise=True),
    "median of 3": Preprocessing(median=3),
}
SMALL = 10  # pixels high
TIMED_FRAMES, TIMED_ROUNDS = 48, 3


@dataclass
class Tally:
    truths: list[list[Detection]] = field(default_factory=list)
    found: list[list[Detection]] = field(default_factory=list)

    def add(self, truth: list[Detection], found: list[Detection]) -> None:
        self.truths.append(truth)
        self.found.append(found)

    def scores(
        self, labels: Collection[str] = CLASSES, height: int = MIN_HEIGHT, min_score: float = 0
    ) -> Scores:
        truths, found = (
            [[thing for thing in frame if thing.label in labels] for frame in frames]
            for frames in (self.truths, self.found)
        )
        return score_detections(truths, found, min_height=height, min_score=min_score)


Tallies = defaultdict[tuple[str, str], Tally]
"""The tallies by track and method, and by condition and filter."""


def survey(
    track: str, options: argparse.Namespace, detectors: dict[str, Detector], tallies: Tallies
) -> list[Image]:
    """Run the detectors on a track, add to the tallies, and return some frames to time."""
    plan = Plan("scenes", options.seed, CAMERA_SIZE, "fast", open_source(track).text, CLEAR)
    driver = Driver(plan)
    kept: list[Image] = []
    for block in range(options.drives):
        for index, frame in enumerate(spread_frames(driver, plan.random(block))):
            view = driver.view(frame)
            visible = visible_objects(view.ids, driver.graphics, frame.camera)
            truth = [Detection(thing.box, thing.label) for thing in visible]
            for method, detector in detectors.items():
                tallies[track, method].add(truth, detector.detect(view.colour))
            if len(kept) < TIMED_FRAMES and index < -(-TIMED_FRAMES // options.drives):
                kept.append(view.colour)
            for condition in (CLEAR, *NAMES) if index < options.in_weather else ():
                rgb = driver.view(frame, Conditions.parse(condition)).colour
                for name, prepare in FILTERS.items():
                    tallies[condition, name].add(truth, detectors["cnn"].detect(prepare(rgb)))
    driver.env.close()
    return kept


def milliseconds(detector: Detector, frames: list[Image]) -> float:
    """The mean CPU time from the array to the boxes."""
    detector.detect(frames[0])
    began = time.process_time()
    for frame in frames * TIMED_ROUNDS:
        detector.detect(frame)
    return (time.process_time() - began) * 1000 / (len(frames) * TIMED_ROUNDS)


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for row in rows:
        print(f"| {' | '.join(f'{c:.3f}' if isinstance(c, float) else str(c) for c in row)} |")


def print_comparison(tallies: Tallies, times: dict[tuple[str, str], float]) -> None:
    rows = []
    for track in TRACKS:
        for contest, (labels, methods) in CONTESTS.items():
            for method in methods:
                # The others leave out their doubtful detections themselves.
                s = tallies[track, method].scores(labels, min_score=MIN_SCORE * (method == "cnn"))
                figures = s.precision, s.recall, s.f1, s.mean_average_precision
                row = track, contest, s.objects, method, *figures, f"{times[track, method]:.1f}"
                if labels is not CLASSES or len(s.average_precision) > len(CLASSES[:3]):
                    rows.append(row)
    head = "Track", "Classes", "Objects", "Method", "Precision", "Recall", "F1", "mAP", "ms"
    print_table(head, rows)


def print_cnn_details(tallies: Tallies) -> None:
    rows = []
    for track in TRACKS:
        for height in (MIN_HEIGHT, SMALL):
            precisions = tallies[track, "cnn"].scores(height=height).average_precision
            rows.append([f"{track}, from {height} px", *(precisions.get(c, "") for c in CLASSES)])
    print_table(["The CNN's AP", *CLASSES], rows)
    conditions = CLEAR, *NAMES
    print_table(
        ["The CNN's mAP", *conditions],
        (
            [name, *(tallies[c, name].scores().mean_average_precision for c in conditions)]
            for name in FILTERS
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=2024)
    parser.add_argument("--drives", type=int, default=30, help=f"on each track, of {BLOCK} frames")
    parser.add_argument(
        "--in-weather", type=int, default=3, help="frames of each drive to see in every condition"
    )
    parser.add_argument("--model", type=Path, help="in place of the shipped CNN")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    CORES_ARE_TAKEN.set(True)  # or the renderer's helpers would add to the CPU time

    as_shipped: dict[str, Detector] = {
        "cnn": CnnDetector(options.model),
        "hog": HogDetector(threads=1),
        "hsv": HsvDetector(),
    }
    ranking = as_shipped | {"cnn": CnnDetector(options.model, min_score=RANKING_SCORE)}
    tallies: Tallies = defaultdict(Tally)
    times: dict[tuple[str, str], float] = {}
    for track in TRACKS:
        frames = survey(track, options, ranking, tallies)
        times |= {(track, name): milliseconds(d, frames) for name, d in as_shipped.items()}
    print(f"{options.drives * BLOCK} frames a track; objects from {MIN_HEIGHT} px high; IoU 0.5")
    print_comparison(tallies, times)
    print_cnn_details(tallies)


if __name__ == "__main__":
    main()
