"""Rebuild the tutorial's pictures: what each step's agent draws on both courses, and the route.

python scripts/pictures/tutorial.py
"""

import runpy
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from world import IMAGES, TILE

from platepatrol import Agent, Settings, Sketch
from platepatrol.agents import starter, textbook
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.core.drawing import BRIGHT, ORANGE
from platepatrol.core.tiles import TILE_SIZE
from platepatrol.envs.engine.graphics import Graphics
from platepatrol.viewer.dashboard import AerialView

STEPS = Path(__file__).parents[2] / "examples" / "tutorial"
SEED = 0
EDGE_COLOURS = {textbook.LEFT: ORANGE, textbook.RIGHT: (90, 200, 255)}


def step(name: str) -> Any:
    return runpy.run_path(str(STEPS / f"{name}.py"))["MyAgent"]


def photograph(name: str, agent_class: Any, is_the_moment: Callable[[Any, float], Any]) -> None:
    """Save the first frame on each course for which the test of the agent and the time holds."""
    tiles = [snapshot(agent_class(), track, is_the_moment) for track in ("classic", "ubc-2020")]
    Image.fromarray(np.hstack(tiles)).save(IMAGES / f"tutorial-{name}.webp", quality=88)


def snapshot(agent: Agent, track: str, is_the_moment: Callable[[Any, float], Any]) -> np.ndarray:
    with EnvCache(Settings(track=track)) as envs:
        frames = Episode(envs, LocalContestant(lambda: agent), "", SEED).frames()
        seen = next(each for each in frames if is_the_moment(agent, each["time"]))
        tile = np.asarray(cv2.resize(seen["camera"], TILE, interpolation=cv2.INTER_AREA), np.uint8)
    sketch = Sketch(tile, agent.camera_size)
    agent.draw(sketch)
    sketch.text(track, (1280, 68), BRIGHT)
    return tile


def is_entering_a_bend(agent: Any, time: float) -> bool:
    return bool(time > 2 and agent.follower.error > 60)


def is_near_a_plate(agent: Any, _: float) -> bool:
    return bool(
        agent.plates.votes[4]
        and agent.plates.in_view
        and cv2.contourArea(agent.plates.in_view[0]) > 14_000
    )


def is_on_a_line(agent: Any, _: float) -> bool:
    return bool(agent.lines.count == 8 and agent.lines.frames_without == 0)


def is_crossing(hazard: textbook.Hazard, agent: Any, _: float) -> bool:
    """Whether the agent stands waiting for a hazard, which is in the left half of its box."""
    if not agent.wait or agent.wait.hazard != hazard or agent.throttle.speed > 0:
        return False
    mask = textbook.find_colours(agent.image, hazard.box, hazard.colours)
    return bool(np.hsplit(mask, 2)[0].sum() > 200)


def draw_route() -> None:
    """The agent's own path from the air, coloured by the edge that it follows, with its count."""
    with EnvCache(Settings()) as envs:
        agent = textbook.TextbookAgent()
        episode = Episode(envs, LocalContestant(lambda: agent), "", SEED)
        env = episode.env
        view, graphics = AerialView(env.track.terrain.half_size, 1800), Graphics(env.model)
        graphics.show(env.state.arrays.frame_state(0))
        image = graphics.view_from_outside(view.camera)
        path = [(env.state.robot.pose, agent.lines.count) for _ in episode.frames()]
    badges = []
    for (before, count), (after, next_count) in pairwise(path):
        colour = EDGE_COLOURS[textbook.edge_to_follow(count)]
        start, end = view.pixels([before[:2], after[:2]])
        cv2.line(image, start, end, colour, 8, cv2.LINE_AA)
        if next_count > count:
            x, y = np.round(np.divide(after[:2], TILE_SIZE / 2)) * TILE_SIZE / 2  # on the line
            badges.append(((x, y), str(next_count), BRIGHT))
    view.add_badges(image, badges, 40)
    small = cv2.resize(image[180:1620], None, None, 0.5, 0.5, cv2.INTER_AREA)
    Image.fromarray(small).save(IMAGES / "tutorial-route.webp", quality=85)


if __name__ == "__main__":
    photograph("starter", starter.MyAgent, lambda _, time: time > 5.6)
    photograph("steer", step("step1_steer"), is_entering_a_bend)
    photograph("count", step("step2_count"), is_on_a_line)
    photograph("pedestrian", step("step3_wait"), partial(is_crossing, textbook.PEDESTRIAN))
    photograph("truck", step("step4_follow"), partial(is_crossing, textbook.TRUCK))
    photograph("vote", textbook.TextbookAgent, is_near_a_plate)
    draw_route()
