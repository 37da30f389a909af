"""What the snapshot window shows: the view, the pictures so far, and the last one's verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.drawing import (
    BACKGROUND,
    BAD,
    BRIGHT,
    CARD,
    DIM,
    GOOD,
    Area,
    text_width,
    write,
    write_up_to,
)

SIZE = (1280, 764)

_VIEW = Area(12, 12, 640, 480)
_SUBJECT = Area(12, 500, 640, 36)
_COUNTS = Area(12, 544, 640, 136)
_MESSAGE = Area(12, 688, 640, 36)
_VERDICT = Area(664, 12, 604, 164)
_PANELS = {
    name: Area(664 + 306 * (n % 2), 184 + 232 * (n // 2), 298, 224)
    for n, name in enumerate(("original", "grey", "smoothed", "edges"))
}
_REASONS = Area(664, 648, 604, 76)
_KEYS = (
    "W A S D: walk   Arrows: look   Space: take a picture   Tab: split   U: undo   "
    "N: new world   Esc: close"
)
_ACCENT = (255, 160, 70)
_MOST_BARS = 4

Counts = Mapping[str, Mapping[str, int]]
"""The number of pictures taken, by split and then by label."""


class Shot(NamedTuple):
    """The last picture taken, and the fields of the classifier's verdict on it."""

    stages: Mapping[str, Image]
    truth: str
    label: str | None
    probabilities: Mapping[str, float]
    reasons: Sequence[tuple[str, float]]


def draw_screen(
    view: Image, label: str, doubt: str, counts: Counts, split: str, shot: Shot | None, message: str
) -> Image:
    """Draw the window. `label` is the subject in view; if it is empty, `doubt` says why."""
    screen = np.full((SIZE[1], SIZE[0], 3), BACKGROUND, np.uint8)
    for area in (_SUBJECT, _COUNTS, _MESSAGE, _VERDICT, _REASONS, *_PANELS.values()):
        area.of(screen)[:] = CARD
    _VIEW.paste(view, screen)
    subject = f"Subject: {label}" if label else f"No clear subject: {doubt}"
    write(_SUBJECT.of(screen), subject, (12, 8), 18, GOOD if label else _ACCENT)
    _draw_counts(_COUNTS.of(screen), counts, split)
    write(_MESSAGE.of(screen), message, (12, 8), 18, BRIGHT)
    write(screen, _KEYS, (12, 735), 18, DIM)
    if shot:
        _draw_shot(screen, shot)
    else:
        write(_VERDICT.of(screen), "Press Space to take a picture.", (16, 68), 24, DIM)
    for name, area in _PANELS.items():
        area.of(screen)[:24, : text_width(name, 16) + 16] = BACKGROUND
        write(area.of(screen), name, (8, 3), 16, BRIGHT)
    return screen


def _draw_counts(card: Image, counts: Counts, present: str) -> None:
    for column, label in enumerate(counts[present]):
        write_up_to(card, label, (290 + 110 * column, 12), 18, DIM)
    for row, (split, numbers) in enumerate(counts.items()):
        colour, top = _ACCENT if split == present else DIM, 42 + 28 * row
        write(card, f"{'>' if split == present else ' '} {split}", (12, top), 20, colour)
        for column, number in enumerate(numbers.values()):
            write_up_to(card, str(number), (290 + 110 * column, top), 20, colour)


def _draw_shot(screen: Image, shot: Shot) -> None:
    for name, area in _PANELS.items():
        area.paste(shot.stages[name], screen)
    card = _VERDICT.of(screen)
    is_right = (shot.label or "").casefold() == shot.truth.casefold()
    write(card, "THE CLASSIFIER SAYS", (16, 14), 18, DIM)
    colour, note = (GOOD, "Right") if is_right else (BAD, f"It is {shot.truth}")
    if shot.label and not shot.truth:
        colour, note = BRIGHT, "No clear subject"
    write(card, shot.label or "No subject", (14, 48), 44, colour)
    write(card, note, (16, 116), 20, DIM)
    likeliest = sorted(shot.probabilities, key=lambda label: -shot.probabilities[label])
    for row, label in enumerate(sorted(likeliest[:_MOST_BARS])):
        top, chance = 18 + 34 * row, shot.probabilities[label]
        write_up_to(card, label[:10], (350, top + 2), 18, BRIGHT)
        card[top : top + 22, 360:530] = BACKGROUND
        card[top : top + 22, 360 : 360 + round(170 * chance)] = _ACCENT
        write(card, f"{chance:4.0%}", (544, top + 2), 18, BRIGHT)
    for row, (reason, odds) in enumerate(shot.reasons[:3]):
        write(_REASONS.of(screen), f"x{odds:<4.0f}{reason}", (10, 8 + 21 * row), 14, BRIGHT)
