"""Watching the robot cross the stop lines of junctions that have lights or signs."""

import math

from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Point
from platepatrol.core.tiles import STOP_LINE, Cell, Side
from platepatrol.envs import rules
from platepatrol.envs.scoresheet import EventKind
from platepatrol.envs.world.lights import Lamp, lamp_for
from platepatrol.envs.world.track import Track
from platepatrol.envs.world.world import WorldState

_HALT_FRAMES = round(rules.HALT_SECONDS * FRAME_RATE)


class StopLineWatch:
    """A junction's lines make a square. The robot crosses one as its centre enters that square."""

    def __init__(self, track: Track, state: WorldState) -> None:
        self._track, self._state = track, state
        self._place: Point = state.robot.pose[:2]
        self._frames_still = 0
        self._halted_at: Point | None = None

    def update(self) -> EventKind | None:
        """Call after each frame. Returns its offence, if it had one."""
        track = self._track
        before, self._place = self._place, self._state.robot.pose[:2]
        is_still = math.dist(before, self._place) * FRAME_RATE <= rules.HALT_SPEED
        self._frames_still = self._frames_still + 1 if is_still else 0
        if self._frames_still >= _HALT_FRAMES:
            self._halted_at = self._place

        cell = track.grid.cell_at(*self._place)
        if not self._past_line(cell, before) <= 0 < self._past_line(cell, self._place):
            return None
        if cell in track.lights:
            x, y = track.grid.centre(cell)
            travel = Side.nearest(math.atan2(y - before[1], x - before[0]))
            phase = self._state.light_phases()[track.lights.index(cell)]
            return EventKind.RED_LIGHT if lamp_for(travel, phase) is Lamp.RED else None
        halted_at, self._halted_at = self._halted_at, None
        has_halted = halted_at and -rules.HALT_ZONE <= self._past_line(cell, halted_at) <= 0
        return EventKind.STOP_SIGN if cell in track.stop_signs and not has_halted else None

    def _past_line(self, cell: Cell, place: Point) -> float:
        x, y = self._track.grid.centre(cell)
        return STOP_LINE - max(abs(place[0] - x), abs(place[1] - y))
