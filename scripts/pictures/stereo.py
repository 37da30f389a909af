"""Rebuild the picture in docs/stereo.md.

python scripts/pictures/stereo.py
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from platepatrol.core import drawing
from platepatrol.core.geometry import rotation_matrix
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.perception.stereo import draw_disparity, find_disparity

IMAGES = Path(__file__).parents[2] / "docs" / "images"
BASELINE = 0.04
MAX_DISPARITY = 96


def main() -> None:
    with PlatePatrolEnv(camera_size=(640, 360)) as env:
        env.reset(seed=2, options={"start": (0.28, -1.24, 0.2)})
        camera, view = env.stage.camera(), env.camera_view()
        x, y, z = camera.position - BASELINE * rotation_matrix(camera.orientation)[:, 1]
        right = env.stage.renderer.colour(replace(camera, position=(x, y, z)))
    found = find_disparity(view.colour, right, MAX_DISPARITY)
    truth = camera.intrinsics.focal_length * BASELINE / view.depth
    tiles = {
        "left": view.colour,
        "right": right,
        "found": draw_disparity(found, MAX_DISPARITY),
        "truth": draw_disparity(truth, MAX_DISPARITY),
    }
    for caption, tile in tiles.items():
        drawing.write(tile, caption, (10, 8), 22, drawing.BRIGHT)
    first, second, third, fourth = tiles.values()
    sheet = np.vstack([np.hstack([first, second]), np.hstack([third, fourth])])
    Image.fromarray(sheet).save(IMAGES / "stereo.webp", quality=85)


if __name__ == "__main__":
    main()
