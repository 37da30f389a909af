"""The reference renderer: the scene as PyBullet's `getCameraImage` draws it."""

import tempfile
from pathlib import Path

import numpy as np
import PIL.Image

from platepatrol.core.arrays import Floats, Image
from platepatrol.core.geometry import rotation_matrix
from platepatrol.core.optics import NEAR, Camera
from platepatrol.envs.engine.bullet_client import BulletClient
from platepatrol.envs.engine.render.fast.shading import paint_sky
from platepatrol.envs.engine.render.scene import SKY, Buffer, Part, Renderer, Scene

FAR = 50.0
NUDGE = np.array([1.3e-5, 0.7e-5, 1.1e-5])
"""A vertex exactly in the camera's plane, or straight below it, erases faces or hangs PyBullet."""


class PyBulletRenderer(Renderer):
    """The reference renderer. It has a client of its own, so the physics is the same without it."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._bullet = BulletClient()
        # PyBullet has no colour per face, so plain faces look theirs up in a palette.
        palette = np.unique(np.concatenate([part.mesh.colours for part in scene.parts]), axis=0)
        self._palette_index = {tuple(colour): n for n, colour in enumerate(palette.tolist())}
        # The palette comes last, where NO_TEXTURE indexes it.
        images = [*(texture.pixels for texture in scene.textures), palette[None]]
        # PyBullet reads textures only from files, and never frees a mesh that it is given as lists.
        self._bullet.setPhysicsEngineParameter(enableFileCaching=0)
        with tempfile.TemporaryDirectory() as folder:
            self._textures = [
                self._load(image, Path(folder, f"{n}.png")) for n, image in enumerate(images)
            ]
            self._bodies = [
                self._add(part, Path(folder, f"{n}.obj")) for n, part in enumerate(scene.parts)
            ]
        self._shown_textures = np.full(len(scene.parts), len(self._textures))
        self._object_ids = np.full(max(self._bodies) + 2, SKY, np.int32)
        self._object_ids[self._bodies] = scene.object_ids

    def draw(
        self, camera: Camera, colour: Buffer = None, depth: Buffer = None, ids: Buffer = None
    ) -> None:
        self._follow_scene()
        width, height = camera.intrinsics.width, camera.intrinsics.height
        *_, rgba, buffer, bodies = self._bullet.getCameraImage(
            width,
            height,
            _view_matrix(camera),
            _projection_matrix(camera),
            lightAmbientCoeff=1,
            lightDiffuseCoeff=0,
            lightSpecularCoeff=0,
            shadow=0,
            renderer=self._bullet.ER_TINY_RENDERER,
        )
        # A PyBullet that was built without numpy returns flat tuples.
        bodies = np.asarray(bodies, np.int32).reshape(height, width)
        if colour is not None:
            colour[:] = np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3]
            sky = np.empty((height, width, 3), np.uint8)
            paint_sky((self._scene.sky[:], camera.orientation, camera.intrinsics.focal_length), sky)
            np.copyto(colour, sky, where=bodies[..., None] < 0)
        if depth is not None:
            buffer = np.asarray(buffer, np.float64).reshape(height, width)
            depth[:] = np.where(bodies < 0, np.inf, FAR * NEAR / (FAR - (FAR - NEAR) * buffer))
        if ids is not None:
            ids[:] = self._object_ids[bodies]

    def close(self) -> None:
        self._bullet.close()

    def _follow_scene(self) -> None:
        scene, bullet = self._scene, self._bullet
        for body, pose in zip(self._bodies, scene.poses.tolist(), strict=True):
            bullet.resetBasePositionAndOrientation(body, pose[:3], pose[3:])
        for part in np.flatnonzero(scene.part_textures != self._shown_textures):
            texture = self._textures[scene.part_textures[part]]
            bullet.changeVisualShape(self._bodies[part], -1, textureUniqueId=texture)
        self._shown_textures = scene.part_textures.copy()

    def _load(self, image: Image, path: Path) -> int:
        PIL.Image.fromarray(image).save(path, compress_level=0)
        return int(self._bullet.loadTexture(str(path)))

    def _add(self, part: Part, path: Path) -> int:
        mesh, bullet = part.mesh, self._bullet
        if not part.texture:
            entries = np.array([self._palette_index[tuple(c)] for c in mesh.colours.tolist()])
            across = (np.repeat(entries, 4) + 0.5) / len(self._palette_index)
            uvs, tint = np.column_stack([across, np.full_like(across, 0.5)]), np.ones(3)
        else:
            # PyBullet counts v from the bottom, and wraps round to the far side at exactly 1.
            uvs = np.clip(part.texture_corners * (1, -1) + (0, 1), 1e-5, 1 - 1e-5)
            tint = mesh.colours[0] / 255
        path.write_text(_as_obj(mesh.corners, uvs))
        shape = bullet.createVisualShape(
            bullet.GEOM_MESH, fileName=str(path), rgbaColor=(*tint.tolist(), 1)
        )
        return int(bullet.createMultiBody(baseVisualShapeIndex=shape))


def _as_obj(corners: Floats, uvs: Floats) -> str:
    first = 4 * np.arange(len(corners))[:, None] + 1
    is_quad = (corners[:, 2] != corners[:, 3]).any(axis=1)
    triangles = np.concatenate([first + np.array([0, 1, 2]), first[is_quad] + np.array([0, 2, 3])])
    lines = [
        *(f"v {x:.7f} {y:.7f} {z:.7f}" for x, y, z in corners.reshape(-1, 3).tolist()),
        *(f"vt {u:.7f} {v:.7f}" for u, v in uvs.tolist()),
        "vn 0 0 1",
        *(f"f {a}/{a}/1 {b}/{b}/1 {c}/{c}/1" for a, b, c in triangles.tolist()),
    ]
    return "\n".join(lines) + "\n"


def _view_matrix(camera: Camera) -> list[float]:
    ahead, left, up = rotation_matrix(camera.orientation).T
    matrix = np.eye(4)
    matrix[:3, :3] = -left, up, -ahead
    matrix[:3, 3] = -matrix[:3, :3] @ (camera.position + NUDGE)
    return list(matrix.T.ravel())


def _projection_matrix(camera: Camera) -> list[float]:
    lens = camera.intrinsics
    # The third column's first two entries move PyBullet's samples to the pixels' centres.
    rows = [
        [2 * lens.focal_length / lens.width, 0, 1 / lens.width, 0],
        [0, 2 * lens.focal_length / lens.height, 1 / lens.height, 0],
        [0, 0, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)],
        [0, 0, -1, 0],
    ]
    return list(np.array(rows).T.ravel())
