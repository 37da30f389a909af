"""The two alphabets of a panel, as ink coverage from 0 to 255.

Every glyph is drawn on a square canvas, with a capital `CAPITAL` of its height, centred.
"""

from functools import cache

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platepatrol import assets
from platepatrol.core.arrays import Image

CANVAS = 128
CAPITAL = 0.6
_UBUNTU_CAPITAL, _UBUNTU_ADVANCE = 0.619, 0.5  # of the font's size

Stroke = list[tuple[float, float]]


def _arc(x: float, y: float, across: float, down: float, start: float, end: float) -> Stroke:
    """Part of an ellipse. Angles are degrees, clockwise from three o'clock."""
    angles = np.radians(np.linspace(start, end, 16))
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


_SIX = [_arc(0.54, 0.52, 0.5, 0.52, -45, -200), _arc(0.52, 0.68, 0.46, 0.32, 0, 360)]
# Lines of a pen across a capital's box, from (0, 0) at top left to (1, 1).
STROKES: dict[str, list[Stroke]] = {
    "P": [[(0.03, 1), (0.03, 0), *_arc(0.62, 0.26, 0.38, 0.26, -90, 90), (0.03, 0.52)]],
    "0": [_arc(0.5, 0.5, 0.47, 0.5, 0, 360)],
    "1": [[(0.22, 0.2), (0.38, 0.13), (0.58, 0), (0.58, 1)]],
    "2": [[*_arc(0.5, 0.25, 0.43, 0.25, -175, 35), (0, 1), (1, 1)]],
    "3": [[(0.12, 0), (0.92, 0), (0.48, 0.38), *_arc(0.48, 0.69, 0.5, 0.31, -80, 155)]],
    "4": [[(0.68, 1), (0.68, 0), (0, 0.67), (1.03, 0.67)]],
    "5": [[(0.86, 0), (0.16, 0), *_arc(0.47, 0.665, 0.51, 0.335, -138, 152)]],
    "6": _SIX,
    "7": [[(0, 0), (1, 0), (0.3, 1)]],
    "8": [_arc(0.5, 0.215, 0.42, 0.215, 0, 360), _arc(0.5, 0.715, 0.5, 0.285, 0, 360)],
    "9": [[(1 - x, 1 - y) for x, y in stroke] for stroke in _SIX],
}


@cache
def plate_glyph(character: str) -> Image:
    """Ubuntu Mono, stretched so that the canvas is one character's pitch wide."""
    size = CANVAS * CAPITAL / _UBUNTU_CAPITAL
    canvas = Pillow.new("L", (round(size * _UBUNTU_ADVANCE), CANVAS))
    baseline = CANVAS * (1 + CAPITAL) / 2
    font = ImageFont.truetype(assets.FONT, size)
    ImageDraw.Draw(canvas).text((0, baseline), character, 255, font, anchor="ls")
    return np.asarray(canvas.resize((CANVAS, CANVAS), Pillow.Resampling.BILINEAR))


def stroke_glyph(strokes: list[Stroke], pen: int = 8) -> Image:
    """Plain strokes, as on a stall's number."""
    canvas = np.zeros((CANVAS, CANVAS), np.uint8)
    size = np.array([0.76, CAPITAL]) * CANVAS - (0, pen)
    lines = [
        np.rint((np.array(stroke) - 0.5) * size + CANVAS / 2).astype(np.int32) for stroke in strokes
    ]
    cv2.polylines(canvas, lines, False, (255,), pen, cv2.LINE_AA)
    return canvas
