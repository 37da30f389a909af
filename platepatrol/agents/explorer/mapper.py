"""Mapping a town. Each side of a tile has a road, a parked car or grass; the camera says which."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from platepatrol.agents.driving.localisation import Localiser, TownMap, cell_at, middle_of
from platepatrol.core.arrays import Array
from platepatrol.core.geometry import Point
from platepatrol.core.tiles import CONE_OFFSET, TILE_SIZE, Cell, Side, Tile, neighbour
from platepatrol.perception.ground import GroundCamera
from platepatrol.perception.road import RoadView, Surface

SURVEY_RANGE = 0.62
CAR_SILL = 0.012
# From a tile's centre: how far towards a side, from and to; and how far off that line.
ROAD_ZONE = (0.19, 0.3, 0.07)
CAR_ZONE = (0.125, 0.3, 0.115)
BAR_ZONE = (0.14, 0.23, 0.1)
STOP_LINE_ZONE = (0.24, 0.295, 0.07)  # short of the marker line at the seam
ENOUGH_SAMPLES = 12
CLEAR_MAJORITY = 0.68
DECAY = 0.85
"""The weight kept by older samples when new ones come, which are usually from nearer."""

_OWN_ZONES = {Surface.CAR: CAR_ZONE, Surface.RED_BAR: BAR_ZONE, Surface.WHITE_BAR: STOP_LINE_ZONE}
_ZONES = np.transpose([_OWN_ZONES.get(surface, ROAD_ZONE) for surface in Surface])
_AROUND = 5  # tiles across the square, round the robot's, that samples can fall in


class Mapper:
    """Fills in a `TownMap` by counting samples of each surface on each side of each tile."""

    def __init__(self, town: TownMap, camera: GroundCamera, localiser: Localiser) -> None:
        self._town, self._camera, self._localiser = town, camera, localiser
        self._samples: dict[Cell, Array] = defaultdict(lambda: np.zeros((len(Side), len(Surface))))
        self._cone_sides: Counter[Cell] = Counter()
        self._driven: dict[Cell, set[Side]] = defaultdict(set)

    def note_driven(self, cell: Cell, travel: Side) -> None:
        """Record that the robot drove into a tile, which proves that a road leads there."""
        self._driven[cell].add(travel.turned(2))
        self._driven[neighbour(cell, travel.turned(2))].add(travel)

    def update(self, road: RoadView, cones: Iterable[Point], *, guess: Cell | None = None) -> bool:
        """Map a view, and return whether the map changed. `guess` is mapped however unclear."""
        changed = False
        for cell, counts in self._count(road).items():
            samples = self._samples[cell]
            samples[counts.any(axis=1)] *= DECAY
            samples += counts
            tile = self._tile(cell, must_guess=cell == guess)
            if tile and tile != self._town.tiles.get(cell):
                self._town.set_tile(cell, tile)
                changed = True
        return any([changed, *map(self._note_cone, cones)])

    def _count(self, road: RoadView) -> dict[Cell, Array]:
        """For each tile in view, the samples of each surface in each side's zone for it."""
        pose, camera = self._localiser.pose, self._camera
        kept = road.surfaces != Surface.HIDDEN.value
        kept[:, ::2] = False
        surfaces = road.surfaces[kept]
        ahead, left = camera.tipped(
            np.broadcast_to(road.ahead, kept.shape)[kept], road.left[kept], self._localiser.pitch
        )
        # A car's paint begins above the ground, and so seems farther off than it is.
        nearer = np.where(surfaces == Surface.CAR, 1 - CAR_SILL / camera.height, 1.0)
        ahead, left = (ahead - camera.ahead) * nearer, (left - camera.left) * nearer
        kept = ahead**2 + left**2 < (SURVEY_RANGE / nearer) ** 2
        surfaces, ahead, left = surfaces[kept], ahead[kept] + camera.ahead, left[kept] + camera.left
        first = np.array(cell_at(pose.x, pose.y))[:, None] - _AROUND // 2
        places = np.array(pose.point_at(ahead, left)) / TILE_SIZE - first
        cells = np.rint(places)
        east, north = (places - cells) * TILE_SIZE
        is_sideways = abs(east) > abs(north)
        sides = np.where(is_sideways, 2 * (east < 0), 1 + 2 * (north < 0))
        along, across = np.maximum(abs(east), abs(north)), np.minimum(abs(east), abs(north))
        nearest, farthest, widest = _ZONES[:, surfaces]
        counted = (along > nearest) & (along < farthest) & (across < widest)
        bins = ((cells[0] * _AROUND + cells[1]) * len(Side) + sides) * len(Surface) + surfaces
        shape = _AROUND, _AROUND, len(Side), len(Surface)
        counts = np.bincount(bins[counted].astype(np.intp), minlength=np.prod(shape)).reshape(shape)
        west, south = first.ravel().tolist()
        return {
            (west + column, south + row): counts[column, row]
            for column, row in np.argwhere(counts.any(axis=(2, 3))).tolist()
        }

    def _tile(self, cell: Cell, *, must_guess: bool) -> Tile | None:
        exits, bays = set(self._driven[cell]), set()
        for side in Side:
            _, grass, paved, _, car, _ = self._samples[cell][side].tolist()
            beyond = self._town.tiles.get(neighbour(cell, side))
            is_plain = max(grass, paved) > max(CLEAR_MAJORITY * (grass + paved), ENOUGH_SAMPLES)
            if side in exits:
                continue
            if car > ENOUGH_SAMPLES / 2:
                bays.add(side)
            elif beyond and not is_plain:
                exits |= {side} if side.turned(2) in beyond.exits else set()
            elif not (is_plain or must_guess):
                return None
            elif paved > grass:
                exits.add(side)
        is_joined = self._driven[cell] or any(
            side.turned(2) in self._town.tiles.get(neighbour(cell, side), Tile()).exits
            for side in exits
        )
        if not is_joined or (len(exits) < 2 and not must_guess):
            return None
        # Paint, once seen, is not forgotten when the robot has driven on to it.
        known = self._town.tiles.get(cell, Tile())
        seen = self._samples[cell].max(axis=0) > 1.5 * ENOUGH_SAMPLES
        crosswalk = len(exits) == 2 and bool(known.crosswalk or seen[Surface.RED_BAR])
        stop_lines = len(exits) > 2 and bool(known.stop_lines or seen[Surface.WHITE_BAR])
        return Tile(frozenset(exits), frozenset(bays), crosswalk, stop_lines)

    def _note_cone(self, place: Point) -> bool:
        cell = cell_at(*place)
        tile = self._town.tiles.get(cell)
        if not (tile and tile.is_straight):
            return False
        road = middle_of(cell, min(tile.exits))
        along, left = road.relative(*place)
        if abs(along) > 0.15 or not 0.04 < abs(left) < 0.14:
            return False
        self._cone_sides[cell] += 1 if left > 0 else -1
        before = self._town.cones.get(cell)
        self._town.cones[cell] = road.point_at(
            0.0, math.copysign(CONE_OFFSET, self._cone_sides[cell])
        )
        return self._town.cones[cell] != before
