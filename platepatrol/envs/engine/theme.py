"""How a world looks. Nothing here is seen by the physics or by the rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from platepatrol.core.arrays import Array, Colour, Image
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.envs.engine.render.scene import Mesh, Texture, area_vectors
from platepatrol.envs.engine.shapes import checked_colour


@dataclass(frozen=True, kw_only=True)
class Theme:
    """The colours, textures and light from which a world's look is made."""

    colours: Mapping[str, Colour] = field(hash=False)
    """By what they are for, such as "road" or "car". The sky is from "horizon" to "zenith"."""
    textures: Mapping[str, Texture] = field(default_factory=dict, compare=False)
    """By what they are for. A world paints its own wherever this has none."""
    sun: Vector
    """The direction towards the sun, as a unit vector."""
    contrast: float
    """A face towards the sun has its whole colour, and one side on has this fraction less."""

    def repainted(self, **colours: Colour) -> "Theme":
        """The same theme with some other colours, as in `repainted(road=(40, 40, 50))`."""
        for name in colours.keys() - self.colours.keys():
            raise InputError(f"A theme has no colour {name!r}. Use {', '.join(self.colours)}.")
        plain = {name: checked_colour(colour) for name, colour in colours.items()}
        return replace(self, colours={**self.colours, **plain})

    def with_walls(self, picture: Image) -> "Theme":
        """The same theme with an RGB picture on the walls. It repeats about every 3 m."""
        if np.ndim(picture) != 3 or picture.shape[2] != 3 or picture.dtype != np.uint8:
            raise InputError(
                "A picture is a (height, width, 3) array of uint8, as from load_image."
            )
        pixels = np.asarray(
            cv2.resize(picture, (2048, 512), interpolation=cv2.INTER_AREA), np.uint8
        )
        return replace(
            self, textures={**self.textures, "walls": Texture(pixels, fine_detail=False)}
        )

    def lit(self, mesh: Mesh) -> Mesh:
        """The mesh with soft shading, which keeps its colours recognisable on the shaded side."""
        light = 1 - self.contrast + self.contrast * self._towards_sun(mesh)
        return Mesh(mesh.corners, np.rint(mesh.colours * light).astype(np.uint8))

    def glossy(self, mesh: Mesh) -> Mesh:
        """The mesh shaded like car paint: 40% of its colour, plus white where the sun falls."""
        colours = 0.4 * mesh.colours + 204 * np.maximum(self._towards_sun(mesh), 0)
        return Mesh(mesh.corners, np.rint(np.minimum(colours, 255)).astype(np.uint8))

    def _towards_sun(self, mesh: Mesh) -> Array:
        normals = area_vectors(mesh.corners)
        return np.asarray(normals @ self.sun / np.linalg.norm(normals, axis=1))[:, None]
