"""Knowing where the robot is: a Kalman filter on x, y and heading.

Its own commands carry the pose from frame to frame. The road's edges correct it across the road,
and along it too where there is a bend or a bay; and each marker line that is counted does so along.
"""

import math

import numpy as np

from platepatrol.agents.driving.edge_fit import fit_edges, spread
from platepatrol.agents.driving.town_map import TownMap
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.tiles import TILE_SIZE
from platepatrol.perception.ground import GroundCamera, Metres

START_SIGMAS = (0.008, 0.008, 0.04)
LOST_AFTER = 25
"""Frames in a row in which most edges are not where the map has them."""
MARKER_AHEAD = 0.21
MARKER_SIGMA = 0.004
MARKER_TOLERANCE = 0.04
"""Metres between where a line is seen and where one is due, besides any doubt of the place."""


class Locator:
    def __init__(self, town: TownMap, camera: GroundCamera, start: Pose) -> None:
        self._town, self._camera = town, camera
        self.pose = start
        self.pitch = 0.0
        self.lines_counted = self._frames_astray = 0
        self._covariance = np.diag(np.square(START_SIGMAS))
        self._last_line: tuple[int, int, int] | None = None

    @property
    def is_lost(self) -> bool:
        return self._frames_astray > LOST_AFTER

    def travel(self, distance: float, turn: float, jolt: float) -> None:
        """`jolt` is how hard the commands asked the tyres to work, as a share of their grip."""
        before, self.pose = self.pose, self.pose.advanced(distance, turn)
        slip = 0.001 + 0.05 * abs(distance) + 0.003 * jolt
        twist = 0.003 + 0.06 * abs(turn) + 0.025 * jolt
        spread(self._covariance, (before.y - self.pose.y, self.pose.x - before.x), slip, twist)

    def see_edges(self, edges: Metres) -> None:
        camera, state = self._camera, np.array([*self.pose, self.pitch])
        fits = fit_edges(
            state, self._covariance, edges, camera.height, camera.ahead, *self._town.edge_fields
        )
        x, y, heading, self.pitch = state.tolist()
        self.pose = Pose(x, y, heading)
        self._frames_astray = 0 if fits else self._frames_astray + 1

    def is_near_marker(self) -> bool:
        """Whether one is due within the short range at which it can be made out."""
        axis = round(self.pose.heading / (math.pi / 2)) % 2
        from_seam = self.pose.point_at(MARKER_AHEAD)[axis] % TILE_SIZE - TILE_SIZE / 2
        return abs(from_seam) < 0.1

    def see_marker(self, ahead: float, left: float) -> None:
        """Count a line that is new, and take the robot's place from it for as long as it shows."""
        axis = round(self.pose.heading / (math.pi / 2)) % 2
        place = self.to_world(ahead, left)
        seam = math.floor(place[axis] / TILE_SIZE)
        miss = place[axis] - (seam + 0.5) * TILE_SIZE
        if abs(miss) < MARKER_TOLERANCE + 4 * math.sqrt(self._covariance[axis, axis]):
            line = axis, seam, round(place[1 - axis] / TILE_SIZE)
            self.lines_counted += line != self._last_line
            self._last_line = line
            gain = self._covariance[axis] / (self._covariance[axis, axis] + MARKER_SIGMA**2)
            self.pose = Pose(*np.subtract(self.pose, gain * miss).tolist())
            self._covariance = self._covariance - np.outer(gain, self._covariance[axis])

    def to_world(self, ahead: float, left: float) -> Point:
        """Of a place on the ground, as a level camera would have it."""
        tipped = self._camera.tipped(np.array(ahead), np.array(left), self.pitch)
        return self.pose.point_at(*map(float, tipped))
