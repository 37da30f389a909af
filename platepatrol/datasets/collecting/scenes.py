"""Driving frames, with boxes, masks, depth, the camera's pose and the oracle's command."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from platepatrol.agents import Sketch
from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.drawing import BRIGHT
from platepatrol.datasets.collecting.drives import Driver, Frame
from platepatrol.datasets.collecting.labels import Visible, classes_on, visible_objects
from platepatrol.datasets.collecting.plan import BLOCK, Files, Plan, Summary, read_sample
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.worlds.tracks import parse_source
from platepatrol.perception.boxes import COLOURS
from platepatrol.perception.images import load_image, png_bytes

ANNOTATIONS_VERSION = 1
DEPTH_UNIT = 0.001

_THUMBNAIL_WIDTH = 480


class Scenes:
    folders: ClassVar[tuple[str, ...]] = ("images", "labels", "depth", "samples")
    listings: ClassVar[tuple[str, ...]] = ("annotations.json", "classes.txt")

    def __init__(self, plan: Plan) -> None:
        self._plan, self._classes = plan, classes_on(parse_source(str(plan.track)))

    def make_block(self, block: int) -> Iterator[Files]:
        frames = spread_frames(self._driver, self._plan.random(block))
        for number, frame in enumerate(frames, block * BLOCK):
            yield self._files(number, frame, self._driver.view(frame))

    def marker(self, number: int) -> str:
        return f"samples/{number:06}.json"

    def finish(self, folder: Path, numbers: list[int], shown: list[int], into: Path) -> Summary:
        def sample(number: int) -> dict[str, Any]:
            return read_sample(folder / self.marker(number), ["objects"])

        width, height = self._plan.size
        head = {
            "info": {"description": "Plate Patrol scenes", "version": ANNOTATIONS_VERSION},
            "licenses": [],
            "categories": [{"id": n, "name": name} for n, name in enumerate(self._classes, 1)],
            "images": [
                {"id": n, "file_name": f"{n:06}.png", "width": width, "height": height}
                for n in numbers
            ],
        }
        counts = Counter(dict.fromkeys(self._classes, 0))
        # Written a sample at a time, since the masks of a large collection would fill the memory.
        with (into / "annotations.json").open("w") as file:
            file.write(json.dumps(head).removesuffix("}") + ', "annotations": [')
            for number in numbers:
                for found in sample(number)["objects"]:
                    file.write(",\n" if counts.total() else "\n")
                    counts[self._classes[found["category_id"] - 1]] += 1
                    file.write(
                        json.dumps({"id": counts.total(), "image_id": number, "iscrowd": 0} | found)
                    )
            file.write("\n]}\n")
        (into / "classes.txt").write_bytes("".join(f"{name}\n" for name in self._classes).encode())
        images = {n: load_image(folder / f"images/{n:06}.png") for n in shown}
        samples = [
            (_with_boxes(images[n], sample(n)["objects"], self._classes), f"{n:06}") for n in shown
        ]
        return Summary({"objects": counts}, samples)

    def _files(self, number: int, frame: Frame, view: View) -> Files:
        width, height = self._plan.size
        visible = visible_objects(view.ids, self._driver.graphics, frame.camera)
        objects = [_annotation(thing, self._classes) for thing in visible]
        lines = [_yolo_line(thing, self._classes, width, height) for thing in visible]
        camera = frame.camera
        sample = {
            "drive": number // BLOCK,
            "time": frame.state.number / FRAME_RATE,
            "camera": {
                "position": camera.position,
                "orientation": camera.orientation,
                "focal_length": camera.intrinsics.focal_length,
            },
            "command": {"speed": frame.command.speed, "turn": frame.command.turn},
            "objects": objects,
        }
        depth = np.rint(np.nan_to_num(view.depth, posinf=0) / DEPTH_UNIT).astype(np.uint16)
        return {
            f"images/{number:06}.png": png_bytes(view.colour),
            f"labels/{number:06}.txt": "".join(lines).encode(),
            f"depth/{number:06}.png": png_bytes(depth),
            self.marker(number): json.dumps(sample).encode(),
        }

    @cached_property
    def _driver(self) -> Driver:
        return Driver(self._plan)


def spread_frames(driver: Driver, random: np.random.Generator) -> list[Frame]:
    """A block of a new drive's frames, spread over the whole of it, in a random order."""
    frames = driver.drive(random)
    picks = (random.permutation(BLOCK) + random.random(BLOCK)) / BLOCK * len(frames)
    return [frames[pick] for pick in picks.astype(int)]


def _yolo_line(thing: Visible, classes: Sequence[str], width: int, height: int) -> str:
    left, top, right, bottom = thing.box
    centre = (left + right) / 2 / width, (top + bottom) / 2 / height
    values = *centre, (right - left) / width, (bottom - top) / height
    return f"{classes.index(thing.label)} {' '.join(f'{value:.6f}' for value in values)}\n"


def _annotation(thing: Visible, classes: Sequence[str]) -> dict[str, Any]:
    """An object's annotation in COCO's terms."""
    left, top, right, bottom = thing.box
    mask = thing.mask()
    return {
        "name": thing.name,
        "category_id": classes.index(thing.label) + 1,
        "bbox": (left, top, right - left, bottom - top),
        "area": cv2.countNonZero(mask[top:bottom, left:right]),
        "segmentation": {"size": mask.shape, "counts": _run_lengths(mask, left, right)},
    }


def _run_lengths(mask: Image, left: int, right: int) -> list[int]:
    """COCO's run lengths, down the columns, of a mask that is empty beyond `left` and `right`."""
    steps = np.diff(mask[:, left:right].ravel("F"), prepend=0, append=0)
    changes = np.flatnonzero(steps) + left * len(mask)
    return list(np.diff(changes, prepend=0, append=mask.size).tolist())


def _with_boxes(image: Image, objects: list[dict[str, Any]], classes: Sequence[str]) -> Image:
    height, width, _ = image.shape
    size = _THUMBNAIL_WIDTH, max(round(_THUMBNAIL_WIDTH * height / width), 1)
    small = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    for found in objects:
        left, top, across, down = found["bbox"]
        Sketch(small, (width, height)).box(
            (left, top, left + across, top + down),
            COLOURS.get(classes[found["category_id"] - 1], BRIGHT),
        )
    return small
