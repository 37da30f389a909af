"""Clouds whose truth is known, from the simulator or of random tables, and judging by them."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from platepatrol import assets
from platepatrol.core.arrays import Floats32, Indices
from platepatrol.core.optics import Intrinsics
from platepatrol.datasets.collecting.drives import Driver
from platepatrol.datasets.collecting.plan import Plan
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.sensors.cameras import measured_depth
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.envs.worlds.meadow import MEADOW
from platepatrol.perception.clouds import Findings
from platepatrol.perception.clouds.classifier import SCENERY
from platepatrol.perception.clouds.cloud import Cloud, Points, cloud_from_depth, has_return

LABELS = ("Car", "Cube", "Pedestrian", "Steve", "Sydney", "Tree", "Truck")
COLOUR_NOISE = 1.8
"""The noise's standard deviation in grey levels, as in the original competition's camera."""
WALKING_SIZES = ((640, 480), (320, 240))
DRIVING_SIZES = ((1280, 720), (640, 360))

REACH = 1.0  # metres from the camera to the middle of what shows of a thing
LEAST_PIXELS = 50  # nearer things with so many pixels count, however much of them is hidden

_Sight = tuple[View, Intrinsics, Graphics]


@dataclass(frozen=True, eq=False)
class Frame:
    """One RGB-D frame as a cloud, with the truth about every point."""

    source: str
    world: int
    cloud: Cloud
    owners: Indices
    """The thing that each point is on. All scenery is thing 0."""
    labels: list[str]
    """The label of each thing."""


def make_frames(worlds: int, seed: int, count: int = 8) -> Iterator[Frame]:
    """Make `count` frames of each world. In turn: meadow, town on foot, meadow, and a drive."""
    with ExitStack() as stack:
        walks = {
            (track, size): stack.enter_context(SnapshotEnv(size, track=track))
            for track in (MEADOW, "classic")
            for size in WALKING_SIZES
        }
        course = (assets.TRACKS / "classic.toml").read_text("utf-8")
        plans = [Plan("clouds", seed, s, "fast", course, "clear") for s in DRIVING_SIZES]
        drivers = [Driver(plan) for plan in plans]
        for driver in drivers:
            stack.enter_context(driver.env)
        for world in range(worlds):
            random = plans[0].random(world)
            round_, turn = divmod(world, 4)
            if turn == 3:
                source, sights = "town, driving", _drive(drivers[round_ % 2], count, random)
            else:
                source, track = ("town on foot", "classic") if turn == 1 else (MEADOW, MEADOW)
                sights = _walk(walks[track, WALKING_SIZES[round_ % 2]], count, random)
            for sight in sights:
                yield Frame(source, world, *_sensed(sight, random))


def _walk(env: SnapshotEnv, count: int, random: Generator) -> Iterator[_Sight]:
    env.reset(seed=int(random.integers(2**63)))
    for n in range(count):
        env.visit(env.labels[n % len(env.labels)])
        yield env.camera_view(), env.intrinsics, env.stage


def _drive(driver: Driver, count: int, random: Generator) -> Iterator[_Sight]:
    frames, robot = driver.drive(random), driver.env.model.robot
    for n, pick in enumerate(random.choice(len(frames), count, replace=False)):
        frame = frames[pick]
        if n % 2:  # other agents face other ways than the oracle does
            heading = random.uniform(-np.pi, np.pi)
            turned = robot.at_rest(frame.state.robot.pose._replace(heading=heading))
            state = frame.state._replace(robot=turned)
            frame = replace(
                frame, state=state, camera=robot.camera_at(turned, frame.camera.intrinsics)
            )
        yield driver.view(frame), frame.camera.intrinsics, driver.graphics


def _sensed(sight: _Sight, random: Generator) -> tuple[Cloud, Indices, list[str]]:
    """What a noisy RGB-D camera makes of a view, as a `Frame`'s last three fields."""
    view, lens, graphics = sight
    depth = measured_depth(view.depth, random)
    noise = COLOUR_NOISE * random.standard_normal(view.colour.shape, np.float32)
    colour = np.rint(view.colour + noise).clip(0, 255).astype(np.uint8)
    names = (entity.label.capitalize() for entity in graphics.model.entities)
    labels = [SCENERY, *(name if name in LABELS else SCENERY for name in names)]
    things = [0 if labels[index + 1] == SCENERY else index + 1 for index in graphics.scene.owners]
    owners = np.array(things)[view.ids[has_return(depth)]]
    return cloud_from_depth(depth, lens, colour), owners, labels


class Outcome(NamedTuple):
    truth: str
    verdict: Literal["right", "missed", "merged", "split", "unlabelled", "mislabelled", "false"]
    pixels: int


