"""A track: a grid of tiles, and what stands or travels on it. Metres, origin at the centre."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import cycle, islice

import numpy as np

from platepatrol.core.errors import InputError
from platepatrol.core.geometry import Point, Pose, Vector
from platepatrol.core.plates import PLATE_SLOTS
from platepatrol.core.tiles import (
    LIGHT_PLACE,
    SIGN_PLACE,
    Arrival,
    Cell,
    Grid,
    Side,
    Tile,
    arrivals,
    neighbour,
)
from platepatrol.envs.engine.entity import Entity, Signal
from platepatrol.envs.engine.model import World
from platepatrol.envs.engine.route import Route
from platepatrol.envs.engine.terrain import Terrain
from platepatrol.envs.worlds.ground import PavedField, TileTerrain
from platepatrol.envs.worlds.props import pedestrian, signs, vehicles
from platepatrol.envs.worlds.props.forest import Elm, Fir, Oak, Tree, Wall
from platepatrol.envs.worlds.tracks.own_entities import EntityTable, text_with
from platepatrol.envs.worlds.tracks.text_map import PROPS

LAP_POINTS = 5
SECONDS_PER_ROAD_TILE = 10.0
"""How much each tile of road adds to the time limit."""
SECONDS_ON_A_FIELD = 240.0
START_JITTER = (0.01, 0.01, math.radians(3))
"""The most that an episode's seed moves the start by, in x, y and heading."""
SCENERY: dict[str, type[Entity]] = {"oak": Oak, "fir": Fir, "elm": Elm, "red car": vehicles.RedCar}
"""By kind: what a track file's `scenery` can place."""

_SMALL_TOWN = 36  # tiles
_NO_TILES = Grid(0, 0)


@dataclass(frozen=True)
class Stall:
    """A parked car. Its pose points the way that its nose does, away from the panel."""

    number: int
    car: Pose
    points: int

    @cached_property
    def travel(self) -> Side:
        """The way that traffic travels when it sees the panel."""
        return Side.nearest(self.car.heading)

    @cached_property
    def panel(self) -> Pose:
        """The middle of the panel, and the way it faces."""
        return vehicles.panel_of(self.car)

    @property
    def badge_place(self) -> Point:
        """Where a picture of the course shows its number."""
        return self.car.point_at(0.17)


