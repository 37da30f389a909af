"""The road rules, compiled: touching things, leaving the road, stop lines, and the lap.

Judging writes numbers into a state's arrays, for any number of environments. `Referee`, in
`town.py`, puts one environment's events into words afterwards.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.jit import bound, jit_in_place, jit_inline
from platepatrol.core.tiles import STOP_LINE, TILE_SIZE
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.physics import CONTACT, Physics
from platepatrol.envs.engine.state import State
from platepatrol.envs.engine.task import Task
from platepatrol.envs.engine.terrain import is_on_road
from platepatrol.envs.tasks import rules
from platepatrol.envs.tasks.lap import OFF_THE_LOOP, count_line
from platepatrol.envs.tasks.scoresheet import EventKind
from platepatrol.envs.worlds.props.signs import PHASE_FRAMES, Lamp, lamp_for
from platepatrol.envs.worlds.tracks.track import LAP_POINTS, Track

KINDS = tuple(EventKind)
"""An event's `kind` is an index into this."""
LAP, OFF_ROAD, RED_LIGHT, STOP_SIGN = map(
    KINDS.index, ("lap", "off_road", "red_light", "stop_sign")
)

EVENT = np.dtype(
    [
        *((name, np.int64) for name in ("frame", "kind", "points")),
        ("subject", np.int64),  # an entity; a reported stall; or the frames spent off the road
        ("plate", np.int64),  # a report's characters, a byte each
        *((name, np.float64) for name in "xy"),
    ]
)
REFEREE = np.dtype(
    [
        *((name, np.int64) for name in ("score", "penalties", "plates_right")),
        *((name, np.int64) for name in ("gained", "events")),  # in the last step
        *((name, np.int64) for name in ("tile", "end_of_chain", "lines_crossed")),
        *((name, np.int64) for name in ("frames_off_road", "frames_still", "has_halted")),
        ("place", np.float64, 2),
        ("halted_at", np.float64, 2),
        ("lap_done", np.bool_),
    ],
    align=True,
)
"""What the referee keeps in mind for one environment."""

_TILE = np.dtype([(name, np.int64) for name in ("on_loop", "signal", "has_stop_sign")])
_TOUCH = np.dtype([(name, np.int64) for name in ("kind", "points", "may_hit_the_rear")])
_ROAD, _LIGHTS, _SIGNS = -1, -2, -3  # in "last_offences", after the entities
_OTHER_EVENTS = 7  # the most in one step, besides touches

_CLEAR_FRAMES = round(rules.INCIDENT_CLEARANCE * FRAME_RATE)
_REPEAT_FRAMES = round(rules.OFF_ROAD_REPEAT * FRAME_RATE)
_HALT_FRAMES = round(rules.HALT_SECONDS * FRAME_RATE)
_PHASE_AT = np.repeat(np.arange(len(PHASE_FRAMES)), PHASE_FRAMES)
_REAR_DEPTH = 0.02  # of the robot, since a truck sinks in by up to a tick's travel
_RED = Lamp.RED.value

_count_line, _lamp_for = jit_inline(count_line), jit_inline(lamp_for)


class RoadRules(Task):
    """A task in which the competition's referee watches the robot drive on a track.

    `state["referee"]` has each environment's `score` and its number of `penalties`.
    """

    def arrays(self, model: Model) -> Mapping[str, ArrayLike]:
        most_events = _OTHER_EVENTS + sum(bool(entity.penalty) for entity in model.entities)
        return {
            "referee": np.zeros((), REFEREE),
            "events": np.zeros(most_events, EVENT),
            "last_offences": np.full(len(model.entities) - _SIGNS, -2 * _CLEAR_FRAMES),
        }

    def reset(self, state: State, env: int, random: np.random.Generator) -> None:
        track: Any = state.model.world
        referee, (x, y, _) = state["referee"][env], state.pose[env].tolist()
        cell, loop = track.grid.cell_at(x, y), track.outer_loop
        referee["tile"] = referee["end_of_chain"] = (
            loop.index(cell) if cell in loop else OFF_THE_LOOP
        )
        referee["place"] = x, y

    def step(self, state: State, commands: Sequence[Sequence[Any]], physics: Physics) -> None:
        state.derived(_beginning)()
        self.hear(state, commands)
        super().step(state, commands, physics)

    def hear(self, state: State, commands: Sequence[Sequence[Any]]) -> None:
        """Judge whatever the commands say besides how to drive, before the robot moves."""

    def judge(self, state: State, contacts: Array) -> None:
        state.derived(_judging)(contacts)


