"""Where the robot is on its map, and how it answers commands: an extended Kalman filter.

The robot's own commands predict the pose from frame to frame. The road's edges correct it across
the road, and along it too at a bend or a bay. Each marker line that is counted corrects it along
the road. The delay and the gains of the drive are part of the state, so every correction of the
pose also corrects them. The centre of tile (0, 0) is the map's origin.
"""

import math
from functools import cache

import numpy as np

from platepatrol.agents.driving.odometry import MAX_DELAY, CommandLog, Response
from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Point, Pose
from platepatrol.core.jit import jit, jit_inline
from platepatrol.core.optics import Intrinsics
from platepatrol.core.tiles import LINE_WIDTH, TILE_SIZE, Cell, Side, Tile, distance_to_paving
from platepatrol.perception.ground import GroundCamera, Metres
from platepatrol.perception.obstacles import ObstacleFinder
from platepatrol.perception.road import RoadFinder

_SAMPLES = 124  # along a tile: 5 mm apart
_REACH = 32  # tiles each way from the origin, which is more than any town has
_UNKNOWN = np.zeros((_SAMPLES, _SAMPLES, 3), np.float32)

# The state is x, y, heading, the camera's pitch, and then a `Response`.
_POSE, _PITCH, _RESPONSE, _STATES = slice(0, 3), 3, slice(4, 8), 8
_DELAY = _RESPONSE.start
_GRIP = 5.5  # m/s², roughly

# The filter's standard deviations and distances are in metres, radians and seconds.
START_SIGMAS = (0.008, 0.008, 0.04)
FIRST_GUESS = Response(delay=0.08, speed_gain=1.0, turn_gain=0.95, slip=0.02)
RESPONSE_SIGMAS = Response(delay=0.1, speed_gain=0.03, turn_gain=0.12, slip=0.02)
RESPONSE_DRIFT = Response(delay=0.002, speed_gain=0.002, turn_gain=0.002, slip=0.0005)
"""How far each may wander in a frame, so that the filter never stops learning."""
RESPONSE_LIMITS = Response(0.0, 0.6, 0.4, 0.0), Response(MAX_DELAY, 1.4, 1.4, 0.12)
LOST_AFTER = 25
"""The robot is lost after this many frames in a row in which the edges do not fit the map."""
MARKER_AHEAD = 0.21
MARKER_SIGMA = 0.004
MARKER_TOLERANCE = 0.04
"""Metres by which a marker line may miss its expected position, plus four standard deviations."""
PITCH_SIGMA = 0.012
"""The robot rocks on its skids, moving far points by centimetres, so each fit estimates pitch."""
PITCH_MEMORY = 0.9
"""The fraction of the pitch that lasts to the next frame, so that a slow tip is followed too."""
EDGE_SIGMAS = (0.004, 0.03)
"""An edge point's standard deviation in metres: beside the camera, and more per metre ahead."""
OUTLIER_DISTANCE = 0.05
"""A point more metres than this from every mapped edge is ignored."""
MIN_INLIER_FRACTION = 0.4
"""The fraction of edge points that must lie near a mapped edge for a fit to succeed."""


def centre_of(cell: Cell) -> Point:
    """The centre of a tile on the map, in metres."""
    return cell[0] * TILE_SIZE, cell[1] * TILE_SIZE


def middle_of(cell: Cell, travel: Side) -> Pose:
    """The pose at a tile's centre that faces the direction of travel."""
    return Pose(*centre_of(cell), travel.heading)


def cell_at(x: float, y: float) -> Cell:
    """The tile that holds a point on the map, given in metres."""
    return round(x / TILE_SIZE), round(y / TILE_SIZE)


class TownMap:
    """The tiles and cones that an agent knows, with a distance field of each tile's edges."""

    def __init__(self) -> None:
        self.tiles: dict[Cell, Tile] = {}
        self.cones: dict[Cell, Point] = {}
        self._shapes: dict[Tile, int] = {}
        self._fields = _UNKNOWN[None]
        self._shape_at = np.zeros((2 * _REACH, 2 * _REACH), np.intp)

    def set_tile(self, cell: Cell, tile: Tile) -> None:
        """Add a tile to the map, or replace what was believed of it."""
        self.tiles[cell] = tile
        shape = Tile(tile.exits, tile.bays)
        if shape not in self._shapes:
            self._shapes[shape] = len(self._fields)
            self._fields = np.concatenate([self._fields, _edge_field(shape)[None]])
        self._shape_at[cell[0] % (2 * _REACH), cell[1] % (2 * _REACH)] = self._shapes[shape]

    def may_be_junction(self, cell: Cell) -> bool:
        """Whether more than two roads meet on a tile, or it has yet to be mapped."""
        return cell not in self.tiles or len(self.tiles[cell].exits) > 2

    @property
    def edge_fields(self) -> tuple[Array, Array]:
        """Each tile's index into a stack of distance fields (0 if unknown), and that stack."""
        return self._shape_at, self._fields

    def edge_distances(self, points: Metres) -> Metres:
        """Each point's distance outside the white lines, in metres; 0 on an unknown tile."""
        return np.array([_nearest_edge(x, y, *self.edge_fields)[0] for x, y in points.tolist()])


