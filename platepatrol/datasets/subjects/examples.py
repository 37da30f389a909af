"""Pictures with a subject and without, to train and measure the network that tells them apart."""

import math
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np
from numpy.random import Generator

from platepatrol.core.arrays import Floats, Image, Indices
from platepatrol.core.geometry import Pose, wrap_angle
from platepatrol.datasets.training import through_jpeg
from platepatrol.envs.tasks.snapshot.subject import things_in
from platepatrol.envs.tasks.snapshot.task import (
    FIELD_OF_VIEW,
    STEEPEST_LOOK,
    SnapshotEnv,
    is_inside,
)
from platepatrol.perception.edges import find_edges
from platepatrol.perception.objects.picture import EdgePicture
from platepatrol.perception.objects.subject import WORLDS, thumbnail

NO_SUBJECT = 0
TRACKS = (("meadow", "meadow"),) * 3 + (("classic", "town"),) * 2 + (("generated", "town"),)
CAMERAS = (
    ((640, 480), "clear"),
    ((640, 480), "clear"),
    ((800, 600), "clear"),
    ((640, 360), "clear"),
    ((320, 240), "clear"),
    ((160, 120), "clear"),
    ((320, 240), "random"),
    ((480, 360), "random"),
)
ROUNDS_IN_A_WORLD = 2
PATTERN_FRACTION, JUMBLE_FRACTION = 0.2, 0.1  # of the snapshots

NEAR = 1.1  # metres; a subject is within 0.8, and between the two either answer will do

_WIDEST_THING = 0.2  # metres from its middle
_ROAMING_RADIUS = 3.0  # metres, which covers every world
_UNDERGROUND = (0.0, 0.0, -10.0)


def make_examples(worlds: int, seed: int) -> tuple[Image, Indices]:
    """Make thumbnails and their classes, from so many worlds for each track and camera."""
    random = np.random.default_rng(seed)
    examples = [(_shown(image, random), truth) for image, truth in _snapshots(worlds, random)]
    snapshots = len(examples)
    others = islice(patterns(random), round(PATTERN_FRACTION * snapshots))
    examples += [(_shown(image, random), NO_SUBJECT) for _, image in others]
    picks = random.choice(snapshots, round(JUMBLE_FRACTION * snapshots))
    examples += [(_jumbled(examples[n][0], random), NO_SUBJECT) for n in picks]
    thumbnails, truths = zip(*examples, strict=True)
    return np.array(thumbnails), np.array(truths)


def _snapshots(worlds: int, random: Generator) -> Iterator[tuple[Image, int]]:
    for track, world in TRACKS:
        for size, conditions in CAMERAS:
            with SnapshotEnv(size, track=track, conditions=conditions) as env:
                for _ in range(worlds):
                    env.reset(seed=int(random.integers(2**63)))
                    for label in env.labels * ROUNDS_IN_A_WORLD:
                        yield subject_picture(env, label, random), 1 + WORLDS.index(world)
                        # The same view without its subject is the hardest to tell from it.
                        is_same = random.random() < 0.6
                        empty = cleared_picture(env) if is_same else empty_picture(env, random)
                        yield empty, NO_SUBJECT


