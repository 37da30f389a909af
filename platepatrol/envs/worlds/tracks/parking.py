"""Where cars can be parked, so that a robot can drive up to each of them from behind."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import (
    BAY_DEPTH,
    BAY_LENGTH,
    ROAD_WIDTH,
    Arrival,
    Cell,
    Side,
    arrivals,
    neighbour,
)
from platepatrol.envs.worlds.props.vehicles import CAR_SIZE
from platepatrol.envs.worlds.tracks.track import Stall, Track

OUTER_POINTS, INNER_POINTS = 6, 8
CAR_OFFSET = 0.21
"""From the middle of the road."""


def first_arrival(track: Track) -> Arrival:
    side = Side.nearest(track.start.heading)
    return neighbour(track.grid.cell_at(*track.start[:2]), side), side


def open_ways(track: Track) -> set[Arrival]:
    """The arrivals that can be reached from the start, and that lead back to the lap."""
    onward = _reachable([first_arrival(track)], track.ways_on)
    lap = onward & {*arrivals(track.outer_loop)} or onward & {*arrivals(track.outer_loop[::-1])}
    ways_back = defaultdict(list)
    for way in onward:
        for following in track.ways_on(way):
            ways_back[following].append(way)
    return _reachable(lap, ways_back.__getitem__) & _reachable(lap, track.ways_on)


def parking_places(track: Track, cell: Cell, ways: set[Arrival]) -> list[Pose]:
    """The cars that could stand on a tile. The first is nearest to the middle of the town."""
    tile, centre = track.tiles[cell], track.grid.centre(cell)
    travels = [s for s in Side if (cell, s) in ways and {s, s.turned(2)} <= tile.exits]
    lap = arrivals(track.outer_loop)
    cars = [
        Pose(*Pose(*centre, travel.heading).point_at(0.0, turn * CAR_OFFSET), travel.heading)
        for travel in [travel for travel in travels if (cell, travel) in lap] or travels
        for turn in (-1, 1)
        if travel.turned(turn) not in tile.exits
    ]
    return sorted(cars, key=lambda car: round(car.x**2 + car.y**2, 6))


def points_for(track: Track, car: Pose) -> int:
    return OUTER_POINTS if track.grid.cell_at(car.x, car.y) in track.outer_loop else INNER_POINTS


def with_stalls(track: Track, stalls: Iterable[Stall], ways: set[Arrival]) -> Track:
    """The track with those stalls, each in a bay on its side of the road."""
    tiles, stalls = dict(track.tiles), sorted(stalls, key=lambda stall: stall.number)
    for stall in stalls:
        car, travel = stall.car, stall.travel
        cell = track.grid.cell_at(car.x, car.y)
        along, left = track.grid.middle(cell, travel).relative(car.x, car.y)
        side, tile = travel.turned(1 if left > 0 else -1), tiles.get(cell)
        if (
            tile is None
            or abs(along) > (BAY_LENGTH - CAR_SIZE[0]) / 2
            or abs(abs(left) - (ROAD_WIDTH + BAY_DEPTH) / 2) > (BAY_DEPTH - CAR_SIZE[1]) / 2
            or not {travel, travel.turned(2)} <= tile.exits
            or side in tile.exits | tile.bays
            or tile.crosswalk
        ):
            raise InputError(
                f"Stall {stall.number} has no room for a bay. Park it along a straight road, "
                "0.2 m to a free side of a tile's centre."
            )
        if (cell, travel) not in ways:
            raise InputError(
                f"Stall {stall.number} faces a way that only turning round, or driving against a "
                "truck, could reach. Make it face the other way."
            )
        tiles[cell] = replace(tile, bays=tile.bays | {side})
    return replace(track, tiles=tiles, stalls=tuple(stalls))


def _reachable(
    starts: Iterable[Arrival], ways_on: Callable[[Arrival], list[Arrival]]
) -> set[Arrival]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        fresh = set(ways_on(waiting.pop())) - found
        found |= fresh
        waiting += fresh
    return found
