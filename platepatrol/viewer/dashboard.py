"""One picture of an episode: the camera, the whole course, a view from behind, and the score."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from platepatrol.core.arrays import Colour, Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.drawing import (
    BACKGROUND,
    BAD,
    BRIGHT,
    CARD,
    DIM,
    GOOD,
    ORANGE,
    Area,
    text_width,
    write,
    write_up_to,
)
from platepatrol.core.geometry import Point, Pose, Vector
from platepatrol.core.optics import Camera, Intrinsics

MOST_CARDS = 8
SIZE = (1280, 720)
_CAMERA_AREA = Area(12, 12, 848, 477)
_COURSE_AREA = Area(872, 12, 396, 396)
_CHASE_AREA = Area(872, 420, 396, 288)
_SCORE_AREA = Area(12, 501, 212, 207)
_CARDS_AREA = Area(236, 501, 624, 136)
_EVENTS_AREA = Area(236, 645, 624, 63)

_FAR_PIXELS = 10_000
_OVERSAMPLING = 2
_CHASED_SIZE = 0.13  # metres; the view from behind stands farther back from a larger robot
_CHASE_LAG = 6
"""The view from behind takes the mean heading of so many frames, and so swings smoothly."""


class Card(NamedTuple):
    """One figure under the camera's picture, such as a stall's plate."""

    title: str
    text: str
    colour: Colour = BRIGHT
    note: str = ""


class Scorecard(NamedTuple):
    """The words and the marks of one frame's dashboard."""

    score: str
    out_of: str = ""
    colour: Colour = BRIGHT
    rows: Sequence[Card] = ()
    """Up to two lines under the score and the time."""
    cards: Sequence[Card] = ()
    events: Sequence[tuple[float, int, str]] = ()
    """The time, the points and the text of the latest two events."""
    crosses: Sequence[Point] = ()
    """Where on the course the penalties were."""
    badges: Sequence[tuple[Point, str, Colour]] = ()
    """Short labels on the course, such as the stalls' numbers."""
    time: float | None = None
    """The seconds to show, if they are not those since the first frame."""


class AerialView:
    """A square picture of a course that reaches `half_size` metres east and north."""

    def __init__(self, half_size: Point, side: int) -> None:
        reach = max(half_size)
        lens = Intrinsics.from_field_of_view(side, side, math.radians(31))
        eye, target = (0.0, -2.0 * reach, 3.75 * reach), (0.0, -0.02 * reach, 0.0)
        self.camera = Camera.looking_at(lens, eye, target)

    def pixels(self, points: Iterable[Point], height: float = 0.0) -> list[list[int]]:
        """Where in the picture some points at one height are."""
        places = np.array([(x, y, height) for x, y in points]).reshape(-1, 3)
        # A point far off the course would overflow OpenCV's coordinates.
        pixels = np.nan_to_num(self.camera.project(places)).clip(-_FAR_PIXELS, _FAR_PIXELS)
        return list(np.rint(pixels).astype(int).tolist())

    def add_badges(
        self, image: Image, badges: Sequence[tuple[Point, str, Colour]], size: int
    ) -> None:
        """Write short labels on dark discs, in letters so many pixels high."""
        places = self.pixels([place for place, _, _ in badges], 0.05)
        for (_, label, colour), (x, y) in zip(badges, places, strict=True):
            cv2.circle(image, (x, y), round(0.68 * size), BACKGROUND, -1, cv2.LINE_AA)
            corner = x - text_width(label, size) / 2, y - size / 2
            write(image, label, corner, size, colour)

    def arrow(self, image: Image, tail: Pose, length: float, colour: Colour) -> None:
        ends = self.pixels([tail[:2], tail.point_at(length)])
        cv2.arrowedLine(image, ends[0], ends[1], colour, 5, cv2.LINE_AA, tipLength=0.35)


class Course(Protocol):
    """A world that can be looked at from outside."""

    @property
    def half_size(self) -> Point: ...

    @property
    def robot_size(self) -> Vector: ...

    def view_from_outside(self, camera: Camera) -> Image: ...