def _shown(image: Image, random: Generator) -> Image:
    """The picture's thumbnail: at times closer, textured or through JPEG, as other people's are."""
    if random.random() < 0.25:
        top, left, bottom, right = (random.uniform(0, 0.1, 4) * (image.shape[:2] * 2)).astype(int)
        image = image[2 * top : -1 - bottom, left : -1 - right]
    if random.random() < 0.3:
        roughness = random.uniform(0, 40, 16) * (random.random(16) < 0.4)
        grain = random.standard_normal(image.shape[:2], np.float32) * roughness[image[..., 1] // 16]
        image = (image + grain[..., None]).clip(0, 255).astype(np.uint8)
    if random.random() < 0.15:
        image = through_jpeg(image, int(random.integers(30, 90)))
    edges = find_edges(image).edges
    return thumbnail(EdgePicture(edges, edges))


def _jumbled(edges: Image, random: Generator) -> Image:
    """The edges turned and mirrored, to be busy as a photograph is, with no ground to stand on."""
    height, width = edges.shape
    pivot = width / 2, height * random.uniform(0.3, 0.6)
    turn = cv2.getRotationMatrix2D(pivot, random.uniform(40, 320), random.uniform(1, 2))
    return np.asarray(cv2.warpAffine(edges, turn, (width, height), borderMode=cv2.BORDER_REFLECT))


def subject_picture(env: SnapshotEnv, label: str, random: Generator) -> Image:
    """A picture of a subject, framed as a person might, and so more freely than `visit` does."""
    image = env.visit(label)
    x, y = env.pose.point_at(random.uniform(-0.2, 0.08))
    pose = Pose(x, y, env.pose.heading + random.normal(0, 0.05))
    env.stand_at(pose, env.elevation + random.normal(0, 0.12))
    is_framed = is_inside(env.model, (x, y)) and env.subject().label == label
    return env.camera_image() if is_framed and random.random() < 0.6 else image


def empty_picture(env: SnapshotEnv, random: Generator) -> Image:
    """A picture from a random place in this world, with nothing within `NEAR` in view."""

    def is_near(x: float, y: float) -> bool:
        east, north = x - env.pose.x, y - env.pose.y
        distance, bearing = math.hypot(east, north), math.atan2(north, east) - env.pose.heading
        half_view = FIELD_OF_VIEW / 2 + math.atan2(_WIDEST_THING, distance)
        is_in_view = abs(wrap_angle(bearing)) < half_view
        return distance < _WIDEST_THING or (distance < NEAR and is_in_view)

    while True:
        x, y = random.uniform(-_ROAMING_RADIUS, _ROAMING_RADIUS, 2).tolist()
        env.stand_at(Pose(x, y, random.uniform(-math.pi, math.pi)))
        things = things_in(env.state.arrays, 0)
        if is_inside(env.model, (x, y)) and not any(is_near(*thing.place) for thing in things):
            is_level = random.random() < 0.7
            env.stand_at(env.pose, random.uniform(-1, 1) * (0.1 if is_level else STEEPEST_LOOK))
            return env.camera_image()


def cleared_picture(env: SnapshotEnv) -> Image:
    """A picture from where the walker stands, with everything within `NEAR` taken away."""
    env.stage.show(env.state.arrays.frame_state(0))
    scene, poses = env.stage.scene, env.stage.scene.poses.copy()
    near = [t for t in things_in(env.state.arrays, 0) if math.dist(t.place, env.pose[:2]) < NEAR]
    owners = scene.owners[list(scene.object_ids)]
    scene.poses[np.isin(owners, [thing.entity for thing in near]), :3] = _UNDERGROUND
    image = env.weather.photograph(env.stage)
    scene.poses[:] = poses
    return image


def patterns(random: Generator) -> Iterator[tuple[str, Image]]:
    """Endless pictures of nothing, and the kind of each. Clutter varies most, so is commonest."""
    while True:
        for paint in _blank, _gradient, _noise, _sky_and_ground, *[_clutter] * 3:
            kind = paint.__name__.replace("_", " ").strip()
            width = int(random.choice([160, 320, 640]))
            height = round(width * random.choice([0.56, 0.75, 0.75, 1, 1.33]))
            yield kind, paint(np.zeros((height, width, 3)), random).clip(0, 255).astype(np.uint8)


def _blank(canvas: Floats, random: Generator) -> Floats:
    return canvas + random.uniform(0, 255, 3)


def _gradient(canvas: Floats, random: Generator) -> Floats:
    rows, columns = np.indices(canvas.shape[:2]) / max(canvas.shape) - random.random((2, 1, 1))
    down, across = random.normal(size=2)
    ramp = np.hypot(rows, columns) if random.random() < 0.3 else rows * down + columns * across
    first, last = random.uniform(0, 255, (2, 3))
    return np.asarray(first + (last - first) * ((ramp - ramp.min()) / np.ptp(ramp))[..., None])


def _noise(canvas: Floats, random: Generator) -> Floats:
    height, width = canvas.shape[:2]
    grain = int(random.choice([1, 1, 1, 2, 4, 8, 16]))
    specks = random.normal(0, 2 ** random.uniform(1, 7), (height // grain, width // grain, 3))
    return np.asarray(_blank(canvas, random) + cv2.resize(specks, (width, height)))


def _sky_and_ground(canvas: Floats, random: Generator) -> Floats:
    rows, columns = np.indices(canvas.shape[:2]) / len(canvas)
    tilt = random.normal(0, 0.1) * (random.random() < 0.3)
    is_sky = rows < random.uniform(0.2, 0.8) + tilt * (columns - columns.mean())
    sky = (_blank, _gradient)[random.integers(2)](canvas, random)
    ground = (_blank, _gradient, _noise)[random.integers(3)](canvas, random)
    return np.where(is_sky[..., None], sky, ground)


def _clutter(canvas: Floats, random: Generator) -> Floats:
    """Shapes of every size that hide one another, which is much how a photograph's edges lie."""
    backdrop = (_gradient, _noise, _sky_and_ground)[random.integers(3)](canvas, random)
    image, size = backdrop.clip(0, 255).astype(np.uint8), np.array(canvas.shape[1::-1])
    for _ in range(round(2 ** random.uniform(2.5, 9))):
        x, y = (random.random(2) * size).astype(int).tolist()
        scale = size[0] * 2 ** random.uniform(-6, -1.5)
        across, down = (scale * random.uniform(0.3, 1, 2)).tolist()
        corner, colour = (x + round(across), y + round(down)), random.uniform(0, 255, 3).tolist()
        match random.integers(4):
            case 0:
                cv2.ellipse(image, ((x, y), (across, down), random.uniform(0, 180)), colour, -1)
            case 1:
                cv2.rectangle(image, (x, y), corner, colour, -1)
            case 2:
                end = (random.random(2) * size).astype(int).tolist()
                cv2.line(image, (x, y), end, colour, int(random.integers(1, 5)))
            case _:
                word = "".join(map(chr, random.integers(48, 123, random.integers(1, 12))))
                cv2.putText(image, word, (x, y), cv2.FONT_HERSHEY_SIMPLEX, down / 40, colour, 2)
    return np.asarray(cv2.GaussianBlur(image, (0, 0), 2 ** random.uniform(-2, 2)), float)
