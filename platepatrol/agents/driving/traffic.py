"""Finding traffic, signs and cones on the map, and timing a crosswalk between its pedestrians."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from platepatrol.agents.driving.driver import NO_LIMIT, Driver
from platepatrol.agents.driving.localisation import Localiser
from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Point, Pose
from platepatrol.perception.boxes import Detection
from platepatrol.perception.colours import JEANS, TRUCK_PAINT, to_hsv
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.obstacles import ObstacleFinder

if TYPE_CHECKING:
    from platepatrol.perception.detection.cnn import CnnDetector

PEDESTRIAN, TRUCK = "pedestrian", "truck"

STOP_BEFORE = 0.25
"""Metres before a crosswalk's middle at which to wait. Both kerbs are in plain view from there."""
OVERLAP = 0.1
"""Metres along the road, between centres, within which the robot and a pedestrian could touch."""
OUT_OF_THE_WAY = 0.14
"""Metres from the road's middle beyond which a pedestrian cannot be touched."""
SURELY_CROSSING = (0.17, 0.045)  # the kerbs are at 0.2
"""A pedestrian is crossing within these metres of the middle, less so much per metre of range."""
SLOWEST_WALK = 0.5  # m/s
SHORTEST_REST = 2.57
"""The least seconds that a pedestrian who has crossed takes to turn about and wait at the kerb."""
PASSING_SPEED = 0.6
"""The speed in m/s that the robot counts on over a crosswalk, whatever else may slow it."""
DESERTED_AFTER = 1.5
"""A crosswalk is taken for empty after this many seconds of watching it from close by."""

_CLOSE, _FARTHEST = 0.4, 3.0  # metres
_COLOURS = {PEDESTRIAN: JEANS, TRUCK: TRUCK_PAINT}
_LEAST_COLOURED = 0.05  # of a box


class Sighting(NamedTuple):
    """An object in the camera's frame, with its box in pixels."""

    label: str
    box: tuple[float, float, float, float]
    place: Point
    """The map position of the ground below it, in metres. Its bearing is surer than its range."""


class ObjectLocator:
    """Finds objects in the camera's frame, by colour or by the CNN, and puts them on the map."""

    def __init__(self, camera: GroundCamera, localiser: Localiser) -> None:
        self._camera, self._localiser = camera, localiser
        self._finder = ObstacleFinder(camera)

    def pedestrians_by_colour(self, image: Image, crosswalk: Pose) -> list[Sighting]:
        """Find pedestrians on a crosswalk, sooner and farther than the CNN, in clear weather."""
        corners = [crosswalk.point_at(a, b) for a in (-0.08, 0.08) for b in (-0.32, 0.32)]
        ahead, left = np.transpose([self._localiser.pose.relative(*corner) for corner in corners])
        x, y = self._camera.to_image(np.maximum(ahead, self._camera.ahead + 0.02), left)
        region = max(int(x.min()), 0), 0, max(int(x.max()), 0), int(y.max()) + 8
        found = self._finder.find_pedestrians(image, region)
        return [self._sighting(PEDESTRIAN, seen.box, seen.ahead) for seen in found]

    def truck_by_colour(self, image: Image) -> list[Sighting]:
        """Find the truck in clear weather, in a town that has only one."""
        seen = self._finder.find_truck(image)
        return [self._sighting(TRUCK, seen.box, seen.ahead)] if seen else []

    def detect(self, image: Image, *, is_clear: bool) -> list[Detection]:
        """Find everything that the CNN knows except parked cars, in any weather.

        It knows only the classic look. So in clear weather its traffic must have the right
        colours, and grey trucks are found by their tyres.
        """
        found = [d for d in self._detector.detect(image) if d.label != "car"]
        if not is_clear:
            return found
        grey = [Detection(seen.box, TRUCK, 1.0) for seen in self._finder.find_grey_trucks(image)]
        return [d for d in found if _has_its_colour(image, d)] + grey

    def locate(self, detections: list[Detection]) -> list[Sighting]:
        """Put detections on the map, taking the bottom of each box to be on the ground."""
        farthest_row = float(self._camera.to_image(_FARTHEST, 0)[1])
        feet = [self._camera.to_ground(0, max(d.box[3], farthest_row))[0] for d in detections]
        return [
            self._sighting(d.label, d.box, float(ahead))
            for d, ahead in zip(detections, feet, strict=True)
        ]

    def _sighting(
        self, label: str, box: tuple[float, float, float, float], ahead: float
    ) -> Sighting:
        camera, lens = self._camera, self._camera.intrinsics
        left = (ahead - camera.ahead) * (lens.width - box[0] - box[2]) / (2 * lens.focal_length)
        return Sighting(label, box, self._localiser.to_world(ahead, camera.left + left))

    @cached_property
    def _detector(self) -> "CnnDetector":
        from platepatrol.perception.detection.cnn import CnnDetector

        return CnnDetector()


