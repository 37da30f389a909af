"""What each condition does to a picture. A strength is above 0, and at most 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from platepatrol.core.arrays import Array
from platepatrol.core.optics import Camera
from platepatrol.envs.conditions import filters, patterns, raindrops
from platepatrol.envs.conditions.noise import GAUSSIAN, row_offsets
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.render.threads import do_in_bands

_SHAKEN_WIDTH = 1280  # the pixels across a picture for which the shake is given


@dataclass(frozen=True)
class Shot:
    """A picture that is being spoiled, with all that it was taken from."""

    graphics: Graphics
    camera: Camera
    image: Array
    depth: Array
    ids: Array
    seed: int
    eye: int

    @property
    def rows(self) -> Array:
        return self.image.reshape(len(self.image), -1)

    def row_of(self, colour: ArrayLike, kind: DTypeLike = np.uint8) -> Array:
        return np.tile(np.asarray(colour).astype(kind), self.image.shape[1])

    def lasting(self, count: int) -> list[float]:
        """Samples from 0 to 1 that hold for the whole episode."""
        return list(np.random.default_rng(self.seed).random(count).tolist())

    def passing(self, purpose: int) -> np.random.Generator:
        """A generator whose samples are new in each frame."""
        return np.random.default_rng([self.seed, self.graphics.frame.number, self.eye, purpose])

    def in_bands(self, work: Callable[[slice], object]) -> None:
        do_in_bands(work, self.image.shape)


def noisy(shot: Shot, strength: float) -> None:
    _expose(shot, noise=30 * strength)


def dusk(shot: Shot, strength: float) -> None:
    light = 1 - 0.77 * strength**0.6
    tint = 1 + 0.3 * strength, 1 - 0.12 * strength, 1 + 0.04 * strength
    _expose(shot, light * np.array(tint), (9 * strength, 2 * strength, 10 * strength), 3 * strength)


def glare(shot: Shot, strength: float) -> None:
    """A low sun, which burns out what is near it and veils the rest."""
    bearing, height = shot.lasting(2)
    bearing, height = math.tau * bearing, math.radians(12 + 14 * height)
    sun = (
        math.cos(height) * math.cos(bearing),
        math.cos(height) * math.sin(bearing),
        math.sin(height),
    )
    rays, light = shot.camera.rays(), shot.row_of((255, 246, 214))
    shot.in_bands(
        lambda band: filters.dazzle(shot.rows[band], band.start, rays, sun, strength, light)
    )


def shadows(shot: Shot, strength: float) -> None:
    """The shadows of leaves and clouds, drifting over everything."""
    x, y, drift = shot.lasting(3)
    drifted = 0.002 * shot.graphics.frame.number
    shift = (
        x * 9 + drifted * math.cos(math.tau * drift),
        y * 9 + drifted * math.sin(math.tau * drift),
    )
    casting = _onto_pattern(shot, 400, shift, slant=(-0.56, 0.11))
    shade = patterns.toned(patterns.dapples, 0.0, 0.76 * strength**0.45), shot.row_of((4, 8, 22))
    shot.in_bands(
        lambda band: filters.stain(shot.rows[band], shot.depth[band], band.start, casting, *shade)
    )


def fog(shot: Shot, strength: float) -> None:
    density = 2.6 * strength  # per metre
    haze = shot.camera.rays(), density, shot.row_of((204, 209, 214))
    shot.in_bands(lambda band: filters.fog(shot.rows[band], shot.depth[band], band.start, *haze))


def rain(shot: Shot, strength: float) -> None:
    """A dull light, streaks in the air, and drops on the lens."""
    height, width, _ = shot.image.shape
    streaks = patterns.streaks(width, height, strength)
    top, left = shot.passing(0).integers(np.subtract(streaks.shape, (height, width)) + 1)
    veil = shot.row_of(np.multiply((26, 36, 52), strength))
    light = 1 - 0.6 * strength, veil, shot.row_of((206, 216, 232))
    shot.in_bands(
        lambda band: filters.drizzle(shot.rows[band], streaks, (top + band.start, left), *light)
    )
    raindrops.wet_the_lens(shot.image, strength, [shot.seed, shot.eye], shot.graphics.frame.number)


def blur(shot: Shot, strength: float) -> None:
    """A long exposure: the picture streams past, and the motors shake it even at rest."""
    camera, robot = shot.camera, shot.graphics.frame.robot
    exposure, source = strength / 30, shot.image.copy()
    shake = 9 * strength * camera.intrinsics.width / _SHAKEN_WIDTH
    # The ground is taken to fill the view, which is true of nearly all that is close.
    travel = exposure * robot.forward_speed / camera.position[2]
    turn, focal_length = exposure * robot.angular_velocity[2], camera.intrinsics.focal_length
    shot.in_bands(
        lambda band: filters.smear(
            source, shot.image[band], band.start, focal_length, travel, turn, shake
        )
    )


def worn(shot: Shot, strength: float) -> None:
    """Paint flakes off the road, and mud sticks to panels, and to the meadow's figures."""
    objects, model, (x, y) = shot.graphics.scene.objects, shot.graphics.model, shot.lasting(2)
    road = model.theme.colours["road"]
    paint = (
        np.array([each.label == "ground" and bool(model.terrain.road) for each in objects]),
        max(road[0], model.theme.colours["grass"][0])
        + 1,  # only paint is redder than the road and the grass
        _onto_pattern(shot, 1100, (x, y), slant=(0, 0)),
        patterns.toned(patterns.blotches, 0.62 * strength**0.8, min(1.76 * strength, 1)),
        shot.row_of(road),
    )
    mud = (
        np.array([each.gets_muddy for each in objects]),
        0,
        _onto_pattern(shot, 2600, (x, y), slant=(0.8, -0.8)),
        patterns.toned(patterns.blotches, 0.12 * strength**0.7, 0.72 * strength**0.7),
        shot.row_of((74, 58, 36)),
    )

    def wear(band: slice) -> None:
        for stain in (paint, mud):
            filters.stain_objects(
                shot.rows[band], shot.depth[band], shot.ids[band], band.start, *stain
            )

    shot.in_bands(wear)


def _expose(
    shot: Shot,
    gain: Array | tuple[float, ...] = (1, 1, 1),
    lift: tuple[float, ...] = (0, 0, 0),
    noise: float = 0.0,
) -> None:
    light = shot.row_of(gain, np.float32), shot.row_of(lift, np.float32)
    offsets = row_offsets(shot.passing(int(100 * noise)), len(shot.image))
    shot.in_bands(
        lambda band: filters.expose(shot.rows[band], *light, GAUSSIAN, offsets[band], float(noise))
    )


def _onto_pattern(
    shot: Shot, texels_per_metre: float, shift: tuple[float, float], slant: tuple[float, float]
) -> Array:
    """As the camera's `rays`, but to a place in a pattern that is cast down at a slant."""
    casting = np.array([[1, 0, slant[0]], [0, 1, slant[1]]]) @ shot.camera.rays()
    casting[:, 3] += shift
    return np.asarray(casting * texels_per_metre, np.float32)


EFFECTS = {e.__name__: e for e in (worn, shadows, fog, glare, rain, blur, dusk, noisy)}
