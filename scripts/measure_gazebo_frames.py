"""Compare `ubc-2020` with frames from Gazebo, from the same poses.

    python scripts/measure_gazebo_frames.py DIR [--pairs FOLDER]

DIR has the frames, with `frames.csv` and `plates.csv`, or has them in `frames/`. It prints the mean
absolute difference in levels, below row 400 and over the whole frame, for three of our pictures:

    clear   the same plates and truck, no pedestrians, and no noise, as Gazebo's frames have none
    noisy   the same, with the camera's noise
    reset   what `reset(options={"start": pose})` returns with no traffic: other plates and no truck
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Pose
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.worlds.gazebo.pickup import AXLES_AHEAD
from platepatrol.perception.images import load_image

GROUND_ROW = 400
KINDS = ("clear", "noisy", "reset")
FAR_AWAY = 500.0  # metres, for movers that are not in a frame


def table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def our_pictures(frames: list[dict[str, str]], plates: str) -> Iterator[tuple[Image, Image, Image]]:
    """For each frame, a picture of each of the `KINDS`. `plates` is all their texts, joined."""
    with (
        PlatePatrolEnv(track="ubc-2020") as env,
        PlatePatrolEnv(track="ubc-2020", traffic=False) as empty,
    ):
        symbols = list(map(str.index, env.model.alphabets, plates))
        truck = env.track.traffic_names.index("truck")
        for seed, frame in enumerate(frames):
            options = {"start": [float(frame[key]) for key in ("x", "y", "heading")]}
            env.reset(seed=seed, options=options)
            state = env.state.arrays
            state.symbols[0], state.mover_poses[0, :, :2] = symbols, FAR_AWAY
            if frame["truck_x"]:
                axles = Pose(*(float(frame[f"truck_{key}"]) for key in Pose._fields))
                state.mover_poses[0, truck, :3] = axles.advanced(-AXLES_AHEAD)
            plain = empty.reset(seed=seed, options=options)[0]["camera"]
            yield env.camera_view().colour, env.camera_image(), plain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--pairs", type=Path, help="a folder for each frame with ours beside it")
    arguments = parser.parse_args()
    listings = sorted(arguments.folder.glob("**/frames.csv"))
    if not listings:
        parser.error(f"{arguments.folder} has no frames.csv.")
    folder = listings[0].parent
    frames = table(listings[0])
    plates = sorted(table(folder / "plates.csv"), key=lambda row: int(row["stall"]))
    pictures = our_pictures(frames, "".join(row["text"] for row in plates))
    print(f"{'':34}" + "".join(f"{kind + ': below':>15}{'whole':>7}" for kind in KINDS))
    differences = {}
    for frame, ours in zip(frames, pictures, strict=True):
        name, theirs = Path(frame["file"]).stem, load_image(folder / frame["file"])
        gaps = [cv2.absdiff(picture, theirs) for picture in ours]
        differences[name] = np.array([(gap[GROUND_ROW:].mean(), gap.mean()) for gap in gaps])
        if arguments.pairs:
            arguments.pairs.mkdir(parents=True, exist_ok=True)
            Pillow.fromarray(np.hstack([theirs, ours[0]])).save(arguments.pairs / f"{name}.png")
    differences["mean"] = np.mean(list(differences.values()), axis=0)
    for name, pairs in differences.items():
        print(f"{name:34}" + "".join(f"{below:15.2f}{whole:7.2f}" for below, whole in pairs))


if __name__ == "__main__":
    main()
