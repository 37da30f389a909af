"""From a text map to a track with everything but its parked cars, checking that it makes sense."""

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import (
    CONE_OFFSET,
    START_OFFSET,
    Cell,
    Grid,
    Side,
    Tile,
    arrivals,
    neighbour,
    trace_loop,
)
from platepatrol.envs.worlds.tracks import text_map
from platepatrol.envs.worlds.tracks.text_map import TextMap
from platepatrol.envs.worlds.tracks.track import Track

_ON_STRAIGHTS = {text_map.CROSSWALK: "a crosswalk"} | {
    mark: f"a {prop.label}" for mark, prop in text_map.PROPS.items()
}
_AT_JUNCTIONS = {text_map.LIGHTS: "a traffic light", text_map.STOP_SIGNS: "a stop sign"}


def lay_out(plan: TextMap, name: str, text: str) -> Track:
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
    joined = list(loop)
    for cell in joined:  # grows as it goes
        joined += [
            near for side in plan.exits[cell] if (near := neighbour(cell, side)) not in joined
        ]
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
    """Without an arrow, the start is on the outer loop, going anticlockwise."""
    arrows = plan.marked(text_map.STARTS)
    if len(arrows) > 1:
        raise plan.mistake(arrows[1], "this is a second start. Keep one arrow.")
    if not arrows:
        ways = zip(outer_loop, arrivals(outer_loop), strict=True)
        plain = (text_map.ROAD, text_map.PARKING)
        cell, (_, side) = min(
            ways,
            key=lambda way: (plan.marks[way[0]] not in plain, plan.marks[way[1][0]] not in plain),
        )
        return _start_pose(plan.grid, cell, side)
    side = text_map.STARTS[plan.marks[arrows[0]]]
    if side not in plan.exits[arrows[0]]:
        raise plan.mistake(arrows[0], "the start faces the grass. Point it along a road.")
    return _start_pose(plan.grid, arrows[0], side)


def _start_pose(grid: Grid, cell: Cell, side: Side) -> Pose:
    return grid.middle(cell, side).advanced(START_OFFSET)
