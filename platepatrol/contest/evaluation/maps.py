"""The report's maps: a track from above, with an agent's paths and penalties."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from platepatrol.contest.evaluation.record import Record
from platepatrol.contest.replay import load_replay
from platepatrol.core.errors import InputError
from platepatrol.envs.tracks.file import parse_track
from platepatrol.envs.world.looks.ground import tile_texture
from platepatrol.envs.world.track import Track
from platepatrol.perception.images import png_bytes

MOST_PATHS = 20
MOST_PENALTY_MARKS = 400
"""Each for one agent, so that the page stays small however many seeds there were."""

_MAP_PIXELS = 800
_PATH_TOLERANCE = 4  # millimetres


@dataclass(frozen=True)
class Map:
    track: Track
    ground: str
    """A PNG in base 64."""
    paths: list[str]
    marks: list[tuple[str, int, int, str]]


def draw_map(worst_first: Sequence[Record], folder: Path) -> Map:
    """Of the worst episode's track, with all the episodes that were on it."""
    records = [record for record in worst_first if record.track_text == worst_first[0].track_text]
    return Map(
        *_from_above(records[0].track_text), _paths(records, folder), _penalty_marks(records)
    )


@lru_cache(16)
def _from_above(track_text: str) -> tuple[Track, str]:
    track = parse_track(track_text)
    return track, _ground_picture(track)


def _ground_picture(track: Track) -> str:
    grid = track.grid
    side = min(_MAP_PIXELS // max(grid.columns, grid.rows), 160)

    def picture(column: int, row: int) -> np.ndarray:
        tile, turns = track.tiles[column, row].upright()
        small = cv2.resize(tile_texture(tile), (side, side), interpolation=cv2.INTER_AREA)
        return np.rot90(small, turns)

    rows = [[picture(column, row) for column in range(grid.columns)] for row in range(grid.rows)]
    return base64.b64encode(png_bytes(np.vstack([np.hstack(row) for row in rows[::-1]]))).decode()


def _paths(records: Sequence[Record], folder: Path) -> list[str]:
    """The worst episodes' paths as SVG points: millimetres, with y down."""
    paths = []
    for record in records[:MOST_PATHS]:
        try:
            moments = load_replay(folder / record.replay).moments
        except InputError:  # deleted to save room, which costs the map only this line
            continue
        places = np.array([moment.robot.pose[:2] for moment in moments])
        points = np.rint(places * (1000, -1000)).astype(np.int32)
        corners = cv2.approxPolyDP(points, _PATH_TOLERANCE, False).reshape(-1, 2)
        paths.append(" ".join(f"{x},{y}" for x, y in corners))
    return paths


def _penalty_marks(records: Sequence[Record]) -> list[tuple[str, int, int, str]]:
    """Kind, place and tooltip; one mark for all that fall within a few centimetres."""
    marks = {
        (event.kind, round(event.x * 30), round(event.y * 30)): (
            str(event.kind),
            round(1000 * event.x),
            round(-1000 * event.y),
            f"Seed {record.seed}, {event.time:.1f} s: {event.text}",
        )
        for record in records
        for event in record.penalties
    }
    return list(marks.values())[:MOST_PENALTY_MARKS]
