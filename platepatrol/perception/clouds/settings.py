"""The settings of each stage of the segmentation."""

import math
from dataclasses import dataclass

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Vector
from platepatrol.perception.clouds.filters import AXES, Crop

LENGTHS = (1e-5, 1e4)
MOST_NEIGHBOURS = 1000


@dataclass(frozen=True)
class Settings:
    """How to segment a cloud, in the order of the stages. The defaults suit things on a table."""

    crops: tuple[Crop, ...] = ()
    """The pass-through filters, all of which a point must pass."""
    voxel: float = 0.005
    """The side of the voxel grid's cubes, in metres. 0 keeps every point."""
    neighbours: int = 20
    """The number of neighbours that outlier removal looks at. 0 leaves that stage out."""
    sigmas: float = 2.0
    """An outlier's neighbours are so many standard deviations further off than is usual."""
    planes: int = 6
    """The most planes to remove. Six are a table, the floor and four walls."""
    plane_distance: float = 0.01
    """How far a point may be from a plane and still be on it, in metres."""
    plane_area: float = 0.25
    """The least area of a plane, in square metres. A smaller patch is the side of an object."""
    up: Vector | None = None
    """Roughly which way is up. Without it, the plane that most things touch holds them up."""
    overhang: float = 0.1
    """How many metres an object's middle may be beyond what shows of its support."""
    cluster_distance: float = 0.02
    """Points that are within so many metres of each other are in one cluster."""
    core_points: int = 1
    """DBSCAN grows a cluster only through points with so many in reach, themselves included."""
    min_points: int = 100
    """The fewest points in an object, counted after the voxel grid."""
    count: int | None = None
    """The number of objects, if it is known. Their points are then shared out by k-means."""
    join_distance: float = 0.0
    """Pieces with one label are joined if their centroids are within so many metres, from above."""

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
"""The default settings, for things on a table in any frame of reference."""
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
"""The settings for the simulator's level cameras, in whose clouds y points down."""
