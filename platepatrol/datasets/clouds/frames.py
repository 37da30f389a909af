"""Noisy RGB-D frames from the simulator, with the truth about every point."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from platepatrol import assets
from platepatrol.core.optics import Intrinsics
from platepatrol.datasets.collecting.drives import Driver
from platepatrol.datasets.collecting.plan import Plan
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.envs.engine.render.scene import View
from platepatrol.envs.sensors.cameras import measured_depth
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.envs.worlds.meadow import MEADOW
from platepatrol.perception.clouds.classifier import SCENERY
from platepatrol.perception.clouds.cloud import Cloud, Indices, cloud_from_depth, has_return

LABELS = ("Car", "Cube", "Pedestrian", "Steve", "Sydney", "Tree", "Truck")
COLOUR_NOISE = 1.8
"""Grey levels, as in the original competition's camera."""
WALKING_SIZES = ((640, 480), (320, 240))
DRIVING_SIZES = ((1280, 720), (640, 360))


@dataclass(frozen=True, eq=False)
class Frame:
    source: str
    world: int
    cloud: Cloud
    owners: Indices
    """The thing that each point is on. All scenery is thing 0."""
    labels: list[str]
    """The label of each thing."""


def make_frames(worlds: int, seed: int, count: int = 8) -> Iterator[Frame]:
    """`count` from each world. In turn: the meadow, the town on foot, the meadow, a drive."""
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
                yield from _drive(drivers[round_ % 2], world, count, random)
            else:
                track = "classic" if turn == 1 else MEADOW
                source = "town on foot" if turn == 1 else MEADOW
                yield from _walk(
                    walks[track, WALKING_SIZES[round_ % 2]], source, world, count, random
                )


def _walk(
    env: SnapshotEnv, source: str, world: int, count: int, random: np.random.Generator
) -> Iterator[Frame]:
    env.reset(seed=int(random.integers(2**63)))
    for n in range(count):
        env.visit(env.labels[n % len(env.labels)])
        yield _sensed(source, world, env.camera_view(), env.intrinsics, env.stage, random)


def _drive(driver: Driver, world: int, count: int, random: np.random.Generator) -> Iterator[Frame]:
    frames, robot = driver.drive(random), driver.env.model.robot
    for n, pick in enumerate(random.choice(len(frames), count, replace=False)):
        frame = frames[pick]
        lens = frame.camera.intrinsics
        if n % 2:  # other agents face other ways than the oracle does
            heading = random.uniform(-np.pi, np.pi)
            turned = robot.at_rest(frame.state.robot.pose._replace(heading=heading))
            state = frame.state._replace(robot=turned)
            frame = replace(frame, state=state, camera=robot.camera_at(turned, lens))
        yield _sensed("town, driving", world, driver.view(frame), lens, driver.graphics, random)


def _sensed(
    source: str,
    world: int,
    view: View,
    lens: Intrinsics,
    graphics: Graphics,
    random: np.random.Generator,
) -> Frame:
    depth = measured_depth(view.depth, random)
    noise = COLOUR_NOISE * random.standard_normal(view.colour.shape, np.float32)
    colour = np.rint(view.colour + noise).clip(0, 255).astype(np.uint8)
    entities = graphics.model.entities
    labels = [
        SCENERY,
        *(e.label.capitalize() if e.label.capitalize() in LABELS else SCENERY for e in entities),
    ]
    things = [0 if labels[index + 1] == SCENERY else index + 1 for index in graphics.scene.owners]
    owners = np.array(things)[view.ids[has_return(depth)]]
    return Frame(source, world, cloud_from_depth(depth, lens, colour), owners, labels)
