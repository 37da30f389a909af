"""What the agent knows beforehand: the published course, and the ways that it may go round."""

import math
from collections import defaultdict
from functools import cache

from platepatrol.agents.driving.logbook import Bay
from platepatrol.agents.driving.town_map import TownMap
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import Arrival, Cell, Side, Tile, neighbour

EAST, NORTH, WEST, SOUTH = Side

START = Pose(0.0, -0.85, -math.pi / 2)
JUNCTION = (0, -1)
"""Where the south connector meets the inner loop."""
CROSSWALKS = ((2, 1), (-2, -1))
STALLS: dict[Bay, tuple[int, Side]] = {
    ((-1, -2), NORTH): (1, EAST),
    ((1, -2), NORTH): (2, EAST),
    ((2, -1), WEST): (3, NORTH),
    ((1, 2), SOUTH): (4, WEST),
    ((-1, 2), SOUTH): (5, WEST),
    ((-2, 1), EAST): (6, SOUTH),
    ((-1, 0), EAST): (7, NORTH),
    ((1, 0), WEST): (8, SOUTH),
}
"""Each one's number, and the travel that sees its panel."""


def way_from(cell: Cell, moves: str) -> list[Arrival]:
    """A tile for each of the letters E, N, W and S."""
    way = []
    for move in moves:
        side = Side("ENWS".index(move))
        way.append((cell := neighbour(cell, side), side))
    return way


_OUTER_LOOP = "EENNNNWWWWSSSSEE"
LAP = way_from((0, 0), "SS" + _OUTER_LOOP + "N")
"""Out by the south connector, anticlockwise as the panels face, and back in."""
WITH_THE_TRUCK = way_from(JUNCTION, "WNNEESS")
AGAINST_THE_TRUCK = way_from(JUNCTION, "ENN")
"""To just past P8, for turning round there."""
AFTER_TURNING = way_from((1, 2), "SSSWWNN")


@cache
def known_town() -> TownMap:
    """One map serves every episode, so it must not be changed."""
    exits: dict[Cell, set[Side]] = defaultdict(set)
    roads = [way_from((0, -2), _OUTER_LOOP), way_from(JUNCTION, "WNNEESSW")]
    roads += [[(neighbour(side.step, side), side)] for side in Side]
    for cell, side in (arrival for road in roads for arrival in road):
        exits[cell].add(side.turned(2))
        exits[neighbour(cell, side.turned(2))].add(side)
    town = TownMap()
    for cell, sides in exits.items():
        bays = frozenset(side for bay_cell, side in STALLS if bay_cell == cell)
        town.set_tile(cell, Tile(frozenset(sides), bays, cell in CROSSWALKS))
    return town
