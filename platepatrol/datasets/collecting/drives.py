"""The oracle's drives, from which plates and scenes are picked."""

from dataclasses import dataclass, replace

import numpy as np

from platepatrol.agents import Command
from platepatrol.agents.briefings import briefing_for
from platepatrol.agents.oracle import OracleAgent
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.optics import Camera
from platepatrol.datasets.collecting.plan import Plan
from platepatrol.envs.competition import PlatePatrolEnv
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.render.renderers import RendererSlot
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.seeding import EpisodeSeeds
from platepatrol.envs.tracks import parse_source
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.robot import camera_intrinsics
from platepatrol.envs.world.world import Moment

WOBBLE = 0.35
WOBBLE_MEMORY = 0.8
"""A drifting error in rad/s is added to the steering, so that the frames show recoveries too."""

_FRESH_WOBBLE = WOBBLE * (1 - WOBBLE_MEMORY**2) ** 0.5
_UNWATCHED = (8, 8)


@dataclass(frozen=True)
class Frame:
    time: float
    moment: Moment
    camera: Camera
    command: Command
    """The oracle's own, without the wobble."""


class Driver:
    """Drives unwatched, and draws only the frames that are picked afterwards."""

    def __init__(self, plan: Plan) -> None:
        self.env = PlatePatrolEnv(_UNWATCHED, track=parse_source(str(plan.track)))
        self._intrinsics = camera_intrinsics(*plan.size)
        self._conditions = Conditions.parse(plan.conditions)
        self._renderers = RendererSlot(plan.renderer)

    def drive(self, random: np.random.Generator) -> list[Frame]:
        env, oracle = self.env, OracleAgent()
        seed = int(random.integers(2**63))
        observation, _ = env.reset(seed=seed)
        self._weather_seed = EpisodeSeeds.of(seed).weather
        oracle.finishes_early = False
        oracle.attach(env)
        oracle.reset(briefing_for(env))
        frames, wobble = [], 0.0
        while not env.referee.sheet.ending:
            command = oracle.act(observation)
            camera = env.state.robot.camera(self._intrinsics)
            frames.append(Frame(env.state.time, env.state.moment(), camera, command))
            wobble = WOBBLE_MEMORY * wobble + random.normal(0, _FRESH_WOBBLE)
            turn = command.turn + wobble * min(command.speed, 1.0)
            observation, *_ = env.step(replace(command, turn=turn).to_action())
        return frames[:-1] or frames  # the last command is only to finish

    def view(self, frame: Frame, conditions: Conditions | None = None) -> View:
        """Of a frame of the latest drive, in the plan's conditions unless others are given."""
        env, scene = self.env, self.env.stage.scene
        env.stage.show(frame.moment)
        renderer = self._renderers.for_scene(scene)
        view = renderer.view(frame.camera)
        number, robot = round(frame.time * FRAME_RATE), frame.moment.robot
        vantage = Vantage(scene, renderer, frame.camera, robot, number, env.track)
        weather = Weather(conditions or self._conditions, self._weather_seed)
        weather.spoil(vantage, view.colour, view.depth, view.ids)
        return view
