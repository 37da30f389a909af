"""What each condition does to either renderer's picture. A strength is above 0, and at most 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from platepatrol.core.arrays import Array, Image
from platepatrol.core.optics import Camera
from platepatrol.envs.conditions import Conditions, filters, patterns
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.render.scene import Buffer, View
from platepatrol.envs.engine.render.threads import do_in_bands

_SHAKEN_WIDTH = 1280  # the pixels across a picture for which the shake is given
_CAMERA_NOISE = 1 << 16  # a purpose for `frame_random` that no condition has


@dataclass(frozen=True)
class Shot:
    """A picture that is being filtered, with all that it was taken from."""

    graphics: Graphics
    camera: Camera
    image: Array
    depth: Array
    ids: Array
    seed: int
    eye: int

    def row_of(self, colour: ArrayLike, kind: DTypeLike = np.uint8) -> Array:
        return np.tile(np.asarray(colour).astype(kind), self.image.shape[1])

    def episode_samples(self, count: int) -> list[float]:
        """Random numbers from 0 to 1 that hold for the whole episode."""
        return list(np.random.default_rng(self.seed).random(count).tolist())

    def frame_random(self, purpose: int) -> np.random.Generator:
        """A generator whose samples are new in each frame."""
        return np.random.default_rng([self.seed, self.graphics.frame.number, self.eye, purpose])

    def filter(self, kernel: Callable[..., None], *arguments: object) -> None:
        """Run one of the filters over the picture, in bands of rows."""
        rows = self.image.reshape(len(self.image), -1)
        do_in_bands(lambda band: kernel(rows[band], band.start, *arguments), self.image.shape)


def noisy(shot: Shot, strength: float) -> None:
    _expose(shot, (1, 1, 1), (0, 0, 0), 30 * strength)


def dusk(shot: Shot, strength: float) -> None:
    light = 1 - 0.77 * strength**0.6
    tint = 1 + 0.3 * strength, 1 - 0.12 * strength, 1 + 0.04 * strength
    _expose(shot, light * np.array(tint), (9 * strength, 2 * strength, 10 * strength), 3 * strength)


def glare(shot: Shot, strength: float) -> None:
    """A low sun, which burns out what is near it and veils the rest."""
    bearing, height = shot.episode_samples(2)
    bearing, height = math.tau * bearing, math.radians(12 + 14 * height)
    level = math.cos(height)
    sun = level * math.cos(bearing), level * math.sin(bearing), math.sin(height)
    shot.filter(filters.glare, shot.camera.rays(), sun, strength, shot.row_of((255, 246, 214)))


def shadows(shot: Shot, strength: float) -> None:
    """The shadows of leaves and clouds, drifting over everything."""
    x, y, drift = shot.episode_samples(3)
    drifted, heading = 0.002 * shot.graphics.frame.number, math.tau * drift
    shift = x * 9 + drifted * math.cos(heading), y * 9 + drifted * math.sin(heading)
    to_pattern = _onto_pattern(shot, 400, shift, slant=(-0.56, 0.11))
    shade = patterns.toned(patterns.dapples, 0.0, 0.76 * strength**0.45)
    shot.filter(filters.stain, shot.depth, (to_pattern, shade, shot.row_of((4, 8, 22))))


def fog(shot: Shot, strength: float) -> None:
    density = 2.6 * strength  # per metre
    shot.filter(filters.fog, shot.depth, shot.camera.rays(), density, shot.row_of((204, 209, 214)))


def rain(shot: Shot, strength: float) -> None:
    """A dull light, streaks in the air, and drops on the lens."""
    height, width, _ = shot.image.shape
    streaks = patterns.streaks(width, height, strength)
    top, left = shot.frame_random(0).integers(np.subtract(streaks.shape, (height, width)) + 1)
    veil = shot.row_of(np.multiply((26, 36, 52), strength))
    light = 1 - 0.6 * strength, veil, shot.row_of((206, 216, 232))
    shot.filter(filters.rain, streaks, (top, left), light)
    patterns.wet_the_lens(shot.image, strength, [shot.seed, shot.eye], shot.graphics.frame.number)


def blur(shot: Shot, strength: float) -> None:
    """A long exposure: the picture streams past, and the motors shake it even at rest."""
    camera, robot = shot.camera, shot.graphics.frame.robot
    exposure, source = strength / 30, shot.image.copy()
    shake = 9 * strength * camera.intrinsics.width / _SHAKEN_WIDTH
    # The ground is taken to fill the view, which is true of nearly all that is close.
    travel = exposure * robot.forward_speed / camera.position[2]
    turn, focal_length = exposure * robot.angular_velocity[2], camera.intrinsics.focal_length
    shot.filter(filters.motion_blur, source, focal_length, travel, turn, shake)


def worn(shot: Shot, strength: float) -> None:
    """Paint flakes off the road, and mud sticks to panels, and to the meadow's figures."""
    objects = shot.graphics.scene.objects
    model = shot.graphics.model
    x, y = shot.episode_samples(2)
    road, grass = model.theme.colours["road"], model.theme.colours["grass"]
    is_road = np.array([each.label == "ground" and bool(model.terrain.road) for each in objects])
    gets_muddy = np.array([each.gets_muddy for each in objects])
    paint_red = max(road[0], grass[0]) + 1  # only paint is redder than the road and the grass
    flakes = patterns.toned(patterns.blotches, 0.62 * strength**0.8, min(1.76 * strength, 1))
    specks = patterns.toned(patterns.blotches, 0.12 * strength**0.7, 0.72 * strength**0.7)
    bare = _onto_pattern(shot, 1100, (x, y), slant=(0, 0)), flakes, shot.row_of(road)
    mud = _onto_pattern(shot, 2600, (x, y), slant=(0.8, -0.8)), specks, shot.row_of((74, 58, 36))

    def wear(rows: Array, top: int) -> None:
        filters.stain_objects(rows, top, shot.depth, shot.ids, is_road, paint_red, bare)
        filters.stain_objects(rows, top, shot.depth, shot.ids, gets_muddy, 0, mud)

    shot.filter(wear)


