"""What each stage of the segmentation is told."""

import math
from dataclasses import dataclass

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.perception.clouds.filters import AXES, Crop

LENGTHS = (1e-5, 1e4)
MOST_NEIGHBOURS = 1000


@dataclass(frozen=True)
class Settings:
    """In metres, and in the order of the stages. The defaults suit things on a table."""

    crops: tuple[Crop, ...] = ()
    voxel: float = 0.005
    """0 keeps every point."""
    neighbours: int = 20
    """For outlier removal. 0 leaves it out."""
    sigmas: float = 2.0
    planes: int = 6
    """The most to remove: a table, the floor and four walls."""
    plane_distance: float = 0.01
    plane_area: float = 0.25
    """Square metres. A smaller flat patch is the side of an object."""
    up: Vector | None = None
    """Roughly. Without it, the plane that most things touch is taken to hold them up."""
    overhang: float = 0.1
    """How far an object's middle may be beyond what shows of its support."""
    cluster_distance: float = 0.02
    core_points: int = 1
    min_points: int = 100
    """In an object, counted after the voxel grid."""
    count: int | None = None
    """If the number of objects is known, k-means shares their points out."""
    join_distance: float = 0.0
    """Pieces with one label are one object if their centroids are this near, seen from above."""

    def __post_init__(self) -> None:
        ranges = {
            "voxel": LENGTHS if self.voxel else (0, 0),
            "neighbours": (0, MOST_NEIGHBOURS),
            "sigmas": (0, math.inf),
            "planes": (0, 100),
            "plane_distance": LENGTHS,
            "plane_area": (0, math.inf),
            "overhang": (0, math.inf),
            "cluster_distance": LENGTHS,
            "core_points": (1, MOST_NEIGHBOURS),
            "min_points": (1, math.inf),
            "count": (1, 1000),
            "join_distance": (0, LENGTHS[1]),
        }
        for name, (low, high) in ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"Give a {name} setting from {low:g} to {high:g}, not {value}.")
        if self.voxel >= self.cluster_distance:
            raise InputError(
                f"A cluster distance of {self.cluster_distance:g} cannot link voxels of "
                f"{self.voxel:g}. Make it two or three voxels."
            )
        for axis, low, high in self.crops:
            if axis not in AXES or not low <= high:
                raise InputError("A crop is x, y, z or range, then its low end, then its high end.")
        if self.up is not None and not 0 < math.hypot(*self.up) < math.inf:
            raise InputError("Up is a direction. Give one such as 0 0 1.")


TABLE = Settings()
ROBOT = Settings(
    # Further off, the depth noise is as thick as a pedestrian, and blurs a wall past its plane.
    crops=(Crop("range", 0.0, 1.25),),
    # A wide camera's points thin out with distance, so that whole objects would be outliers.
    sigmas=6.0,
    plane_area=0.08,
    up=(0.0, -1.0, 0.0),
    overhang=math.inf,
    cluster_distance=0.025,
    min_points=10,
    join_distance=0.21,  # a car's length, and half of the way to the next tree
)
"""For the simulator's level cameras, in the optical frame."""
