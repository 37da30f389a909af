"""A game: how its episodes begin, what an action does, what is rewarded, and when they end."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import cloudpickle
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from platepatrol.core.arrays import Array
from platepatrol.core.errors import InputError
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.physics import Physics
from platepatrol.envs.engine.robot import SPEED_UNIT, TURN_UNIT, Robot, held
from platepatrol.envs.engine.state import State


@dataclass(frozen=True)
class Reward:
    """One named term of a step's reward."""

    name: str
    """It is in `info` as `reward_<name>`, after weighting."""
    function: Callable[[State], ArrayLike] | None = None
    """Given the state after a step, it returns one number for each environment."""
    weight: float = 1.0
    is_in_info: bool = True
    column: int | None = None
    """For a term with no function, which a compiled `judge` writes: where in `state["terms"]`."""


class RewardSum:
    """A task's terms and a user's. One of the user's replaces the task's that has its name."""

    def __init__(self, own: Iterable[Reward], added: Iterable[Reward]) -> None:
        terms: dict[str, Reward] = {}
        for term in chain(
            *(each if isinstance(each, Iterable) else [each] for each in (own, added))
        ):
            if not isinstance(term, Reward):
                raise InputError('rewards must be a list such as [Reward("name", function)].')
            if callable(term.function) or term.column is not None:
                terms[term.name] = term
            elif term.function is None and term.name in terms:
                terms[term.name] = replace(terms[term.name], weight=term.weight)
            else:
                raise InputError(f"The reward term {term.name!r} needs a function of the state.")
        self.terms = tuple(terms.values())
        self.keys = [f"reward_{term.name}" * term.is_in_info for term in self.terms]
        """Each term's key in `info`, or "" if it is left out."""
        self._has_columns = not all(term.function for term in self.terms)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (cloudpickle.dumps(self.terms),)  # which can hold a lambda

    def of(self, state: State) -> list[float]:
        """Each term after its weight, for a batch of one."""
        row = state["terms"].tolist()[0] if self._has_columns else []
        return [
            term.weight
            * (only(term.function(state), term.name) if term.function else row[term.column or 0])
            for term in self.terms
        ]


def _unpickled(terms: bytes) -> RewardSum:
    return RewardSum(cloudpickle.loads(terms), ())


class Task:
    """The rules of a game. Subclass this, and write whichever hooks the game needs.

    A task keeps whatever changes in the arrays that `arrays` names, and not on itself. Each of
    those has a row for each environment, so that the task works alone, in a batch and when saved.
    """

    track: Any = "classic"
    """The track that it is played on, unless the user gives another."""
    camera_size = (84, 84)
    """The camera's width and height, unless the user gives others."""
    time_limit: float | None = None
    """Simulated seconds until an episode is truncated, or None for no limit."""
    rewards: Sequence[Reward] = ()
    """The terms that a step's reward is the sum of."""
    builds_each_episode = False
    """Whether `build` is called at every reset, and not only when the track is a new one."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "reward" in vars(cls) and "rewards" not in vars(cls):
            raise InputError(
                f'{cls.__name__}.reward is never called. Set rewards = [Reward("name", function)].'
            )

    def build(self, track: Any, random: np.random.Generator) -> Any:
        """The world to play in, given the track. This is the place for `track.with_entities`."""
        return track

    def arrays(self, model: Model) -> Mapping[str, ArrayLike]:
        """By name, the value that each of the task's own arrays has at the start of an episode."""
        return {}

    def start(self, state: State, env: int, random: np.random.Generator) -> Sequence[float] | None:
        """The robot's x, y and heading at the start of an episode; None for the track's own."""
        return None

    def reset(self, state: State, env: int, random: np.random.Generator) -> None:
        """Set up an episode in row `env` of the state. Take all randomness from `random`."""

    def judge(self, state: State, contacts: Array) -> None:
        """Bring the task's own arrays up to date after a frame of motion, with its `CONTACT`s."""

    def terminated(self, state: State) -> ArrayLike:
        """For each environment, whether its episode has been won or lost."""
        return False

    def observe(self, state: State) -> Mapping[str, ArrayLike]:
        """By name, what is observed besides the camera and the sensors, for each environment."""
        return {}

    def observation_spaces(self, longest_time: float) -> Mapping[str, spaces.Space[Any]]:
        """By name, the space of what `observe` gives. Anything left out is unbounded float32."""
        return {}

    def info(self, state: State) -> Mapping[str, ArrayLike]:
        """By name, what goes in `info`, for each environment."""
        return {}

    def action_space(self, robot: Robot) -> spaces.Space[Any]:
        """By default, a speed in units of 1.5 m/s and a turn to the left in units of 8 rad/s."""
        limits = np.array([robot.max_speed / SPEED_UNIT, robot.max_turn / TURN_UNIT], np.float32)
        return spaces.Box(-limits, limits)

    def decode(self, action: Any, robot: Robot) -> Sequence[Any]:
        """One action as a command: a speed in m/s, a turn in rad/s, and anything else of use."""
        speed, turn = checked_numbers(action, 2, "`drive`")
        return held(speed * SPEED_UNIT, robot.max_speed), held(turn * TURN_UNIT, robot.max_turn)

    def step(self, state: State, commands: Sequence[Sequence[Any]], physics: Physics) -> None:
        """Carry out a command in each running environment."""
        self.judge(state, physics.step(state, commands))

    def seconds_on(self, track: Any) -> float:
        """The time limit on a track, or the longest on any that a generator makes."""
        return self.time_limit or math.inf


def checked_numbers(values: Any, count: int, name: str) -> list[float]:
    """An action as so many finite numbers."""
    array = np.asarray(values)
    if array.shape == (count,) and array.dtype.kind in "fiu":
        if all(map(math.isfinite, numbers := array.tolist())):
            return numbers  # type: ignore[no-any-return]
    elif is_no_key(values):
        return [0.0] * count
    raise InputError(f"{name} must be {count} finite numbers, not {values!r}.")


def is_no_key(action: Any) -> bool:
    """Whether an action is the plain 0 that `gymnasium.utils.play` sends while no key is down."""
    return type(action) is int and not action


def only(values: Any, name: str) -> float:
    """The one number that a hook has returned for a batch of one."""
    try:
        if math.isfinite(number := float(np.asarray(values).item())):
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must give one finite number for each environment, not {values!r}.")