def judge(frame: Frame, findings: Findings) -> Iterator[Outcome]:
    """A verdict for each thing that counts, and "false" for each label given to scenery.

    A thing is right if one object holds over half of its points, is over half made of them and
    has its label, and no second labelled object is mostly made of them.
    """
    count, objects = len(frame.labels), findings.objects
    counts = [np.bincount(frame.owners[found.indices], minlength=count) for found in objects]
    overlaps = np.reshape(counts, (-1, count))
    mostly = overlaps.argmax(axis=1)
    labelled = np.array([found.label is not None for found in objects], bool)
    for n in np.flatnonzero(labelled & (mostly == 0)):
        yield Outcome(frame.labels[0], "false", len(objects[n].indices))
    for thing, pixels in enumerate(np.bincount(frame.owners).tolist()):
        if thing == 0 or pixels < LEAST_PIXELS:
            continue
        if np.linalg.norm(frame.cloud.points[frame.owners == thing].mean(axis=0)) > REACH:
            continue
        truth, held = frame.labels[thing], overlaps[:, thing]
        if held.sum() <= pixels / 2:
            yield Outcome(truth, "missed", pixels)
        elif held.max() <= pixels / 2 or (labelled & (mostly == thing)).sum() > 1:
            yield Outcome(truth, "split", pixels)
        elif held.max() <= len((found := objects[held.argmax()]).indices) / 2:
            yield Outcome(truth, "merged", pixels)
        elif found.label is None:
            yield Outcome(truth, "unlabelled", pixels)
        else:
            yield Outcome(truth, "right" if found.label == truth else "mislabelled", pixels)


KINDS = ("small table", "large table", "no table", "no table, one height", "no table, but a wall")
FRAMES = ("camera", "world", "map")
_ROOM = 0  # the owner of every point of scenery

_TABLE_HEIGHT = 0.75
_GAP = 0.05  # between any two objects
_LEAST_SHOWN = 0.008  # square metres
_MAP_ORIGIN = (5e5, 54e5, 300)


class TableScene(NamedTuple):
    """A random room with things on a table, as a depth camera sees it."""

    cloud: Cloud
    owners: Indices  # the object that each point is on, from 1

    def is_solved_by(self, objects: list[Indices]) -> bool:
        """Whether each object has a cluster with most of its points, and none is of scenery."""
        sizes, found = np.bincount(self.owners), set()
        for indices in objects:
            counts = np.bincount(self.owners[indices], minlength=len(sizes))
            owner = int(counts.argmax())
            if owner == _ROOM or counts[owner] < 0.8 * len(indices):
                return False
            if counts[owner] > sizes[owner] / 2:
                found.add(owner)
        return found == set(np.flatnonzero(sizes).tolist()) - {_ROOM}


class _Solid(NamedTuple):
    """A box or an upright cylinder. Up is z, and the table's top is at 0."""

    foot: tuple[float, float, float]
    size: tuple[float, float, float]
    turn: float = 0.0
    is_round: bool = False


def make_table_scene(kind: str, frame: str, seed: int) -> TableScene:
    """Make a random scene of one of `KINDS`, in one of `FRAMES`."""
    random = np.random.default_rng(seed)
    is_small = kind == "small table"
    width, depth = random.uniform(0.3, 0.5, 2) if is_small else random.uniform(0.8, 1.3, 2)
    objects = _objects(kind, width, depth, random)
    wall = depth / 2 + random.choice([0.02, 0.3, 1.2]) * random.uniform(1, 1.3)
    scenery = {
        "no table, but a wall": [_Solid((0, wall + 0.25, -1), (5, 0.1, 3))],
        "small table": _room(width, depth, wall, random),
        "large table": _room(width, depth, wall, random),
    }.get(kind, [])

    pitch, reach = random.uniform(0.35, 0.9), max(width, depth) * random.uniform(0.9, 1.3) + 0.4
    ahead = np.array([0, math.cos(pitch), -math.sin(pitch)])
    axes = np.array([(1, 0, 0), np.cross(ahead, (1, 0, 0)), ahead])
    eye = np.array([random.uniform(-0.1, 0.1), 0, 0.12]) - reach * ahead
    lens = Intrinsics.from_field_of_view(400, 300, math.radians(60))
    rays = cloud_from_depth(np.ones((lens.height, lens.width), np.float32), lens).points @ axes
    hits = np.array([_hit(solid, eye, rays) for solid in (*objects, *scenery)])
    owners, depths = hits.argmin(axis=0) + 1, hits.min(axis=0)
    owners[owners > len(objects)] = _ROOM
    if kind.startswith("no table"):
        depths[(owners != _ROOM) & (eye[2] + depths * rays[:, 2] < 0.01)] = np.inf
    # What is all but hidden is nobody's to find.
    shown = np.bincount(owners, np.where(depths < 5, depths / lens.focal_length, 0) ** 2)
    depths[(depths > 5) | (shown[owners] < _LEAST_SHOWN / 2)] = 0
    measured = _with_noise(depths.reshape(lens.height, -1), reach, random)

    cloud = cloud_from_depth(measured, lens)
    if frame != "camera":
        turn = _turn(random.choice([0, random.uniform(0, math.tau)]))
        origin = _MAP_ORIGIN if frame == "map" else (0, 0, _TABLE_HEIGHT)
        cloud = Cloud((cloud.points @ axes + eye) @ turn + origin)
    return TableScene(cloud, owners[has_return(measured).ravel()])


