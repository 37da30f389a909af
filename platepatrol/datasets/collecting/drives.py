"""The oracle's drives, from which plates and scenes are picked."""

from dataclasses import dataclass

import numpy as np

from platepatrol.agents import Command
from platepatrol.agents.briefings import briefing_for
from platepatrol.agents.oracle import OracleAgent
from platepatrol.datasets.collecting.plan import Plan
from platepatrol.envs.competition import PlatePatrolEnv
from platepatrol.envs.render.camera import Camera
from platepatrol.envs.render.renderers import make_renderer
from platepatrol.envs.render.scene import View
from platepatrol.envs.world.robot import camera_intrinsics
from platepatrol.envs.world.track_file import parse_track
from platepatrol.envs.world.world import Moment

WOBBLE = 0.35
WOBBLE_MEMORY = 0.8
"""A drifting error in rad/s is added to the steering, so that the frames show recoveries too."""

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
        self.env = PlatePatrolEnv(_UNWATCHED, track=parse_track(str(plan.track)))
        self._intrinsics = camera_intrinsics(*plan.size)
        fast = plan.renderer == "fast"
        self._renderer = (
            self.env.renderer if fast else make_renderer(plan.renderer, self.env.stage.scene)
        )

    def drive(self, random: np.random.Generator) -> list[Frame]:
        env, oracle = self.env, OracleAgent()
        observation, _ = env.reset(seed=int(random.integers(2**63)))
        oracle.finishes_early = False
        oracle.attach(env)
        oracle.reset(briefing_for(env))
        frames, wobble = [], 0.0
        while not env.referee.sheet.ending:
            command = oracle.act(observation)
            frames.append(
                Frame(
                    env.state.time,
                    env.state.moment(),
                    env.state.robot.camera(self._intrinsics),
                    command,
                )
            )
            wobble = WOBBLE_MEMORY * wobble + random.normal(
                0, WOBBLE * (1 - WOBBLE_MEMORY**2) ** 0.5
            )
            turn = command.turn + wobble * min(command.speed, 1.0)
            observation, *_ = env.step(
                Command(command.speed, turn, command.report, command.finished).to_action()
            )
        return frames[:-1] or frames  # the last command is only to finish

    def view(self, frame: Frame) -> View:
        """Of a frame of the latest drive."""
        self.env.stage.show(frame.moment)
        return self._renderer.view(frame.camera)
