"""Rebuild the picture of found objects in docs/clouds.md.

python scripts/pictures/clouds.py
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from platepatrol.core.optics import Intrinsics
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.sensors.cameras import measured_depth
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.perception.clouds import ROBOT, ObjectFinder, cloud_from_depth, draw_findings

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SIZE = (640, 360)


def row(view: View, lens: Intrinsics) -> NDArray[np.uint8]:
    depth = measured_depth(view.depth, np.random.default_rng(0))
    cloud = cloud_from_depth(depth, lens, view.colour)
    return np.hstack([view.colour, draw_findings(cloud, ObjectFinder(ROBOT).find(cloud), SIZE)])


def main() -> None:
    with PlatePatrolEnv(SIZE) as town, SnapshotEnv(SIZE) as meadow:
        town.reset(seed=2, options={"start": (1.24, 0.1, 1.7)})
        for seed in range(100):
            meadow.reset(seed=seed)
            view = meadow.camera_view()
            near = {
                meadow.stage.scene.names[n].split()[0] for n in np.unique(view.ids[view.depth < 1])
            }
            if near >= {"Cube", "Steve", "Sydney"}:
                break
        rows = [row(town.camera_view(), town.intrinsics), row(view, meadow.intrinsics)]
    Image.fromarray(np.vstack(rows)).save(IMAGES / "clouds.webp", quality=85)


if __name__ == "__main__":
    main()