def _judging(state: State) -> Callable[[Array], None]:
    world = state.is_running, state.frame, state.robot, state.signal_offsets
    books = state["referee"], state["events"], state["last_offences"]
    return bound(
        _judge, *world, *books, *state.model.derived(_course), then=(np.empty(0, CONTACT),)
    )


def _beginning(state: State) -> Callable[[], None]:
    return bound(_begin_step, state["referee"])


def _course(model: Model) -> tuple[Any, ...]:
    """The tables that judging needs, in the order in which `_judge` takes them."""
    track, robot = model.world, model.robot
    assert isinstance(track, Track) and model.terrain.road
    tiles = np.full((track.grid.columns, track.grid.rows), np.array((OFF_THE_LOOP, -1, 0), _TILE))
    for field, cells in (("on_loop", track.outer_loop), ("signal", track.lights)):
        for index, cell in enumerate(cells):
            tiles[field][cell] = index
    for cell in track.stop_signs:
        tiles["has_stop_sign"][cell] = True
    touches = [
        (KINDS.index(EventKind(e.offence)), e.penalty, e.offence == "vehicle" and bool(e.route))
        for e in model.entities
    ]
    wheel = max(robot.drive.wheelbase / 2, rules.WHEEL_POINT_REACH), robot.drive.wheel_spacing / 2
    rear = _REAR_DEPTH - robot.size[0] / 2
    return tiles, len(track.outer_loop), np.array(touches, _TOUCH), *model.terrain.road, wheel, rear


@jit_inline
def log(
    referee: Any, events: Array, frame: int, robot: Array, kind: int, points: int, subject: int
) -> Any:
    """Add an event to one environment's step, and its points to the score. Returns the event."""
    event = events[referee.events]
    event.frame, event.kind, event.points, event.subject = frame, kind, points, subject
    event.plate, event.x, event.y = 0, robot[0], robot[1]
    referee.events += 1
    referee.score += points
    referee.gained += points
    return event


@jit_in_place
def _begin_step(referees: Array) -> None:
    for referee in referees:
        referee.events = referee.gained = 0


@jit_in_place
def _judge(
    is_running: Array,
    frames: Array,
    robots: Array,
    signal_offsets: Array,
    referees: Array,
    events: Array,
    last_offences: Array,
    tiles: Array,
    loop_length: int,
    touches: Array,
    squares: Array,
    masks: Array,
    side: float,
    wheel: tuple[float, float],
    rear: float,
    contacts: Array,
) -> None:
    for contact in contacts:
        env, touch = contact.env, touches[contact.entity]
        is_excused = touch.may_hit_the_rear and _is_rear_hit(contact, rear)
        if (
            touch.points
            and not is_excused
            and _begins_incident(last_offences[env], contact.entity, frames[env])
        ):
            log(
                referees[env],
                events[env],
                frames[env],
                robots[env],
                touch.kind,
                touch.points,
                contact.entity,
            )
            referees[env].penalties += 1
    for env in range(len(frames)):
        if not is_running[env]:
            continue
        referee, robot, frame, offences = (
            referees[env],
            robots[env],
            frames[env],
            last_offences[env],
        )
        if _wheels_on_road(robot, wheel, squares, masks, side) < rules.WHEEL_POINTS_NEEDED:
            is_new = _begins_incident(offences, _ROAD, frame)
            spell = referee.frames_off_road = 0 if is_new else referee.frames_off_road + 1
            if spell % _REPEAT_FRAMES == 0:
                log(referee, events[env], frame, robot, OFF_ROAD, rules.OFF_ROAD_PENALTY, spell)
                referee.penalties += 1

        columns, rows = tiles.shape
        column, row = (
            math.floor(robot[0] / TILE_SIZE + columns / 2),
            math.floor(robot[1] / TILE_SIZE + rows / 2),
        )
        if not (0 <= column < columns and 0 <= row < rows):
            continue
        tile = tiles[column, row]
        centre = (column + 0.5 - columns / 2) * TILE_SIZE, (row + 0.5 - rows / 2) * TILE_SIZE
        kind = _stop_line_offence(referee, robot, tile, centre, signal_offsets[env], frame)
        if kind >= 0 and _begins_incident(
            offences, _LIGHTS if kind == RED_LIGHT else _SIGNS, frame
        ):
            points = rules.RED_LIGHT_PENALTY if kind == RED_LIGHT else rules.STOP_SIGN_PENALTY
            log(referee, events[env], frame, robot, kind, points, 0)
            referee.penalties += 1

        referee.end_of_chain, referee.lines_crossed = _count_line(
            referee.tile, tile.on_loop, referee.end_of_chain, referee.lines_crossed, loop_length
        )
        referee.tile = tile.on_loop
        if abs(referee.lines_crossed) >= loop_length and not referee.lap_done:
            referee.lap_done = True
            log(referee, events[env], frame, robot, LAP, LAP_POINTS, 0)