def draw_dashboard(
    camera_image: Image, card: Scorecard, trail: Sequence[Sequence[float]], course: Course
) -> Image:
    """The dashboard of one frame. `trail` is the robot's x, y and heading in every frame so far."""
    picture = _blank(len(card.cards)).copy()
    _CAMERA_AREA.paste(camera_image, picture)
    _COURSE_AREA.paste(_course_view(course, card, trail), picture)
    _CHASE_AREA.paste(_chase_view(course, trail), picture)
    time = (len(trail) - 1) / FRAME_RATE if card.time is None else card.time
    _draw_score(_SCORE_AREA.of(picture), card, time)
    for area, each in zip(_card_areas(picture), card.cards, strict=False):
        write(area, each.title, (12, 7), 18, DIM)
        write(area, each.text, (12, 27), 32, each.colour)
        if each.note:
            write_up_to(area, each.note, (area.shape[1] - 12, 7), 18, each.colour)
    _draw_events(_EVENTS_AREA.of(picture), card)
    return picture


@cache
def _blank(cards: int) -> Image:
    blank = np.full((SIZE[1], SIZE[0], 3), BACKGROUND, np.uint8)
    for area in (_SCORE_AREA.of(blank), _EVENTS_AREA.of(blank), *_card_areas(blank)[:cards]):
        area[:] = CARD
    return blank


def _course_view(course: Course, card: Scorecard, trail: Sequence[Sequence[float]]) -> Image:
    aerial = AerialView(course.half_size, _COURSE_AREA.width * _OVERSAMPLING)
    image = course.view_from_outside(aerial.camera)
    path = aerial.pixels((x, y) for x, y, _ in trail)
    cv2.polylines(image, [np.array(path, np.int32)], False, ORANGE, 3, cv2.LINE_AA)
    cv2.circle(image, path[-1], 30, BRIGHT, 2, cv2.LINE_AA)
    for place in aerial.pixels(card.crosses):
        cv2.drawMarker(image, place, (255, 40, 40), cv2.MARKER_TILTED_CROSS, 20, 5, cv2.LINE_AA)
    aerial.add_badges(image, card.badges, 28 if len(card.badges) < 20 else 20)
    return image


def _chase_view(course: Course, trail: Sequence[Sequence[float]]) -> Image:
    heading = np.angle(sum(np.exp(1j * pose[2]) for pose in trail[-_CHASE_LAG:]))
    behind = Pose(trail[-1][0], trail[-1][1], float(heading))
    scale = max(max(course.robot_size) / _CHASED_SIZE, 1.0)
    eye = *behind.point_at(-0.33 * scale, -0.07 * scale), 0.25 * scale
    target = *behind.point_at(0.2 * scale), 0.03 * scale
    size = _CHASE_AREA.width * _OVERSAMPLING, _CHASE_AREA.height * _OVERSAMPLING
    lens = Intrinsics.from_field_of_view(*size, math.radians(68))
    return course.view_from_outside(Camera.looking_at(lens, eye, target))


def camera_area(camera_size: tuple[int, int]) -> Area:
    """Where in the dashboard a camera's frame is shown."""
    return _CAMERA_AREA.fitted(*camera_size)


def _draw_score(area: Image, card: Scorecard, time: float) -> None:
    write(area, "SCORE", (16, 12), 18, DIM)
    write(area, card.score, (14, 32), 64, card.colour)
    write(area, card.out_of, (18 + text_width(card.score, 64), 59), 32, DIM)
    for row, line in enumerate([Card("Time", f"{time:.1f} s"), *card.rows]):
        write(area, line.title, (16, 114 + 28 * row), 20, DIM)
        write_up_to(area, line.text, (area.shape[1] - 16, 114 + 28 * row), 20, line.colour)


def _card_areas(picture: Image) -> list[Image]:
    area, gap, columns = _CARDS_AREA.of(picture), 8, MOST_CARDS // 2
    width, height = (area.shape[1] + gap) // columns, (area.shape[0] + gap) // 2
    return [
        Area(column * width, row * height, width - gap, height - gap).of(area)
        for row in range(2)
        for column in range(columns)
    ]


def _draw_events(area: Image, card: Scorecard) -> None:
    for row, (time, points, text) in enumerate(card.events):
        colour = GOOD if points > 0 else BAD if points < 0 else BRIGHT
        change = f"{points:+}" if points else ""
        write(area, f"{time:5.1f} s", (12, 9 + 25 * row), 18, DIM)
        write(area, f"{change:>3}  {text}", (88, 9 + 25 * row), 18, colour)
