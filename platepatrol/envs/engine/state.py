"""What changes in an episode, as plain arrays with the environment first."""

import copy
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array
from platepatrol.core.clock import FRAME_RATE, TICKS
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.core.jit import jit_in_place
from platepatrol.envs.engine.model import Derived, Model
from platepatrol.envs.engine.robot import POSE, ROW_LENGTH, SPIN, VELOCITY, RobotState
from platepatrol.envs.engine.traffic import MOVER, Traffic

NEVER = 2**62
"""The last frame of an episode that has no time limit."""


class FrameState(NamedTuple):
    """Where everything is in one frame of one environment: all that it takes to draw it."""

    number: int
    robot: RobotState
    mover_poses: Array
    phases: Array
    """The phase of each of the model's signals."""
    symbols: Array
    """An index into each of the model's alphabets."""


class State:
    """The changing part of some environments that share a model.

    Each array has one row for each environment, so a single environment is a batch of one. The
    physics keeps nothing between frames, so a copy of these arrays is a saved state. A task's own
    arrays are found by name, as in `state["goal"]`.
    """

    def __init__(self, model: Model, count: int = 1, own: Mapping[str, ArrayLike] = {}) -> None:
        """`own` gives the value that each of a task's arrays begins with in one environment."""
        self.model = model
        """What never changes: the world, its entities and the robot."""
        self.frame = np.zeros(count, np.int64)
        """The number of frames driven so far."""
        self.last_frame = np.full(count, NEVER)
        """The frame at which the time is up."""
        self.is_running = np.ones(count, np.bool_)
        """False once the episode has ended. After that, nothing in it changes."""
        self.robot = np.zeros((count, ROW_LENGTH))
        """The numbers of a `RobotState`. `pose`, `speed` and `turn_rate` are easier to read."""
        self.queue = np.zeros((count, model.robot.latency_ticks // TICKS + 2, 2))
        self.touched = np.zeros((count, len(model.entities)), np.bool_)
        """For each entity, whether the robot touched it in the last frame."""
        self.movers = np.zeros((count, len(model.movers)), MOVER)
        self.mover_poses = np.zeros((count, len(model.movers), 4))
        """For each mover: x, y, heading, and the fraction done of its leg."""
        self.signal_offsets = np.zeros((count, len(model.signals)), np.int64)
        self.symbols = np.zeros((count, len(model.alphabets)), np.int64)
        self._derived: dict[object, Any] = {}
        self._decoded: dict[int, tuple[bytes, RobotState]] = {}
        self._initial = {name: np.asarray(value) for name, value in own.items()}
        self._own = {name: first[None].repeat(count, 0) for name, first in self._initial.items()}

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, name: str) -> Array:
        try:
            return self._own[name]
        except KeyError:
            raise InputError(
                f"The state has no array {name!r}. Name it in the task's `arrays`, along with "
                "those of `super().arrays(model)`."
            ) from None

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        np.copyto(self[name], values)

    def __deepcopy__(self, memo: object) -> Self:
        other = copy.copy(self)
        vars(other).update(
            {n: v.copy() for n, v in vars(self).items() if isinstance(v, np.ndarray)}
        )
        other._own = {name: array.copy() for name, array in self._own.items()}
        return other

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_derived": {}, "_decoded": {}}

    def derived(self, make: Callable[["State"], Derived]) -> Derived:
        """`make(state)`, worked out only once. The arrays change in place, so it can hold them."""
        if (made := self._derived.get(make)) is None:
            made = self._derived[make] = make(self)
        return made

    @property
    def time(self) -> Array:
        """Simulated seconds."""
        return self.frame / FRAME_RATE

    @property
    def pose(self) -> Array:
        """The robot's x and y in metres, and its heading in radians. `place_robot` sets them."""
        return _read_only(self.robot[:, POSE])

    @property
    def commands(self) -> Array:
        """The speed and turn of the latest commands, newest first: at least the last two."""
        return _read_only(self.queue[:])

    @property
    def speed(self) -> Array:
        """The robot's forward speed, in m/s."""
        (east, north, _), heading = self.robot[:, VELOCITY].T, self.pose[:, 2]
        return np.asarray(east * np.cos(heading) + north * np.sin(heading))

    @property
    def turn_rate(self) -> Array:
        """How fast the robot turns to the left, in rad/s."""
        return self.robot[:, SPIN][:, 2]

    def has_touched(self, label: str) -> Array:
        """Whether the robot touched any entity with that label in the last frame."""
        if not (indices := self.model.indices(label)):
            # A generated town may lack a kind of thing, so only a near miss is taken for a mistake.
            labels = {entity.label for entity in self.model.entities}
            for meant in get_close_matches(label, labels, cutoff=0.8):
                raise InputError(f"No entity has the label {label!r}. Did you mean {meant!r}?")
        return np.asarray(self.touched[:, indices].any(axis=1))

    def reset(self, env: int, random: np.random.Generator) -> None:
        """Begin an episode in one environment. All that varies is sampled from `random`."""
        model = self.model
        self.frame[env], self.is_running[env], self.queue[env], self.touched[env] = 0, 1, 0, 0
        for name, first in self._initial.items():
            self._own[name][env] = first
        self.symbols[env] = random.random(len(model.alphabets)) * model.derived(_alphabet_sizes)
        self.place_robot(env, model.world.sample_start(random))
        if model.signals:
            self.signal_offsets[env] = random.random(len(model.signals)) * model.derived(_cycles)[0]
        self.traffic(env).reset(model.first_legs, random)

    def place_robot(self, env: int, pose: tuple[float, float, float]) -> None:
        """Stand the robot of one environment still at x, y and a heading."""
        place = Pose(*map(float, pose))
        ground = self.model.terrain.height_at(place.x, place.y)
        self.set_robot(env, self.model.robot.at_rest(place, ground))

    def robot_state(self, env: int) -> RobotState:
        """The robot of one environment."""
        row, known = self.robot[env], self._decoded.get(env)
        return known[1] if known and known[0] == row.tobytes() else RobotState.from_row(row)

    def set_robot(self, env: int, robot: RobotState) -> None:
        """Write the robot of one environment. It is remembered, as decoding it again is slow."""
        packed = robot.to_bytes()
        self.robot[env], self._decoded[env] = np.frombuffer(packed), (packed, robot)

    def traffic(self, env: int) -> Traffic:
        """The movers of one environment."""
        return Traffic(self.model.legs, self.movers[env], self.mover_poses[env])

    def phases(self, env: int, frames_on: int = 0) -> Array:
        """The phase of each signal in one environment, now or so many frames later."""
        phases: Array = self.signal_offsets[env].copy()
        if len(phases):
            _look_up(phases, self.frame.item(env) + frames_on, *self.model.derived(_cycles))
        return phases

    def frame_state(self, env: int) -> FrameState:
        """A copy of what it takes to draw one environment as it is now."""
        robot, movers = self.robot_state(env), self.mover_poses[env].copy()
        return FrameState(
            self.frame.item(env), robot, movers, self.phases(env), self.symbols[env].copy()
        )


def _read_only(view: Array) -> Array:
    view.flags.writeable = False
    return view


def _alphabet_sizes(model: Model) -> Array:
    return np.array([len(alphabet) for alphabet in model.alphabets])


def _cycles(model: Model) -> tuple[Array, Array]:
    """The frames in each signal's cycle, and a row for each of its phase in every frame."""
    cycles = [np.repeat(np.arange(len(s.frames)), s.frames) for s in model.signals]
    lengths = np.array([len(cycle) for cycle in cycles], np.int64)
    return lengths, np.array([np.resize(cycle, lengths.max()) for cycle in cycles])


@jit_in_place
def _look_up(offsets: Array, frame: int, lengths: Array, cycles: Array) -> None:
    for signal, offset in enumerate(offsets):
        offsets[signal] = cycles[signal, (offset + frame) % lengths[signal]]
