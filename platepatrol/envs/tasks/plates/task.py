"""`PlatePatrol-v0`: its action, its reports, and its reward."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.core.jit import jit_in_place
from platepatrol.core.plates import PLATE_SLOTS
from platepatrol.envs.adapter.batch import make_batch
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.robot import Robot
from platepatrol.envs.engine.state import State
from platepatrol.envs.engine.task import Reward, is_no_key
from platepatrol.envs.tasks import rules
from platepatrol.envs.tasks.plates.panels import note_panels_in_view
from platepatrol.envs.tasks.referee import KINDS, RoadRules, log
from platepatrol.envs.tasks.reports import NO_REPORT, REPORT_SIZES, START, SYMBOLS, encode_action
from platepatrol.envs.tasks.town import TownEnv
from platepatrol.envs.worlds.tracks import Track

_RIGHT, _WRONG, _UNSEEN = map(KINDS.index, ("plate_right", "plate_wrong", "plate_unseen"))
_MALFORMED, _UNKNOWN = map(KINDS.index, ("malformed_plate", "unknown_stall"))
_STARTED, _FINISHED, _TIME_LIMIT = map(KINDS.index, ("started", "finished", "time_limit"))
_LONGEST_WAIT = round(rules.LONGEST_WAIT * FRAME_RATE)
_SLOT_CODES = tuple((SYMBOLS.index(slot[0]), len(slot)) for slot in PLATE_SLOTS)
"""For each character of a plate: the code of the first that it may be, and how many there are."""
_BYTES = np.array(list(SYMBOLS.encode()))
_REPORT_RANGES = [range(size) for size in REPORT_SIZES]


def _points_gained(state: State) -> Array:
    return state["referee"]["gained"]


class Plates(RoadRules):
    """The competition. A step's reward is the change in the score."""

    camera_size = rules.CAMERA_SIZE
    rewards = (Reward("score", _points_gained, is_in_info=False),)

    def seconds_on(self, track: Any) -> float:
        return rules.longest_episode(track)

    def arrays(self, model: Model) -> Mapping[str, ArrayLike]:
        stalls, track = len(model.derived(_stalls)), cast(Track, model.world)
        return {
            **super().arrays(model),
            "is_seen": np.zeros(stalls, np.bool_),
            "guesses": np.zeros(stalls, np.int64),
            "stall_points": np.zeros(stalls, np.int64),
            "has_finished": False,
            "clock_waits": track.clock_waits,
        }

    def reset(self, state: State, env: int, random: np.random.Generator) -> None:
        super().reset(state, env, random)
        note_panels_in_view(state)

    def action_space(self, robot: Robot) -> spaces.Space[Any]:
        report, finished = spaces.MultiDiscrete(list(REPORT_SIZES)), spaces.Discrete(2)
        return spaces.Dict(drive=super().action_space(robot), report=report, finished=finished)

    def decode(self, action: Any, robot: Robot) -> Sequence[Any]:
        """The speed, the turn, the report's codes, and whether the agent has finished."""
        if is_no_key(action):
            action = encode_action(0.0, 0.0, None, False, robot)
        if not isinstance(action, (dict, Mapping)) or action.keys() != {
            "drive",
            "report",
            "finished",
        }:
            raise InputError(
                "An action is a dict of `drive`, `report` and `finished`. "
                "Make one with Command.to_action()."
            )
        codes = np.asarray(action["report"])
        is_whole = codes.shape == (len(REPORT_SIZES),)
        if not is_whole or not all(map(range.__contains__, _REPORT_RANGES, codes.tolist())):
            raise InputError(
                f"`report` must be five whole numbers from 0, below {REPORT_SIZES}, not {codes}."
            )
        return (
            *super().decode(action["drive"], robot),
            tuple(map(int, codes.tolist())),
            bool(action["finished"]),
        )

    def hear(self, state: State, commands: Sequence[Sequence[Any]]) -> None:
        for env, (speed, turn, report, finished) in enumerate(commands):
            if not state.is_running[env]:
                continue
            if state["clock_waits"][env]:
                has_spoken = report == START or report[0] != NO_REPORT or finished
                if speed or turn or has_spoken or state.frame[env] >= _LONGEST_WAIT:
                    _start_clock(state, env)
            if report[0] != NO_REPORT:
                marks = state["is_seen"], state["guesses"], state["stall_points"]
                _mark(
                    *_books(state, env), report, state.model.derived(_stalls), state.symbols, *marks
                )
            if finished:
                state["has_finished"][env], state.is_running[env] = True, False
                _log_moment(*_books(state, env), _FINISHED)

    def judge(self, state: State, contacts: Array) -> None:
        super().judge(state, contacts)
        note_panels_in_view(state)
        for env in range(len(state)):
            if state.frame[env] == state.last_frame[env] and state.is_running[env]:
                _log_moment(*_books(state, env), _TIME_LIMIT)

    def terminated(self, state: State) -> ArrayLike:
        return state["has_finished"]

    def observation_spaces(self, longest_time: float) -> Mapping[str, spaces.Space[Any]]:
        return {"time": spaces.Box(0.0, longest_time, (), np.float64)}

    def observe(self, state: State) -> Mapping[str, Array]:
        return {"time": state.time}

    def info(self, state: State) -> Mapping[str, ArrayLike]:
        referee = state["referee"]
        return {name: referee[name] for name in ("score", "lap_done", "plates_right", "penalties")}


