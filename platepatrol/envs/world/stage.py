"""The world as a scene: built once from the track, then kept in step with what moves."""

import math

import numpy as np

from platepatrol.envs.render.camera import yaw_and_pitch
from platepatrol.envs.render.scene import NO_TEXTURE, Image, Mesh, Part, Scene, Texture
from platepatrol.envs.world.looks import forest, ground, panel, people, vehicles
from platepatrol.envs.world.looks.shapes import face
from platepatrol.envs.world.track import WALL_HEIGHT, Track
from platepatrol.envs.world.world import Moment
from platepatrol.plates import ALPHABET

STRIDES_PER_CROSSING = 3


class Stage:
    def __init__(self, track: Track) -> None:
        self._parts: list[Part] = []
        self._textures: list[Texture] = []
        self._names = ["sky"]
        self._glyphs = {c: self._add_texture(panel.character_texture(c)) for c in ALPHABET}
        self._add_ground(track)
        self._add_walls(track)
        self._plate_cells = self._add_cars(track)
        random = np.random.default_rng(1)  # a track's trees are the same in every episode
        for number, place in enumerate(track.trees, 1):
            self._add(f"tree {number}", forest.tree(place, random))
        self._pedestrians = [
            [
                (self._add(f"pedestrian {n + 1}", limb.mesh), limb)
                for limb in people.person(people.SHIRTS[n % len(people.SHIRTS)])
            ]
            for n in range(len(track.pedestrian_crossings))
        ]
        self._trucks = [self._add("truck", vehicles.truck())] if track.truck_loop else []
        self._robot = self._add("robot", vehicles.robot())
        self.scene = Scene(self._parts, self._textures, self._names)

    def show_plates(self, plates: dict[int, str]) -> None:
        for stall, cells in self._plate_cells.items():
            self.scene.part_textures[cells] = [self._glyphs[c] for c in plates[stall]]

    def show(self, moment: Moment) -> None:
        move = self.scene.move
        move(self._robot, moment.robot.position, moment.robot.orientation)
        for part, (x, y, heading) in zip(self._trucks, moment.trucks, strict=True):
            move(part, (x, y, 0.0), yaw_and_pitch(heading))
        for limbs, ((x, y, heading), crossed) in zip(
            self._pedestrians, moment.pedestrians, strict=True
        ):
            stride = math.sin(math.tau * STRIDES_PER_CROSSING * crossed)
            for part, limb in limbs:
                move(part, (x, y, limb.joint_height), yaw_and_pitch(heading, stride * limb.swing))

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

    def _add_cars(self, track: Track) -> dict[int, list[int]]:
        """Returns the parts that show each stall's four characters."""
        cells = {}
        for stall in track.stalls:
            self._add(f"car {stall.number}", vehicles.parked_car(stall.car))
            name = f"panel {stall.number}"
            self._add(
                name,
                panel.panel_face(stall.panel),
                self._add_texture(panel.panel_texture(stall.number)),
            )
            cells[stall.number] = [
                self._add(name, cell, self._glyphs["0"])
                for cell in panel.character_faces(stall.panel)
            ]
        return cells

    def _add(
        self,
        name: str,
        mesh: Mesh,
        texture: int = NO_TEXTURE,
        span: tuple[float, float] = (0.0, 1.0),
    ) -> int:
        if name not in self._names:
            self._names.append(name)
        self._parts.append(Part(mesh, self._names.index(name), texture, span))
        return len(self._parts) - 1

    def _add_texture(self, pixels: Image, *, fine_detail: bool = True) -> int:
        self._textures.append(Texture(pixels, fine_detail))
        return len(self._textures) - 1
