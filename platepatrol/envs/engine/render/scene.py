"""What a renderer is given, and what it gives back: plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Quaternion, Vector
from platepatrol.core.optics import Camera

SKY = 0
"""The id of pixels that show no object."""
NO_TEXTURE = -1
OUT_OF_SIGHT = 1000.0
"""The height at which a part is hidden."""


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


class Renderer(ABC):
    @abstractmethod
    def draw(
        self,
        camera: Camera,
        colour: Image | None = None,
        depth: NDArray[np.float32] | None = None,
        ids: NDArray[np.int32] | None = None,
    ) -> None:
        """Fill whichever arrays are given. They are contiguous, and as in a `View`."""

    def colour(self, camera: Camera) -> Image:
        image = np.empty((*camera.shape, 3), np.uint8)
        self.draw(camera, image)
        return image

    def depth(self, camera: Camera) -> NDArray[np.float32]:
        depth = np.empty(camera.shape, np.float32)
        self.draw(camera, depth=depth)
        return depth

    def view(self, camera: Camera) -> View:
        shape = camera.shape
        view = View(
            np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32), np.empty(shape, np.int32)
        )
        self.draw(camera, view.colour, view.depth, view.ids)
        return view

    def close(self) -> None:  # noqa: B027
        """For those that hold more than arrays."""


def area_vectors(corners: NDArray[np.float64]) -> NDArray[np.floating]:
    """For each face, the outward normal whose length is its area."""
    return np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 2
