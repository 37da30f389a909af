"""A track file: a bare text map, or TOML that holds one and can place cars and entities."""

import json
import math
import re
import tomllib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.core.tiles import TILE_SIZE, Cell, CornerCuts, Side, neighbour
from platepatrol.envs.worlds.robots import ROBOTS, load_robot
from platepatrol.envs.worlds.themes import THEMES, load_theme
from platepatrol.envs.worlds.tracks import layout
from platepatrol.envs.worlds.tracks.own_entities import (
    FORMAT_VERSION,
    MAX_FILE_BYTES,
    EntityTable,
    check_tables,
)
from platepatrol.envs.worlds.tracks.text_map import PARKING, STARTS, TextMap, read_map
from platepatrol.envs.worlds.tracks.track import SCENERY, Stall, Track
from platepatrol.support.files import readable

STALL_NUMBERS = range(1, 100)

_STALLS_NOTE = "# These place the cars exactly. Without its line here, a P parks itself."
_FACING = ("+x", "+y", "-x", "-y")
_Coordinate = Annotated[float, Meta(ge=-100, le=100)]
_Cut = Annotated[float, Meta(ge=0.1, le=0.16)]
_Height = Annotated[float, Meta(ge=0.02, le=0.15)]
_PersonSide = Annotated[float, Meta(ge=0.01, le=0.06)]
_TruckLength = Annotated[float, Meta(ge=0.05, le=0.3)]
_TruckWidth = Annotated[float, Meta(ge=0.02, le=0.14)]


class _StallEntry(Struct, forbid_unknown_fields=True):
    number: Annotated[int, Meta(ge=STALL_NUMBERS[0], le=STALL_NUMBERS[-1])]
    x: _Coordinate
    y: _Coordinate
    faces: Literal["+x", "+y", "-x", "-y"]
    points: Annotated[int, Meta(ge=0, le=1000)] | None = None


class _SceneryEntry(Struct, forbid_unknown_fields=True):
    kind: str
    x: _Coordinate
    y: _Coordinate
    heading: _Coordinate = 0.0


class _CutsEntry(Struct, forbid_unknown_fields=True):
    junction: _Cut = CornerCuts().junction
    inside: _Cut = CornerCuts().inside
    outside: _Cut = CornerCuts().outside


class _TrackFile(Struct, forbid_unknown_fields=True):
    version: int
    map: str = ""
    field: Annotated[int, Meta(ge=1, le=18)] | None = None
    name: str = "unnamed"
    robot: str = Track.robot
    theme: str = Track.theme
    clock_waits: bool = False
    exact_start: bool = False
    stalls: list[_StallEntry] = []
    scenery: Annotated[list[_SceneryEntry], Meta(max_length=500)] | None = None
    corner_cuts: _CutsEntry | None = None
    worn_markers: list[tuple[_Coordinate, _Coordinate]] = []
    pedestrian_size: tuple[_PersonSide, _PersonSide, _Height] = Track.pedestrian_size
    pedestrians_wait_first: bool = False
    truck_size: tuple[_TruckLength, _TruckWidth, _Height] = Track.truck_size
    entities: tuple[EntityTable, ...] = ()


