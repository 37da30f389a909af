"""A user's props and movers as data, in the `[[entities]]` tables of a track file."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Pose
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.engine.render.scene import Mesh, area_vectors
from platepatrol.envs.engine.robot import checked_size
from platepatrol.envs.engine.route import Leg, Route

FORMAT_VERSION = 2
"""The version of a track file that has more than a map and stalls. Any other is version 1."""
MAX_FILE_BYTES = 1_000_000
MAX_ENTITIES, MAX_LABELS = 2000, 200

_Label = Annotated[str, Meta(pattern=r"^\w[\w -]{0,39}\Z")]
_Coordinate = Annotated[float, Meta(ge=-100, le=100)]
_Side = Annotated[float, Meta(ge=0.001, le=30)]
_Level = Annotated[int, Meta(ge=0, le=255)]
_Colour = tuple[_Level, _Level, _Level]
_Corners = Annotated[tuple[_Coordinate, ...], Meta(min_length=12, max_length=12)]
_Leg = tuple[
    tuple[_Coordinate, _Coordinate, float],
    _Coordinate,
    float,
    tuple[float, float],
    tuple[float, float],
    bool,
]


class EntityTable(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Entities that are alike but for their places."""

    label: _Label
    size: tuple[_Side, _Side, _Side]
    places: Annotated[tuple[tuple[_Coordinate, _Coordinate, _Coordinate], ...], Meta(min_length=1)]
    name: _Label | None = None
    penalty: Annotated[int, Meta(ge=-1000, le=0)] = 0
    solid: bool = True
    colour: _Colour = (255, 255, 255)
    faces: tuple[tuple[_Colour, _Corners], ...] = ()
    legs: tuple[_Leg, ...] = ()
    walks_round: bool = False

    def __post_init__(self) -> None:
        self.route()

    def route(self) -> Route | None:
        legs = tuple(Leg(Pose(*start), *rest) for start, *rest in self.legs)  # type: ignore[arg-type]
        return Route(legs, self.walks_round) if legs else None

    def entities(self) -> list[Entity]:
        return [_Stored(self, place) for place in self.places]


class _Stored(Entity):
    def __init__(self, table: EntityTable, place: tuple[float, float, float]) -> None:
        super().__init__(*place, route=table.route(), name=table.name or "")
        self.label, self.size, self.colour = table.label, table.size, table.colour
        self.penalty, self.is_solid, self._faces = table.penalty, table.solid, table.faces

    def mesh(self) -> Mesh:
        colours = np.array([colour for colour, _ in self._faces], np.uint8)
        corners = np.array([corners for _, corners in self._faces]).reshape(-1, 4, 3)
        has_area = np.linalg.norm(area_vectors(corners), axis=1) > 0
        return Mesh(corners[has_area], colours[has_area]) if has_area.any() else super().mesh()


def text_with(
    text: str, entities: Iterable[Entity], present: Iterable[EntityTable]
) -> tuple[str, tuple[EntityTable, ...]]:
    """A track file's contents with those entities added, and the tables that hold them."""
    tables: list[EntityTable] = []
    for table in map(_table, entities):
        if tables and msgspec.structs.replace(tables[-1], places=table.places) == table:
            table = msgspec.structs.replace(table, places=tables.pop().places + table.places)
        tables.append(table)
    check_tables([*present, *tables])
    text = re.sub(r"(?m)^\s*version\s*=.*", f"version = {FORMAT_VERSION}", text, count=1)
    text += "".join(map(_toml, tables))
    if len(text.encode()) > MAX_FILE_BYTES:
        raise InputError("These entities take a track over 1 MB. Give them fewer faces.")
    return text, tuple(tables)


def check_tables(tables: Sequence[EntityTable]) -> None:
    """Refuse more entities, or more labels, than a track may have; and two with one name."""
    count, labels = sum(len(table.places) for table in tables), {table.label for table in tables}
    if count > MAX_ENTITIES or len(labels) > MAX_LABELS:
        raise InputError(
            f"A track has at most {MAX_ENTITIES:,} entities of its own, "
            f"with {MAX_LABELS} labels. Use fewer."
        )
    names = Counter(table.name for table in tables if table.name for _ in table.places)
    if shared := [name for name, uses in names.items() if uses > 1]:
        raise InputError(f"Two entities are named {shared[0]!r}. Give each its own name, or none.")


def _table(entity: Entity) -> EntityTable:
    if not isinstance(entity, Entity):
        raise InputError(f"Give each entity on its own, as in Barrel(1.2, 0.3); not {entity!r}.")
    kind = type(entity).__name__
    if "pose" not in vars(entity):
        raise InputError(f"{kind}.__init__ must call super().__init__(x, y).")
    for wrong, right in (("color", "colour"), ("solid", "is_solid")):
        if hasattr(entity, wrong):
            raise InputError(f"{kind} has `{wrong}`, which does nothing. Call it `{right}`.")
    route, size = entity.route, checked_size(entity.size, f"{kind}'s size", (0.001, 30))
    mesh = entity.mesh()
    if not isinstance(mesh, Mesh):
        raise InputError(f"{kind}.mesh must return a Mesh, such as one of platepatrol.shapes.")
    if np.abs(mesh.corners).max(initial=0) > 20 * max(size):
        raise InputError(f"{kind}'s mesh is far larger than its size. Give both in metres.")
    if not isinstance(route, Route | None):
        raise InputError(f"{kind}'s route must be from Route.back_and_forth or Route.loop.")
    x, y, heading = entity.pose
    corners = mesh.corners.round(6).reshape(-1, 12).tolist()
    fields = {
        "label": entity.label,
        "name": entity.name or None,
        "size": size,
        "places": [(x, y, math.remainder(heading, math.tau))],
        "penalty": entity.penalty,
        "solid": entity.is_solid,
        "faces": list(zip(mesh.colours.tolist(), corners, strict=True)),
        "legs": route.legs if route else (),
        "walks_round": bool(route and route.walks_round),
    }
    try:
        return msgspec.convert(msgspec.to_builtins(fields, enc_hook=_plain), EntityTable)
    except msgspec.ValidationError as error:
        raise InputError(f"{kind}: {error}.") from None


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist()


def _toml(table: EntityTable) -> str:
    """JSON's numbers, lists and plain strings are TOML's too."""
    lines = ["", "[[entities]]"]
    for key, value in msgspec.to_builtins(table).items():
        if key in ("faces", "legs"):
            lines += [f"{key} = [", *(f"    {json.dumps(row)}," for row in value), "]"]
        else:
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"
