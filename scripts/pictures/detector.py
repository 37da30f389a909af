"""Rebuild the pictures of docs/detector.md.

python scripts/pictures/detector.py
"""

from pathlib import Path

import numpy as np
from PIL import Image

from platepatrol.core.drawing import BACKGROUND, BRIGHT, Area, write
from platepatrol.datasets.collecting.drives import Driver, Frame
from platepatrol.datasets.collecting.labels import visible_objects
from platepatrol.datasets.collecting.plan import Plan
from platepatrol.datasets.detector.training import TOWN_BAND_ROWS
from platepatrol.envs.conditions import CLEAR, NAMES, Conditions
from platepatrol.envs.tasks.rules import CAMERA_SIZE
from platepatrol.envs.worlds.tracks.generator import TownGenerator
from platepatrol.perception.boxes import draw_detections
from platepatrol.perception.detection.cnn import CnnDetector, bands_of

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SEED, DRIVE = 3, 10
MIDDLE = Area(320, 270, 640, 190)
"""Of the frame, for the pictures side by side."""
CAPTION = 32


def variety(driver: Driver, frame: Frame) -> int:
    """The classes that show well in the middle of the view, less a little for clutter."""
    visible = visible_objects(driver.view(frame).ids, driver.graphics, frame.camera)
    labels = {
        thing.label
        for thing in visible
        for left, top, right, bottom in [thing.box]
        if 18 < bottom - top < 120 and MIDDLE.left < left < right < MIDDLE.left + MIDDLE.width
    }
    return 4 * len(labels) - len(visible)


def save_sheet(cells: list[tuple[str, np.ndarray]], columns: int, path: Path) -> None:
    captioned = []
    for caption, picture in cells:
        bar = np.full((CAPTION, picture.shape[1], 3), BACKGROUND, np.uint8)
        write(bar, caption, (8, 6), 20, BRIGHT)
        captioned.append(np.vstack([bar, picture]))
    rows = [np.hstack(captioned[n : n + columns]) for n in range(0, len(captioned), columns)]
    Image.fromarray(np.vstack(rows)).save(path, quality=85)


def draw_detector_pictures(folder: Path = IMAGES) -> None:
    plan = Plan("scenes", SEED, CAMERA_SIZE, "fast", TownGenerator().text, CLEAR)
    driver, detector = Driver(plan), CnnDetector()
    frame = max(driver.drive(plan.random(DRIVE))[::3], key=lambda frame: variety(driver, frame))

    rgb = driver.view(frame).colour
    bands = np.hstack([band.pixels for band in bands_of(rgb, TOWN_BAND_ROWS)])
    bands = np.pad(bands, ((0, 0), (0, rgb.shape[1] - bands.shape[1]), (0, 0)))
    cells = [
        ("platepatrol detect --draw", draw_detections(rgb, detector.detect(rgb))[200:540]),
        ("All that the network reads of that frame: five bands", bands),
    ]
    save_sheet(cells, 1, folder / "detector.webp")

    cells = []
    for name in NAMES:
        rgb = driver.view(frame, Conditions.parse(name)).colour
        cells.append((name, MIDDLE.of(draw_detections(rgb, detector.detect(rgb)))))
    save_sheet(cells, 2, folder / "detector-conditions.webp")


if __name__ == "__main__":
    draw_detector_pictures()
