"""Rebuild the pictures of docs/vehicles.md.

python scripts/pictures/vehicles.py
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from platepatrol.core.drawing import BACKGROUND, BRIGHT, write
from platepatrol.datasets.collecting.running import collect
from platepatrol.datasets.detector.folders import labelled_scenes
from platepatrol.perception.boxes import box_iou, draw_detections
from platepatrol.perception.detection import Detection, load_detector
from platepatrol.perception.images import load_image
from platepatrol.perception.vehicles import HogDetector

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SEED = 2
BAND = np.s_[310:480]


def stack(strips: dict[str, np.ndarray], path: Path) -> None:
    rows = []
    for caption, strip in strips.items():
        bar = np.full((34, strip.shape[1], 3), BACKGROUND, np.uint8)
        write(bar, caption, (8, 6), 22, BRIGHT)
        rows += [bar, strip[BAND]]
    Image.fromarray(np.vstack(rows)).save(path, quality=88)


def clear_objects(truth: list[Detection]) -> int:
    """Those of a fair size that are near no other, less the rest."""
    boxes = np.reshape([t.box for t in truth], (-1, 4))
    is_alone = (box_iou(boxes + np.array([-30, 0, 30, 0]), boxes) > 0).sum(axis=1) == 1
    heights = boxes[:, 3] - boxes[:, 1]
    return int(np.where(is_alone & (heights >= 16) & (heights <= 100), 1, -1).sum())


def draw_vehicle_pictures(folder: Path = IMAGES) -> None:
    with tempfile.TemporaryDirectory() as scenes:
        collect("scenes", 32, scenes, seed=SEED)
        busiest, _ = max(labelled_scenes(Path(scenes)), key=lambda scene: clear_objects(scene[1]))
        frame = load_image(busiest)
    detector = HogDetector()
    votes = detector.votes(frame)
    windows = frame.copy()
    for x0, y0, x1, y1 in votes[:, :4].round().astype(int).tolist():
        cv2.rectangle(windows, (x0, y0), (x1, y1), BRIGHT)
    heat = cv2.resize(detector.heat_map(votes, frame).heat, frame.shape[1::-1]).clip(0)
    levels = (255 * np.sqrt(heat / heat.max())).astype(np.uint8)
    stages = {
        "The windows that vote": windows,
        "Their heat": cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1],
        "Its boxes": draw_detections(frame, detector.detect(frame)),
    }
    stack(stages, folder / "vehicles-hog.webp")
    by_colour = draw_detections(frame, load_detector("hsv").detect(frame))
    stack({"--method hsv": by_colour}, folder / "vehicles-hsv.webp")


if __name__ == "__main__":
    draw_vehicle_pictures()
