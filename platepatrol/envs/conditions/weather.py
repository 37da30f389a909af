"""One episode's conditions, laid over either renderer's picture."""

from typing import Any

import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.envs.conditions import Conditions
from platepatrol.envs.conditions.effects import EFFECTS, Shot
from platepatrol.envs.vantage import Vantage

_NEED_DEPTH, _NEED_IDS = {"worn", "shadows", "fog"}, {"worn"}


class Weather:
    """A picture depends only on the seed, the frame and the view, so none of this is ever saved."""

    def __init__(self, conditions: Conditions, seed: int) -> None:
        self._seed = seed
        self.conditions = conditions.drawn(seed)
        self.strengths = dict(self.conditions.strengths)

    def photograph(self, vantage: Vantage, image: Image | None = None, eye: int = 0) -> Image:
        """In a new array, or in `image`. Each `eye` of a pair has its own noise and drops."""
        camera = vantage.camera
        if image is None:
            image = np.empty((*camera.shape, 3), np.uint8)
        if not self.strengths:
            vantage.renderer.draw(camera, image)
            return image
        depth = np.empty(camera.shape, np.float32) if _NEED_DEPTH & self.strengths.keys() else None
        ids = np.empty(camera.shape, np.int32) if _NEED_IDS & self.strengths.keys() else None
        vantage.renderer.draw(camera, image, depth, ids)
        self.spoil(vantage, image, depth, ids, eye)
        return image

    def spoil(self, vantage: Vantage, image: Image, depth: Any, ids: Any, eye: int = 0) -> None:
        """Lay the conditions over a clear picture, with the depth and ids that they need."""
        for name, strength in self.strengths.items():
            EFFECTS[name](Shot(vantage, image, depth, ids, self._seed, eye), strength)
