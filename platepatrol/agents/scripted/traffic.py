"""Giving way. Each watch turns what it sees into the place, along the route, not to pass."""

import math

from platepatrol.agents.scripted import course
from platepatrol.geometry import Point, Pose

CLEAR = math.inf

STOP_LINE = 0.28
"""Before a crosswalk's middle, which puts the robot's nose at the red bar."""
WATCHING_DISTANCE = 1.3
KERB = 0.185
"""From the road's middle. The kerbs are 0.20 and 0.24 away."""
WALKING = 0.15
"""Nearer the middle than this, a pedestrian is surely crossing."""
TIME_TO_SET_OFF = 1.5
"""Seconds after a crossing. Turning about and waiting take 2.57 at least, and passing takes 0.7."""
DESERTED_AFTER = 1.0
"""Seconds without a sighting, at the bar, from where both kerbs are in plain view."""

DANGER_BEFORE_JUNCTION = 1.15
DANGER_AFTER_JUNCTION = 0.2
"""The part of the truck's loop, in metres, from which it could hit a robot that pulls out."""
LOOKS_BEFORE_PULLING_OUT = 2
FOLLOWING_GAP = 0.3
TRUCK_MEMORY = 0.5
"""Seconds for which a truck that slips behind a tree is taken to be where it was."""


class CrosswalkWatch:
    """A pedestrian who has just crossed stays at the kerb for a while. That is the time to go."""

    def __init__(self, place: float) -> None:
        self._place = place
        self._middle = course.ROUTE.pose_at(place)
        self._last_crossing = -math.inf
        self._last_seen = -math.inf
        self._at_kerb = False
        self._committed = False

    def is_near(self, place: float) -> bool:
        return not self._committed and self._place - place < WATCHING_DISTANCE

    def update(self, robot: Pose, pedestrians: list[Point], time: float) -> None:
        camera_along, camera_across = self._middle.relative(*robot.point_at(0.07))
        for x, y in pedestrians:
            along, across = self._middle.relative(x, y)
            if abs(along) < -0.35 * camera_along:
                # A bearing is much surer than a range, and they walk along the crosswalk's middle.
                across = camera_across + (across - camera_across) * camera_along / (
                    camera_along - along
                )
                self._last_seen = time
                self._at_kerb = abs(across) > KERB
                if abs(across) < WALKING:
                    self._last_crossing = time

    def limit(self, place: float, speed: float, time: float) -> float:
        stop = self._place - STOP_LINE
        arrival = time + max(stop - place, 0.0) / max(speed, 0.5)
        safe = self._at_kerb and arrival - self._last_crossing < TIME_TO_SET_OFF
        deserted = time - self._last_seen > DESERTED_AFTER
        self._committed |= (safe or deserted) and place > stop - 0.05
        return CLEAR if safe or self._committed else stop


class TruckWatch:
    """Waits in the connector for a gap, then follows at a distance."""

    def __init__(self) -> None:
        self._truck: Point | None = None
        self._seen_at = -math.inf
        self._clear_looks = 0
        self.has_pulled_out = False

    def is_near(self, place: float) -> bool:
        return place > course.GIVE_WAY - 0.5

    def update(self, truck: Point | None, place: float, time: float) -> None:
        if truck:
            self._truck, self._seen_at = truck, time
        elif time - self._seen_at > TRUCK_MEMORY:
            self._truck = None
        # Out of sight means out of the way only once the robot faces the junction.
        facing_junction = place > course.GIVE_WAY - 0.08
        clear = not _threatens_junction(*self._truck) if self._truck else facing_junction
        self._clear_looks = self._clear_looks + 1 if clear else 0
        self.has_pulled_out |= facing_junction and self._clear_looks >= LOOKS_BEFORE_PULLING_OUT

    def limit(self, place: float) -> float:
        if not self.has_pulled_out:
            return CLEAR if self._clear_looks >= LOOKS_BEFORE_PULLING_OUT else course.GIVE_WAY
        if self._truck is None:
            return CLEAR
        ahead = course.ROUTE.nearest(*self._truck, place, place + 1.0)
        on_route = math.dist(course.ROUTE.pose_at(ahead)[:2], self._truck) < 0.2
        return ahead - FOLLOWING_GAP if on_route else CLEAR


def _threatens_junction(x: float, y: float) -> bool:
    """The truck comes down the inner loop's east side, then west past the junction."""
    to_junction = x + (y + course.INNER)
    on_south_side = y < -abs(x)
    if on_south_side:
        return x > -DANGER_AFTER_JUNCTION
    return x > abs(y) and to_junction < DANGER_BEFORE_JUNCTION