@cache
def _edge_field(tile: Tile) -> Array:
    """The signed distance to a tile's white lines and its gradient, indexed by x and then y."""
    distances = distance_to_paving(tile, _SAMPLES)[::-1].T - LINE_WIDTH
    return np.dstack([distances, *np.gradient(distances, TILE_SIZE / _SAMPLES)])


class Localiser:
    """Estimates the robot's `pose` on a map, its `response`, and its `pitch` in radians."""

    def __init__(self, town: TownMap, camera: GroundCamera, start: Pose) -> None:
        self._town, self._camera = town, camera
        self.lines_counted = self._failed_fits = 0
        self._state = np.array([*start, 0.0, *FIRST_GUESS])
        self._covariance = np.diag(np.square([*START_SIGMAS, 0.0, *RESPONSE_SIGMAS]))
        self._last_line: tuple[int, int, int] | None = None
        self._publish()

    def _publish(self) -> None:
        """Hold the response to its limits, and give the state's parts their names."""
        state = self._state.tolist()
        self.pose, self.pitch = Pose(*state[_POSE]), state[_PITCH]
        self.response = Response(
            *map(min, map(max, state[_RESPONSE], RESPONSE_LIMITS[0]), RESPONSE_LIMITS[1])
        )
        self._state[_RESPONSE] = self.response

    @property
    def delay_sigma(self) -> float:
        """The standard deviation of the delay, in seconds."""
        return math.sqrt(self._covariance[_DELAY, _DELAY])

    @property
    def is_lost(self) -> bool:
        """Whether the edges in view have long failed to fit the map."""
        return self._failed_fits > LOST_AFTER

    def predict(self, commands: CommandLog) -> None:
        """Advance by one frame, by the commands that acted in it."""
        response, seconds, before = self.response, commands.frame_time, self.pose
        (speed, turn), slopes, misfits = commands.acting(response.delay, self.delay_sigma)
        after = response.moved(before, (speed, turn), seconds)
        self._state[_POSE], self._state[_PITCH] = after, PITCH_MEMORY * self.pitch

        dx, dy, turn_rate = after.x - before.x, after.y - before.y, response.turn_gain * turn
        distance, angle = math.hypot(dx, dy), turn_rate * seconds
        east, north = Pose(0.0, 0.0, before.heading + angle / 2).point_at(seconds)
        jacobian = np.eye(_STATES)
        jacobian[:4, 2:] = (
            # heading, pitch, delay, speed gain, turn gain, slip
            (-dy, 0, east * slopes[0], east * speed, 0, dy * turn_rate),
            (dx, 0, north * slopes[0], north * speed, 0, -dx * turn_rate),
            (1, 0, seconds * response.turn_gain * slopes[1], 0, seconds * turn, 0),
            (0, PITCH_MEMORY, 0, 0, 0, 0),
        )
        grip_used = (abs(slopes[0]) + 0.04 * abs(slopes[1])) / _GRIP + (speed * turn / _GRIP) ** 2
        position_sigma = 0.001 + 0.05 * distance + 0.003 * grip_used + seconds * misfits[0]
        heading_sigma = 0.003 + 0.06 * abs(angle) + 0.025 * grip_used + seconds * misfits[1]
        sigmas = position_sigma, position_sigma, heading_sigma, PITCH_SIGMA, *RESPONSE_DRIFT
        self._covariance = jacobian @ self._covariance @ jacobian.T + np.diag(np.square(sigmas))
        self._publish()

    def update_from_edges(self, edges: Metres) -> None:
        """Correct the state from points on the road's edges, in metres ahead and to the left."""
        mount = self._camera.height, self._camera.ahead
        fits = _fit_edges(self._state, self._covariance, edges, *mount, *self._town.edge_fields)
        self._failed_fits = 0 if fits else self._failed_fits + 1
        self._publish()

    def is_near_marker(self) -> bool:
        """Whether a marker line is due within the short range at which it can be made out."""
        axis = round(self.pose.heading / (math.pi / 2)) % 2
        from_seam = self.pose.point_at(MARKER_AHEAD)[axis] % TILE_SIZE - TILE_SIZE / 2
        return abs(from_seam) < 0.1

    def update_from_marker(self, ahead: float, left: float) -> None:
        """Correct the pose from a marker line, in metres ahead and left, and count it if new."""
        axis = round(self.pose.heading / (math.pi / 2)) % 2
        place = self.to_world(ahead, left)
        seam = math.floor(place[axis] / TILE_SIZE)
        innovation = place[axis] - (seam + 0.5) * TILE_SIZE
        if abs(innovation) < MARKER_TOLERANCE + 4 * math.sqrt(self._covariance[axis, axis]):
            line = axis, seam, round(place[1 - axis] / TILE_SIZE)
            self.lines_counted += line != self._last_line
            self._last_line = line
            gain = self._covariance[axis] / (self._covariance[axis, axis] + MARKER_SIGMA**2)
            self._state -= gain * innovation
            self._covariance -= np.outer(gain, self._covariance[axis])
            self._publish()

    def to_world(self, ahead: float, left: float) -> Point:
        """The map position of a ground point that was measured as if the camera were level."""
        tipped = self._camera.tipped(np.array(ahead), np.array(left), self.pitch)
        return self.pose.point_at(*map(float, tipped))


