"""`PlatePatrolDrive-v0`: its random starts and its reward."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Pose
from platepatrol.core.jit import bound, jit_in_place
from platepatrol.core.tiles import ROAD_WIDTH, TILE_SIZE
from platepatrol.envs.adapter.batch import make_batch
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.state import State
from platepatrol.envs.engine.task import Reward
from platepatrol.envs.tasks.drive.coverage import COVERAGE, cover, exits_of, fresh_pieces
from platepatrol.envs.tasks.referee import OFF_ROAD, RED_LIGHT, STOP_SIGN, RoadRules
from platepatrol.envs.tasks.town import TownEnv

TERMS = ("progress", "off_centre", "crash", "off_road", "sign")
OFF_CENTRE_COST = 0.5
"""The fraction of a step's progress that is lost at the road's edge."""
OFFENCE_REWARD = -1.0

START_SHIFT = 0.03
START_TWIST = math.radians(15)
START_CLEARANCE = 0.4
"""Metres from a start to any traffic or cone, so that no episode is lost before it begins."""

_PROGRESS, _OFF_CENTRE, _CRASH, _OFF_ROAD, _SIGN = range(len(TERMS))
_START_TRIES = 1000


class Drive(RoadRules):
    """Cover as much road as possible from a random start. Any penalty ends the episode.

    The reward has five terms. `progress` is the metres of road covered that were not among the
    last 4 m covered, and `off_centre` takes back up to half of that. `crash`, `off_road` and
    `sign` are -1 for a touch, for leaving the road, and for a red light or a stop sign.
    """

    time_limit = 30.0
    rewards = tuple(Reward(name, column=column) for column, name in enumerate(TERMS))

    def arrays(self, model: Model) -> Mapping[str, ArrayLike]:
        return {
            **super().arrays(model),
            "coverage": np.zeros((), COVERAGE),
            "fresh_from": fresh_pieces(model.derived(exits_of)),
            "terms": np.zeros(len(TERMS)),
        }

    def start(self, state: State, env: int, random: np.random.Generator) -> Pose | None:
        """Anywhere on any road, facing along it either way."""
        track: Any = state.model.world
        in_the_way = [*state.mover_poses[env, :, :2].tolist(), *track.cones]
        for _ in range(_START_TRIES if track.roads else 0):
            pick, along, shift, way, twist = random.random(5).tolist()
            road = track.roads[int(pick * len(track.roads))]
            x, y = place = road.point_at(along * TILE_SIZE / 2, (2 * shift - 1) * START_SHIFT)
            start = Pose(x, y, road.heading + math.pi * (way < 0.5) + (2 * twist - 1) * START_TWIST)
            is_clear = all(math.dist(place, other) > START_CLEARANCE for other in in_the_way)
            if is_clear and track.is_road(*start.point_at(ROAD_WIDTH)):
                return start
        return None

    def reset(self, state: State, env: int, random: np.random.Generator) -> None:
        super().reset(state, env, random)
        coverage = state["coverage"][env]
        coverage["place"] = state.pose[env, :2]
        cover(state.model.derived(exits_of), state["fresh_from"][env], coverage, state.robot[env])
        coverage["pieces"] = coverage["metres"] = 0

    def judge(self, state: State, contacts: Array) -> None:
        super().judge(state, contacts)
        state.derived(_rewarding)()

    def terminated(self, state: State) -> ArrayLike:
        return state["referee"]["penalties"]

    def info(self, state: State) -> Mapping[str, ArrayLike]:
        return {"distance": state["coverage"]["metres"]}


class DriveEnv(TownEnv):
    """Plays `Drive`. The observation is the camera, at 84 x 84, and the action is two numbers."""

    task_class = Drive


batch = partial(make_batch, DriveEnv)


def _rewarding(state: State) -> Callable[[], None]:
    own = (state[name] for name in ("fresh_from", "coverage", "referee", "events", "terms"))
    return bound(_reward, state.is_running, state.robot, state.model.derived(exits_of), *own)


@jit_in_place
def _reward(
    is_running: Array,
    robots: Array,
    exits: Array,
    fresh_from: Array,
    coverages: Array,
    referees: Array,
    events: Array,
    terms: Array,
) -> None:
    for env in range(len(robots)):
        terms[env] = 0.0
        if not is_running[env]:
            continue
        progress, off_centre = cover(exits, fresh_from[env], coverages[env], robots[env])
        towards_edge = min(off_centre / (ROAD_WIDTH / 2), 1.0)
        terms[env, _PROGRESS] = progress
        terms[env, _OFF_CENTRE] = -OFF_CENTRE_COST * towards_edge**2 * progress
        for event in events[env, : referees[env].events]:
            if event.points < 0:
                is_sign = event.kind in (RED_LIGHT, STOP_SIGN)
                term = _OFF_ROAD if event.kind == OFF_ROAD else _SIGN if is_sign else _CRASH
                terms[env, term] = OFFENCE_REWARD
