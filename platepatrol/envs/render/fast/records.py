"""The records that the rasteriser's stages pass on."""

import numpy as np

Triple = tuple[float, float, float]

EDGES = 5
"""Four sides and the near plane."""

POLYGON = np.dtype(
    [
        ("top", np.int32),  # the first row that it may cover
        ("bottom", np.int32),  # one past the last
        ("face", np.int32),
        ("part", np.int32),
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

RUN = np.dtype([("end", np.int32), ("polygon", np.int32)])
"""Pixels of a row that show one polygon. Each begins where the last ended, or on a new row."""
BACKDROP = -1
