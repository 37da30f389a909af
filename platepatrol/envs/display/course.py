"""The whole course from the air, with marks and numbers on it."""

import math
from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from platepatrol.core.arrays import Colour, Image
from platepatrol.core.drawing import BACKGROUND, BRIGHT, text_width, write
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.core.tiles import TILE_SIZE, arrivals
from platepatrol.envs.venue import Venue
from platepatrol.envs.world.looks.vehicles import ROBOT_ORANGE, TRUCK_CREAM
from platepatrol.envs.world.track import WALL_HEIGHT, Track

_FAR_PIXELS = 10_000
_PREVIEW_SIDES = (900, 2400)
_PREVIEW_TILE = 170  # pixels


class AerialView:
    def __init__(self, track: Track, side: int) -> None:
        self._track = track
        reach = max(track.grid.half_size)
        lens = Intrinsics.from_field_of_view(side, side, math.radians(31))
        self.camera = Camera.looking_at(
            lens, (0.0, -2.0 * reach, 3.75 * reach), (0.0, -0.02 * reach, 0.0)
        )

    def pixels(self, points: Iterable[Point], height: float = 0.0) -> list[list[int]]:
        places = np.array([(x, y, height) for x, y in points]).reshape(-1, 3)
        # A point far off the course would overflow OpenCV's coordinates.
        pixels = np.nan_to_num(self.camera.project(places)).clip(-_FAR_PIXELS, _FAR_PIXELS)
        return list(np.rint(pixels).astype(int).tolist())

    def number_stalls(self, image: Image, colours: Mapping[int, Colour], size: int) -> None:
        stalls = self._track.stalls
        places = self.pixels([stall.car.point_at(0.17) for stall in stalls], 0.05)
        for stall, (x, y) in zip(stalls, places, strict=True):
            label = str(stall.number)
            cv2.circle(image, (x, y), round(0.68 * size), BACKGROUND, -1, cv2.LINE_AA)
            corner = x - text_width(label, size) / 2, y - size / 2
            write(image, label, corner, size, colours.get(stall.number, BRIGHT))

    def arrow(self, image: Image, tail: Pose, length: float, colour: Colour) -> None:
        ends = self.pixels([tail[:2], tail.point_at(length)])
        cv2.arrowedLine(image, ends[0], ends[1], colour, 5, cv2.LINE_AA, tipLength=0.35)


def preview(track: Track) -> Image:
    """With arrows for the start, for the trucks' ways, and for the way to drive up to each car."""
    side = int(np.clip(_PREVIEW_TILE * max(track.grid.columns, track.grid.rows), *_PREVIEW_SIDES))
    venue, view = Venue(track, "fast"), AerialView(track, 2 * side)
    state = venue.world.draw_state(np.random.default_rng(0))
    venue.stage.show_state(state)
    with venue.stage.with_robot():
        image = venue.renderer.colour(view.camera)
    view.arrow(image, track.start.advanced(0.1), 0.2, ROBOT_ORANGE)
    for cell, travel in (way for loop in track.truck_loops for way in arrivals(loop)):
        seam = track.grid.middle(cell, travel).advanced(-TILE_SIZE / 2)
        view.arrow(image, seam.advanced(-0.07), 0.14, TRUCK_CREAM)
    for stall in track.stalls:
        view.arrow(image, stall.car.advanced(-0.29), 0.12, (150, 170, 255))
    view.number_stalls(image, {}, 48)
    east, north = track.grid.half_size
    corners = [(x, y) for x in (-east, east) for y in (-north, north)]
    outline = np.array(view.pixels(corners) + view.pixels(corners, WALL_HEIGHT))
    (left, top), (right, bottom) = (outline.min(axis=0) - 30).clip(0), outline.max(axis=0) + 30
    image = image[top:bottom, left:right]
    return np.asarray(cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA), np.uint8)
