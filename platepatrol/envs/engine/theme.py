"""How a world looks. Nothing here is seen by the physics or by the rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np

from platepatrol.core.arrays import Array, Colour, Image
from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.core.plates import PLATE_BAND
from platepatrol.envs.engine.render.scene import Mesh, Part, Sky, Texture, area_vectors
from platepatrol.envs.engine.shapes import checked_colour

CUSTOM = "custom"
"""The name of a theme that a user has made or altered."""

_SKY_SHADES = 256


class Dome(NamedTuple):
    """A sky whose shade depends on the direction alone, however the camera is turned."""

    bands: tuple[tuple[float, str], ...]
    """Between the horizon and the zenith: the sine of an elevation, and the name of its colour."""
    lean: float = 0.0
    """The fraction of that sine that is taken off due north, and added due south."""


class Paintwork(NamedTuple):
    """How the markings on a road are painted. Lengths are metres."""

    soft_edge: float = 0.0
    """The width over which a line fades into what is beside it."""
    marker_width: float = 0.0026
    stop_bar_gap: float = 0.0
    """The bare road between each end of a crosswalk's bar and the road's line."""
    is_sharp_far_off: bool = True
    """If not, lines blur with distance, and the markers vanish."""


@dataclass(frozen=True, kw_only=True)
class Theme:
    """The colours, textures and light from which a world's look is made."""

    name: str = field(default=CUSTOM, compare=False)
    """What results call it."""
    colours: Mapping[str, Colour] = field(hash=False)
    """By what they are for, such as "road" or "car". The sky is from "horizon" to "zenith"."""
    textures: Mapping[str, Texture] = field(default_factory=dict, compare=False)
    """By what they are for. A world paints its own wherever this has none."""
    sun: Vector
    """The direction towards the sun, as a unit vector."""
    contrast: float
    """A face towards the sun has its whole colour, and one side on has this fraction less."""
    dome: Dome | None = None
    """Without one, the sky has one shade along each row of a picture."""
    noise: float = 0.0
    """The deviation of each pixel's brightness in the camera, as a fraction of full scale."""
    panel_proud: float = 0.0
    """The metres by which a parked car's panel is drawn standing out from it."""
    plate_band: tuple[float, float] = PLATE_BAND
    """The top and the bottom of a plate's strip, as fractions of the way down its panel."""
    paintwork: Paintwork = Paintwork()  # noqa: RUF009 - it is a tuple
    drawings: Mapping[type, Callable[[Any, "Theme"], list[Part]]] = field(
        default_factory=dict, hash=False
    )
    """By an entity's exact class: a function to draw it, in place of its own `parts`."""

    def repainted(self, **colours: Colour) -> "Theme":
        """The same theme with some other colours, as in `repainted(road=(40, 40, 50))`."""
        for name in colours.keys() - self.colours.keys():
            raise InputError(f"A theme has no colour {name!r}. Use {', '.join(self.colours)}.")
        plain = {name: checked_colour(colour) for name, colour in colours.items()}
        return replace(self, name=CUSTOM, colours={**self.colours, **plain})

    def with_walls(self, picture: Image) -> "Theme":
        """The same theme with an RGB picture on the walls. It repeats about every 3 m."""
        if np.ndim(picture) != 3 or picture.shape[2] != 3 or picture.dtype != np.uint8:
            raise InputError(
                "A picture is a (height, width, 3) array of uint8, as from load_image."
            )
        pixels = np.asarray(
            cv2.resize(picture, (2048, 512), interpolation=cv2.INTER_AREA), np.uint8
        )
        walls = Texture(pixels, fine_detail=False)
        return replace(self, name=CUSTOM, textures={**self.textures, "walls": walls})

    def parts_of(self, entity: Any) -> list[Part]:
        """What is drawn for an `Entity`."""
        drawing = self.drawings.get(type(entity))
        return drawing(entity, self) if drawing else list(entity.parts(self))

    def sky(self) -> Sky:
        """The sky, as a renderer takes it."""
        bands, lean = self.dome or ((), 0.0)
        shades = np.empty((_SKY_SHADES, 3), np.int32)
        for (low, below), (high, above) in pairwise([(0.0, "horizon"), *bands, (1.0, "zenith")]):
            stretch = shades[round(low * (_SKY_SHADES - 1)) : round(high * (_SKY_SHADES - 1)) + 1]
            stretch[:] = np.linspace(self.colours[below], self.colours[above], len(stretch))
        packed = shades @ np.array([1, 1 << 8, 1 << 16], np.int32)
        return Sky(packed, self.dome is not None, float(lean))

    def lit(self, mesh: Mesh) -> Mesh:
        """The mesh with soft shading, which keeps its colours recognisable on the shaded side."""
        light = 1 - self.contrast + self.contrast * self.towards_sun(mesh)
        return Mesh(mesh.corners, np.rint(mesh.colours * light).astype(np.uint8))

    def glossy(self, mesh: Mesh) -> Mesh:
        """The mesh shaded like car paint: 40% of its colour, plus white where the sun falls."""
        colours = 0.4 * mesh.colours + 204 * np.maximum(self.towards_sun(mesh), 0)
        return Mesh(mesh.corners, np.rint(np.minimum(colours, 255)).astype(np.uint8))

    def towards_sun(self, mesh: Mesh) -> Array:
        """The cosine of the angle between each face's normal and the sun, as a column."""
        normals = area_vectors(mesh.corners)
        return np.asarray(normals @ self.sun / np.linalg.norm(normals, axis=1))[:, None]
