"""Drawing detections over their frame."""

from collections.abc import Sequence

import cv2

from platepatrol.core.arrays import Image
from platepatrol.core.drawing import BACKGROUND, text_width, write
from platepatrol.perception.detection.interface import Detection, overlaps
from platepatrol.perception.detection.tracking import Tracked

COLOURS = {
    "car": (255, 214, 10),
    "pedestrian": (255, 90, 200),
    "truck": (255, 120, 90),
    "cone": (0, 210, 255),
    "stop_sign": (255, 255, 255),
    "red_light": (255, 60, 60),
    "amber_light": (255, 170, 0),
    "green_light": (60, 255, 140),
}


def draw_detections(rgb: Image, found: Sequence[Detection] | Tracked) -> Image:
    """A copy, with each box's label and its identity if it has one, or else its score."""
    if isinstance(found, dict):
        captions = [(d, f"{d.label} #{identity}") for identity, d in found.items()]
    else:
        captions = [(d, f"{d.label} {d.score:.2f}") for d in found]
    picture = rgb.copy()
    size = max(len(rgb) // 40, 11)
    taken: list[tuple[int, int, int, int]] = []
    for detection, caption in captions:
        left, top, right, bottom = detection.pixels
        colour = COLOURS.get(detection.label, COLOURS["car"])
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), colour, max(size // 8, 1))
        width, height = text_width(caption, size) + 6, size + 4
        x, y = max(min(left, rgb.shape[1] - width), 0), max(top - height - 1, 0)
        # Distant things crowd along the horizon, so a caption climbs clear of the others.
        while y >= height and overlaps((x, y, x + width, y + height), taken).any():
            y -= height
        taken.append((x, y, x + width, y + height))
        cv2.rectangle(picture, (x, y, width, height), BACKGROUND, cv2.FILLED)
        write(picture, caption, (x + 3, y + 1), size, colour)
    return picture