def _objects(kind: str, width: float, depth: float, random: Generator) -> list[_Solid]:
    """Mugs and cartons, and where there is room, books and boxes with large flat tops."""
    solids: list[_Solid] = []
    wanted = random.integers(1, 3 if kind == "small table" else 9)
    one_height = random.uniform(0.04, 0.15)
    for _ in range(200):
        across, along, height = random.uniform((0.07, 0.07, 0.08), (0.12, 0.12, 0.25))
        is_flat = kind != "small table" and random.random() < 0.6
        if is_flat:
            across, along = random.uniform(0.15, 0.6 if kind.startswith("no") else 0.35, 2)
            height = one_height if "one height" in kind else random.uniform(0.04, 0.2)
        turn, is_round = random.normal(0, 0.2), not is_flat and random.random() < 0.5
        size = across, across if is_round else along, height
        half = abs(_turn(turn))[:2, :2] @ size[:2] / 2
        x, y = random.uniform(-1, 1, 2) * (np.array([width, depth]) / 2 - half - 0.03).clip(0)
        is_clear = all(
            (
                abs(np.subtract(s.foot[:2], (x, y)))
                > half + abs(_turn(s.turn))[:2, :2] @ s.size[:2] / 2 + _GAP
            ).any()
            for s in solids
        )
        if is_clear and len(solids) < wanted:
            solids.append(_Solid((x, y, 0), size, turn, is_round))
    return solids


def _room(width: float, depth: float, wall: float, random: Generator) -> list[_Solid]:
    """The table, a wall behind it, and perhaps a floor, and clutter along the wall."""
    slant = random.normal(0, 0.2) * (wall > depth / 2 + 0.2)
    solids = [
        _Solid((0, 0, -0.03), (width, depth, 0.03)),
        _Solid((0, wall + 0.05, -_TABLE_HEIGHT), (6, 0.1, 3), slant),
    ]
    if random.random() < 0.5:
        solids += [_Solid((0, 0, -_TABLE_HEIGHT - 0.1), (8, 8, 0.1))]
        legs = [(x * (width / 2 - 0.04), y * (depth / 2 - 0.04)) for x in (-1, 1) for y in (-1, 1)]
        solids += [_Solid((*leg, -_TABLE_HEIGHT), (0.04, 0.04, 0.72)) for leg in legs]
    for _ in range(random.integers(4)):
        across, out, height = random.uniform((0.15, 0.05, 0.15), (0.4, 0.25, 0.4))
        x = random.choice([-1, 1]) * (width / 2 + random.uniform(0.4, 0.8))
        z = random.choice([-_TABLE_HEIGHT, random.uniform(-0.5, 0.2)])
        solids.append(_Solid((x, wall + x * slant - out / 2, z), (across, out, height), slant))
    return solids


def _turn(angle: float) -> Points:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([(cos, -sin, 0), (sin, cos, 0), (0, 0, 1)])


def _hit(solid: _Solid, eye: Points, rays: Points) -> Points:
    """How far along each ray the solid is met, or infinity."""
    half, turn = np.divide(solid.size, 2), _turn(solid.turn)
    start, steps = (eye - solid.foot - (0, 0, half[2])) @ turn / half, (rays @ turn / half).T
    with np.errstate(divide="ignore", invalid="ignore"):
        middles, spans = -start[:, None] / steps, 1 / abs(steps)
        if solid.is_round:
            squares = (steps[:2] ** 2).sum(axis=0)
            middles[:2] = -(start[:2] @ steps[:2]) / squares
            spans[:2] = np.sqrt(middles[0] ** 2 - (start[:2] @ start[:2] - 1) / squares)
        entry, leaving = (middles - spans).max(axis=0), (middles + spans).min(axis=0)
        return np.where((entry > 0) & (entry < leaving), entry, np.inf)


def _with_noise(depth: Points, reach: float, random: Generator) -> Floats32:
    """Add a stereo camera's speckle, blotches and warp, which all grow with the depth squared."""
    errors = sum(
        cv2.resize(
            random.normal(size=(rows, rows)), depth.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        * random.uniform(0.0003, 0.002)
        for rows in (len(depth), 40, 4)
    )
    return np.asarray(depth + errors * (depth / max(reach, 1)) ** 2, np.float32)
