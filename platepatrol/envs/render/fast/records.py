"""The records that the rasteriser's stages pass on."""

import numpy as np

Triple = tuple[float, float, float]

EDGES = 5
"""Four sides and the near plane."""

POLYGON = np.dtype(
    [
        ("top", np.int32),  # the first row that it may cover
        ("bottom", np.int32),  # one past the last
        ("colour", np.int64),
        ("object_id", np.int32),
        ("texture", np.int64),
        ("left_edges", np.int64),  # so many edges, from the first on, bound it on the left
        ("right_edges", np.int64),  # and so many, from the last back, on the right
        ("edges", np.float64, (EDGES, 2)),  # x = slope * y + intercept
        # Each of these is a * x + b * y + c over the image.
        ("nearness", np.float64, 3),  # 1 / depth
        ("u", np.float64, 3),  # share of the texture's width / depth
        ("v", np.float64, 3),  # share of its height / depth
    ],
    align=True,
)

RUN = np.dtype([("row", np.int32), ("polygon", np.int32), ("start", np.int64), ("end", np.int64)])
"""Pixels of a row that show one polygon. A row's runs come together, from left to right."""
BACKDROP = -1
