"""Finding a plane by RANSAC."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platepatrol.perception.clouds.cloud import Points, sample_of

TRIES = 1000
"""Enough to find a plane that holds a fifth of the points, 9,997 times in 10,000."""
HEATS = ((128, 16), (2048, 1))
"""Points to score the guesses on, and guesses kept. Most are seen to be bad from very few."""
REFITS = 3


class Plane(NamedTuple):
    normal: NDArray[np.float64]
    offset: float

    def heights(self, points: Points) -> NDArray[np.float64]:
        """Distances, positive on the side that the normal points to."""
        return np.asarray(points @ self.normal + self.offset)

    def flipped(self) -> "Plane":
        return Plane(-self.normal, -self.offset)

    def axes(self) -> NDArray[np.float64]:
        """Two rows: directions within the plane, at right angles."""
        return np.asarray(np.linalg.svd(self.normal[None])[2][1:])


def fit_plane(points: Points, distance: float, seed: int = 0) -> Plane | None:
    """The plane with the most points within `distance`, or None if the points span none."""
    if len(points) < 3:
        return None
    a, b, c = points[np.random.default_rng(seed).integers(len(points), size=(3, TRIES))]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    if not (proper := lengths > 0).any():
        return None
    normals = normals[proper] / lengths[proper, None]
    offsets = -(normals * a[proper]).sum(axis=1)
    for judges, kept in HEATS:
        sample = sample_of(points, judges)
        # From a point of the cloud, where single precision is enough even on a map.
        errors = (sample - a[0]).astype(np.float32) @ normals.T.astype(np.float32)
        errors += (offsets + normals @ a[0]).astype(np.float32)
        votes = (np.abs(errors, out=errors) <= distance).sum(axis=0, dtype=np.int16)
        best = np.argsort(-votes, kind="stable")[:kept]
        normals, offsets = normals[best], offsets[best]
    plane = Plane(normals[0], float(offsets[0]))
    for _ in range(REFITS):
        near = sample.T.compress(abs(plane.heights(sample)) <= distance, axis=1)
        if near.shape[1] < 3:
            break
        middle = near.mean(axis=1)
        near -= middle[:, None]
        normal = np.linalg.eigh(near @ near.T)[1][:, 0]
        plane = Plane(normal, float(-normal @ middle))
    return plane
