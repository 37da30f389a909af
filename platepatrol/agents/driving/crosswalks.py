"""Timing a crosswalk. A pedestrian who has just crossed stays at the kerb for a while."""

import math
from collections.abc import Iterable

from platepatrol.agents.driving.driver import NO_LIMIT, Driver
from platepatrol.core.geometry import Point, Pose

STOP_BEFORE = 0.25
"""The crosswalk's middle. From here both kerbs are in plain view."""
OVERLAP = 0.1
"""Along the road, from the robot's centre to the pedestrian's, within which they could touch."""
OUT_OF_THE_WAY = 0.14
"""The same across the road."""
SURELY_CROSSING = (0.17, 0.045)
"""Nearer than this to the road's middle, less so much for each metre of distance. Kerbs are 0.2."""
SLOWEST_WALK = 0.5
SHORTEST_REST = 2.57
"""Seconds to turn about and to wait."""
PASSING_SPEED = 0.6
"""What the robot counts on, whatever else may slow it."""
DESERTED_AFTER = 1.5
"""Seconds without a sighting, from close by."""

_WIDEST_ANGLE = math.radians(62)
_CLOSE = 0.4


class CrosswalkWatch:
    def __init__(self, middle: Pose) -> None:
        """`middle` faces along the road, either way."""
        self._middle = middle
        self._latest = -math.inf, 0.0  # time, and place across the road
        self._direction = 0
        self._crossed_at = self._clear_at = -math.inf
        self._watched_since = math.inf
        self._is_committed = False

    def see(self, eye: Point, pedestrians: Iterable[Point], time: float) -> None:
        eye_along, eye_across = self._middle.relative(*eye)
        for place in pedestrians:
            along, across = self._middle.relative(*place)
            bearing = math.atan2(abs(across - eye_across), abs(along - eye_along))
            if abs(along) > 0.04 + 0.3 * abs(eye_along) or bearing > _WIDEST_ANGLE:
                continue
            # A bearing is much surer than a range, and they walk along the crosswalk's middle.
            in_line = eye_across + (across - eye_across) * eye_along / (eye_along - along)
            if abs(eye_along) < _CLOSE:  # where it is the robot's own place that is less sure
                in_line = across
            if abs(in_line) < 0.33:
                self._note(in_line, math.hypot(eye_along, eye_across), time)

    def speed_limit(self, driver: Driver, place: float, time: float) -> float:
        """`place` is where the driver's lane passes the middle."""
        stop = place - STOP_BEFORE
        if driver.place < stop - 0.4:
            self._watched_since, self._is_committed = math.inf, False
        self._watched_since = min(self._watched_since, time)
        arrival = time + driver.seconds_to(place - OVERLAP, driver.pace.top_speed)
        leaving = time + driver.seconds_to(place + OVERLAP, max(driver.speed, PASSING_SPEED))
        is_safe = self._clear_at <= arrival and leaving <= self._crossed_at + SHORTEST_REST
        is_deserted = time - max(self._watched_since, self._latest[0]) > DESERTED_AFTER
        may_go = is_safe or is_deserted or self._is_committed
        self._is_committed = may_go and not driver.can_stop_by(place - OVERLAP - 0.1)
        return NO_LIMIT if may_go or driver.place > place - OVERLAP else driver.speed_to_reach(stop)

    def _note(self, across: float, distance: float, time: float) -> None:
        if abs(across) < SURELY_CROSSING[0] - SURELY_CROSSING[1] * distance:
            if time - self._crossed_at > 1:  # a new crossing
                self._direction = 0
            then, was_at = self._latest
            if time - then < 0.3 and abs(across - was_at) > 0.025:
                self._direction = self._direction or (1 if across > was_at else -1)
            to_go = OUT_OF_THE_WAY - (across * self._direction or -abs(across))
            self._crossed_at, self._clear_at = time, time + (to_go + 0.02 * distance) / SLOWEST_WALK
        elif abs(across) > OUT_OF_THE_WAY + 0.02 * distance:
            self._clear_at = min(self._clear_at, time)
        self._latest = time, across
