"""The oracle's drives, from which plates and scenes are picked."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from platepatrol.agents import Briefing, Command
from platepatrol.agents.oracle import OracleAgent
from platepatrol.core.errors import InputError
from platepatrol.core.optics import Camera
from platepatrol.datasets.collecting.plan import Plan
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.engine.seeding import EpisodeSeeds
from platepatrol.envs.engine.state import FrameState
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.worlds.robots import PATROL, parse_robot
from platepatrol.envs.worlds.tracks import parse_source

WOBBLE = 0.35
WOBBLE_MEMORY = 0.8
"""A drifting error in rad/s is added to the steering, so that the frames show recoveries too."""

_FRESH_WOBBLE = WOBBLE * (1 - WOBBLE_MEMORY**2) ** 0.5
_UNWATCHED = (8, 8)
_TRIES = 5


@dataclass(frozen=True)
class Frame:
    """One frame of a drive."""

    state: FrameState
    camera: Camera
    command: Command
    """The oracle's own command, without the wobble."""


class Driver:
    """Drives unwatched, and draws only the frames that are picked afterwards."""

    graphics: Graphics
    """What draws the latest drive."""

    def __init__(self, plan: Plan) -> None:
        robot = parse_robot(plan.robot or PATROL.name, plan.latency)
        self.env = PlatePatrolEnv(
            _UNWATCHED, track=parse_source(str(plan.track)), robot=robot, theme=plan.theme
        )
        if not self.env.track.outer_loop:
            raise InputError("This track has no road to drive. Use a town, or `collect objects`.")
        self._plan, self._conditions = plan, Conditions.parse(plan.conditions)
        self._tries, track = [self.env] * _TRIES, self.env.track
        if track.own_entities:
            tables = [structs.replace(table, solid=False) for table in track.own_entities]
            passable = replace(track, own_entities=tuple(tables))
            self._tries[2:] = [
                PlatePatrolEnv(_UNWATCHED, track=passable, robot=robot, theme=plan.theme)
            ] * _TRIES

    def drive(self, random: np.random.Generator) -> list[Frame]:
        """The frames of a new episode in which the oracle kept to its plan.

        If a user's entities block the road, it drives through them, and those frames are left out.
        """
        for env in self._tries:
            self.env = env
            frames = self._drive(oracle := OracleAgent(), random)
            if not oracle.was_lost:
                return frames
        x, y, _ = self.env.state.robot.pose
        raise InputError(
            f"The oracle cannot drive this robot round this track, and ends at ({x:.2f}, {y:.2f}). "
            "Use a nimbler robot or less latency."
        )

    def _drive(self, oracle: OracleAgent, random: np.random.Generator) -> list[Frame]:
        env, robot = self.env, self.env.model.robot
        seed = int(random.integers(2**63))
        observation, _ = env.reset(seed=seed)
        self._weather_seed, lens = EpisodeSeeds.of(seed).weather, robot.intrinsics(*self._plan.size)
        if self._plan.renderer == env.stage.renderer_name:
            self.graphics = env.stage
        elif "graphics" not in vars(self) or self.graphics.model is not env.model:
            self.graphics = Graphics(env.model, self._plan.renderer)
        oracle.finishes_early = False
        oracle.attach(env)
        oracle.reset(Briefing.of(env))
        frames, wobble = [], 0.0
        while not (env.referee.sheet.ending or oracle.was_lost):
            command, state = oracle.act(observation), env.state.arrays.frame_state(0)
            if env is self._tries[0] or not env.state.arrays.touched.any():
                frames.append(Frame(state, robot.camera_at(state.robot, lens), command))
            wobble = WOBBLE_MEMORY * wobble + random.normal(0, _FRESH_WOBBLE)
            turn = command.turn + wobble * min(command.speed, 1.0)
            observation, *_ = env.step(replace(command, turn=turn).to_action(robot))
        return frames[:-1] or frames  # the last command is only to finish

    def view(self, frame: Frame, conditions: Conditions | None = None) -> View:
        """A frame of the latest drive, in the plan's conditions unless others are given."""
        self.graphics.show(frame.state)
        view = self.graphics.renderer.view(frame.camera)
        weather = Weather(conditions or self._conditions, self._weather_seed)
        weather.apply(self.graphics, frame.camera, view)
        return view
