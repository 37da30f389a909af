"""Point clouds of boxes on a table, whose truth is known. Up is z, and the table's top is at 0."""

import numpy as np

from platepatrol.perception.clouds import Cloud

BOXES = [
    ((-0.3, 0.0), (0.12, 0.08, 0.25), (200, 30, 160)),
    ((0.0, 0.1), (0.1, 0.1, 0.1), (20, 190, 200)),
    ((0.25, -0.1), (0.06, 0.06, 0.06), (250, 130, 10)),
]
"""Place, size and colour, the largest first."""


def sheet(random, corner, size, colour=(130, 100, 70)):
    """One of the sizes is 0."""
    count = int(np.prod(sorted(size)[1:]) / 0.008**2)
    points = corner + random.random((count, 3)) * size + random.normal(0, 0.001, (count, 3))
    return Cloud(points, (colour + random.integers(-5, 6, (count, 3))).astype(np.uint8))


def joined(*clouds):
    return Cloud(np.vstack([c.points for c in clouds]), np.vstack([c.colours for c in clouds]))


def box(random, place, size, colour):
    corner, faces = np.array([*np.subtract(place, np.divide(size[:2], 2)), 0]), []
    for axis, end in [(0, 0), (0, 1), (1, 0), (1, 1), (2, 1)]:
        step = np.eye(3)[axis] * size
        faces.append(sheet(random, corner + end * step, size - step, colour))
    return joined(*faces)


def table_scene(seed=0, *, room=False):
    """The room's floor and wall are both larger than the table, and a bin stands on the floor."""
    random = np.random.default_rng(seed)
    parts = [sheet(random, (-0.5, -0.35, 0), (1.0, 0.7, 0)), *(box(random, *b) for b in BOXES)]
    if room:
        bin_ = box(random, (0.7, 0), (0.1, 0.1, 0.2), (90, 90, 90))
        parts += [
            sheet(random, (-0.8, -0.5, -0.7), (1.6, 1.0, 0)),
            sheet(random, (-0.5, 0.5, -0.7), (1.0, 0, 1.1)),
            Cloud(bin_.points - (0, 0, 0.7), bin_.colours),
        ]
    return joined(*parts)
