"""One episode's conditions, laid over either renderer's picture."""

from typing import Any

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.optics import Camera
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.effects import EFFECTS, Shot
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.render.scene import View

_NEED_DEPTH, _NEED_IDS = {"worn", "shadows", "fog"}, {"worn"}


class Weather:
    """An episode's conditions. A picture depends only on the seed, the frame and the view."""

    def __init__(self, conditions: Conditions, seed: int) -> None:
        self._seed = seed
        self.conditions = conditions.sampled(seed)
        self.strengths = dict(self.conditions.strengths)

    def photograph(
        self,
        graphics: Graphics,
        image: Image | None = None,
        camera: Camera | None = None,
        eye: int = 0,
    ) -> Image:
        """The frame that is shown, from the robot's camera or another, in a new array or `image`.

        Each `eye` of a stereo pair has its own noise and raindrops.
        """
        camera = camera or graphics.camera()
        if image is None:
            image = np.empty((*camera.shape, 3), np.uint8)
        if not self.strengths:
            graphics.renderer.draw(camera, image)
            return image
        depth: Any = (
            np.empty(camera.shape, np.float32) if _NEED_DEPTH & self.strengths.keys() else None
        )
        ids: Any = np.empty(camera.shape, np.int32) if _NEED_IDS & self.strengths.keys() else None
        graphics.renderer.draw(camera, image, depth, ids)
        self.spoil(graphics, camera, View(image, depth, ids), eye)
        return image

    def spoil(self, graphics: Graphics, camera: Camera, view: View, eye: int = 0) -> None:
        """Lay the conditions over the colour of a clear view."""
        shot = Shot(graphics, camera, view.colour, view.depth, view.ids, self._seed, eye)
        for name, strength in self.strengths.items():
            EFFECTS[name](shot, strength)
