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


class RendererSlot:
    """Keeps a renderer for as long as the scene stays the same."""

    def __init__(self, name: str) -> None:
        check_renderer(name)
        self._name = name
        self._held: tuple[Scene, Renderer] | None = None

    def for_scene(self, scene: Scene) -> Renderer:
        if self._held is None or self._held[0] is not scene:
            self.close()
            self._held = scene, make_renderer(self._name, scene)
        return self._held[1]

    def close(self) -> None:
        if self._held:
            self._held[1].close()
        self._held = None
