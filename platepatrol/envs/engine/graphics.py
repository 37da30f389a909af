"""A model as a scene with its renderer: built once, and then kept in step with what moves."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from platepatrol.core.arrays import Array, Image
from platepatrol.core.geometry import Point, Pose, Vector, yaw_and_pitch
from platepatrol.core.jit import jit_in_place, jit_inline
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.render import check_renderer, make_renderer
from platepatrol.envs.engine.render.scene import OUT_OF_SIGHT, Part, Renderer, Scene, SceneObject
from platepatrol.envs.engine.robot import Mount, Robot
from platepatrol.envs.engine.shapes import placed, robot_mesh
from platepatrol.envs.engine.state import FrameState
from platepatrol.envs.engine.terrain import ground_height
from platepatrol.envs.engine.theme import Theme

STRIDES_PER_LEG = 3
"""How many times a mover's limbs swing in one leg of its route."""

_LIMB = np.dtype(
    [
        *((name, np.int64) for name in ("part", "mover", "sector", "sectors")),
        *((name, np.float64) for name in ("height", "swing")),
    ]
)
_LAMP = np.dtype(
    [*((name, np.int64) for name in ("part", "signal", "phase")), ("ground", np.float64)]
)
_yaw_and_pitch = jit_inline(yaw_and_pitch)


class Graphics:
    """Draws a model. It keeps nothing of an episode, so environments on one thread can share it.

    The robot is left out, except on request, so that no sensor sees its own carrier.
    """

    frame: FrameState
    """The one that was last shown."""

    def __init__(self, model: Model, renderer: str = "fast") -> None:
        check_renderer(renderer)
        self.model, self.renderer_name = model, renderer
        self._symbols = b""

    @property
    def scene(self) -> Scene:
        """The meshes, and the names and classes of the objects that they make up."""
        return self._built.scene

    @property
    def half_size(self) -> Point:
        """Metres from the middle of the world to its east edge and to its north edge."""
        return self.model.terrain.half_size

    @property
    def robot_size(self) -> Vector:
        """The robot's length, width and height, in metres."""
        return self.model.robot.size

    @cached_property
    def renderer(self) -> Renderer:
        """What draws the scene."""
        return make_renderer(self.renderer_name, self.scene)

    def show(self, frame: FrameState) -> None:
        """Move everything in the scene to where it is in that frame."""
        self.frame, built, terrain = frame, self._built, self.model.terrain
        poses = built.scene.poses
        _pose_limbs(built.limbs, frame.mover_poses, terrain.heights, terrain.half_size, poses)
        if len(frame.phases):
            _light_lamps(built.lamps, frame.phases, poses)
        if (symbols := frame.symbols.tobytes()) != self._symbols:
            self._symbols = symbols
            for part, slot, glyphs in built.characters:
                built.scene.part_textures[part] = glyphs[frame.symbols[slot]]

    def camera(self, intrinsics: Intrinsics | None = None, mount: Mount | None = None) -> Camera:
        """The robot's camera in the frame that is shown; or one with another lens or mount."""
        return self.model.robot.camera_at(
            self.frame.robot, intrinsics or self.model.intrinsics, mount
        )

    @contextmanager
    def with_robot(self) -> Iterator[None]:
        """Put the robot in the scene for a while."""
        self.scene.move(-1, self.frame.robot.position, self.frame.robot.orientation)
        try:
            yield
        finally:
            self.scene.move(-1, (0.0, 0.0, OUT_OF_SIGHT), yaw_and_pitch(0.0))

    def view_from_outside(self, camera: Camera) -> Image:
        """A picture with the robot in it. It is for people, so the fast renderer draws it."""
        with self.with_robot():
            return self._fast_renderer.colour(camera)

    def close(self) -> None:
        """Let go of the renderer. Another is made if one is needed again."""
        if "renderer" in vars(self):
            vars(self).pop("renderer").close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Graphics, (self.model, self.renderer_name)

    @cached_property
    def _built(self) -> "_SceneBuilder":
        return _SceneBuilder(self.model)

    @cached_property
    def _fast_renderer(self) -> Renderer:
        return self.renderer if self.renderer_name == "fast" else make_renderer("fast", self.scene)


class _SceneBuilder:
    """Gathers a model's parts into a scene, and notes which of them move or change."""

    def __init__(self, model: Model) -> None:
        self._parts: list[Part] = []
        self._objects, self._ids = [SceneObject("sky", "sky")], dict[str, int]()
        self._object_ids: list[int] = []
        limbs, lamps, characters, grounds, first_slot = [], [], [], {}, 0
        for part in model.terrain.parts(model.theme):
            self._add(part, SceneObject("ground", "ground"))
        for index, (entity, name) in enumerate(zip(model.entities, model.world.names, strict=True)):
            ground = model.terrain.height_at(entity.pose.x, entity.pose.y)
            whole = SceneObject(name, entity.label, index, entity.gets_muddy)
            for part in model.theme.parts_of(entity):
                number = self._add(part, whole)
                grounds[number] = ground
                if entity.route:
                    mover = model.movers.index(index)
                    limbs.append((number, mover, *part.sector, part.joint_height, part.swing))
                if entity.signal and part.phase is not None:
                    lamps.append((number, model.signals.index(entity.signal), part.phase, ground))
                if part.glyphs:
                    characters.append((number, first_slot + part.slot, part.glyphs))
            first_slot += len(entity.alphabets)
        robot = self._add(_robot_part(model.robot, model.theme), SceneObject("robot", "robot"))
        grounds[robot] = OUT_OF_SIGHT
        self.scene = scene = Scene(self._parts, self._object_ids, self._objects, model.theme.sky())
        scene.poses[list(grounds), 2] = list(grounds.values())
        self.limbs, self.lamps = np.array(limbs, _LIMB), np.array(lamps, _LAMP)
        self.characters = [(n, slot, scene.numbers_of(glyphs)) for n, slot, glyphs in characters]

    def _add(self, part: Part, whole: SceneObject) -> int:
        whole = part.detail._replace(entity=whole.entity) if part.detail else whole
        if whole.name not in self._ids:
            self._ids[whole.name] = len(self._objects)
            self._objects.append(whole)
        self._parts.append(part)
        self._object_ids.append(self._ids[whole.name])
        return len(self._parts) - 1


@lru_cache(8)
def _robot_part(robot: Robot, theme: Theme) -> Part:
    return Part(placed(theme.lit(robot_mesh(robot)), Pose(0, 0, 0), -robot.centre_height))


@jit_in_place
def _pose_limbs(
    limbs: Array, movers: Array, heights: Array, half_size: Point, poses: Array
) -> None:
    for limb in limbs:
        x, y, heading, done = movers[limb.mover]
        pitch = limb.swing * math.sin(math.tau * STRIDES_PER_LEG * done)
        pose = poses[limb.part]
        pose[0], pose[1], pose[2] = x, y, ground_height(heights, half_size, x, y) + limb.height
        pose[3], pose[4], pose[5], pose[6] = _yaw_and_pitch(heading, pitch)
        if math.floor(heading / math.tau * limb.sectors + 0.5) % limb.sectors != limb.sector:
            pose[2] = OUT_OF_SIGHT


@jit_in_place
def _light_lamps(lamps: Array, phases: Array, poses: Array) -> None:
    for lamp in lamps:
        poses[lamp.part, 2] = lamp.ground if phases[lamp.signal] == lamp.phase else OUT_OF_SIGHT
