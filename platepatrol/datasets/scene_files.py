"""Reading back what `collect scenes` wrote."""

import json
from pathlib import Path

from platepatrol.core.errors import InputError
from platepatrol.datasets.collecting.labels import CLASSES
from platepatrol.perception.detection import Detection

Scene = tuple[Path, list[Detection]]


def labelled_scenes(folder: Path) -> list[Scene]:
    """Each frame's file, and the objects in it."""
    scenes = []
    for sample in sorted(folder.glob("samples/[0-9]*.json")):
        truth = []
        for found in json.loads(sample.read_bytes())["objects"]:
            x, y, across, down = found["bbox"]
            truth.append(Detection((x, y, x + across, y + down), CLASSES[found["category_id"] - 1]))
        scenes.append((folder / "images" / f"{sample.stem}.png", truth))
    if not scenes:
        raise InputError(f"{folder} has no scenes. Make some with `collect scenes`.")
    return scenes
