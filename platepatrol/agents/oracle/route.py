"""The oracle's way round any track: a lap, then on to each car that the lap did not pass."""

import math
from collections import deque
from collections.abc import Collection
from itertools import pairwise

from platepatrol.envs.world.tile import Side
from platepatrol.envs.world.track import Cell, Track, neighbour
from platepatrol.geometry import Pose, RoundedPath

CORNER_RADIUS = 0.3

Arrival = tuple[Cell, Side]
"""A tile, and the way that the robot is travelling as it enters."""


def plan_route(track: Track, start: Pose) -> RoundedPath:
    ring = track.outer_loop
    lap = [
        (to, next(s for s in Side if neighbour(at, s) == to))
        for at, to in pairwise([*ring, ring[0]])
    ]
    way = [(track.grid.cell_at(start.x, start.y), _side(start.heading))]
    way += _shortest_way(track, way[-1], lap)
    if way[-1] in lap:
        first = lap.index(way[-1])
        way += lap[first + 1 :] + lap[:first]
    panels = {
        (track.grid.cell_at(stall.car.x, stall.car.y), _side(stall.car.heading))
        for stall in track.stalls
    }
    while onward := _shortest_way(track, way[-1], panels - set(way)):
        way += onward
    behind = neighbour(way[0][0], way[0][1].turned(2))
    return RoundedPath(
        [track.grid.centre(cell) for cell in (behind, *(cell for cell, _ in way))], CORNER_RADIUS
    )


def _shortest_way(track: Track, start: Arrival, goals: Collection[Arrival]) -> list[Arrival]:
    """Without turning round. Empty if no goal can be reached."""
    ways: dict[Arrival, list[Arrival]] = {start: []}
    queue = deque([start])
    while queue:
        cell, travel = here = queue.popleft()
        for side in sorted(track.tiles[cell].exits - {travel.turned(2)}):
            there = neighbour(cell, side), side
            if there in goals:
                return [*ways[here], there]
            if there not in ways:
                ways[there] = [*ways[here], there]
                queue.append(there)
    return []


def _side(heading: float) -> Side:
    return Side(round(heading / (math.pi / 2)) % 4)
