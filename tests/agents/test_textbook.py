"""The textbook agent, and the tutorial that builds it."""

import ast
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from platepatrol import Briefing, PlatePatrolEnv, Settings, Sketch, load_theme, run_episode
from platepatrol.agents import textbook
from platepatrol.agents.textbook import DEBOUNCE, PEDESTRIAN, LineCounter, TextbookAgent, Wait
from platepatrol.support.user_code import import_file
from tests.helpers import EXAMPLES
from tests.test_docs import ROOT, SNIPPET

SOURCE = Path(textbook.__file__).read_text("utf-8")
BLOCKS = SNIPPET.findall((ROOT / "docs" / "tutorial.md").read_text("utf-8"))
PARTS, AGENTS = BLOCKS[0::2], BLOCKS[1::2]
ROAD = (84, 84, 84)


def road(box=(0, 0, 0, 0), colour=ROAD):
    image = np.full((720, 1280, 3), ROAD, np.uint8)
    textbook.crop(image, box)[:] = colour
    return image


BARE, LINE = road(), road((0, 600, 1280, 606), (76, 96, 82))


def drive(agent, env, frames, retouch=lambda image: image):
    """Returns the robot's pose at the end."""
    seen, _ = env.reset(seed=0)
    agent.reset(Briefing.of(env))
    for _ in range(frames):
        command = agent.act(seen | {"camera": retouch(seen["camera"])})
        seen = env.step(command.to_action())[0]
    return env.state.robot.pose


def students_file(step):
    """What a reader's mine.py holds after a step."""
    return "\n\n".join([*PARTS[:step], AGENTS[step - 1]])


@pytest.mark.parametrize(("track", "latency"), [("classic", 0.067), ("ubc-2020", 0)])
def test_it_scores_in_full(track, latency):
    result = run_episode(TextbookAgent, 1, Settings(track=track, latency=latency))
    assert (result.score, result.status, result.division) == (57, "finished", "camera")
    assert result.time < 45


def test_it_loses_its_way_if_the_marker_lines_are_painted_out(full_env):
    def paint_out(image):
        painted = image.copy()
        ground = textbook.crop(painted, textbook.LINE_BOX)
        ground[(ground.min(axis=2) > 60) & (ground.max(axis=2) < 150)] = ROAD
        return painted

    def is_past_the_first_bend(env, **options):
        pose = drive(TextbookAgent(), env, 65, **options)
        return pose.x > 1.15 and pose.y > -0.9

    classic = load_theme("classic")
    unmarked = replace(classic, colours={**classic.colours, "markers": ROAD})
    assert is_past_the_first_bend(full_env)
    assert not is_past_the_first_bend(full_env, retouch=paint_out)
    with PlatePatrolEnv(theme=unmarked) as env:
        assert not is_past_the_first_bend(env)


def test_each_line_counts_once_however_it_flickers():
    counter = LineCounter()
    for count, gaps in enumerate(product(range(DEBOUNCE), repeat=3), 1):
        frames = [frame for gap in gaps for frame in [LINE, *[BARE] * gap]] + [BARE] * DEBOUNCE
        assert sum(map(counter.update, frames)) == 1
        assert counter.count == count


@pytest.mark.parametrize("paint", [(255, 255, 255), (255, 0, 0)])
def test_white_and_red_paint_are_no_marker_lines(paint):
    assert not textbook.sees_line(road((0, 600, 1280, 630), paint))


def test_a_wait_ends_when_the_hazard_has_come_and_gone_or_never_comes():
    jeans = road((630, 400, 650, 430), (51, 90, 132))
    wait = Wait(PEDESTRIAN, time=10)
    assert [wait.is_over(image, 11) for image in (BARE, jeans, BARE)] == [False, False, True]
    assert Wait(PEDESTRIAN, time=10).is_over(BARE, 17)
    assert not Wait(PEDESTRIAN, time=10).is_over(jeans, 17)


def test_it_is_one_short_file_that_needs_no_other_agents_code():
    imports = set(re.findall(r"^ *(?:from|import) (platepatrol\S*|\.\S*)", SOURCE, re.MULTILINE))
    assert imports == {"platepatrol.agents", "platepatrol.perception.plates"}
    assert len(SOURCE.splitlines()) <= 300


def test_the_tutorial_ends_with_the_shipped_agent():
    below_docstring = SOURCE.split("\n", ast.parse(SOURCE).body[0].end_lineno + 1)[-1]
    assert students_file(5) == below_docstring.replace("TextbookAgent", "MyAgent")
    assert len(AGENTS) == 5


@pytest.mark.parametrize("step", range(1, 5))
def test_each_step_drives_as_its_example_does(step, full_env, tmp_path):
    (example,) = (EXAMPLES / "tutorial").glob(f"step{step}_*.py")
    assert example.read_text("utf-8").endswith(AGENTS[step - 1])

    typed = tmp_path / f"typed_step{step}.py"
    typed.write_text(students_file(step), "utf-8")
    poses = []
    for file in (typed, example):
        agent = import_file(file).MyAgent()
        poses.append(drive(agent, full_env, 12))
        agent.draw(Sketch(road(), agent.camera_size))
    assert poses[0] == poses[1]
    assert poses[0].x > 0.05  # it has begun its turn on to the outer loop
