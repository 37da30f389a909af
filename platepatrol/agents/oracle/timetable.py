"""The quickest speeds along a route that keep clear of traffic whose future is known.

Places and speeds are whole steps, so a breadth-first search over the frames finds the best.
"""

import copy
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from platepatrol.envs import rules
from platepatrol.envs.world.physics import SUBSTEP
from platepatrol.envs.world.world import FRAME_RATE, SUBSTEPS, WorldState
from platepatrol.geometry import RoundedPath

SPEED_STEP = 0.25
"""The most that the speed changes in a frame: 3.75 m/s²."""
CORNER_SPEED = 1.25
PEDESTRIAN_CLEARANCE = 0.18
TRUCK_CLEARANCE = 0.2
"""From the robot's centre. Both allow for its size, and for its travel between frames."""
TRUCK_SPINE = (-0.055, 0.0, 0.055)

_PLACE_STEP = SPEED_STEP / FRAME_RATE
_GEARS = round(rules.MAX_SPEED / SPEED_STEP) + 1


def plan_timetable(route: RoundedPath, start: float, state: WorldState) -> list[float]:
    """The place along the route at which to be in each frame, from this one to the route's end."""
    places = np.arange(start, route.length + _GEARS * _PLACE_STEP, _PLACE_STEP)
    points = np.array([route.pose_at(place)[:2] for place in places])
    in_corner = np.array([route.stretch_at(place).curvature != 0 for place in places])
    allowed = ~(in_corner & (np.arange(_GEARS)[:, None] * SPEED_STEP > CORNER_SPEED))

    reached = [np.zeros((_GEARS, len(places)), bool)]
    reached[0][0, 0] = True
    for blocked in _blocked_places(points, state):
        if reached[-1][:, places >= route.length].any():
            break
        options = _one_frame_on(reached[-1]) & allowed
        # A robot that was started in the traffic's way has to drive out of it.
        reached.append(options & ~blocked if (options & ~blocked).any() else options)
    return places[_trace_back(reached)].tolist()  # type: ignore[no-any-return]


def _one_frame_on(reached: NDArray[np.bool_]) -> NDArray[np.bool_]:
    onward = np.zeros_like(reached)
    for gear in range(_GEARS):
        could_change = np.logical_or.reduce(reached[max(gear - 1, 0) : gear + 2])
        onward[gear, gear:] = could_change[: reached.shape[1] - gear]
    return onward


def _blocked_places(points: NDArray[np.float64], state: WorldState) -> Iterator[NDArray[np.bool_]]:
    """For each frame to come, the places that traffic is near within half a frame of it."""
    future = copy.deepcopy(state)
    clearances = [PEDESTRIAN_CLEARANCE] * len(state.pedestrians) + [TRUCK_CLEARANCE] * len(
        TRUCK_SPINE
    ) * len(state.trucks)

    def half_a_frame_on() -> NDArray[np.bool_]:
        for _ in range(SUBSTEPS // 2):
            for mover in future.traffic:
                mover.advance(SUBSTEP)
        bodies = [walker.pose[:2] for walker in future.pedestrians]
        bodies += [truck.pose.point_at(ahead) for truck in future.trucks for ahead in TRUCK_SPINE]
        offsets = points[:, None] - np.reshape(bodies, (-1, 2))
        return np.asarray((np.hypot(offsets[..., 0], offsets[..., 1]) < clearances).any(axis=1))

    after = half_a_frame_on()
    for _ in range(round(rules.TIME_LIMIT * FRAME_RATE)):
        before, during, after = after, half_a_frame_on(), half_a_frame_on()
        yield before | during | after


def _trace_back(reached: list[NDArray[np.bool_]]) -> list[int]:
    place = int(np.flatnonzero(reached[-1].any(axis=0))[-1])
    gear = int(reached[-1][:, place].argmax())
    places = [place]
    for earlier in reached[-2::-1]:
        place -= gear
        # Holding the speed is preferred, for a smooth ride.
        gear = next(g for g in (gear, gear - 1, gear + 1) if 0 <= g < _GEARS and earlier[g, place])
        places.append(place)
    return places[::-1]