@jit_inline
def _begins_incident(last_offences: Array, subject: int, frame: int) -> bool:
    """Note an offence, and say whether the robot had been in the clear for long enough."""
    last, last_offences[subject] = last_offences[subject], frame
    return bool(frame - last > _CLEAR_FRAMES)


@jit_inline
def _is_rear_hit(contact: Any, rear: float) -> bool:
    """Whether this is the one kind of contact that is not the robot's fault."""
    is_same_way = math.cos(contact.heading_difference) >= math.cos(rules.REAR_HIT_ANGLE)
    return bool(contact.ahead < rear and is_same_way and not contact.is_reversing)


@jit_inline
def _wheels_on_road(
    robot: Array, wheel: tuple[float, float], squares: Array, masks: Array, side: float
) -> int:
    cos, sin, count = math.cos(robot[2]), math.sin(robot[2]), 0
    for ahead in (wheel[0], -wheel[0]):
        for left in (wheel[1], -wheel[1]):
            x, y = robot[0] + ahead * cos - left * sin, robot[1] + ahead * sin + left * cos
            count += is_on_road(squares, masks, side, x, y)
    return count


@jit_inline
def _stop_line_offence(
    referee: Any, robot: Array, tile: Any, centre: tuple[float, float], offsets: Array, frame: int
) -> int:
    """The kind of this frame's offence at a junction, or -1.

    A junction's lines make a square. The robot crosses one as its centre enters that square.
    """
    before = referee.place[0], referee.place[1]
    now = referee.place[0], referee.place[1] = robot[0], robot[1]
    is_still = math.hypot(now[0] - before[0], now[1] - before[1]) * FRAME_RATE <= rules.HALT_SPEED
    referee.frames_still = referee.frames_still + 1 if is_still else 0
    if referee.frames_still >= _HALT_FRAMES:
        referee.has_halted, referee.halted_at[0], referee.halted_at[1] = True, now[0], now[1]
    if not _past_line(centre, before) <= 0 < _past_line(centre, now):
        return -1
    if tile.signal >= 0:
        travel = round(math.atan2(centre[1] - before[1], centre[0] - before[0]) / (math.pi / 2)) % 4
        phase = _PHASE_AT[(offsets[tile.signal] + frame) % len(_PHASE_AT)]
        return RED_LIGHT if _lamp_for(travel, phase) == _RED else -1
    halt = _past_line(centre, (referee.halted_at[0], referee.halted_at[1]))
    has_halted, referee.has_halted = referee.has_halted and -rules.HALT_ZONE <= halt <= 0, False
    return STOP_SIGN if tile.has_stop_sign and not has_halted else -1


@jit_inline
def _past_line(centre: tuple[float, float], place: tuple[float, float]) -> float:
    return STOP_LINE - max(abs(place[0] - centre[0]), abs(place[1] - centre[1]))
