"""The records that the rasteriser's stages pass on."""

import numpy as np

from platepatrol.core.geometry import Quaternion, Vector
from platepatrol.envs.engine.render.fast.simd import LANES

Eye = tuple[Vector, Quaternion, tuple[int, int], float]
"""A camera's position, orientation, size and focal length."""

PART = np.dtype(
    [
        ("first_group", np.int64),
        ("end_group", np.int64),
        ("object_id", np.int64),
        ("centre", np.float64, 3),  # of a ball round it
        ("radius", np.float64),
        ("texture_corners", np.float64, (4, 2)),
    ]
)
FACES = np.dtype(
    [
        ("area", np.float32, LANES),
        ("normal", np.float32, (3, LANES)),
        ("offset", np.float32, LANES),  # of its plane, along the normal
        ("corners", np.float32, (4, 3, LANES)),
        ("colour", np.int32, LANES),
    ]
)
"""A group of one part's faces, with one in each lane."""

EDGES = 5
"""Four sides and the near plane."""

POLYGON = np.dtype(
    [
        ("colour", np.int32),
        ("object_id", np.int32),
        ("texture", np.int64),
        # slope, left, right: inside is from x = slope * y + left to x = slope * y + right
        ("edges", np.float64, (EDGES, 3)),
        # Each of these is a * x + b * y + c over the image.
        ("nearness", np.float64, 3),  # 1 / depth
        ("u", np.float64, 3),  # share of the texture's width / depth
        ("v", np.float64, 3),  # share of its height / depth
    ]
)
TOP, BOTTOM = 0, 1
"""The rows of the polygons' extents: the first row that each may cover, and one past the last."""

RUN = np.dtype([("row", np.int32), ("polygon", np.int32), ("start", np.int64), ("end", np.int64)])
"""Pixels of a row that show one polygon. A row's runs come from left to right."""
BACKDROP = -1
