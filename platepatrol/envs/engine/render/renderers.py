"""Choosing a renderer by name. Each is imported only when chosen, as numba is slow to load."""

from platepatrol.core.errors import InputError
from platepatrol.envs.engine.render.scene import Renderer, Scene

RENDERERS = ("fast", "pybullet")


def check_renderer(name: str) -> None:
    if name not in RENDERERS:
        raise InputError(f"No renderer {name!r}. Use {' or '.join(RENDERERS)}.")


def make_renderer(name: str, scene: Scene) -> Renderer:
    check_renderer(name)
    if name == "pybullet":
        from platepatrol.envs.engine.render.bullet import PyBulletRenderer

        return PyBulletRenderer(scene)
    from platepatrol.envs.engine.render.fast import FastRenderer

    return FastRenderer(scene)
