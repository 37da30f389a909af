"""The text map of a track: tiles at every second character of every second line, joins between."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from platepatrol.core.errors import InputError
from platepatrol.core.tiles import Cell, Grid, Side
from platepatrol.envs.engine.entity import Entity
from platepatrol.envs.worlds.props.cone import Cone

MAX_TILES_ACROSS = 20

GRASS, ROAD, PARKING, CROSSWALK, LIGHTS, STOP_SIGNS, CONE = ".+PXLSC"
STARTS = dict(zip(">^<V", Side, strict=True))
TRUCK_JOIN = "="
PROPS: dict[str, type[Entity]] = {CONE: Cone}
"""By mark: the props that stand in the road, to one side of a straight tile's centre."""

_ROADS = ROAD + PARKING + CROSSWALK + LIGHTS + STOP_SIGNS + "".join([*PROPS, *STARTS])
_ALLOWED = ((_ROADS + GRASS, "-" + TRUCK_JOIN), ("|" + TRUCK_JOIN, ""))

_SPACING = "Tiles go on every second column, as in +-+-+, and rows must line up."

Joins = Mapping[Cell, Collection[Side]]


@dataclass(frozen=True)
class TextMap:
    """A map as it was typed: each tile's mark and joins, and where it stands in its file."""

    grid: Grid
    marks: dict[Cell, str]
    """The mark on each tile, in reading order."""
    exits: dict[Cell, frozenset[Side]]
    truck_exits: dict[Cell, frozenset[Side]]
    line_numbers: list[int]
    margin: int

    def marked(self, marks: Collection[str]) -> list[Cell]:
        return [cell for cell, mark in self.marks.items() if mark in marks]

    def mistake(self, cell: Cell, reason: str) -> InputError:
        """An error about one tile, which names its row and column in the file."""
        line = self.line_numbers[2 * (self.grid.rows - 1 - cell[1])]
        return _mistake(line, self.margin + 2 * cell[0], reason)


def read_map(text: str, first_line: int = 1) -> TextMap:
    """Read a map that begins on `first_line` of its file, so that mistakes name the file's rows."""
    numbered = {
        number: kept
        for number, typed in enumerate(text.split("\n"), first_line)
        if (kept := typed.partition("#")[0].replace("\N{NO-BREAK SPACE}", " ").rstrip())
    }
    if not numbered:
        raise InputError(
            "The map is empty, or all # comments. Draw one; `platepatrol track` shows an example."
        )
    margin = min(len(row) - len(row.lstrip()) for row in numbered.values())
    numbers: list[int] = []
    lines: list[str] = []
    for number, content in numbered.items():
        if len(lines) % 2 and content.strip(" |=")[:1].upper() in (*_ROADS, GRASS):
            numbers.append(number - 1)  # between two rows of tiles that nothing joins
            lines.append("")
        numbers.append(number)
        lines.append(content[margin:])
    grid = Grid((max(map(len, lines)) + 1) // 2, (len(lines) + 1) // 2)
    if max(grid.columns, grid.rows) > MAX_TILES_ACROSS:
        raise InputError(f"The map is over {MAX_TILES_ACROSS} tiles across. Make it smaller.")
    typed_marks = {
        (line, position): mark
        for line, characters in enumerate(lines)
        for position, mark in enumerate(characters)
        if mark != " "
    }
    marks = {place: mark.upper()[0] for place, mark in typed_marks.items()}
    for check in (_wrong_mark, _loose_join):
        for (line, position), typed in typed_marks.items():
            if reason := check(marks, line, position):
                raise _mistake(numbers[line], margin + position, f"{typed!r} {reason}")

    found = TextMap(grid, {}, {}, {}, numbers, margin)
    for row in reversed(range(grid.rows)):
        for column in range(grid.columns):
            line, position, cell = 2 * (grid.rows - 1 - row), 2 * column, (column, row)
            joins = {s: marks.get((line - s.step[1], position + s.step[0])) for s in Side}
            found.marks[cell] = marks.get((line, position), GRASS)
            found.exits[cell] = frozenset(side for side in Side if joins[side])
            found.truck_exits[cell] = frozenset(side for side in Side if joins[side] == TRUCK_JOIN)
    return found


def write_map(grid: Grid, marks: Mapping[Cell, str], exits: Joins, truck_exits: Joins) -> str:
    def join(cell: Cell, side: Side, plain: str) -> str:
        if side in truck_exits.get(cell, ()):
            return TRUCK_JOIN
        return plain if side in exits.get(cell, ()) else " "

    lines = []
    for row in reversed(range(grid.rows)):
        cells = [(column, row) for column in range(grid.columns)]
        lines.append("".join(marks.get(cell, GRASS) + join(cell, Side.EAST, "-") for cell in cells))
        lines.append(" ".join(join(cell, Side.SOUTH, "|") for cell in cells))
    return "\n".join(line.rstrip() for line in lines[:-1])


def _wrong_mark(marks: dict[tuple[int, int], str], line: int, position: int) -> str | None:
    allowed = _ALLOWED[line % 2][position % 2]
    if marks[line, position] in allowed:
        return None
    return (
        "cannot stand here. "
        f"Use {' '.join(allowed.replace('V', 'v')) + ' or ' * bool(allowed)}a space. {_SPACING}"
    )


def _loose_join(marks: dict[tuple[int, int], str], line: int, position: int) -> str | None:
    down, across = line % 2, position % 2
    ends = [(line - down, position - across), (line + down, position + across)]
    if (down or across) and any(marks.get(end, GRASS) not in _ROADS for end in ends):
        return f"must have a road tile at each end. {_SPACING}"
    return None


def _mistake(line: int, position: int, reason: str) -> InputError:
    return InputError(f"row {line}, column {position + 1}: {reason}")