def read_track(path: Path) -> Track:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over 1 MB, too large to be a track file. Check the path.")
    try:
        text = path.read_text("utf-8-sig", errors="replace")  # odd bytes may be a comment's
        if "\0" in text:
            raise InputError("this is not UTF-8 text. Save it as UTF-8.")
        if re.search(r"^\s*(version|name|map|field)\s*=", text, re.MULTILINE):
            return _parse_once(text)
        name, plan = readable(path.stem), read_map(text)
        bare_map = re.sub(r"\s*#.*", "", text).strip("\n").rstrip()
        return _build(plan, name, track_text(name, bare_map), [])
    except (InputError, tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None


def parse_track(text: str) -> Track:
    """Read a track from its TOML form, which is the one that results and replays keep."""
    fields = tomllib.loads(text)
    if fields.get("version") not in (1, FORMAT_VERSION):
        raise InputError(f"This release reads track files with `version = 1` or {FORMAT_VERSION}.")
    file = msgspec.convert(fields, _TrackFile)
    check_tables(file.entities)
    if not file.field:
        first_line = 1 + text.count("\n", 0, max(text.find(file.map), 0))
        track = _build(read_map(file.map, first_line), file.name, text, file.stalls)
    elif file.map or file.stalls:
        raise InputError("A field has no map and no stalls. Take out either them or `field`.")
    else:
        track = Track(file.name, text, Pose(0.0, 0.0, 0.0), file.field)
    for key, name, known in (("robot", file.robot, ROBOTS), ("theme", file.theme, THEMES)):
        if name.strip().lower() not in known:
            raise InputError(f"A track's {key} is one of {', '.join(known)}; not {name!r}.")
    if file.corner_cuts:
        cuts = CornerCuts(*msgspec.structs.astuple(file.corner_cuts))
        track = replace(track, tiles={c: replace(t, cuts=cuts) for c, t in track.tiles.items()})
    return replace(
        track,
        robot=load_robot(file.robot).name,
        theme=load_theme(file.theme).name,
        clock_waits=file.clock_waits,
        exact_start=file.exact_start,
        scenery=None if file.scenery is None else tuple(_placed(e, track) for e in file.scenery),
        worn_markers=tuple(_seam_at(x, y, track) for x, y in file.worn_markers),
        pedestrian_size=file.pedestrian_size,
        pedestrians_wait_first=file.pedestrians_wait_first,
        truck_size=file.truck_size,
        own_entities=file.entities,
    )


_parse_once = lru_cache(8)(parse_track)  # a track never changes, so environments can share one


def track_text(name: str, map_text: str, stalls: Iterable[Stall] = ()) -> str:
    entries = "".join(
        f"    {{ number = {stall.number}, x = {stall.car.x:z.3f}, y = {stall.car.y:z.3f}, "
        f'faces = "{_FACING[stall.travel.turned(2)]}" }},\n'
        for stall in stalls
    )
    return (
        f"version = 1\nname = {json.dumps(name, ensure_ascii=False)}\n\n"
        f'map = """\n{map_text}\n"""\n'
        + (f"\n{_STALLS_NOTE}\nstalls = [\n{entries}]\n" if entries else "")
    )


def renamed(track: Track, name: str) -> str:
    """A track's text, under another name."""
    line = f"name = {json.dumps(name, ensure_ascii=False)}"
    return re.sub(r"^name = .*", lambda _: line, track.text, count=1, flags=re.MULTILINE)


def _placed(entry: _SceneryEntry, track: Track) -> tuple[str, Pose]:
    kind, x, y, (east, north) = entry.kind, entry.x, entry.y, track.terrain.half_size
    if kind not in SCENERY:
        raise InputError(f"The kinds of scenery are {', '.join(SCENERY)}; not {kind!r}.")
    is_outside = max(abs(x) - east, abs(y) - north) > 1e-6
    if is_outside or (track.tiles and track.is_road(x, y)):
        raise InputError(
            f"The {kind} at {x:g}, {y:g} is {'outside the walls' if is_outside else 'on a road'}. "
            "Move it, or delete its line from `scenery`."
        )
    return kind, Pose(x, y, entry.heading)


def _seam_at(x: float, y: float, track: Track) -> frozenset[Cell]:
    """The two tiles whose marker line has its middle at a point."""
    cell = track.grid.cell_at(x, y)
    for side in track.tiles[cell].exits if cell in track.tiles else ():
        if math.dist(track.grid.middle(cell, side).point_at(TILE_SIZE / 2), (x, y)) < 0.05:
            return frozenset((cell, neighbour(cell, side)))
    raise InputError(
        f"No marker line has its middle at {x:g}, {y:g}. Correct it, or take it out of "
        "`worn_markers`."
    )


def _build(plan: TextMap, name: str, text: str, entries: list[_StallEntry]) -> Track:
    track = layout.lay_out(plan, name, text)
    ways = layout.open_ways(track)
    if layout.first_arrival(track) in track.against_trucks or not ways:
        raise plan.mistake(plan.marked(STARTS)[0], "the start faces a truck. Turn it round.")
    stalls = {}
    for entry in entries:
        if entry.number in stalls:
            raise InputError(f"Two stalls have the same number, {entry.number}. Give each its own.")
        cell = track.grid.cell_at(entry.x, entry.y)
        if plan.marks.get(cell) != PARKING:
            reason = (
                f"stall {entry.number} stands on no P. Put one there, or delete its line from "
                "`stalls`. After resizing a map, delete them all."
            )
            raise plan.mistake(cell, reason) if cell in plan.marks else InputError(reason)
        car = Pose(entry.x, entry.y, Side(_FACING.index(entry.faces)).turned(2).heading)
        points = layout.points_for(track, car) if entry.points is None else entry.points
        stalls[entry.number] = Stall(entry.number, car, points)
    taken = {track.grid.cell_at(entry.x, entry.y) for entry in entries}
    for cell in plan.marked(PARKING):
        if cell in taken:
            continue
        if not (cars := layout.parking_places(track, cell, ways)):
            raise plan.mistake(
                cell,
                "a car needs a straight road with a free side, in reach of the start. Move it.",
            )
        if not (number := next((n for n in STALL_NUMBERS if n not in stalls), None)):
            raise plan.mistake(cell, f"a track has {len(STALL_NUMBERS)} cars at most. Take it out.")
        stalls[number] = Stall(number, cars[0], layout.points_for(track, cars[0]))
    return layout.with_stalls(track, stalls.values(), ways)
