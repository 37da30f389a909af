"""Rebuild the pictures of a generated town, `ubc-2020`, the conditions, sensors and road.

python scripts/pictures/world.py
"""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from platepatrol import Command, Sketch
from platepatrol.core.drawing import BACKGROUND, BRIGHT
from platepatrol.envs.conditions import NAMES
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.worlds.robots import PATROL
from platepatrol.envs.worlds.tracks import load_track
from platepatrol.envs.worlds.tracks.preview import preview
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.road import RoadFinder

IMAGES = Path(__file__).parents[2] / "docs" / "images"
TILE = (640, 360)
CLASS_COLOURS = np.array(
    [
        *((150, 185, 235), (60, 140, 80), (110, 80, 130), (40, 70, 70), (150, 200, 60)),
        *((40, 60, 230), (255, 255, 255), (255, 90, 200), (255, 150, 60)),
    ],
    np.uint8,
)


def save_sheet(name: str, tiles: dict[str, np.ndarray], columns: int) -> None:
    small = [cv2.resize(tile, TILE, interpolation=cv2.INTER_AREA) for tile in tiles.values()]
    for caption, tile in zip(tiles, small, strict=True):
        Sketch(np.asarray(tile), TILE).text(caption, colour=BRIGHT)
    rows = [np.hstack(small[n : n + columns]) for n in range(0, len(small), columns)]
    Image.fromarray(np.vstack(rows)).save(IMAGES / f"{name}.webp", quality=82)


def approach_a_car(env: PlatePatrolEnv) -> dict[str, Any]:
    env.reset(seed=3, options={"start": (1.24, -1.06, math.pi / 2)})
    return dict([env.step(Command(speed).to_action())[0] for speed in (0.25, 0.4, 0.4, 0.4)][-1])


def photograph_conditions(name: str, strength: float) -> None:
    tiles = {}
    for condition in ("clear", *sorted(NAMES)):
        with PlatePatrolEnv(conditions=f"{condition}:{strength}") as env:
            # The left of the frame, at full size, so that noise shows and the plate can be judged.
            tiles[condition] = approach_a_car(env)["camera"][200:650, 50:850]
    save_sheet(name, tiles, 3)


def photograph_sensors() -> None:
    with PlatePatrolEnv(sensors=("depth", "segmentation", "lidar")) as env:
        seen = approach_a_car(env)
    nearness = np.where(seen["depth"] > 0, 255 * np.exp(-seen["depth"]), 0).astype(np.uint8)
    scan = np.full((720, 1280, 3), BACKGROUND, np.uint8)
    angles, sketch = np.radians(np.arange(360)), Sketch(scan, (1280, 720))
    for x, y in (
        (920, 600)
        - 220 * seen["lidar"][:, None] * np.column_stack([np.sin(angles), np.cos(angles)])
    ).tolist():
        cv2.circle(scan, (round(x), round(y)), 4, (0, 210, 255), -1, cv2.LINE_AA)
    sketch.line([(908, 614), (920, 584), (932, 614)], (255, 122, 26), closed=True)
    tiles = {
        "camera": seen["camera"],
        "depth": np.ascontiguousarray(cv2.applyColorMap(nearness, cv2.COLORMAP_MAGMA)[..., ::-1]),
        "segmentation": CLASS_COLOURS[seen["segmentation"]],
        "lidar, from above": scan,
    }
    save_sheet("sensors", tiles, 2)


def photograph_road() -> None:
    tiles = {}
    for condition in ("clear", "fog", "shadows", "worn"):
        with PlatePatrolEnv(conditions=condition) as env:
            image = approach_a_car(env)["camera"]
        camera = GroundCamera(env.intrinsics, PATROL.camera.height, PATROL.camera.ahead)
        road = RoadFinder(camera).look(image)
        tiles[condition] = tile = np.asarray(cv2.resize(image, TILE, interpolation=cv2.INTER_AREA))
        sketch = Sketch(tile, (1280, 720))
        sketch.mask(road.drivable(1280, 720), (0, 130, 255))
        sketch.dots(np.column_stack(camera.to_image(*road.edges.T)))
    save_sheet("road", tiles, 2)


def photograph_ubc_2020() -> None:
    """Four views, each with the robot's pose and, for some, a mover's name and pose."""
    north = math.pi / 2
    views = {
        "A parked car": ((0.96, 1.22, math.pi), {}),
        "A crosswalk": ((1.24, 0.28, north), {"pedestrian 2": (1.2, 0.62, 0.0)}),
        "The pickup": ((0.0, -1.1, 1.4), {"truck": (0.05, -0.62, math.pi)}),
        "A marker line, in a corner": ((1.24, 0.75, north), {}),
    }
    tiles = {}
    with PlatePatrolEnv(track="ubc-2020") as env:
        for caption, (start, movers) in views.items():
            env.reset(seed=0, options={"start": start})
            for name, pose in movers.items():
                env.state.arrays.mover_poses[0, env.track.traffic_names.index(name), :3] = pose
            tiles[caption] = env.camera_image()
    save_sheet("ubc-2020", tiles, 2)


if __name__ == "__main__":
    Image.fromarray(preview(load_track("generated:8x6", 0))).save(IMAGES / "track.webp", quality=85)
    photograph_conditions("conditions", 0.5)
    photograph_conditions("conditions-full", 1.0)
    photograph_sensors()
    photograph_road()
    photograph_ubc_2020()