class PlatePatrolEnv(TownEnv):
    """Drive round a town by camera, report the parked cars' plates, and touch nobody.

    The observation is a dict of `camera`, `time` and any sensors. The action is a dict that
    `Command.to_action()` makes. Finishing terminates the episode, and the track's time limit
    truncates it. `info` holds `score`, `lap_done`, `plates_right` and `penalties`.
    """

    task_class = Plates

    @property
    def seen_stalls(self) -> set[int]:
        """The stalls whose panels have been in view, so that a report for them can score."""
        stalls = zip(self.track.stalls, self.state.arrays["is_seen"][0], strict=True)
        return {stall.number for stall, is_seen in stalls if is_seen}

    def _action_for_keys(self, drive: Array) -> Any:
        return encode_action(0.0, 0.0, None, False, self.model.robot) | {"drive": drive}


batch = partial(make_batch, PlatePatrolEnv)


def _stalls(model: Model) -> Array:
    """The number and the points of each stall."""
    track: Any = model.world
    return np.array([(s.number, s.points) for s in track.stalls], np.int64).reshape(-1, 2)


def _start_clock(state: State, env: int) -> None:
    """Count the time limit from this frame, unless the user has set a limit of their own."""
    state["clock_waits"][env] = False
    _log_moment(*_books(state, env), _STARTED)
    if state.last_frame[env] == round(rules.longest_episode(state.model.world) * FRAME_RATE):
        state.last_frame[env] -= _LONGEST_WAIT - state.frame[env]


def _books(state: State, env: int) -> tuple[Array, Array, Array, Array, int]:
    return state["referee"], state["events"], state.frame, state.robot, env


@jit_in_place
def _log_moment(
    referees: Array, events: Array, frames: Array, robots: Array, env: int, kind: int
) -> None:
    log(referees[env], events[env], frames[env], robots[env], kind, 0, 0)


@jit_in_place
def _mark(
    referees: Array,
    events: Array,
    frames: Array,
    robots: Array,
    env: int,
    report: tuple[int, ...],
    stalls: Array,
    symbols: Array,
    is_seen: Array,
    guesses: Array,
    stall_points: Array,
) -> None:
    """Judge one report. The last for a stall counts, and saying it again is no event."""
    stall, plate, is_well_formed, is_right = -1, 0, True, True
    for index in range(len(stalls)):
        stall = index if stalls[index, 0] == report[0] else stall
    for slot, (first, count) in enumerate(_SLOT_CODES):
        plate, symbol = plate << 8 | _BYTES[report[1 + slot]], report[1 + slot] - first
        is_well_formed &= 0 <= symbol < count
        is_right &= stall >= 0 and symbol == symbols[env, len(_SLOT_CODES) * stall + slot]
    kind, change = _UNKNOWN if stall < 0 else _MALFORMED, 0
    if stall >= 0 and is_well_formed:
        kind = _UNSEEN if not is_seen[env, stall] else _RIGHT if is_right else _WRONG
        change = stalls[stall, 1] * (kind == _RIGHT) - stall_points[env, stall]
        if plate == guesses[env, stall] and not change:
            return
        guesses[env, stall] = plate
        stall_points[env, stall] += change
        referees[env].plates_right += np.sign(change)
    log(referees[env], events[env], frames[env], robots[env], kind, change, report[0]).plate = plate