def _expose(shot: Shot, gain: ArrayLike, lift: ArrayLike, sigma: float) -> None:
    """Scale and lift each channel, and add noise with a deviation of `sigma` grey levels."""
    light = shot.row_of(gain, np.float32), shot.row_of(lift, np.float32)
    offsets = patterns.row_offsets(shot.frame_random(int(100 * sigma)), len(shot.image))
    shot.filter(filters.expose, *light, (patterns.GAUSSIAN, offsets), float(sigma))


def _add_camera_noise(shot: Shot, sigma: float) -> None:
    """Add noise of `sigma` levels to each pixel's three channels alike, so that grey stays grey."""
    offsets = patterns.row_offsets(shot.frame_random(_CAMERA_NOISE), len(shot.image))
    shot.filter(filters.add_grain, (patterns.grain(sigma), offsets))


def _onto_pattern(
    shot: Shot, texels_per_metre: float, shift: tuple[float, float], slant: tuple[float, float]
) -> Array:
    """The matrix from a pixel and its depth to its place in a pattern cast down at a slant."""
    matrix = np.array([[1, 0, slant[0]], [0, 1, slant[1]]]) @ shot.camera.rays()
    matrix[:, 3] += shift
    return np.asarray(matrix * texels_per_metre, np.float32)


EFFECTS = {e.__name__: e for e in (worn, shadows, fog, glare, rain, blur, dusk, noisy)}


class Weather:
    """An episode's conditions. A picture depends only on the seed, the frame and the view."""

    def __init__(self, conditions: Conditions, seed: int) -> None:
        self._seed = seed
        self.conditions = conditions.sampled(seed)
        self.strengths = dict(self.conditions.strengths)
        self._needs_depth = bool({"worn", "shadows", "fog"} & self.strengths.keys())

    def photograph(
        self, graphics: Graphics, image: Buffer = None, camera: Camera | None = None, eye: int = 0
    ) -> Image:
        """Draw the frame that is shown, from the robot's camera or another, into `image` if given.

        Each `eye` of a stereo pair has its own noise and raindrops.
        """
        camera = camera or graphics.camera()
        if image is None:
            image = np.empty((*camera.shape, 3), np.uint8)
        if not self.strengths and not graphics.model.theme.noise:
            graphics.renderer.draw(camera, image)
            return image
        depth: Any = np.empty(camera.shape, np.float32) if self._needs_depth else None
        ids: Any = np.empty(camera.shape, np.int32) if "worn" in self.strengths else None
        graphics.renderer.draw(camera, image, depth, ids)
        self.apply(graphics, camera, View(image, depth, ids), eye)
        return image

    def apply(self, graphics: Graphics, camera: Camera, view: View, eye: int = 0) -> None:
        """Lay the conditions, and then the theme's noise, over the colour of a clear view."""
        shot = Shot(graphics, camera, view.colour, view.depth, view.ids, self._seed, eye)
        for name, strength in self.strengths.items():
            EFFECTS[name](shot, strength)
        if noise := graphics.model.theme.noise:
            _add_camera_noise(shot, 255 * noise)