def warm_up() -> None:
    """Load the kernels that find the road and the truck and fit the map, which is slow at first."""
    camera = GroundCamera(Intrinsics(128, 128, 60.0), height=0.08, ahead=0.07)  # any will do
    localiser = Localiser(TownMap(), camera, Pose(0.0, 0.0, 0.0))
    image = np.zeros((128, 128, 3), np.uint8)
    localiser.update_from_edges(RoadFinder(camera).look(image).edges)
    ObstacleFinder(camera).find_truck(image)


@jit
def _fit_edges(
    state: Array,
    covariance: Array,
    edges: Array,
    height: float,
    mount: float,
    shapes: Array,
    fields: Array,
) -> bool:
    """An iterated Kalman update of `state`, in place. Returns whether the edges fit.

    Each iteration starts from the prior and takes the points one at a time, linearised about the
    last iteration's estimate. Points far from an edge get less and less weight.
    """
    prior, posterior = state.copy(), covariance.copy()
    estimate, jacobian, gain = state.copy(), np.empty(_PITCH + 1), np.empty(_STATES)
    known = inliers = 0
    for tolerance in (1.5, 0.5, 0.5):
        _copy(prior, covariance, estimate, posterior)
        cos, sin, known, inliers = math.cos(state[2]), math.sin(state[2]), 0, 0
        for point in range(len(edges)):
            reach = edges[point, 0] - mount
            scale = (height - mount * state[3]) / max(height + reach * state[3], 0.02)
            ahead, left = mount + reach * scale, edges[point, 1] * scale
            east, north = ahead * cos - left * sin, ahead * sin + left * cos
            x, y = state[0] + east, state[1] + north
            innovation, grad_x, grad_y = _nearest_edge(x, y, shapes, fields)
            is_mapped = grad_x != 0 or grad_y != 0
            known += is_mapped
            if is_mapped and abs(innovation) < OUTLIER_DISTANCE:
                inliers += abs(innovation) < OUTLIER_DISTANCE / 2
                along_ray = grad_x * (east - mount * cos) + grad_y * (north - mount * sin)
                jacobian[0], jacobian[1] = grad_x, grad_y
                jacobian[2] = grad_y * east - grad_x * north
                jacobian[3] = -along_ray * ahead / height
                sigma = EDGE_SIGMAS[0] + EDGE_SIGMAS[1] * reach
                variance = sigma**2 + (innovation / tolerance) ** 2
                for n in range(4):
                    innovation += jacobian[n] * (estimate[n] - state[n])
                _kalman_update(estimate, posterior, jacobian, innovation, variance, gain)
        for n in range(_STATES):
            state[n] = estimate[n]
    _copy(estimate, posterior, state, covariance)
    return inliers >= MIN_INLIER_FRACTION * known


@jit
def _nearest_edge(x: float, y: float, shapes: Array, fields: Array) -> tuple[float, float, float]:
    """A point's signed distance outside the white lines, and the gradient of that distance."""
    samples = fields.shape[1]
    across, up = (x / TILE_SIZE + 0.5) * samples, (y / TILE_SIZE + 0.5) * samples
    column, row = math.floor(across), math.floor(up)
    shape = shapes[column // samples % len(shapes), row // samples % len(shapes)]
    distance, grad_x, grad_y = fields[shape, column % samples, row % samples]
    beyond = grad_x * (across - column - 0.5) + grad_y * (up - row - 0.5)
    return distance + beyond * TILE_SIZE / samples, grad_x, grad_y


@jit_inline
def _kalman_update(
    estimate: Array,
    covariance: Array,
    jacobian: Array,
    innovation: float,
    variance: float,
    gain: Array,
) -> None:
    """Take in one scalar measurement, in place. `innovation` is predicted less measured."""
    for n in range(_STATES):
        gain[n] = 0.0
        for m in range(4):
            gain[n] += covariance[n, m] * jacobian[m]
    for n in range(4):
        variance += jacobian[n] * gain[n]
    for n in range(_STATES):
        weight = gain[n] / variance
        estimate[n] -= weight * innovation
        for m in range(_STATES):
            covariance[n, m] -= weight * gain[m]


@jit_inline
def _copy(state: Array, covariance: Array, to_state: Array, to_covariance: Array) -> None:
    for n in range(_STATES):
        to_state[n] = state[n]
        for m in range(_STATES):
            to_covariance[n, m] = covariance[n, m]
