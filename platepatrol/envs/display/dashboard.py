"""One picture of an episode: the camera, the whole course, a view from behind, and the score."""

import math
from collections.abc import Sequence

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
    Area,
    text_width,
    write,
    write_up_to,
)
from platepatrol.core.geometry import Pose
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.display.course import AerialView
from platepatrol.envs.engine.render.renderers import make_renderer
from platepatrol.envs.scoresheet import Scoresheet, StallScore
from platepatrol.envs.world.looks.vehicles import ROBOT_ORANGE
from platepatrol.envs.world.stage import Stage
from platepatrol.envs.world.track import Track

SIZE = (1280, 720)
_CAMERA_AREA = Area(12, 12, 848, 477)
_COURSE_AREA = Area(872, 12, 396, 396)
_CHASE_AREA = Area(872, 420, 396, 288)
_SCORE_AREA = Area(12, 501, 212, 207)
_STALLS_AREA = Area(236, 501, 624, 136)
_EVENTS_AREA = Area(236, 645, 624, 63)

_STALL_CARDS = 8
_OVERSAMPLING = 2
_CHASE_LAG = 6
"""The view from behind takes the mean heading of so many frames, and so swings smoothly."""


class Dashboard:
    """Draws the scene as it stands, so show the moment on the stage first."""

    def __init__(self, track: Track, stage: Stage) -> None:
        self._stage = stage
        self._renderer = make_renderer("fast", stage.scene)
        self._aerial = AerialView(track, _COURSE_AREA.width * _OVERSAMPLING)
        self._blank = np.full((SIZE[1], SIZE[0], 3), BACKGROUND, np.uint8)
        _SCORE_AREA.of(self._blank)[:] = _EVENTS_AREA.of(self._blank)[:] = CARD
        for card in _stall_cards(_STALLS_AREA.of(self._blank))[: len(track.stalls)]:
            card[:] = CARD

    def draw(self, camera_image: Image, sheet: Scoresheet, trail: Sequence[Pose]) -> Image:
        """`trail` is the robot's pose in every frame so far."""
        picture = self._blank.copy()
        _CAMERA_AREA.paste(camera_image, picture)
        with self._stage.with_robot():
            _COURSE_AREA.paste(self._course_view(sheet, trail), picture)
            _CHASE_AREA.paste(self._chase_view(trail), picture)
        _draw_score(_SCORE_AREA.of(picture), sheet, (len(trail) - 1) / FRAME_RATE)
        _draw_stalls(_STALLS_AREA.of(picture), _stalls_to_show(sheet))
        _draw_events(_EVENTS_AREA.of(picture), sheet)
        return picture

    def _course_view(self, sheet: Scoresheet, trail: Sequence[Pose]) -> Image:
        """With the robot's path and penalties, and the stalls' numbers."""
        image, pixels = self._renderer.colour(self._aerial.camera), self._aerial.pixels
        path = pixels([pose[:2] for pose in trail])
        cv2.polylines(image, [np.array(path, np.int32)], False, ROBOT_ORANGE, 3, cv2.LINE_AA)
        cv2.circle(image, path[-1], 30, BRIGHT, 2, cv2.LINE_AA)
        for place in pixels([(event.x, event.y) for event in sheet.penalties]):
            cv2.drawMarker(image, place, (255, 40, 40), cv2.MARKER_TILTED_CROSS, 20, 5, cv2.LINE_AA)
        colours = {number: _verdict_colour(stall) for number, stall in sheet.stalls.items()}
        self._aerial.number_stalls(image, colours, 28 if len(colours) < 20 else 20)
        return image

    def _chase_view(self, trail: Sequence[Pose]) -> Image:
        heading = np.angle(sum(np.exp(1j * pose.heading) for pose in trail[-_CHASE_LAG:]))
        behind = Pose(trail[-1].x, trail[-1].y, float(heading))
        eye, target = (*behind.point_at(-0.33, -0.07), 0.25), (*behind.point_at(0.2), 0.03)
        return self._renderer.colour(Camera.looking_at(_lens(_CHASE_AREA, 68), eye, target))


def _lens(area: Area, degrees: float) -> Intrinsics:
    size = area.width * _OVERSAMPLING, area.height * _OVERSAMPLING
    return Intrinsics.from_field_of_view(*size, math.radians(degrees))


def camera_area(camera_size: tuple[int, int]) -> Area:
    """Where a camera's frame is shown."""
    return _CAMERA_AREA.fitted(*camera_size)


def _draw_score(card: Image, sheet: Scoresheet, time: float) -> None:
    score = str(sheet.score)
    write(card, "SCORE", (16, 12), 18, DIM)
    write(card, score, (14, 32), 64, GOOD if sheet.score == sheet.max_score else BRIGHT)
    write(card, f"/{sheet.max_score}", (18 + text_width(score, 64), 59), 32, DIM)
    lost = sum(event.points for event in sheet.penalties)
    rows = (
        ("Time", f"{time:.1f} s", BRIGHT),
        ("Lap", "done" if sheet.lap_done else "not yet", GOOD if sheet.lap_done else DIM),
        ("Penalties", str(lost or "none"), BAD if lost else DIM),
    )
    for row, (name, value, colour) in enumerate(rows):
        write(card, name, (16, 114 + 28 * row), 20, DIM)
        write_up_to(card, value, (card.shape[1] - 16, 114 + 28 * row), 20, colour)


def _stalls_to_show(sheet: Scoresheet) -> list[StallScore]:
    """If they do not all fit: the latest to be reported, and then those still to come."""
    if len(sheet.stalls) <= _STALL_CARDS:
        return list(sheet.stalls.values())
    reported = list(dict.fromkeys(event.report[0] for event in sheet.events if event.report))
    numbers = reported[-_STALL_CARDS:] + [n for n in sheet.stalls if n not in reported]
    return [sheet.stalls[number] for number in numbers[:_STALL_CARDS]]


def _stall_cards(area: Image) -> list[Image]:
    gap, columns = 8, _STALL_CARDS // 2
    width, height = (area.shape[1] + gap) // columns, (area.shape[0] + gap) // 2
    return [
        Area(column * width, row * height, width - gap, height - gap).of(area)
        for row in range(2)
        for column in range(columns)
    ]


def _draw_stalls(area: Image, stalls: list[StallScore]) -> None:
    for card, stall in zip(_stall_cards(area), stalls, strict=False):
        write(card, f"P{stall.stall}", (12, 7), 18, DIM)
        colour = _verdict_colour(stall) if stall.guess else DIM
        write(card, stall.guess or "----", (12, 27), 32, colour)
        if stall.guess:
            fault = "too early" if stall.guess == stall.truth else f"is {stall.truth}"
            note = f"+{stall.points}" if stall.points else fault
            write_up_to(card, note, (card.shape[1] - 12, 7), 18, colour)


def _draw_events(card: Image, sheet: Scoresheet) -> None:
    for row, event in enumerate(sheet.events[-2:]):
        colour = GOOD if event.points > 0 else BAD if event.points < 0 else BRIGHT
        points = f"{event.points:+}" if event.points else ""
        write(card, f"{event.time:5.1f} s", (12, 9 + 25 * row), 18, DIM)
        write(card, f"{points:>3}  {event.text}", (88, 9 + 25 * row), 18, colour)


def _verdict_colour(stall: StallScore) -> Colour:
    return GOOD if stall.points else BAD if stall.guess else BRIGHT
