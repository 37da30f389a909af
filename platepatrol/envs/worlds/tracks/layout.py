"""From a text map to a track: checking its roads, and parking cars where a robot can reach them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import (
    BAY_DEPTH,
    BAY_LENGTH,
    CONE_OFFSET,
    ROAD_WIDTH,
    START_OFFSET,
    Arrival,
    Cell,
    Side,
    Tile,
    arrivals,
    neighbour,
    trace_loop,
)
from platepatrol.envs.worlds.props.vehicles import CAR_SIZE
from platepatrol.envs.worlds.tracks import text_map
from platepatrol.envs.worlds.tracks.text_map import TextMap
from platepatrol.envs.worlds.tracks.track import Stall, Track

_ON_STRAIGHTS = {text_map.CROSSWALK: "a crosswalk"} | {
    mark: f"a {prop.label}" for mark, prop in text_map.PROPS.items()
}
_AT_JUNCTIONS = {text_map.LIGHTS: "a traffic light", text_map.STOP_SIGNS: "a stop sign"}

OUTER_POINTS, INNER_POINTS = 6, 8
CAR_OFFSET = 0.21  # metres from the middle of the road to a parked car's

Node = TypeVar("Node")


def lay_out(plan: TextMap, name: str, text: str) -> Track:
    """Check that a text map makes sense, and make a track of it, with no parked cars yet."""
    tiles = {
        cell: Tile(
            plan.exits[cell], crosswalk=mark == text_map.CROSSWALK, stop_lines=mark in _AT_JUNCTIONS
        )
        for cell, mark in sorted(plan.marks.items())
    }
    for cell in plan.marks:
        _check_tile(plan, cell, tiles[cell])
    outer_loop = _outer_loop(plan)
    return Track(
        name,
        text,
        _start(plan, outer_loop),
        grid=plan.grid,
        tiles=tiles,
        outer_loop=outer_loop,
        truck_loops=_truck_loops(plan, outer_loop),
        lights=tuple(plan.marked(text_map.LIGHTS)),
        stop_signs=tuple(plan.marked(text_map.STOP_SIGNS)),
        props=tuple(
            (plan.marks[cell], _beside(plan, cell)) for cell in plan.marked(text_map.PROPS)
        ),
    )


def _beside(plan: TextMap, cell: Cell) -> Point:
    road = plan.grid.middle(cell, min(plan.exits[cell]))
    return road.point_at(0.0, CONE_OFFSET if sum(cell) % 2 else -CONE_OFFSET)


def _check_tile(plan: TextMap, cell: Cell, tile: Tile) -> None:
    mark = plan.marks[cell]
    if mark != text_map.GRASS and len(tile.exits) < 2:
        raise plan.mistake(cell, "this road is a dead end. Join it to two other tiles.")
    if mark in _ON_STRAIGHTS and not tile.is_straight:
        raise plan.mistake(cell, f"{_ON_STRAIGHTS[mark]} needs a straight road. Move it to one.")
    if mark in _AT_JUNCTIONS and len(tile.exits) < 3:
        raise plan.mistake(cell, f"{_AT_JUNCTIONS[mark]} needs a junction. Move it to one.")
    if plan.truck_exits[cell] and (thing := (_ON_STRAIGHTS | _AT_JUNCTIONS).get(mark)):
        raise plan.mistake(cell, f"the truck would not heed {thing}. Move it off the truck's loop.")
    if len(plan.truck_exits[cell]) not in (0, 2):
        raise plan.mistake(cell, "a truck's loop needs one = in and one = out. Make it a ring.")


def _outer_loop(plan: TextMap) -> tuple[Cell, ...]:
    roads = [cell for cell, exits in plan.exits.items() if exits]
    if not roads:
        raise InputError("The map has no roads. Draw a ring of + joined by - and |.")
    *loop, last = trace_loop(plan.exits, min(roads))
    if last != loop[0]:
        raise plan.mistake(last, "the outermost roads meet here twice. Make them one ring.")
    joined = _reachable(loop, lambda cell: (neighbour(cell, side) for side in plan.exits[cell]))
    for cell in roads:
        if cell not in joined:
            raise plan.mistake(cell, "this road does not reach the outer loop. Join it up.")
    return tuple(loop)


def _truck_loops(plan: TextMap, outer_loop: tuple[Cell, ...]) -> tuple[tuple[Cell, ...], ...]:
    loops, left = [], {cell for cell, exits in plan.truck_exits.items() if exits}
    if shared := left.intersection(outer_loop):
        raise plan.mistake(min(shared), "a truck would block the lap. Keep = off the outer loop.")
    while left:
        loops.append(tuple(trace_loop(plan.truck_exits, min(left))[:0:-1]))
        left -= set(loops[-1])
    return tuple(loops)


def _start(plan: TextMap, outer_loop: tuple[Cell, ...]) -> Pose:
    """The robot's start: at the arrow, or else on the outer loop, going anticlockwise."""
    arrows = plan.marked(text_map.STARTS)
    if len(arrows) > 1:
        raise plan.mistake(arrows[1], "this is a second start. Keep one arrow.")
    if arrows:
        cell, side = arrows[0], text_map.STARTS[plan.marks[arrows[0]]]
        if side not in plan.exits[cell]:
            raise plan.mistake(cell, "the start faces the grass. Point it along a road.")
    else:
        ways = zip(outer_loop, arrivals(outer_loop), strict=True)
        is_busy = {c: plan.marks[c] not in (text_map.ROAD, text_map.PARKING) for c in outer_loop}
        cell, (_, side) = min(ways, key=lambda way: (is_busy[way[0]], is_busy[way[1][0]]))
    return plan.grid.middle(cell, side).advanced(START_OFFSET)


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
    tile, lap = track.tiles[cell], arrivals(track.outer_loop)
    travels = [s for s in Side if (cell, s) in ways and {s, s.turned(2)} <= tile.exits]
    cars = [
        Pose(*track.grid.middle(cell, travel).point_at(0.0, turn * CAR_OFFSET), travel.heading)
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


def _reachable(starts: Iterable[Node], ways_on: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        fresh = set(ways_on(waiting.pop())) - found
        found |= fresh
        waiting += fresh
    return found