@dataclass(frozen=True)
class Track(World):
    """A walled town of tiles, or a walled field, and all that stands or travels in it."""

    name: str
    text: str
    """The track file's contents, which results and replays keep."""
    start: Pose
    field_side: int = 0
    """The metres along a side, if it is an empty field with no tiles."""
    grid: Grid = _NO_TILES
    tiles: Mapping[Cell, Tile] = field(default_factory=dict)
    """By column from the west and row from the south."""
    stalls: tuple[Stall, ...] = ()
    outer_loop: tuple[Cell, ...] = ()
    """Its tiles, anticlockwise. Each seam between two of them is a marker line of the lap."""
    truck_loops: tuple[tuple[Cell, ...], ...] = ()
    """The tiles of each truck's loop, clockwise."""
    lights: tuple[Cell, ...] = ()
    """The junctions that have a traffic light for each road that enters."""
    stop_signs: tuple[Cell, ...] = ()
    """The junctions that have a stop sign for each road that enters."""
    props: tuple[tuple[str, Point], ...] = ()
    """The mark and the place of each prop on the map, such as a cone."""
    exact_start: bool = False
    """Whether every episode begins at `start` itself, which the seed otherwise moves a little."""
    scenery: tuple[tuple[str, Pose], ...] | None = None
    """The kind and the pose of each thing on the grass, or None for the usual `trees`."""
    worn_markers: tuple[frozenset[Cell], ...] = ()
    """The two tiles at each marker line that a theme may paint fainter than the rest."""
    pedestrian_size: Vector = pedestrian.Pedestrian.size
    pedestrians_wait_first: bool = False
    """Whether a pedestrian who has crossed waits before turning about, and not after."""
    truck_size: Vector = vehicles.Truck.size
    own_entities: tuple[EntityTable, ...] = ()
    has_traffic: bool = True
    robot: str = World.robot
    theme: str = World.theme
    clock_waits: bool = False
    """Whether the clock starts only at the agent's word, or when the robot first moves."""

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def with_entities(self, *entities: Entity) -> "Track":
        """This track with more props and movers on it.

        It keeps them as data in its `text`, so that a saved track, result or replay needs none of
        their code.
        """
        text, added = text_with(self.text, entities, self.own_entities)
        for entity in entities:
            places = [leg.start for leg in entity.route.legs] if entity.route else [entity.pose]
            if (np.abs(places)[:, :2] > self.terrain.half_size).any():
                raise InputError(
                    f"A {entity.label} is outside the walls. Give its place in metres."
                )
            gaps = np.abs(entity.pose.relative(*self.start[:2]))
            if entity.is_solid and not entity.route and (2 * gaps < entity.size[:2]).all():
                raise InputError(f"A {entity.label} covers the start. Move it, or check its size.")
        return replace(self, text=text, own_entities=self.own_entities + added)

    def without_traffic(self) -> "Track":
        return replace(self, truck_loops=(), has_traffic=False)

    def sample_start(self, random: np.random.Generator) -> Pose:
        jitter = (0.0, 0.0, 0.0) if self.exact_start else START_JITTER
        samples = zip(random.random(3).tolist(), jitter, self.start, strict=True)
        return Pose(*[(2 * sample - 1) * most + own for sample, most, own in samples])

    def plates(self, symbols: Iterable[int]) -> dict[int, str]:
        """Each stall's plate, given the `symbols` of an episode's state."""
        characters = map(str.__getitem__, cycle(PLATE_SLOTS), symbols)
        return {
            stall.number: "".join(islice(characters, len(PLATE_SLOTS))) for stall in self.stalls
        }

    def is_road(self, x: float, y: float) -> bool:
        """Whether a point is inside the white lines."""
        return self.terrain.is_road(x, y)

    @property
    def max_score(self) -> int:
        """The points for a lap and every plate."""
        return LAP_POINTS * bool(self.outer_loop) + sum(stall.points for stall in self.stalls)

    @cached_property
    def time_limit(self) -> float:
        """The competition's time limit here, in simulated seconds."""
        roads = sum(bool(tile.exits) for tile in self.tiles.values())
        return SECONDS_PER_ROAD_TILE * roads or SECONDS_ON_A_FIELD

    @cached_property
    def terrain(self) -> Terrain:  # type: ignore[override]
        if self.field_side:
            return PavedField(self.field_side)
        return TileTerrain(self.grid, self.tiles, self.outer_loop, self.worn_markers)

    @cached_property
    def entities(self) -> tuple[Entity, ...]:  # type: ignore[override]
        random = np.random.default_rng(1)  # a track's trees are the same in every episode
        own = [entity for table in self.own_entities for entity in table.entities()]
        return (
            *(Wall(self.terrain.half_size, Side(side)) for side in (2, 0, 3, 1)),
            *(vehicles.ParkedCar(stall.car, stall.number) for stall in self.stalls),
            *(Tree(*place, random) for place in self.trees if self.scenery is None),
            *(SCENERY[kind](*pose) for kind, pose in self.scenery or ()),
            *(PROPS[mark](*place) for mark, place in self.props),
            *self._signs(),
            *(
                pedestrian.at_crosswalk(
                    pose, n, self.pedestrian_size, waits_first=self.pedestrians_wait_first
                )
                for n, pose in enumerate(self.pedestrian_crossings)
            ),
            *self._trucks(),
            *(entity for entity in own if self.has_traffic or not entity.route),
        )

    @cached_property
    def traffic_names(self) -> tuple[str, ...]:
        """The names of the pedestrians, then of the trucks, and then of any other movers."""
        return tuple(name for name, e in zip(self.names, self.entities, strict=True) if e.route)

    @cached_property
    def cones(self) -> tuple[Point, ...]:
        """The places of the cones, and of any other solid props that may be in the road."""
        own = [entity for table in self.own_entities for entity in table.entities()]
        others = [entity.pose[:2] for entity in own if entity.is_solid and not entity.route]
        return (*(place for _, place in self.props), *others)

    @cached_property
    def roads(self) -> tuple[Pose, ...]:
        """A pose at each tile's centre for each road that leaves it, facing along that road."""
        return tuple(
            self.grid.middle(cell, side)
            for cell, tile in self.tiles.items()
            for side in sorted(tile.exits)
        )

    def ways_on(self, arrival: Arrival) -> list[Arrival]:
        """Where one can drive next, without turning round or going against a truck."""
        cell, travel = arrival
        sides = sorted(self.tiles[cell].exits - {travel.turned(2)})
        ways = [(neighbour(cell, side), side) for side in sides]
        return [way for way in ways if way not in self.against_trucks]

    @cached_property
    def against_trucks(self) -> frozenset[Arrival]:
        """The arrivals that go the wrong way round a truck's loop."""
        return frozenset(way for loop in self.truck_loops for way in arrivals(loop[::-1]))

    @cached_property
    def pedestrian_crossings(self) -> tuple[Pose, ...]:
        """The middle of each crosswalk, facing across the road and away from the town's centre."""
        poses = []
        for cell, tile in self.tiles.items():
            if tile.crosswalk and self.has_traffic:
                x, y = self.grid.centre(cell)
                across = min(tile.exits).turned(1)
                inward = across.step[0] * x + across.step[1] * y < 0
                poses.append(Pose(x, y, across.turned(2 * inward).heading))
        return tuple(poses)

    @cached_property
    def trees(self) -> tuple[Point, ...]:
        """Where trees grow if there is no `scenery`: on tiles with no road, and where four meet.

        None hides a sign. A large town has one at only every other corner, so as not to be a wood.
        """
        lawns = [self.grid.centre(cell) for cell, tile in self.tiles.items() if not tile.exits]
        signed = {
            (column + east, row + north)
            for column, row in (*self.lights, *self.stop_signs)
            for east in (0, 1)
            for north in (0, 1)
        }
        spacing = 1 if len(self.tiles) <= _SMALL_TOWN else 2
        corners = [
            self.grid.corner(column, row)
            for column, row in self.tiles
            if column and row and (column, row) not in signed and (column + row) % spacing == 0
        ]
        return (*lawns, *corners)

    def _signs(self) -> Iterator[Entity]:
        for cell in (*self.stop_signs, *self.lights):
            signal = Signal(signs.PHASE_FRAMES) if cell in self.lights else None
            ahead, left, height = LIGHT_PLACE if signal else SIGN_PLACE
            for side in sorted(self.tiles[cell].exits):
                travel = side.turned(2)
                pose = Pose(*self.grid.middle(cell, travel).point_at(ahead, left), side.heading)
                yield signs.Pole(pose, height)
                yield signs.TrafficLight(pose, travel, signal) if signal else signs.StopSign(*pose)

    def _trucks(self) -> Iterator[Entity]:
        for n, loop in enumerate(self.truck_loops):
            centres = [self.grid.centre(cell) for cell in loop]
            route = Route.loop(centres, vehicles.TRUCK_SPEEDS, vehicles.TRUCK_CORNER_RADIUS)
            truck = vehicles.Truck(route=route, name="" if n else "truck")
            truck.size = self.truck_size
            yield truck
