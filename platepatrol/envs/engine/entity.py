"""The things that stand or move in a world."""

from collections.abc import Sequence
from dataclasses import dataclass

from platepatrol.core.arrays import Colour
from platepatrol.core.geometry import Point, Pose, Vector
from platepatrol.envs.engine.render.scene import Mesh, Part
from platepatrol.envs.engine.route import Route
from platepatrol.envs.engine.shapes import block, placed
from platepatrol.envs.engine.theme import Theme


@dataclass(frozen=True, eq=False)
class Signal:
    """A cycle of phases, as at a junction's lights. Entities that share one keep in step."""

    frames: tuple[int, ...]
    """How long each phase lasts. An episode's seed decides where in the cycle it begins."""


class Entity:
    """A thing in the world: a prop, or with a route a mover.

    A subclass sets `label` and `size`, and usually writes `mesh`. The physics, both renderers,
    every sensor, the dataset labels and the replays then all know it.
    """

    label = "prop"
    """Its class, in segmentation and in dataset labels."""
    size: Vector = (0.05, 0.05, 0.05)
    """The length, width and height of the box that the robot collides with, in metres."""
    colour: Colour = (255, 255, 255)
    """The colour of that box, which is drawn unless the subclass writes `mesh`."""
    penalty = 0
    """The points for touching it, such as -2."""
    is_solid = True
    """If not, the robot drives through it, which still counts as touching it."""
    is_scenery = False
    """Touching scenery is never an offence, so the physics looks for that only once in a frame."""
    offence = "obstacle"
    """The kind of event that the referee logs for touching it."""
    gets_muddy = False
    """Whether the condition `worn` splashes it."""
    signal: Signal | None = None
    """The cycle that decides which of its parts show."""
    alphabets: Sequence[str] = ()
    """For each character that is written on it, those that an episode's seed chooses from."""

    def __init__(
        self,
        x: float = 0.0,
        y: float = 0.0,
        heading: float = 0.0,
        *,
        route: Route | None = None,
        name: str = "",
    ) -> None:
        """Stand it at x and y in metres, facing `heading` in radians; or send it round a route."""
        self.pose = Pose(x, y, heading)
        self.route = route
        self.name = name
        """What events call it. Without one, it is numbered, as in "barrel 2"."""

    def mesh(self) -> Mesh:
        """Its shape and colours, standing on the origin and facing +x, with no shading."""
        return block((0.0, 0.0, self.size[2] / 2), self.size, self.colour)

    def parts(self, theme: Theme) -> list[Part]:
        """What is drawn, with the light baked in: a prop where it stands, a mover at the origin."""
        return [Part(theme.lit(self.mesh() if self.route else placed(self.mesh(), self.pose)))]

    def category(self, eye: Point, phase: int) -> str | None:
        """The class of its box as seen from `eye`, in a phase of its signal; None for no box."""
        return self.label
