"""Choosing a renderer by name. Each is imported only when chosen, as numba is slow to load."""

from platepatrol.envs.render.scene import Renderer, Scene
from platepatrol.errors import InputError

RENDERERS = ("fast", "pybullet")


def check_renderer(name: str) -> None:
    if name not in RENDERERS:
        raise InputError(f"No renderer {name!r}. Use {' or '.join(RENDERERS)}.")


def make_renderer(name: str, scene: Scene) -> Renderer:
    check_renderer(name)
    if name == "pybullet":
        from platepatrol.envs.render.reference import PyBulletRenderer

        return PyBulletRenderer(scene)
    from platepatrol.envs.render.fast import FastRenderer

    return FastRenderer(scene)
