"""A scene's meshes, packed for the rasteriser."""

import numpy as np

from platepatrol.core.arrays import Array
from platepatrol.envs.engine.render.fast.records import FACES, PART
from platepatrol.envs.engine.render.fast.simd import LANES
from platepatrol.envs.engine.render.scene import Scene, area_vectors


def pack_geometry(scene: Scene) -> tuple[Array, Array]:
    """The parts, and their faces in groups, with each part's largest first."""
    counts = np.array([len(part.mesh.corners) for part in scene.parts])
    owners, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
    corners = np.concatenate([part.mesh.corners for part in scene.parts])

    parts, sizes = np.empty(len(counts), PART), -(-counts // LANES)
    parts["end_group"] = np.cumsum(sizes)
    parts["first_group"] = parts["end_group"] - sizes
    parts["object_id"] = scene.object_ids
    parts["texture_corners"] = [part.texture_corners for part in scene.parts]
    lowest = np.minimum.reduceat(corners.min(axis=1), firsts)
    parts["centre"] = (lowest + np.maximum.reduceat(corners.max(axis=1), firsts)) / 2
    reaches = np.linalg.norm(corners - parts["centre"][owners, None], axis=2).max(axis=1)
    parts["radius"] = np.maximum.reduceat(reaches, firsts)

    normals = area_vectors(corners)
    areas = np.linalg.norm(normals, axis=1)
    colours = np.concatenate([part.mesh.colours for part in scene.parts])
    fields = {
        "area": areas,
        "normal": normals,
        "offset": (normals * corners[:, 0]).sum(axis=1),
        "corners": corners,
        "colour": colours @ np.array([1, 1 << 8, 1 << 16]),
    }
    order, ranks = np.lexsort((-areas, owners)), np.arange(len(owners)) - firsts[owners]
    groups = np.zeros(sizes.sum(), FACES)  # a spare lane has no normal, so it never faces the eye
    for name, values in fields.items():
        groups[name][parts["first_group"][owners] + ranks // LANES, ..., ranks % LANES] = values[
            order
        ]
    return parts, groups
