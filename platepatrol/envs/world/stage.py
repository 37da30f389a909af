"""The world as a scene: built once from the track, then kept in step with what moves."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.geometry import Pose, yaw_and_pitch
from platepatrol.core.jit import jit
from platepatrol.core.plates import ALPHABET
from platepatrol.core.tiles import LIGHT_PLACE, SIGN_PLACE, Side
from platepatrol.envs.engine.render.scene import (
    NO_TEXTURE,
    OUT_OF_SIGHT,
    Mesh,
    Part,
    Scene,
    Texture,
)
from platepatrol.envs.world.lights import PHASES, lamp_for
from platepatrol.envs.world.looks import forest, furniture, ground, panel, people, vehicles
from platepatrol.envs.world.looks.shapes import face, placed, sunlit
from platepatrol.envs.world.track import WALL_HEIGHT, Track
from platepatrol.envs.world.world import Moment, WorldState

STRIDES_PER_CROSSING = 3

_LIMB = np.dtype(
    [("part", np.int64), ("mover", np.int64), ("height", np.float64), ("swing", np.float64)]
)
_LAMP_HEIGHTS = OUT_OF_SIGHT * (1 - np.eye(PHASES))


class Stage:
    """The robot is left out of it, except on request, so that no sensor sees its own carrier."""

    def __init__(self, track: Track) -> None:
        self._parts: list[Part] = []
        self._textures: list[Texture] = []
        self._ids = {"sky": 0}
        self.signs: dict[str, Pose] = {}
        """By name: where each sign and light stands, and the way that it faces."""
        self.lights: dict[str, tuple[int, Side]] = {}
        """By name: each light's junction, and the travel that it faces."""
        self._glyphs = {c: self._add_texture(panel.character_texture(c)) for c in ALPHABET}
        self._add_ground(track)
        self._add_walls(track)
        self._stalls = [stall.number for stall in track.stalls]
        self._plate_cells = self._add_cars(track)
        random = np.random.default_rng(1)  # a track's trees are the same in every episode
        for number, place in enumerate(track.trees, 1):
            self._add(f"tree {number}", forest.tree(place, random))
        self._add_signs_and_cones(track)
        self._lamps = self._add_lights(track)
        self._limbs = self._add_traffic(track)
        self._robot = self._add("robot", vehicles.robot())
        self.scene = Scene(self._parts, self._textures, list(self._ids))
        self.scene.poses[[self._robot, *self._lamps.ravel()], 2] = OUT_OF_SIGHT
        self._plates: dict[int, str] = {}

    def show_plates(self, plates: dict[int, str]) -> None:
        if plates != self._plates:
            self._plates = plates
            glyphs = [self._glyphs[c] for stall in self._stalls for c in plates[stall]]
            self.scene.part_textures[self._plate_cells] = glyphs

    def show_state(self, state: WorldState) -> None:
        self.show_plates(state.plates)
        self.show(state.moment())

    def show(self, moment: Moment) -> None:
        self._moment = moment
        _pose_limbs(self._limbs, moment.traffic, self.scene.poses)
        if len(moment.lights):
            self.scene.poses[self._lamps, 2] = _LAMP_HEIGHTS[moment.lights[self._junction_of_light]]

    @contextmanager
    def with_robot(self) -> Iterator[None]:
        robot = self._moment.robot
        self.scene.move(self._robot, robot.position, robot.orientation)
        try:
            yield
        finally:
            self.scene.move(self._robot, (0.0, 0.0, OUT_OF_SIGHT), yaw_and_pitch(0.0))

    def _add_traffic(self, track: Track) -> Array:
        limbs = []
        walkers = len(track.pedestrian_crossings)
        for n, name in enumerate(track.traffic_names):
            if n < walkers:
                for limb in people.person(people.SHIRTS[n % len(people.SHIRTS)]):
                    limbs.append((self._add(name, limb.mesh), n, limb.joint_height, limb.swing))
            else:
                limbs.append((self._add(name, vehicles.truck()), n, 0.0, 0.0))
        return np.array(limbs, _LIMB)

    def _add_signs_and_cones(self, track: Track) -> None:
        for number, place in enumerate(track.cones, 1):
            self._add(f"cone {number}", placed(furniture.cone(), Pose(*place, 0.0)))
        poses = [pose for cell in track.stop_signs for pose in track.signs_at(cell).values()]
        lettering = self._add_texture(furniture.stop_texture())
        for number, pose in enumerate(poses, 1):
            self._add("pole", sunlit(placed(furniture.pole(SIGN_PLACE[2]), pose)))
            self._add(f"sign {number}", placed(furniture.stop_sign(), pose))
            self._add(f"sign {number}", placed(furniture.stop_lettering(), pose), lettering)
            self.signs[f"sign {number}"] = pose

    def _add_lights(self, track: Track) -> Array:
        """Returns, for each light and phase, the part of the lamp that is lit then."""
        lamps: list[list[int]] = []
        for junction, cell in enumerate(track.lights):
            for travel, pose in track.signs_at(cell).items():
                name = f"light {len(lamps) + 1}"
                self._add("pole", sunlit(placed(furniture.pole(LIGHT_PLACE[2]), pose)))
                self._add(name, placed(furniture.traffic_light(), pose))
                meshes = [furniture.lit_lamp(lamp_for(travel, phase)) for phase in range(PHASES)]
                lamps.append([self._add(name, placed(mesh, pose)) for mesh in meshes])
                self.signs[name], self.lights[name] = pose, (junction, travel)
        self._junction_of_light = np.array([junction for junction, _ in self.lights.values()], int)
        return np.array(lamps, int).reshape(-1, PHASES)

    def _add_ground(self, track: Track) -> None:
        textures = {}
        for (column, row), tile in track.tiles.items():
            upright, turns = tile.upright()
            if upright not in textures:
                textures[upright] = self._add_texture(ground.tile_texture(upright))
            square = [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)]
            corners = [(*track.grid.corner(*corner), 0.0) for corner in square]
            self._add("ground", face(corners[turns:] + corners[:turns]), textures[upright])

    def _add_walls(self, track: Track) -> None:
        """One length for each tile, clockwise, so that the mural runs left to right from inside."""
        texture = self._add_texture(forest.mural(), fine_detail=False)
        columns, rows = track.grid.columns, track.grid.rows
        posts = [
            *((column, rows) for column in range(columns)),
            *((columns, row) for row in range(rows, 0, -1)),
            *((column, 0) for column in range(columns, 0, -1)),
            *((0, row) for row in range(rows)),
        ]
        for n, post in enumerate(posts):
            left, right = track.grid.corner(*post), track.grid.corner(*posts[(n + 1) % len(posts)])
            wall = face([(*left, 0.0), (*right, 0.0), (*right, WALL_HEIGHT), (*left, WALL_HEIGHT)])
            share = 1 / forest.TILES_PER_MURAL
            start = n % forest.TILES_PER_MURAL * share
            self._add("wall", wall, texture, (start, start + share))

    def _add_cars(self, track: Track) -> Array:
        """Returns the parts that show each stall's four characters."""
        cells = []
        for stall in track.stalls:
            self._add(f"car {stall.number}", vehicles.parked_car(stall.car))
            name = f"panel {stall.number}"
            self._add(
                name,
                panel.panel_face(stall.panel),
                self._add_texture(panel.panel_texture(stall.number)),
            )
            cells += [
                self._add(name, cell, self._glyphs["0"])
                for cell in panel.character_faces(stall.panel)
            ]
        return np.array(cells, int)

    def _add(
        self,
        name: str,
        mesh: Mesh,
        texture: int = NO_TEXTURE,
        span: tuple[float, float] = (0.0, 1.0),
    ) -> int:
        self._parts.append(Part(mesh, self._ids.setdefault(name, len(self._ids)), texture, span))
        return len(self._parts) - 1

    def _add_texture(self, pixels: Image, *, fine_detail: bool = True) -> int:
        self._textures.append(Texture(pixels, fine_detail))
        return len(self._textures) - 1


@jit
def _pose_limbs(limbs: Array, traffic: Array, poses: Array) -> None:
    for limb in limbs:
        x, y, heading, crossed = traffic[limb.mover]
        pitch = limb.swing * math.sin(math.tau * STRIDES_PER_CROSSING * crossed)
        cos_yaw, sin_yaw = math.cos(heading / 2), math.sin(heading / 2)
        cos_pitch, sin_pitch = math.cos(pitch / 2), math.sin(pitch / 2)
        pose = poses[limb.part]
        pose[0], pose[1], pose[2] = x, y, limb.height
        pose[3], pose[4] = -sin_yaw * sin_pitch, cos_yaw * sin_pitch
        pose[5], pose[6] = sin_yaw * cos_pitch, cos_yaw * cos_pitch
