"""What a renderer is given, and what it gives back: plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Array, Floats, Floats32, Image
from platepatrol.core.geometry import Quaternion, Vector
from platepatrol.core.optics import Camera

SKY = 0
"""The id of pixels that show no object."""
NO_TEXTURE = -1
OUT_OF_SIGHT = 1000.0
"""The height at which a part is hidden, in metres."""

Buffer = Array | None
"""An array for a renderer to fill, or None if it is not wanted."""


@dataclass(frozen=True)
class Mesh:
    """Flat, convex faces, each of one colour. Adding two meshes joins them.

    A face has four corners, anticlockwise from outside; a triangle repeats its last.
    """

    corners: Floats
    """The corners of each face, as (faces, 4, 3) metres."""
    colours: Image
    """The RGB colour of each face, as (faces, 3) bytes."""

    def __add__(self, other: "Mesh") -> "Mesh":
        return Mesh(
            np.concatenate([self.corners, other.corners]),
            np.concatenate([self.colours, other.colours]),
        )


@dataclass(frozen=True, eq=False)
class Texture:
    """A picture to stretch over a face."""

    pixels: Image
    """The RGB picture, with sides that can be halved several times."""
    fine_detail: bool = True
    """Whether it has lettering or thin lines, which are worth the cost of filtering."""
    is_anisotropic: bool = True
    """Whether that detail stays sharp at a slant. If not, it blurs as much across as along."""
    from_afar: Image | None = None
    """The picture without whatever is too thin to show once it is drawn at a quarter size."""


class SceneObject(NamedTuple):
    """What one object id stands for."""

    name: str
    label: str
    """The object's class, such as "car"."""
    entity: int = -1
    """The index of the entity that it is, or is a detail of; -1 for the sky and the ground."""
    gets_muddy: bool = False


class Part(NamedTuple):
    """A mesh that moves as one. With a texture, it is one face whose grey is its brightness."""

    mesh: Mesh
    texture: Texture | None = None
    texture_span: tuple[float, float] = (0.0, 1.0)
    """The fractions of the texture's width at its bottom left and bottom right corners."""
    detail: SceneObject | None = None
    """An object of its own within its entity, as a panel is within a car."""
    joint_height: float = 0.0
    """For a mover's limb, whose mesh has its joint at the origin: the joint's height."""
    swing: float = 0.0
    """The radians that a limb swings by at full stride."""
    sector: tuple[int, int] = (0, 1)
    """For a mover's part, (n, count): it shows while the heading is nearest to n / count turns."""
    phase: int | None = None
    """The only phase of its entity's signal in which it shows."""
    glyphs: Sequence[Texture] = ()
    """For a written character: a texture for each symbol of its alphabet."""
    slot: int = 0
    """For a written character: its place among its entity's characters, from 0."""

    @property
    def texture_corners(self) -> Floats:
        """Each corner's place in the texture, in fractions of its size from the top left."""
        left, right = self.texture_span
        return np.array([(left, 1.0), (right, 1.0), (right, 0.0), (left, 0.0)])


class Sky(NamedTuple):
    """What is seen behind everything."""

    shades: Array
    """256 colours by the sine of the elevation, as int32 with red in the lowest byte."""
    is_dome: bool
    """Whether each pixel has the shade of its own direction, or that of the middle of its row."""
    lean: float
    """For a dome: the fraction of the sine that is taken off due north, and added due south."""


class Scene:
    """Everything that can be drawn. Once it is built, only `poses` and `part_textures` change."""

    def __init__(
        self,
        parts: Sequence[Part],
        object_ids: Sequence[int],
        objects: Sequence[SceneObject],
        sky: Sky,
    ) -> None:
        self.parts, self.object_ids, self.objects = tuple(parts), tuple(object_ids), tuple(objects)
        self.names = tuple(each.name for each in objects)
        """The name that each object id stands for."""
        self.owners = np.array([each.entity for each in objects])
        """The index of the entity that each object id belongs to, or -1."""
        self.sky = sky
        used = dict.fromkeys(texture for part in parts for texture in (part.texture, *part.glyphs))
        self.textures = tuple(filter(None, used))
        self._numbers = {None: NO_TEXTURE} | {t: n for n, t in enumerate(self.textures)}
        self.poses = np.tile([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0], (len(parts), 1))
        """Each part's position, then its quaternion."""
        self.part_textures = np.array(self.numbers_of([part.texture for part in parts]), np.int64)

    def numbers_of(self, textures: Sequence[Texture | None]) -> list[int]:
        """The index of each of these textures in the scene's `textures`."""
        return [self._numbers[texture] for texture in textures]

    def move(self, part: int, position: Vector, orientation: Quaternion) -> None:
        """Give one part a new pose."""
        self.poses[part] = (*position, *orientation)


@dataclass(frozen=True)
class View:
    """One picture. Its arrays are new, and the caller's to keep."""

    colour: Image
    """The RGB picture, as (height, width, 3) bytes."""
    depth: Floats32
    """Each pixel's metres along the optical axis; infinite in the sky."""
    ids: NDArray[np.int32]
    """Each pixel's object id, which is an index into `Scene.names`."""


class Renderer(ABC):
    """Draws a scene, as it stands, from any camera."""

    @abstractmethod
    def draw(
        self, camera: Camera, colour: Buffer = None, depth: Buffer = None, ids: Buffer = None
    ) -> None:
        """Fill whichever arrays are given. They are contiguous, and as in a `View`."""

    def colour(self, camera: Camera) -> Image:
        """The camera's picture, in RGB."""
        image = np.empty((*camera.shape, 3), np.uint8)
        self.draw(camera, image)
        return image

    def depth(self, camera: Camera) -> Floats32:
        """Each pixel's metres along the optical axis; infinite in the sky."""
        depth = np.empty(camera.shape, np.float32)
        self.draw(camera, depth=depth)
        return depth

    def view(self, camera: Camera) -> View:
        """The camera's colour, depth and object ids together."""
        shape = camera.shape
        view = View(
            np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32), np.empty(shape, np.int32)
        )
        self.draw(camera, view.colour, view.depth, view.ids)
        return view

    def close(self) -> None:  # noqa: B027
        """Let go of anything that the renderer holds besides arrays."""


def area_vectors(corners: Floats) -> NDArray[np.floating]:
    """For each face, the outward normal whose length is its area."""
    one, other = corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]
    # Their cross product, which numpy's own function takes several times as long over.
    ahead, behind = np.array([1, 2, 0]), np.array([2, 0, 1])
    product = one.take(ahead, 1) * other.take(behind, 1) - one.take(behind, 1) * other.take(
        ahead, 1
    )
    return np.asarray(product / 2)
