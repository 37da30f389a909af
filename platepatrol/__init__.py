"""Plate Patrol: a robot drives a small town by camera, reads parked cars' plates, and is scored."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from platepatrol.agents import Agent, Briefing, Command, Observation, Sketch
from platepatrol.envs.adapter.time_limit import TaskLimit

if TYPE_CHECKING:
    from platepatrol.contest.episode import run_episode
    from platepatrol.contest.evaluation.running import evaluate
    from platepatrol.contest.settings import Settings
    from platepatrol.envs.adapter.env import TaskEnv
    from platepatrol.envs.engine import shapes
    from platepatrol.envs.engine.entity import Entity
    from platepatrol.envs.engine.model import Model
    from platepatrol.envs.engine.render.scene import Mesh
    from platepatrol.envs.engine.robot import Drivetrain, Mount, Robot
    from platepatrol.envs.engine.route import Route
    from platepatrol.envs.engine.state import State
    from platepatrol.envs.engine.task import Reward, Task
    from platepatrol.envs.engine.theme import Theme
    from platepatrol.envs.sensors import Sensor
    from platepatrol.envs.sensors.context import SensorContext
    from platepatrol.envs.tasks.drive.task import Drive, DriveEnv
    from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
    from platepatrol.envs.tasks.registration import register
    from platepatrol.envs.worlds.robots import load_robot
    from platepatrol.envs.worlds.themes import load_theme
    from platepatrol.envs.worlds.tracks import Track, load_track

__version__ = "0.2.0"
__all__ = [
    "Agent",
    "Briefing",
    "Command",
    "Drive",
    "DriveEnv",
    "Drivetrain",
    "Entity",
    "Mesh",
    "Model",
    "Mount",
    "Observation",
    "PlatePatrolEnv",
    "Reward",
    "Robot",
    "Route",
    "Sensor",
    "SensorContext",
    "Settings",
    "Sketch",
    "State",
    "Task",
    "TaskEnv",
    "Theme",
    "Track",
    "__version__",
    "evaluate",
    "load_robot",
    "load_theme",
    "load_track",
    "register",
    "run_episode",
    "shapes",
]

# Each is imported on its first use, so that an agent does not wait for the simulator to load.
_MODULES = {
    "run_episode": "contest.episode",
    "evaluate": "contest.evaluation.running",
    "Settings": "contest.settings",
    "TaskEnv": "envs.adapter.env",
    "register": "envs.tasks.registration",
    "Entity": "envs.engine.entity",
    "Mesh": "envs.engine.render.scene",
    "Model": "envs.engine.model",
    "Drivetrain": "envs.engine.robot",
    "Mount": "envs.engine.robot",
    "Robot": "envs.engine.robot",
    "Route": "envs.engine.route",
    "State": "envs.engine.state",
    "Reward": "envs.engine.task",
    "Task": "envs.engine.task",
    "Theme": "envs.engine.theme",
    "Sensor": "envs.sensors",
    "SensorContext": "envs.sensors.context",
    "Drive": "envs.tasks.drive.task",
    "DriveEnv": "envs.tasks.drive.task",
    "PlatePatrolEnv": "envs.tasks.plates.task",
    "load_robot": "envs.worlds.robots",
    "load_theme": "envs.worlds.themes",
    "Track": "envs.worlds.tracks",
    "load_track": "envs.worlds.tracks",
}


def __getattr__(name: str) -> Any:
    if name == "shapes":
        return import_module("platepatrol.envs.engine.shapes")
    if name in _MODULES:
        return getattr(import_module(f"platepatrol.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'platepatrol' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _register(name: str, folder: str, env: str, steps: int | None) -> None:
    module = f"platepatrol.envs.tasks.{folder}.task"
    limit = TaskLimit(steps) if steps else None
    gymnasium.register(
        name, f"{module}:{env}", max_episode_steps=limit, vector_entry_point=f"{module}:batch"
    )


_register("PlatePatrol-v0", "plates", "PlatePatrolEnv", 3600)
_register("PlatePatrolDrive-v0", "drive", "DriveEnv", 450)
_register("PlatePatrolSnapshot-v0", "snapshot", "SnapshotEnv", None)
