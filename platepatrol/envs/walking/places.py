"""The two kinds of place: a meadow that each seed makes anew, and the competition's town."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from platepatrol.core.clock import TICKS
from platepatrol.core.geometry import Point, Pose
from platepatrol.envs.engine.render.scene import Part, Scene
from platepatrol.envs.tracks import TrackSource
from platepatrol.envs.venue import Venue
from platepatrol.envs.world.looks import figures, landscape
from platepatrol.envs.world.looks.shapes import placed, sunlit
from platepatrol.envs.world.obstacles import WALL_CLEARANCE
from platepatrol.envs.world.track import TRUNK_RADIUS, Track
from platepatrol.envs.world.world import WorldState

MEADOW = "meadow"

_FIGURES = {
    "Cube": figures.cube,
    "Steve": figures.steve,
    "Sydney": figures.sydney,
    "Tree": figures.tree,
}
_OF_EACH_KIND = 2
_SIZES = (0.85, 1.2)
_SPACING = 0.45
_OBJECTS_RADIUS = 0.95
_FIGURE_RADIUS = 0.05


@dataclass(frozen=True)
class Thing:
    """Something that a picture can be of."""

    label: str
    names: tuple[str, ...]
    """Of its objects in the scene."""
    place: Point
    radius: float
    """Of what it blocks at the camera's height and below."""


class Place(Protocol):
    labels: tuple[str, ...]
    scene: Scene
    track: Track | None = None
    world: WorldState | None = None

    def reset(self, random: np.random.Generator, town_seed: int) -> None:
        """This may replace `scene`."""

    def advance(self) -> None:
        """By one frame."""

    def things(self) -> list[Thing]: ...

    def contains(self, x: float, y: float) -> bool:
        """Whether a walker may be there, things apart."""


class Meadow(Place):
    """Two of each object among hills and walls. No label has any say in the scenery."""

    labels = tuple(_FIGURES)

    def reset(self, random: np.random.Generator, town_seed: int) -> None:
        meshes = {
            "ground": landscape.ground(random),
            "hills": landscape.hills(random),
            "wall": landscape.walls(random),
        }
        self._things = []
        labels = random.permutation(self.labels * _OF_EACH_KIND).tolist()
        places = _scatter(len(labels), random)
        for number, (label, place) in enumerate(zip(labels, places, strict=True), 1):
            name, pose = f"{label} {number}", Pose(*place, random.uniform(0, math.tau))
            figure = _FIGURES[label](random)
            meshes[name] = sunlit(placed(figure, pose, scale=random.uniform(*_SIZES)))
            self._things.append(Thing(label, (name,), place, _FIGURE_RADIUS))
        parts = [Part(mesh, object_id) for object_id, mesh in enumerate(meshes.values(), 1)]
        self.scene = Scene(parts, [], ["sky", *meshes])

    def advance(self) -> None:
        """Nothing moves here."""

    def things(self) -> list[Thing]:
        return self._things

    def contains(self, x: float, y: float) -> bool:
        return math.hypot(x, y) < landscape.FIELD_RADIUS


class Town(Place):
    """A track with its traffic moving, and without the robot."""

    def __init__(self, source: TrackSource) -> None:
        self._source = source
        self._move_to(source.draw(0))
        self.labels = labels_on(source)

    def reset(self, random: np.random.Generator, town_seed: int) -> None:
        if (track := self._source.draw(town_seed)) is not self._venue.track:
            self._move_to(track)
        self.world = self._state = self._venue.world.draw_state(random)
        self.scene = self._venue.stage.scene
        self._venue.stage.show_state(self._state)

    def advance(self) -> None:
        self._state.traffic.advance(TICKS)
        self._state.frame += 1
        self._venue.stage.show_state(self._state)

    def things(self) -> list[Thing]:
        track, traffic = self._venue.track, self._state.traffic
        movers = zip(track.traffic_names, traffic.poses[:, :2].tolist(), strict=True)
        return [
            *(
                Thing("Car", (f"car {s.number}", f"panel {s.number}"), s.car[:2], 0.1)
                for s in track.stalls
            ),
            *(
                Thing("Tree", (f"tree {n}",), place, TRUNK_RADIUS)
                for n, place in enumerate(track.trees, 1)
            ),
            *(
                Thing("Truck", (name,), (x, y), 0.09)
                if name.startswith("truck")
                else Thing("Pedestrian", (name,), (x, y), 0.02)
                for name, (x, y) in movers
            ),
        ]

    def _move_to(self, track: Track) -> None:
        self.track, self._venue = track, Venue(track, "fast")

    def contains(self, x: float, y: float) -> bool:
        east, north = self._venue.track.grid.half_size
        return abs(x) < east - WALL_CLEARANCE and abs(y) < north - WALL_CLEARANCE


def labels_on(track: TrackSource) -> tuple[str, ...]:
    if not isinstance(track, Track):  # not every generated town has a truck
        return "Car", "Pedestrian", "Tree"
    present = {
        "Car": track.stalls,
        "Pedestrian": track.pedestrian_crossings,
        "Tree": track.trees,
        "Truck": track.truck_loops,
    }
    return tuple(label for label, some in present.items() if some)


def _scatter(count: int, random: np.random.Generator) -> list[Point]:
    """Places that are well apart. It starts again if the first ones leave no room."""
    while True:
        places: list[Point] = []
        for x, y in random.uniform(-_OBJECTS_RADIUS, _OBJECTS_RADIUS, (200, 2)).tolist():
            is_apart = all(math.dist((x, y), place) > _SPACING for place in places)
            if is_apart and math.hypot(x, y) < _OBJECTS_RADIUS:
                places.append((x, y))
                if len(places) == count:
                    return places
