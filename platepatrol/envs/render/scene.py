"""What a renderer is given, and what it gives back: plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from platepatrol.envs.render.camera import Camera, Quaternion, Vector, rotation_matrix

SKY = 0
"""The id of pixels that show no object."""
NO_TEXTURE = -1

Image = NDArray[np.uint8]


@dataclass(frozen=True)
class Mesh:
    """Flat, convex faces with the light already baked into their colours.

    A face has four corners, anticlockwise from outside; a triangle repeats its last.
    """

    corners: NDArray[np.float64]
    """(faces, 4, 3), in metres."""
    colours: Image
    """(faces, 3), RGB."""

    def __add__(self, other: "Mesh") -> "Mesh":
        return Mesh(
            np.concatenate([self.corners, other.corners]),
            np.concatenate([self.colours, other.colours]),
        )


@dataclass(frozen=True)
class Texture:
    pixels: Image
    """RGB, with sides that are powers of two."""
    fine_detail: bool = True
    """Whether it has lettering or thin lines, which are worth the cost of filtering."""


@dataclass(frozen=True)
class Part:
    """A mesh that moves as one. With a texture, it is one face whose grey is its brightness."""

    mesh: Mesh
    object_id: int
    texture: int = NO_TEXTURE
    texture_span: tuple[float, float] = (0.0, 1.0)
    """The share of the texture's width that it shows, from bottom left to bottom right corner."""

    @property
    def texture_corners(self) -> NDArray[np.float64]:
        """Each corner's place in the texture, as shares of its width and height from top left."""
        left, right = self.texture_span
        return np.array([(left, 1.0), (right, 1.0), (right, 0.0), (left, 0.0)])


class Scene:
    """Built once. After that only `poses` and `part_textures` change."""

    def __init__(
        self, parts: Sequence[Part], textures: Sequence[Texture], names: Sequence[str]
    ) -> None:
        self.parts = tuple(parts)
        self.textures = tuple(textures)
        self.names = tuple(names)
        """What each object id stands for."""
        self.poses = np.tile([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0], (len(parts), 1))
        """Each part's position, then its quaternion."""
        self.part_textures = np.array([part.texture for part in parts], np.int64)

    def move(self, part: int, position: Vector, orientation: Quaternion) -> None:
        self.poses[part] = (*position, *orientation)


@dataclass(frozen=True)
class View:
    """One picture. Its arrays are new, and the caller's to keep."""

    colour: Image
    """(height, width, 3), RGB."""
    depth: NDArray[np.float32]
    """Metres along the optical axis; infinite in the sky."""
    ids: NDArray[np.int32]
    """Indices into `Scene.names`."""


class Renderer(Protocol):
    def colour(self, camera: Camera, out: Image | None = None) -> Image:
        """In a new array, or in `out`, which must be contiguous."""

    def view(self, camera: Camera) -> View: ...

    def close(self) -> None: ...


def sky_colours(camera: Camera) -> Image:
    """The backdrop's colour for each image row: pale at the horizon, deep overhead."""
    lens = camera.intrinsics
    ahead, _, up = rotation_matrix(camera.orientation)[2]
    slope = (lens.height / 2 - 0.5 - np.arange(lens.height)) / lens.focal_length
    rise = np.maximum((ahead + up * slope) / np.hypot(1, slope), 0)
    shades: Image = _SKY_SHADES.take((rise * (len(_SKY_SHADES) - 1)).astype(np.intp), axis=0)
    return shades


_SKY_SHADES = np.linspace((188, 208, 236), (72, 112, 196), 256).astype(np.uint8)
