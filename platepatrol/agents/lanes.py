"""Lanes: the shortest chain of tiles to a goal, the line along it, and steering by that line."""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise

from platepatrol.core.geometry import Point, Pose, RoundedPath, wrap_angle
from platepatrol.core.tiles import TILE_SIZE, Arrival

CORNER_RADIUS = 0.3
"""The lane's radius at a bend, in metres: as wide as the cut corners allow."""
TURN_SPENT = 0.6
"""The fraction of a robot's fastest turn that a bend may take. The rest is for correcting."""
SWERVE = 0.062
"""Metres away from a cone. It clears one by 3 cm, with a wheel as far inside the road."""
# The gains are per metre driven, so they suit every speed. Near critical damping.
PROPORTIONAL_GAIN = 36.0
DERIVATIVE_GAIN = 10.0
LEAD = 0.35
"""Frames by which the robot lags a change of turn rate, and so by which it begins each early."""

_SWERVE_LENGTH = 0.28  # each way, which leaves room for a corner on the next tile


def lane_through(centres: Sequence[Point], cones: Iterable[Point]) -> RoundedPath:
    """The lane through the centres of tiles in a row, and round any cones on them."""
    cones, waypoints = list(cones), [centres[0]]
    for (x0, y0), centre in pairwise(centres):
        road = Pose(*centre, math.atan2(centre[1] - y0, centre[0] - x0))
        if cone := next((c for c in cones if math.dist(c, centre) < TILE_SIZE / 4), None):
            away = -math.copysign(SWERVE, road.relative(*cone)[1])
            waypoints += [road.point_at(n * _SWERVE_LENGTH, 0.0 if n else away) for n in (-1, 0, 1)]
        else:
            waypoints.append(centre)
    return RoundedPath(waypoints, CORNER_RADIUS)


def seams_along(lane: RoundedPath, centres: Sequence[Point]) -> list[float]:
    """The places along a lane at which it enters each tile after the first."""
    places = [-TILE_SIZE / 2]
    for (x0, y0), (x1, y1) in pairwise(centres):
        search = max(places[-1], 0.0), places[-1] + 1.2 * TILE_SIZE
        places.append(lane.nearest((x0 + x1) / 2, (y0 + y1) / 2, *search))
    return places[1:]


def shortest_way(
    start: Arrival,
    goals: Collection[Arrival],
    ways_on: Callable[[Arrival], Iterable[Arrival]],
    cost: Callable[[Arrival, Arrival], float] = lambda before, after: 1.0,
) -> list[Arrival]:
    """The arrivals after `start`, up to the cheapest goal. Empty if none can be reached."""
    queue: list[tuple[float, list[Arrival]]] = [(0.0, [start])]
    done = set()
    while queue:
        spent, way = heapq.heappop(queue)
        if len(way) > 1 and way[-1] in goals:
            return way[1:]
        if way[-1] not in done:
            done.add(way[-1])
            for onward in ways_on(way[-1]):
                heapq.heappush(queue, (spent + cost(way[-1], onward), [*way, onward]))
    return []


def turn_rate(
    lane: RoundedPath, place: float, pose: Pose, speed: float, frame_time: float, lead: float = LEAD
) -> float:
    """The turn rate in rad/s that keeps to a lane: PD control, with its curvature fed forward."""
    wanted = lane.pose_at(place)
    _, offset = wanted.relative(pose.x, pose.y)
    heading_error = math.sin(pose.heading - wanted.heading)
    step = max(speed * frame_time, 0.01)
    first, last = (lane.pose_at(place + (lead + n) * step).heading for n in (0, 1))
    bend = wrap_angle(last - first) / step
    return speed * (bend - PROPORTIONAL_GAIN * offset - DERIVATIVE_GAIN * heading_error)
