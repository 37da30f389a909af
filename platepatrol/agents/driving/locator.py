"""Knowing where the robot is: a Kalman filter on x, y and heading.

Its own commands carry the pose from frame to frame. The road's edges correct it across the road,
and along it too where there is a bend or a bay; and each marker line that is counted does so along.
"""

import math

import numpy as np

from platepatrol.agents.driving.town_map import TownMap
from platepatrol.geometry import Point, Pose
from platepatrol.perception.ground import GroundCamera, Metres
from platepatrol.tiles import TILE_SIZE

START_SIGMAS = (0.008, 0.008, 0.04)
PITCH_SIGMA = 0.008
"""The robot rocks on its skids, which moves far points by centimetres, so each fit finds it."""
EDGE_SIGMAS = (0.004, 0.03)
"""Of a point beside the camera, and more for each metre ahead."""
FARTHEST_MISS = 0.05
"""A point that is farther from any edge belongs to something else."""
SETTLED = 0.008
"""Metres or radians. After a correction as small as this, fitting again would add nothing."""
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
        motion = np.eye(3)
        motion[:2, 2] = before.y - self.pose.y, self.pose.x - before.x
        slip = 0.001 + 0.05 * abs(distance) + 0.003 * jolt
        twist = 0.003 + 0.06 * abs(turn) + 0.025 * jolt
        self._covariance = motion @ self._covariance @ motion.T + np.diag([slip, slip, twist]) ** 2

    def see_edges(self, edges: Metres) -> None:
        camera, prior = self._camera, np.zeros((4, 4))
        prior[:3, :3], prior[3, 3] = np.linalg.inv(self._covariance), PITCH_SIGMA**-2
        reach = edges[:, 0] - camera.ahead
        sigmas = EDGE_SIGMAS[0] + EDGE_SIGMAS[1] * reach
        change = np.array([0.0, 0.0, 0.0, self.pitch])  # x, y, heading and pitch
        for leniency in (2, 1, 1):
            x, y, heading = np.add(self.pose, change[:3])
            cos, sin = math.cos(heading), math.sin(heading)
            ahead, left = camera.tipped(edges[:, 0], edges[:, 1], change[3])
            east, north = ahead * cos - left * sin, ahead * sin + left * cos
            misses, normals = self._town.from_edges(np.column_stack([x + east, y + north]))
            along_ray = normals[:, 0] * (east - camera.ahead * cos)
            along_ray += normals[:, 1] * (north - camera.ahead * sin)
            by_heading = normals[:, 1] * east - normals[:, 0] * north
            by_pitch = -along_ray * ahead / camera.height
            slopes = np.column_stack([normals, by_heading, by_pitch])
            weights = (abs(misses) < FARTHEST_MISS) / (sigmas**2 + (2 * misses / leniency) ** 2)
            information = prior + (slopes.T * weights) @ slopes
            covariance = np.linalg.inv(information)
            step = covariance @ (prior @ change + slopes.T @ (weights * misses))
            change -= step
            if abs(step).max() < SETTLED:
                break
        self.pose = Pose(*np.add(self.pose, change[:3]).tolist())
        self.pitch = float(change[3])
        on_the_map = normals.any(axis=1)
        fits = (abs(misses[on_the_map]) < FARTHEST_MISS / 2).sum() >= 0.4 * on_the_map.sum()
        self._frames_astray = 0 if fits else self._frames_astray + 1
        self._covariance = covariance[:3, :3]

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
