"""Measure the plate reader on images from the Gazebo competition, which it is never trained on.

    python scripts/measure_reader.py FOLDER

FOLDER holds `gazebo_frames/<n>_P<stall>_<plate>.jpg`, `gazebo_plates/<plate>.jpg` and
`gazebo_chars/plate/<character>/*.png`.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from platepatrol.perception.images import images_in, load_image
from platepatrol.perception.plates import CharacterClassifier, PlateReader

REPEATS = 5


def report(name: str, truths: list[str], guesses: list[str], extra: str = "") -> None:
    misses = [
        f"{truth} as {guess}"
        for truth, guess in zip(truths, guesses, strict=True)
        if truth != guess
    ]
    right = len(truths) - len(misses)
    print(f"{name}: {right} of {len(truths)} ({right / len(truths):.1%}){extra}")
    if misses:
        print("  missed:", ", ".join(misses))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    reader = PlateReader(arguments.model)

    for name, read in (("gazebo_frames", reader.read), ("gazebo_plates", reader.read_cropped)):
        paths = images_in(arguments.folder / name)
        guesses, seconds = [], []
        for image in map(load_image, paths):
            began = time.perf_counter()
            for _ in range(REPEATS):
                readings = read(image)
            seconds.append((time.perf_counter() - began) / REPEATS)
            guesses.append(
                "".join(r.text if r.stall is None else f"P{r.stall}_{r.text}" for r in readings[:1])
            )
        truths = [
            path.stem.split("_", 1)[1] if name == "gazebo_frames" else path.stem[:4]
            for path in paths
        ]
        report(
            name,
            truths,
            guesses,
            f", mean {1000 * np.mean(seconds):.2f} ms, slowest {1000 * max(seconds):.2f} ms",
        )

    classifier = CharacterClassifier(arguments.model)
    for kind in ("plate", "stall"):
        paths = images_in(arguments.folder / "gazebo_chars" / kind)
        guesses = classifier.predict([load_image(path) for path in paths])
        report(f"gazebo_chars/{kind}", [path.parent.name for path in paths], guesses)


if __name__ == "__main__":
    main()
