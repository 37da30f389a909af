"""Plates and their characters, cut from the moving robot's frames."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import ClassVar

import numpy as np

from platepatrol.core import plates
from platepatrol.core.errors import InputError
from platepatrol.datasets.collecting.drives import Driver, Frame
from platepatrol.datasets.collecting.plan import BLOCK, Files, Plan, Summary, read_sample
from platepatrol.envs.worlds.tracks.track import Stall
from platepatrol.perception.images import load_image, png_bytes
from platepatrol.perception.plates.characters import cut_panel, homography, rectify
from platepatrol.perception.plates.panels import MIN_HEIGHT, Corners, panel_height

PLATE_SIZE = (180, 40)
LEAST_VISIBLE = 0.99
"""The fraction of a panel that must not be hidden."""

_COLUMNS = ("file", "text", "stall", "panel_height")
_MIN_WIDTH = 36  # pixels: six for each character


class Plates:
    folders: ClassVar[tuple[str, ...]] = ("plates", "characters", "samples")
    listings: ClassVar[tuple[str, ...]] = ("labels.csv",)

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def make_block(self, block: int) -> Iterator[Files]:
        random, made = self._plan.random(block), 0
        while made < BLOCK:
            before = made
            for files in islice(self._from_one_drive(random, block * BLOCK + made), BLOCK - made):
                made += 1
                yield files
            if made == before:
                raise InputError(
                    "No plate can be made out on this track at this size. "
                    "Use a larger --size, or a camera that sees the roadside."
                    if self._driver.env.track.stalls
                    else "This track has no cars. Put a P on its map."
                )

    def marker(self, number: int) -> str:
        return f"samples/{number:06}.json"

    def finish(self, folder: Path, numbers: list[int], shown: list[int], into: Path) -> Summary:
        rows = {number: read_sample(folder / self.marker(number), _COLUMNS) for number in numbers}
        with (into / "labels.csv").open("w", encoding="utf-8", newline="") as table:
            writer = csv.DictWriter(table, _COLUMNS, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows.values())
        counts = Counter(sorted("".join(row["text"] for row in rows.values())))
        samples = [
            (load_image(folder / rows[n]["file"]), f"P{rows[n]['stall']} {rows[n]['text']}")
            for n in shown
        ]
        return Summary({"characters": counts}, samples)

    def _from_one_drive(self, random: np.random.Generator, number: int) -> Iterator[Files]:
        """A random look at each stall in turn, and then another."""
        frames, env = self._driver.drive(random), self._driver.env
        looks = []
        for stall in env.track.stalls:
            own = [
                (stall, frame, corners)
                for frame in frames
                if (corners := _legible_corners(stall, frame, env.model.theme.panel_proud))
                is not None
            ]
            looks.append([own[n] for n in random.permutation(len(own))])
        looks = [looks[n] for n in random.permutation(len(looks))]
        for stall, frame, corners in filter(None, chain(*zip_longest(*looks))):
            view, text = self._driver.view(frame), env.state.plates[stall.number]
            is_panel = view.ids == env.stage.scene.names.index(f"panel {stall.number}")
            to_image = homography(corners)
            shown = rectify(is_panel.view(np.uint8), to_image, (0.5, 0.5), (0.94, 0.94), (32, 32))
            if shown.mean() >= LEAST_VISIBLE:
                yield self._files(number, view.colour, corners, stall.number, text)
                number += 1

    def _files(
        self, number: int, image: np.ndarray, corners: Corners, stall: int, text: str
    ) -> Files:
        top, bottom = self._driver.env.model.theme.plate_band
        plate = rectify(
            image, homography(corners), (0.5, (top + bottom) / 2), (0.98, bottom - top), PLATE_SIZE
        )
        path = f"plates/{number:06}_{text}.png"
        files = {path: png_bytes(plate)}
        for place, cut in enumerate(cut_panel(image, corners)[0]):
            files[f"characters/{text[place]}/{number:06}-{place}.png"] = png_bytes(cut)
        row = dict(zip(_COLUMNS, (path, text, stall, round(panel_height(corners))), strict=True))
        return files | {self.marker(number): json.dumps(row).encode()}

    @cached_property
    def _driver(self) -> Driver:
        return Driver(self._plan)


def _legible_corners(stall: Stall, frame: Frame, proud: float) -> Corners | None:
    """The panel's true corners, if it is whole, faces the camera and is large enough."""
    panel, camera = stall.panel.advanced(proud), frame.camera
    if not 0 < panel.relative(*camera.position[:2])[0] < 2:
        return None
    left, right = (panel.point_at(0, side * plates.PANEL_WIDTH / 2) for side in (-1, 1))
    top = plates.PANEL_HEIGHT
    points = [(*left, top), (*right, top), (*right, 0.0), (*left, 0.0)]
    if not all(map(camera.sees, points)):
        return None
    corners = (camera.project(np.array(points)) - 0.5).astype(np.float32)
    is_large = panel_height(corners) >= MIN_HEIGHT and corners[1, 0] - corners[0, 0] >= _MIN_WIDTH
    return corners if is_large else None
