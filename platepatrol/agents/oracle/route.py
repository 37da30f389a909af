"""The oracle's way round any track: a lap, then on to each car that the lap did not pass."""

from dataclasses import dataclass

from platepatrol.agents.lanes import lane_through, seams_along, shortest_way
from platepatrol.core.geometry import Pose, RoundedPath
from platepatrol.core.tiles import STOP_LINE, TILE_SIZE, Side, arrivals, cells_along, neighbour
from platepatrol.envs.tasks.lap import LapCounter
from platepatrol.envs.worlds.tracks.track import Track


@dataclass(frozen=True)
class Route:
    lane: RoundedPath
    stop_lines: list[float]
    """How far along the lane each stop line with a sign is."""
    lights: list[tuple[float, int, Side]]
    """For each light: how far along its line is, its junction's index, and the travel there."""


def plan_route(track: Track, start: Pose) -> Route:
    way = [(track.grid.cell_at(start.x, start.y), Side.nearest(start.heading))]
    if way[0][1] in track.tiles[way[0][0]].exits:  # it is too far on to turn in this tile
        way.append((neighbour(*way[0]), way[0][1]))
    for loop in (track.outer_loop, track.outer_loop[::-1]):
        lap = arrivals(loop)
        if way[-1] not in lap:
            way += shortest_way(way[-1], lap, track.ways_on)
        if way[-1] in lap:
            # Lines crossed the other way on getting here may have to be undone first.
            counter = LapCounter(loop, way[0][0])
            for cell, _ in way:
                counter.update(cell)
            while not counter.complete:
                way.append(lap[(lap.index(way[-1]) + 1) % len(lap)])
                counter.update(way[-1][0])
            break
    panels = {(track.grid.cell_at(*stall.car[:2]), stall.travel) for stall in track.stalls}
    while onward := shortest_way(way[-1], panels - set(way[1:]), track.ways_on):
        way += onward

    centres = [track.grid.centre(cell) for cell in cells_along(way)]
    lane = lane_through(centres, track.cones)
    lines = [
        (seam + TILE_SIZE / 2 - STOP_LINE, cell, travel)
        for seam, (cell, travel) in zip(seams_along(lane, centres), way, strict=True)
    ][1:]
    signs = [place for place, cell, _ in lines if cell in track.stop_signs]
    lights = [
        (at, track.lights.index(cell), way) for at, cell, way in lines if cell in track.lights
    ]
    return Route(lane, signs, lights)
