"""The ground of a track: tiles of grass and road with their markings, or an empty paved field."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from platepatrol.core.arrays import Colour, Image
from platepatrol.core.tiles import (
    LINE_WIDTH,
    SAMPLES,
    STOP_LINE,
    TILE_SIZE,
    Cell,
    Grid,
    Side,
    Tile,
    distance_to_paving,
    neighbour,
    paving,
    towards,
)
from platepatrol.envs.engine.render.scene import Part, Texture
from platepatrol.envs.engine.shapes import face
from platepatrol.envs.engine.terrain import RoadMap, Terrain
from platepatrol.envs.engine.theme import Theme

MARKER_KINDS = ("bend_markers", "inner_markers", "worn_markers")
"""The colours that a theme may have besides "markers": at the lap's bends, off it, and worn."""
STRIPES = 5
STRIPE_LENGTH = 0.2
STRIPE_SPACING = 0.04
STOP_BAR_DISTANCE = 0.18


class TileTerrain(Terrain):
    """Level tiles. A tile's texture and its road are cut from one distance field, so they agree."""

    def __init__(
        self,
        grid: Grid,
        tiles: Mapping[Cell, Tile],
        lap: Collection[Cell] = (),
        worn_markers: Collection[frozenset[Cell]] = (),
    ) -> None:
        """`lap` is the outer loop's tiles. A worn marker is given by the two tiles at its seam."""
        self._grid, self._tiles, self.half_size = grid, tiles, grid.half_size
        self._lap, self._worn_markers = frozenset(lap), worn_markers

    def parts(self, theme: Theme) -> list[Part]:
        parts, has_kinds = [], not theme.colours.keys().isdisjoint(MARKER_KINDS)
        for (column, row), tile in self._tiles.items():
            upright, turns = tile.upright()
            square = [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)]
            corners = [(*self._grid.corner(*corner), 0.0) for corner in square]
            sides = [side.turned(turns) for side in sorted(upright.exits)] if has_kinds else ()
            markers = tuple(self._marker((column, row), side) for side in sides)
            texture = tile_texture(upright, theme, markers)
            parts.append(Part(face(corners[turns:] + corners[:turns]), texture))
        return parts

    @cached_property
    def road(self) -> RoadMap:
        return self._road_map(0.0)

    @cached_property
    def painted_road(self) -> RoadMap:
        return self._road_map(LINE_WIDTH)

    def _marker(self, cell: Cell, side: Side) -> str:
        """The name of the colour of the marker line on one side of a tile."""
        seam = frozenset((cell, neighbour(cell, side)))
        if seam in self._worn_markers:
            return "worn_markers"
        if not seam <= self._lap:
            return "inner_markers"
        return "bend_markers" if any(self._tiles[each].is_bend for each in seam) else "markers"

    def _road_map(self, margin: float) -> RoadMap:
        kinds = {tile: index for index, tile in enumerate(dict.fromkeys(self._tiles.values()))}
        squares = np.empty((self._grid.columns, self._grid.rows), np.int64)
        for cell, tile in self._tiles.items():
            squares[cell] = kinds[tile]
        return RoadMap(squares, np.array([paving(tile, margin) for tile in kinds]), TILE_SIZE)


class PavedField(Terrain):
    """A level square that is all road, with a marker line at every metre."""

    def __init__(self, side: int) -> None:
        self._side, self.half_size = side, (side / 2, side / 2)

    def parts(self, theme: Theme) -> list[Part]:
        edges = (np.arange(self._side) - self._side / 2).tolist()
        return [
            Part(face([(x, y, 0), (x + 1, y, 0), (x + 1, y + 1, 0), (x, y + 1, 0)]), _slab(theme))
            for x in edges
            for y in edges
        ]

    @cached_property
    def road(self) -> RoadMap:
        everywhere = np.ones((1, SAMPLES, SAMPLES), np.bool_)
        return RoadMap(np.zeros((1, 1), np.int64), everywhere, float(self._side))


@lru_cache(16)
def _slab(theme: Theme) -> Texture:
    image = np.tile(np.array(theme.colours["road"], np.uint8), (SAMPLES, SAMPLES, 1))
    image[:4] = image[:, :4] = theme.colours["markers"]
    return Texture(image)


@lru_cache(512)
def tile_texture(tile: Tile, theme: Theme, markers: Sequence[str] = ()) -> Texture:
    """A tile from above, with north at the top. `markers` names the colour at each exit in turn."""
    colours, (soft_edge, marker_width, stop_bar_gap, is_sharp) = theme.colours, theme.paintwork
    kinds = dict(zip(sorted(tile.exits), markers, strict=False))
    image = np.tile(np.array(colours["grass"], np.uint8), (SAMPLES, SAMPLES, 1))
    road = distance_to_paving(tile)
    paint = partial(_paint, image, soft_edge=soft_edge)
    paint(road - LINE_WIDTH, colours["lines"])
    paint(road, colours["road"])
    for side in tile.exits if tile.stop_lines else ():
        line = abs(towards(side) - STOP_LINE) - LINE_WIDTH / 2
        paint(np.maximum(road, line), colours["lines"])
    if tile.crosswalk:
        side = min(tile.exits)
        along, across = abs(towards(side)), towards(side.turned(1))
        middles = (np.arange(STRIPES) - STRIPES // 2) * STRIPE_SPACING
        stripes = np.min([abs(across - middle) for middle in middles], axis=0) - LINE_WIDTH / 2
        paint(np.maximum(stripes, along - STRIPE_LENGTH / 2), colours["lines"])
        paint(
            np.maximum(road + stop_bar_gap, abs(along - STOP_BAR_DISTANCE) - LINE_WIDTH / 2),
            colours["stop_bars"],
        )
    unmarked = None if is_sharp else image.copy()
    for side in tile.exits:  # each of the two tiles at a seam shows half of its marker line
        _paint(
            image,
            np.maximum(road, (TILE_SIZE - marker_width) / 2 - towards(side)),
            colours.get(kinds.get(side, ""), colours["markers"]),
        )
    return Texture(image, is_anisotropic=is_sharp, from_afar=unmarked)


def _paint(
    image: Image, distance: NDArray[np.floating], colour: Colour, soft_edge: float = 0.0
) -> None:
    """Colour the samples at a negative distance, and blend those on the outline."""
    cover = 0.5 - distance * (SAMPLES / max(TILE_SIZE, SAMPLES * soft_edge))
    image.view("V3")[..., 0][cover >= 1] = bytes(list(colour))  # quicker than a channel at a time
    outline = np.flatnonzero((cover > 0) & (cover < 1))
    samples, weight = image.reshape(-1, 3), cover.ravel()[outline, None]
    samples[outline] = np.rint(samples[outline] * (1 - weight) + weight * colour)
