"""Reading a track from its TOML file."""

import math
import tomllib
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from platepatrol import assets
from platepatrol.envs.world.tile import BAY_DEPTH, BAY_LENGTH, ROAD_WIDTH, Side, Tile
from platepatrol.envs.world.track import CAR_SIZE, Cell, Grid, Stall, Track, trace_loop
from platepatrol.errors import InputError
from platepatrol.geometry import Pose

FORMAT_VERSION = 1
MAX_TILES_ACROSS = 20
MAX_FILE_BYTES = 1_000_000

_ROAD, _TRUCK_ROAD, _CROSSWALK, _GRASS = "+", "T", "X", "."
_SIDES = {"+x": Side.EAST, "+y": Side.NORTH, "-x": Side.WEST, "-y": Side.SOUTH}
_Coordinate = Annotated[float, Meta(ge=-100, le=100)]


class _Place(Struct, forbid_unknown_fields=True):
    x: _Coordinate
    y: _Coordinate
    faces: Literal["+x", "+y", "-x", "-y"]


class _StallEntry(_Place):
    number: Annotated[int, Meta(ge=1, le=9)]
    points: Annotated[int, Meta(ge=0)]


class _TrackFile(Struct, forbid_unknown_fields=True):
    version: int
    name: str
    map: str
    start: _Place
    stalls: list[_StallEntry]


def load_track(source: str | PathLike[str] | Track) -> Track:
    """Read a track that ships with the package, by name, or any other by its path."""
    if isinstance(source, Track):
        return source
    shipped = {path.stem: path for path in assets.TRACKS.glob("*.toml")}
    path = shipped.get(str(source), Path(source))
    if not path.is_file():
        raise InputError(f"No track '{source}'. Use {', '.join(shipped)} or a track file's path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over 1 MB, too large to be a track file. Check the path.")
    try:
        return parse_track(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (InputError, tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None


def parse_track(text: str) -> Track:
    fields = tomllib.loads(text)
    if fields.get("version") != FORMAT_VERSION:
        raise InputError(f"This release reads track files with `version = {FORMAT_VERSION}`.")
    file = msgspec.convert(fields, _TrackFile)
    grid, tiles, truck_cells = _parse_map(file.map)
    if len({entry.number for entry in file.stalls}) < len(file.stalls):
        raise InputError("Two stalls have the same number. Give each its own.")
    for entry in file.stalls:
        _add_bay(grid, tiles, entry)

    roads = {cell for cell, tile in tiles.items() if tile.exits}
    if not roads or not (outer_loop := trace_loop(tiles, roads)):
        raise InputError("The map has no outer loop. Join its outermost roads into one ring.")
    truck_loop = trace_loop(tiles, truck_cells) if truck_cells else ()
    if set(truck_loop) != truck_cells:
        raise InputError(f"The {_TRUCK_ROAD} tiles must form one loop, for the truck to drive.")

    stalls = tuple(
        Stall(
            entry.number,
            Pose(entry.x, entry.y, _SIDES[entry.faces].turned(2).heading),
            entry.points,
        )
        for entry in sorted(file.stalls, key=lambda entry: entry.number)
    )
    start = Pose(file.start.x, file.start.y, _SIDES[file.start.faces].heading)
    track = Track(file.name, grid, tiles, start, stalls, outer_loop, truck_loop[::-1], text)
    if not track.is_road(start.x, start.y):
        raise InputError(f"The start, ({start.x}, {start.y}), is off the road. Move it on to one.")
    return track


def _parse_map(text: str) -> tuple[Grid, dict[Cell, Tile], set[Cell]]:
    """Tiles stand at every second character of every second line, with the joins between."""
    lines = [line.rstrip() for line in text.upper().splitlines() if line.strip()]
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    marks = {
        (line_number, position): mark
        for line_number, line in enumerate(lines)
        for position, mark in enumerate(line[margin:])
        if mark != " "
    }
    width = max((position + 1 for _, position in marks), default=0)
    grid = Grid((width + 1) // 2, (len(lines) + 1) // 2)
    if max(grid.columns, grid.rows) > MAX_TILES_ACROSS:
        raise InputError(f"The map is over {MAX_TILES_ACROSS} tiles across. Make it smaller.")
    _check_marks(marks)

    tiles, truck_cells = {}, set()
    for row in range(grid.rows):
        for column in range(grid.columns):
            line, position = 2 * (grid.rows - 1 - row), 2 * column
            mark = marks.get((line, position), _GRASS)
            exits = frozenset(s for s in Side if (line - s.step[1], position + s.step[0]) in marks)
            if mark != _GRASS and len(exits) < 2:
                raise _map_error(line, position, "a dead end. Join it to two other tiles.")
            if mark == _CROSSWALK and exits not in (
                {Side.EAST, Side.WEST},
                {Side.NORTH, Side.SOUTH},
            ):
                raise _map_error(line, position, "a crosswalk needs a straight road.")
            tiles[column, row] = Tile(exits, crosswalk=mark == _CROSSWALK)
            if mark == _TRUCK_ROAD:
                truck_cells.add((column, row))
    return grid, tiles, truck_cells


def _check_marks(marks: dict[tuple[int, int], str]) -> None:
    roads = _ROAD + _TRUCK_ROAD + _CROSSWALK
    for (line, position), mark in marks.items():
        down, across = line % 2, position % 2
        allowed = ((roads + _GRASS, "-"), ("|", ""))[down][across]
        if mark not in allowed:
            choices = " ".join(allowed) + " or " if allowed else ""
            raise _map_error(line, position, f"found {mark!r}. Use {choices}a space.")
        ends = [(line - down, position - across), (line + down, position + across)]
        if mark in "-|" and any(marks.get(end, _GRASS) not in roads for end in ends):
            raise _map_error(line, position, f"{mark!r} must have a road tile at each end.")


def _map_error(line: int, position: int, reason: str) -> InputError:
    return InputError(f"Map row {line + 1}, column {position + 1}: {reason}")


def _add_bay(grid: Grid, tiles: dict[Cell, Tile], entry: _StallEntry) -> None:
    cell = grid.cell_at(entry.x, entry.y)
    tile = tiles.get(cell, Tile())
    facing = _SIDES[entry.faces]
    along, left = Pose(*grid.centre(cell), facing.heading).relative(entry.x, entry.y)
    side = facing.turned(int(math.copysign(1, left)))
    length, width, _ = CAR_SIZE
    fits = (
        abs(along) <= (BAY_LENGTH - length) / 2
        and abs(abs(left) - (ROAD_WIDTH + BAY_DEPTH) / 2) <= (BAY_DEPTH - width) / 2
    )
    if not fits or not {facing, facing.turned(2)} <= tile.exits or side in tile.exits | tile.bays:
        raise InputError(
            f"Stall {entry.number} has no room for a bay. Park it along a straight road, "
            "0.2 m to a free side of a tile's centre."
        )
    tiles[cell] = replace(tile, bays=tile.bays | {side})
