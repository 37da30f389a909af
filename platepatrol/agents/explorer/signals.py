"""Obeying traffic lights and stop signs."""

import math
from collections import Counter

from platepatrol.agents.driving.driver import NO_LIMIT, Driver
from platepatrol.agents.driving.lookout import Sighted
from platepatrol.agents.driving.town_map import TownMap, middle_of
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import (
    LIGHT_PLACE,
    SIGN_PLACE,
    STOP_LINE,
    TILE_SIZE,
    Arrival,
    Cell,
    Tile,
)
from platepatrol.envs.rules import HALT_SECONDS
from platepatrol.perception.ground import GroundCamera

WAIT_BEFORE = 0.12
"""The stop line."""
LOOKING_DISTANCE = 0.65
"""Before a junction's tile."""
SIGHTINGS_TO_BELIEVE = 2
STALE_AFTER = 0.5
"""Seconds since a light was green. Amber lasts twice as long."""
GIVE_UP_AFTER = 9.0
"""Seconds at a light that cannot be made out, which is more than its whole cycle."""

_SIGN, _GREEN = "stop_sign", "green_light"
_KINDS = {_SIGN: (SIGN_PLACE, 0.06), "light": (LIGHT_PLACE, 0.086)}  # with their heights
_HALT_FRAMES = round(HALT_SECONDS * FRAME_RATE) + 2
_TOLERANCE = 0.05  # metres, between where one is seen and where it should be


class SignalWatch:
    def __init__(self, town: TownMap, camera: GroundCamera) -> None:
        self._town, self._camera = town, camera
        self._sightings: Counter[tuple[Cell, str]] = Counter()
        self._green_at: dict[Arrival, float] = {}
        self._frames_waited: Counter[Arrival] = Counter()

    def has(self, cell: Cell, kind: str) -> bool:
        return self._sightings[cell, kind] >= SIGHTINGS_TO_BELIEVE

    def controls(self, cell: Cell) -> bool:
        is_marked = self._town.tiles.get(cell, Tile()).stop_lines
        return is_marked or any(self.has(cell, kind) for kind in _KINDS)

    def speed_limit(self, driver: Driver, pose: Pose, sighted: list[Sighted], time: float) -> float:
        limit, waiting_at = NO_LIMIT, None
        for seam, cell, travel in driver.tiles_ahead(LOOKING_DISTANCE):
            line, arrival = seam + TILE_SIZE / 2 - STOP_LINE, (cell, travel)
            if driver.place > line:
                continue
            self._look_for_signals(arrival, pose, sighted, time)
            waited = self._frames_waited[arrival]
            is_green = time - self._green_at.get(arrival, -math.inf) < 1.5 / FRAME_RATE
            was_green = time - self._green_at.get(arrival, -math.inf) < STALE_AFTER
            # A sign on the inside of a bend never comes into view, but its line does.
            if self.controls(cell) and not self.has(cell, "light"):
                must_stop = waited < _HALT_FRAMES
            else:
                may_go = is_green or (was_green and not driver.can_stop_by(line - 0.05))
                may_go |= waited >= GIVE_UP_AFTER * FRAME_RATE
                must_stop = self.has(cell, "light") and not may_go
            is_there = driver.place > line - WAIT_BEFORE - 0.03
            waiting_at = arrival if is_there else waiting_at
            if must_stop:
                self._frames_waited[arrival] += is_there and driver.speed == driver.turn == 0
                limit = min(limit, 0.0 if is_there else driver.speed_to_reach(line - WAIT_BEFORE))
        if waiting_at is None:
            self._frames_waited.clear()
        return limit

    def _look_for_signals(
        self, arrival: Arrival, pose: Pose, sighted: list[Sighted], time: float
    ) -> None:
        """Only where one for this road would stand; those for other roads are in view too."""
        (cell, travel), camera = arrival, self._camera
        for kind, ((along, across, up), height) in _KINDS.items():
            ahead, left = pose.relative(*middle_of(cell, travel).point_at(along, across))
            if ahead < camera.ahead + 0.05:
                continue
            x, y = map(float, camera.to_image(ahead, left, up))
            scale = camera.intrinsics.focal_length / (ahead - camera.ahead)
            slant = math.hypot(1, left / (ahead - camera.ahead))
            for label, (x0, y0, x1, y1), _ in sighted:
                miss = math.hypot(((x0 + x1) / 2 - x) / slant, (y0 + y1) / 2 - y)
                is_there = miss < _TOLERANCE * scale and 0.7 < (y1 - y0) / (height * scale) < 1.4
                if is_there and label.endswith(kind):
                    self._sightings[cell, kind] += 1
                    if label == _GREEN:
                        self._green_at[arrival] = time
