"""Giving a user's game a Gymnasium id."""

import math
from functools import partial
from typing import Any

import gymnasium

from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.errors import InputError
from platepatrol.envs.adapter.batch import make_batch
from platepatrol.envs.adapter.env import TaskEnv
from platepatrol.envs.adapter.time_limit import TaskLimit
from platepatrol.envs.engine.task import Task
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv, Plates
from platepatrol.envs.tasks.referee import RoadRules
from platepatrol.envs.tasks.town import TownEnv
from platepatrol.envs.worlds.tracks import open_source


def register(name: str, game: Task | type[Task] | type[TaskEnv], **keywords: Any) -> None:
    """Make a game known to `gymnasium.make` and `gymnasium.make_vec`.

    Args:
        name: An id such as "Park-v0".
        game: A `Task` or its class, or a subclass of one of the environments.
        **keywords: Defaults for the environment's keywords, such as `sensors` or `robot`.
    """
    make: Any = game
    if isinstance(game, type) and issubclass(game, TaskEnv):
        task = game.task_class()
    elif isinstance(game, Task) or (isinstance(game, type) and issubclass(game, Task)):
        task = game if isinstance(game, Task) else game()
        fitting = PlatePatrolEnv if isinstance(task, Plates) else TownEnv
        make = partial(fitting if isinstance(task, RoadRules) else TaskEnv, task=task)
    else:
        raise InputError(f"Register a Task, or a subclass of an environment; not {game!r}.")
    seconds = task.seconds_on(open_source(Task.track))
    steps = TaskLimit(round(seconds * FRAME_RATE)) if math.isfinite(seconds) else None
    gymnasium.register(
        name,
        make,
        max_episode_steps=keywords.pop("max_episode_steps", steps),
        vector_entry_point=partial(make_batch, make),
        kwargs=keywords,
    )
