"""Knowing where the robot is.

The count of marker lines says how far along the route it is, the road's edges say how it lies
across the road, and its own commands carry both from one sighting to the next.
"""

import math

from platepatrol.agents.scripted import course
from platepatrol.geometry import Point, Pose, wrap_angle
from platepatrol.perception.ground import Metres
from platepatrol.perception.road import Edge, fit_edge

DEBOUNCE = 0.25
"""Seconds without a marker line in view before the next one seen is taken to be new."""
MARKER_TOLERANCE = 0.2
"""Metres between where a line is seen and where it is due. The lines are 0.62 apart."""
LOOK_AHEAD = 0.2
"""Most of the edge in view belongs to the road that lies this far ahead."""
EDGE_TRUST = 0.7
"""The share of a measured error that is taken up in one frame, to ride out a poor fit."""


class Locator:
    def __init__(self) -> None:
        self.pose = course.START
        self.place = course.START_PLACE
        """Metres along the route."""
        self.lines_counted = 1  # the first lies under the camera at the start
        self.lines_missed = 0
        self.edges: list[Edge] = []
        self._last_line_time = -math.inf

    def travel(self, distance: float, turn: float) -> None:
        self._move_to(self.pose.advanced(distance, turn))

    def see_edges(self, left_points: Metres, right_points: Metres) -> None:
        """Take the distance and the angle to the road's edges, wherever they are straight."""
        road = next(
            line for begins, line in reversed(course.ROADS) if begins <= self.place + LOOK_AHEAD
        )
        along, offset = road.relative(self.pose.x, self.pose.y)
        heading = wrap_angle(self.pose.heading - road.heading)
        self.edges, estimates = [], []
        for points, side in ((left_points, course.HALF_ROAD), (right_points, -course.HALF_ROAD)):
            expected = Pose(*self.pose.relative(*road.point_at(along, side)), -heading)
            if edge := fit_edge(points, expected):
                self.edges.append(edge)
                estimates.append((len(edge.points) ** 2, side - edge.left, -edge.angle))
        if estimates:
            share = EDGE_TRUST / sum(weight for weight, _, _ in estimates)
            offset += share * sum(weight * (seen - offset) for weight, seen, _ in estimates)
            heading += share * sum(weight * (seen - heading) for weight, _, seen in estimates)
            self._move_to(Pose(*road.point_at(along, offset), road.heading + heading))

    def see_marker(self, sighting: Point | None, time: float) -> None:
        """Count a line that is new, and take the robot's place from it for as long as it shows."""
        # A line that went by unseen is counted all the same, so that the next one is not misnamed.
        while (
            self.lines_counted < len(course.MARKERS)
            and self.place > course.MARKERS[self.lines_counted][0] + MARKER_TOLERANCE
        ):
            self.lines_counted += 1
            self.lines_missed += 1
        if sighting is None:
            return
        is_new = time - self._last_line_time > DEBOUNCE
        index = min(
            self.lines_counted if is_new else self.lines_counted - 1, len(course.MARKERS) - 1
        )
        line = course.MARKERS[index][1]
        overshoot, _ = line.relative(*self.pose.point_at(*sighting))
        if abs(overshoot) < MARKER_TOLERANCE:
            self.lines_counted, self._last_line_time = index + 1, time
            x, y = Pose(self.pose.x, self.pose.y, line.heading).point_at(-overshoot)
            self._move_to(Pose(x, y, self.pose.heading))

    def _move_to(self, pose: Pose) -> None:
        self.pose = pose
        self.place = course.ROUTE.nearest(pose.x, pose.y, self.place - 0.3, self.place + 0.3)
