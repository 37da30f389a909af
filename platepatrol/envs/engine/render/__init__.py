"""The renderers: a scene and a camera in; colour, depth and object ids out."""

from platepatrol.core.errors import InputError
from platepatrol.envs.engine.render.scene import Renderer, Scene

RENDERERS = ("fast", "pybullet")


def check_renderer(name: str) -> None:
    """Raise InputError unless a renderer has this name."""
    if name not in RENDERERS:
        raise InputError(f"No renderer {name!r}. Use {' or '.join(RENDERERS)}.")


def make_renderer(name: str, scene: Scene) -> Renderer:
    """Make a scene's renderer by name. Each is imported only now, as it is slow to load."""
    check_renderer(name)
    if name == "pybullet":
        from platepatrol.envs.engine.render.bullet import PyBulletRenderer

        return PyBulletRenderer(scene)
    from platepatrol.envs.engine.render.fast import FastRenderer

    return FastRenderer(scene)
