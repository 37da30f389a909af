"""A replay: where everything was in each frame, and what the referee said.

It holds no commands, so it needs neither the agent nor the physics that made it. The file is a
compressed `.npz` of `header`, which is JSON, and `motion`: one row for each quantity, in
ten-thousandths, each value as its change from the frame before.
"""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from platepatrol.contest.result import Result
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.core.optics import checked_camera_size
from platepatrol.core.plates import PLATE_SLOTS, is_plate
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.engine.robot import RobotState
from platepatrol.envs.engine.seeding import checked_seed
from platepatrol.envs.engine.state import FrameState
from platepatrol.envs.tasks.rules import longest_episode
from platepatrol.envs.tasks.scoresheet import Event, EventKind, Scoresheet
from platepatrol.envs.worlds.props.signs import PHASE_FRAMES
from platepatrol.envs.worlds.robots import parse_robot
from platepatrol.envs.worlds.themes import load_theme
from platepatrol.envs.worlds.tracks.file import parse_track
from platepatrol.envs.worlds.tracks.own_entities import MAX_FILE_BYTES
from platepatrol.envs.worlds.tracks.track import Track
from platepatrol.support.formats import Arrays, archive_bytes, read_archive

FORMAT_VERSION = 2

_UNIT = 1e-4
_ROBOT_VALUES, _MOVER_VALUES = 7, 4
_FARTHEST = 10_000  # metres, which is more than the robot can drive in any episode


class _Header(msgspec.Struct):
    version: int
    result: Result
    traffic: bool
    camera_size: tuple[int, int]
    events: list[tuple[int, EventKind, int, str, tuple[int, str] | None]]
    """Each event's frame, kind, points, text and report. Its place follows from the motion."""


@dataclass(frozen=True)
class Replay:
    """An episode's result and events, and where everything was in each of its frames."""

    result: Result
    track: Track
    camera_size: tuple[int, int]
    events: list[Event]
    frames: list[FrameState]

    def scoresheet_at(self, frame: int) -> Scoresheet:
        """The referee's scoresheet as it stood in the frame with that number."""
        sheet = Scoresheet(self.track.max_score, {s.stall: s.truth for s in self.result.stalls})
        for event in self.events:
            if event.frame <= frame:
                sheet.record(event)
        return sheet

    def to_bytes(self) -> bytes:
        """The contents of a replay file, which `load_replay` reads."""
        events = [(e.frame, e.kind, e.points, e.text, e.report) for e in self.events]
        header = _Header(
            FORMAT_VERSION, self.result, self.track.has_traffic, self.camera_size, events
        )
        values = np.array([_flatten(frame) for frame in self.frames]).T
        changes = np.diff(np.rint(values / _UNIT).astype(np.int32), prepend=np.int32(0))
        return archive_bytes(header, motion=np.ascontiguousarray(changes))


def load_replay(path: Path | str) -> Replay:
    """Read a replay's `.npz` file. It raises `InputError` if the file is damaged."""
    if not Path(path).is_file():
        raise InputError(f"No replay at {path}. Evaluations keep theirs under replays/.")
    not_ours = "is damaged or not a replay. Run its episode again."
    return read_archive(Path(path), _Header, FORMAT_VERSION, not_ours, _rebuild)


def _rebuild(header: _Header, arrays: Arrays) -> Replay:
    """The replay in a file. Raises ValueError if no episode could have saved it."""
    result = header.result
    if len(result.track_text) > 2 * MAX_FILE_BYTES:
        raise ValueError
    track = parse_track(result.track_text)
    track = track if header.traffic else track.without_traffic()
    stalls = sorted(stall.number for stall in track.stalls)
    has_plates = all(is_plate(stall.truth) for stall in result.stalls)
    if not has_plates or sorted(stall.stall for stall in result.stalls) != stalls:
        raise ValueError
    checked_seed(result.seed)
    Conditions.parse(result.conditions)
    parse_robot(result.robot, result.latency)
    load_theme(result.theme)
    plates = [stall.truth for stall in sorted(result.stalls, key=lambda stall: stall.stall)]
    symbols = np.array([list(map(str.index, PLATE_SLOTS, plate)) for plate in plates]).ravel()
    frames = [_unflatten(n, row, track, symbols) for n, row in enumerate(_motion(arrays, track))]
    events = []
    for frame, kind, points, text, report in header.events:
        if frame not in range(len(frames)) or (report and report[0] not in stalls):
            raise ValueError
        x, y, _ = (round(metres, 3) for metres in frames[frame].robot.position)
        events.append(Event(frame / FRAME_RATE, kind, points, text, x, y, report))
    return Replay(result, track, checked_camera_size(header.camera_size), events, frames)


def _motion(arrays: Arrays, track: Track) -> np.ndarray:
    """The decoded `motion` array, with a row for each frame. The time limit bounds its size."""
    rows = _ROBOT_VALUES + _MOVER_VALUES * len(track.traffic_names) + len(track.lights)
    changes = arrays.read("motion", rows * (round(longest_episode(track) * FRAME_RATE) + 1))
    if changes.dtype.kind != "i" or changes.ndim != 2 or len(changes) != rows or not changes.size:
        raise ValueError
    frames: np.ndarray = np.multiply(changes.cumsum(axis=1, dtype=np.int32).T, _UNIT, order="C")
    are_turns = np.allclose(np.linalg.norm(frames[:, 3:_ROBOT_VALUES], axis=1), 1, atol=0.01)
    if not are_turns or max(-frames[:, :3].min(), frames[:, :3].max()) > _FARTHEST:
        raise ValueError
    return frames


def _flatten(frame: FrameState) -> np.ndarray:
    robot = frame.robot
    return np.concatenate(
        [robot.position, robot.orientation, frame.mover_poses.ravel(), frame.phases]
    )


def _unflatten(number: int, values: np.ndarray, track: Track, symbols: np.ndarray) -> FrameState:
    x, y, z, qx, qy, qz, qw = values[:_ROBOT_VALUES].tolist()
    movers, phases = np.split(values[_ROBOT_VALUES:], [_MOVER_VALUES * len(track.traffic_names)])
    return FrameState(
        number,
        RobotState((x, y, z), (qx, qy, qz, qw)),
        movers.reshape(len(track.traffic_names), _MOVER_VALUES),
        np.rint(phases).astype(int) % len(PHASE_FRAMES),
        symbols,
    )
