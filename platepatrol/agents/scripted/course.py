"""What the agent knows beforehand: the published course, and the way that it will go round.

Places along the way are metres from the start of `ROUTE`.
"""

import math
from itertools import pairwise

from platepatrol.geometry import Point, Pose, RoundedPath

TILE = 0.62
HALF_ROAD = 0.11
OUTER, INNER = 2 * TILE, TILE
CORNER_RADIUS = 0.27
"""As wide as the cut corners allow, with a hand's breadth to spare."""

START = Pose(0.0, -0.85, -math.pi / 2)
# Anticlockwise round the outer loop and clockwise round the inner, as the panels face.
_LAP = [
    (0, -OUTER),
    (OUTER, -OUTER),
    (OUTER, OUTER),
    (-OUTER, OUTER),
    (-OUTER, -OUTER),
    (0, -OUTER),
]
_INNER_LAP = [(0, -INNER), (-INNER, -INNER), (-INNER, INNER), (INNER, INNER), (INNER, -INNER)]
_WAYPOINTS: list[Point] = [(0, -INNER), *_LAP, *_INNER_LAP]
ROUTE = RoundedPath(_WAYPOINTS, CORNER_RADIUS)


def _roads_and_markers() -> tuple[list[tuple[float, Pose]], list[tuple[float, Pose]]]:
    roads, markers, reached = [], [], 0.0
    for (x0, y0), (x1, y1) in pairwise(_WAYPOINTS):
        road = Pose(x0, y0, math.atan2(y1 - y0, x1 - x0))
        roads.append((ROUTE.nearest(x0, y0, reached, reached + TILE), road))
        for seam in range(round(math.hypot(x1 - x0, y1 - y0) / TILE)):
            x, y = road.point_at((seam + 0.5) * TILE)
            reached = ROUTE.nearest(x, y, reached, reached + 1.1 * TILE)
            markers.append((reached, Pose(x, y, road.heading)))
    return roads, markers


ROADS, MARKERS = _roads_and_markers()
"""Each straight road's centre line, and each marker line, with its place along the route."""

_LAP_END = MARKERS[17][0]
START_PLACE = ROUTE.nearest(START.x, START.y, 0, TILE)
GIVE_WAY = _LAP_END + 0.03
"""In the connector, facing the inner loop, with all of its near side in view."""

CROSSWALKS = [ROUTE.nearest(x, y) for x, y in ((OUTER, INNER), (-OUTER, -INNER))]

_PANELS = {
    2: (0.531, -1.041),
    3: (1.03, -0.723),
    4: (0.731, 1.027),
    5: (-0.531, 1.027),
    6: (-1.03, 0.707),
    1: (-0.731, -1.041),
    7: (-0.4, -0.1),
    8: (0.4, 0.1),
}
PANELS = {stall: ROUTE.nearest(*place) for stall, place in _PANELS.items()}
"""Where the route passes each stall's panel, in the order of passing."""
