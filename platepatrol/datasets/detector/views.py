"""Labelled frames made in memory, from anywhere on the road and in any weather.

The oracle's drives would not do alone: they never meet a truck head-on, and seldom see amber.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from platepatrol.core.arrays import Image
from platepatrol.core.geometry import Pose, yaw_and_pitch
from platepatrol.core.tiles import ROAD_WIDTH, TILE_SIZE
from platepatrol.datasets.collecting.labels import visible_objects
from platepatrol.envs.conditions import NAMES, Conditions
from platepatrol.envs.conditions.weather import Weather
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.model import Model
from platepatrol.envs.engine.robot import RobotState
from platepatrol.envs.engine.state import State
from platepatrol.envs.tasks.rules import CAMERA_SIZE
from platepatrol.envs.worlds.robots import PATROL
from platepatrol.envs.worlds.themes import CLASSIC
from platepatrol.envs.worlds.tracks import load_track
from platepatrol.envs.worlds.tracks.generator import TownGenerator
from platepatrol.envs.worlds.tracks.track import Track
from platepatrol.perception.boxes import Detection

Labelled = tuple[Image, list[Detection]]

FRAMES_IN_A_TOWN = 50
"""Enough to pay for building it."""
CLASSIC_FRACTION = 0.12
CLEAR_FRACTION = 0.33

_TOWN_SIDES = 5, 9
_TWO_CONDITIONS = 0.15
_STRENGTH_SHAPE = 2.5, 2.2  # of a beta distribution, with three fifths from 0.3 to 0.7
_PHASE_FRACTIONS = 0.2, 0.3, 0.2, 0.3  # half of all lights are red, and most of the rest amber
_SUBJECT_DISTANCES = 0.12, 2.0  # metres
_ALONG_THE_ROAD = 0.5  # of poses; the rest look roughly at their subject
_HALF_VIEW = math.radians(68)
_PITCH = 0.008  # radians; the robot nods when it brakes
_CLEARANCE = 0.1  # from the camera to the middle of anything solid
_TRIES = 30
_SMALL_CAMERA_FRACTION, _SMALL_CAMERA_WIDTHS = 0.12, (320, 480, 640, 640, 800)
_SOFTENED_FRACTION = 0.06  # as by a real lens, or a video's compression


def random_views(count: int, random: np.random.Generator) -> Iterator[Labelled]:
    for first in range(0, count, FRAMES_IN_A_TOWN):
        graphics = Graphics(Model(_random_track(random), PATROL, CLASSIC, _random_size(random)))
        # Kept for the town, as each new strength costs the making of its patterns.
        strengths = {name: random.beta(*_STRENGTH_SHAPE) for name in NAMES}
        for _ in range(min(FRAMES_IN_A_TOWN, count - first)):
            yield _random_view(graphics, _random_conditions(strengths, random), random)


def _random_track(random: np.random.Generator) -> Track:
    if random.random() < CLASSIC_FRACTION:
        return load_track("classic")
    generator = TownGenerator(*random.integers(*_TOWN_SIDES, 2, endpoint=True).tolist())
    # The best of three, since half of all towns lack five of the eight classes.
    towns = [generator.sample(seed) for seed in random.integers(2**63, size=3).tolist()]
    return max(towns, key=lambda town: bool(town.lights) + bool(town.stop_signs))


def _random_size(random: np.random.Generator) -> tuple[int, int]:
    width, height = CAMERA_SIZE
    is_small = random.random() < _SMALL_CAMERA_FRACTION
    across = int(random.choice(_SMALL_CAMERA_WIDTHS)) if is_small else width
    return across, across * height // width


def _random_conditions(strengths: dict[str, float], random: np.random.Generator) -> Conditions:
    if random.random() < CLEAR_FRACTION:
        return Conditions()
    names = random.choice(NAMES, 1 + (random.random() < _TWO_CONDITIONS), replace=False)
    return Conditions(tuple((str(name), strengths[name]) for name in names))


def _random_view(
    graphics: Graphics, conditions: Conditions, random: np.random.Generator
) -> Labelled:
    model, state = graphics.model, State(graphics.model)
    state.reset(0, random)
    robot = _moving(_random_pose(state, random), random)
    phases = random.choice(len(_PHASE_FRACTIONS), len(model.signals), p=_PHASE_FRACTIONS)
    number, seed = random.integers(2**31, size=2).tolist()
    graphics.show(state.frame_state(0)._replace(number=number % 1000, robot=robot, phases=phases))
    camera = graphics.camera()
    view = graphics.renderer.view(camera)
    Weather(conditions, seed).apply(graphics, camera, view)
    if random.random() < _SOFTENED_FRACTION:
        cv2.GaussianBlur(view.colour, (5, 5), random.uniform(0.5, 1.5), dst=view.colour)
    visible = visible_objects(view.ids, graphics, camera)
    return view.colour, [Detection(thing.box, thing.label) for thing in visible]


def _random_pose(state: State, random: np.random.Generator) -> Pose:
    """A pose on the road with something in view, which is picked by kind so that none is rare."""
    track, movers = state.model.world, state.mover_poses[0, :, :2]
    assert isinstance(track, Track)
    places = [entity.pose[:2] for entity in track.entities]
    for index, (x, y) in zip(state.model.movers, movers.tolist(), strict=True):
        places[index] = x, y
    labels = "pedestrian", "truck", "cone", "car", "light", "light", "sign"  # a light has 3 classes
    kinds = [[places[index] for index in state.model.indices(label)] for label in labels]
    kinds = [kind for kind in kinds if kind]
    subject = random.choice(kinds[random.integers(len(kinds))])
    solid = np.reshape([*movers, *track.cones], (-1, 2))
    wanted = math.exp(random.uniform(*np.log(_SUBJECT_DISTANCES)))
    centres = np.array([road.point_at(TILE_SIZE / 4) for road in track.roads])
    errors = abs(np.hypot(*(centres - subject).T) - wanted)
    nearest = np.argsort(errors + random.uniform(0, TILE_SIZE / 2, len(errors)))
    is_along = random.random() < _ALONG_THE_ROAD
    for index in nearest[:_TRIES]:
        road = track.roads[index]
        x, y = road.point_at(random.uniform(0, TILE_SIZE / 2), random.normal(0, ROAD_WIDTH / 7))
        bearing = math.atan2(subject[1] - y, subject[0] - x)
        if is_along:
            is_behind = math.cos(bearing - road.heading) < 0
            heading = road.heading + math.pi * is_behind + random.normal(0, 0.1)
        else:
            heading = bearing + random.uniform(-_HALF_VIEW, _HALF_VIEW)
        pose = Pose(x, y, heading)
        is_clear = (np.hypot(*(solid - pose.point_at(PATROL.camera.ahead)).T) > _CLEARANCE).all()
        if is_clear and math.cos(bearing - heading) > math.cos(_HALF_VIEW):
            break
    return pose


def _moving(pose: Pose, random: np.random.Generator) -> RobotState:
    """A robot at that pose, with random speeds for the sake of motion blur."""
    speed, turn = random.uniform(0, 1.4), random.laplace(0, 1.2)
    return replace(
        PATROL.at_rest(pose),
        orientation=yaw_and_pitch(pose.heading, random.laplace(0, _PITCH)),
        velocity=(speed * math.cos(pose.heading), speed * math.sin(pose.heading), 0.0),
        angular_velocity=(0.0, 0.0, turn),
    )
