"""A track, and all that is built from it. Each piece is made when it is first needed."""

from functools import cached_property
from typing import TYPE_CHECKING

from platepatrol.core.optics import Camera
from platepatrol.envs.engine.render.renderers import make_renderer
from platepatrol.envs.engine.render.scene import Renderer
from platepatrol.envs.vantage import Vantage
from platepatrol.envs.world.robot import RobotState
from platepatrol.envs.world.stage import Stage
from platepatrol.envs.world.track import Track
from platepatrol.envs.world.world import World, WorldState

if TYPE_CHECKING:
    from platepatrol.envs.display.dashboard import Dashboard


class Venue:
    """It keeps nothing of an episode, so environments on one thread can share it."""

    def __init__(self, track: Track, renderer: str) -> None:
        self.track = track
        self.world = World(track)
        self._renderer_name = renderer

    @cached_property
    def stage(self) -> Stage:
        return Stage(self.track)

    @cached_property
    def renderer(self) -> Renderer:
        return make_renderer(self._renderer_name, self.stage.scene)

    @cached_property
    def dashboard(self) -> "Dashboard":
        from platepatrol.envs.display.dashboard import Dashboard

        return Dashboard(self.track, self.stage)

    def vantage(
        self, camera: Camera, robot: RobotState, frame: int, state: WorldState | None = None
    ) -> Vantage:
        return Vantage(self.stage.scene, self.renderer, camera, robot, frame, self.track, state)

    def close(self) -> None:
        if "renderer" in vars(self):
            vars(self).pop("renderer").close()