def _has_its_colour(image: Image, found: Detection) -> bool:
    if found.label not in _COLOURS:
        return True
    x0, y0, x1, y1 = (max(round(side), 0) for side in found.box)
    patch = image[y0:y1, x0:x1]
    return bool(
        patch.size and _COLOURS[found.label].mask(to_hsv(patch)).mean() > 255 * _LEAST_COLOURED
    )


class PedestrianTracker:
    """Times one crosswalk, whose `middle` is a pose that faces along the road, either way."""

    def __init__(self, middle: Pose, half_view: float) -> None:
        self._middle, self._half_view = middle, half_view
        self._latest = -math.inf, 0.0  # time, and place across the road
        self._direction = 0
        self._on_road_at = self._crossed_at = self._clear_at = -math.inf
        self._watched_since = math.inf
        self._is_committed = False

    def update(self, viewpoint: Point, pedestrians: Iterable[Point], time: float) -> None:
        """Take in the pedestrians' map positions, as seen from `viewpoint` in this frame."""
        own_along, own_across = self._middle.relative(*viewpoint)
        # It has one pedestrian, whose box is likeliest to be the one on its middle.
        places = [self._middle.relative(*place) for place in pedestrians]
        for along, across in sorted(places, key=lambda place: abs(place[0])):
            bearing = math.atan2(abs(across - own_across), abs(along - own_along))
            if abs(along) > 0.04 + 0.3 * abs(own_along) or bearing > self._half_view:
                continue
            # A bearing is much surer than a range, and they walk along the crosswalk's middle.
            in_line = own_across + (across - own_across) * own_along / (own_along - along)
            if abs(own_along) < _CLOSE:  # where it is the robot's own place that is less sure
                in_line = across
            if abs(in_line) < 0.33:
                self._note(in_line, math.hypot(own_along, own_across), time)
                return

    def speed_limit(self, driver: Driver, place: float, time: float) -> float:
        """The speed limit in m/s for the crosswalk, whose middle is at `place` on the lane."""
        stop = place - STOP_BEFORE
        if driver.place < stop - 0.4:
            self._watched_since, self._is_committed = math.inf, False
        self._watched_since = min(self._watched_since, time)
        arrival = time + driver.seconds_to(place - OVERLAP, driver.motion.top_speed)
        leaving = time + driver.seconds_to(place + OVERLAP, max(driver.speed, PASSING_SPEED))
        is_safe = self._clear_at <= arrival and leaving <= self._crossed_at + SHORTEST_REST
        is_deserted = time - max(self._watched_since, self._latest[0]) > DESERTED_AFTER
        may_go = is_safe or is_deserted or self._is_committed
        self._is_committed = may_go and not driver.can_stop_by(place - OVERLAP - 0.1)
        return NO_LIMIT if may_go or driver.place > place - OVERLAP else driver.speed_to_reach(stop)

    def _note(self, across: float, distance: float, time: float) -> None:
        if abs(across) < SURELY_CROSSING[0] - SURELY_CROSSING[1] * distance:
            if time - self._on_road_at > 1:  # a new crossing
                self._direction = 0
            elif time - self._on_road_at < 0.3:  # one box alone is too little to drive on
                self._crossed_at = time
            then, was_at = self._latest
            if time - then < 0.3 and abs(across - was_at) > 0.025:
                self._direction = self._direction or (1 if across > was_at else -1)
            to_go = OUT_OF_THE_WAY - (across * self._direction or -abs(across))
            self._on_road_at, self._clear_at = time, time + (to_go + 0.02 * distance) / SLOWEST_WALK
        elif abs(across) > OUT_OF_THE_WAY + 0.02 * distance:
            self._clear_at = min(self._clear_at, time)
        self._latest = time, across
