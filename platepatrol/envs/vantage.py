"""What there is to see and to sense in one frame."""

from dataclasses import dataclass

from platepatrol.core.optics import Camera
from platepatrol.envs.engine.render.scene import Renderer, Scene
from platepatrol.envs.world.robot import RobotState
from platepatrol.envs.world.track import Track
from platepatrol.envs.world.world import WorldState


@dataclass(slots=True)
class Vantage:
    scene: Scene
    renderer: Renderer
    camera: Camera
    robot: RobotState
    """Or the walker who carries the camera."""
    frame: int
    track: Track | None = None
    world: WorldState | None = None
    """Both are None in the meadow."""
