"""The windows, under SDL's dummy driver, with events posted as a user's would arrive."""

from itertools import chain, repeat

import numpy as np
import pygame
import pytest

from platepatrol import Agent, Command
from platepatrol.agents.keyboard import KeyboardAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.settings import Settings
from platepatrol.contest.watching import Audience, Playback, drive, play_for
from platepatrol.core.geometry import Pose
from platepatrol.viewer import viewer as viewer_module
from platepatrol.viewer.viewer import TIMELINE, Viewer


class Creeper(Agent):
    camera_size = (64, 36)

    def act(self, observation):
        observation["camera"][:] = 0  # its frame is its own to spoil
        return Command(0.3, finished=observation["time"] >= 4)

    def draw(self, sketch):
        sketch.mask(np.ones((1, 1)), (255, 0, 255), box=(0, 0, 8, 8))


def down(name):
    return pygame.event.Event(
        pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=name if len(name) == 1 else ""
    )


def up(name):
    return pygame.event.Event(pygame.KEYUP, key=pygame.key.key_code(name))


@pytest.fixture
def viewer(monkeypatch):
    monkeypatch.setattr("platepatrol.viewer.window.FRAME_RATE", 1000)
    with Viewer() as viewer:
        pygame.event.clear()
        yield viewer


def script(viewer, ticks, note=lambda: None):
    """Post one list of events before each picture, then close. Returns what `note` saw at each."""
    ticks, show, notes = (
        chain(ticks, repeat([pygame.event.Event(pygame.QUIT)])),
        viewer.window.show,
        [],
    )

    def scripted_show(picture):
        notes.append(note() if note else picture)
        for event in next(ticks):
            pygame.event.post(event)
        return show(picture)

    viewer.window.show = scripted_show
    return notes


def watch(viewer, ticks, pictures=False):
    with EnvCache(Settings(traffic=False)) as envs:
        contestant = LocalContestant(Creeper)
        episode = Episode(envs, contestant, "creeper", 0)
        notes = script(viewer, ticks, None if pictures else lambda: episode.env.state.frame)
        for _ in play_for(Audience(viewer), episode, contestant.agent):
            pass
        return notes, episode


def test_watching_pauses_steps_and_goes_on_after_the_window_closes(viewer):
    frames, episode = watch(
        viewer, [[], [down("space")], [], [down("right")], [], [down("space")], []]
    )
    assert frames == [0, 1, 1, 1, 2, 2, 3, 4]
    assert episode.result().status == "finished"


def test_the_cursor_reads_the_true_frame_under_the_agents_drawing(viewer, monkeypatch):
    texts, describe = [], viewer_module.describe_pixel
    monkeypatch.setattr(
        viewer_module, "describe_pixel", lambda *pixel: texts.append(describe(*pixel)) or texts[-1]
    )
    pictures, _ = watch(
        viewer, [[pygame.event.Event(pygame.MOUSEMOTION, pos=(12 + 430, 12 + 470))]], pictures=True
    )
    assert texts[0] == "x 32  y 35   RGB 84 84 84   HSV 0 0 84"
    red, green, blue = pictures[0][30, 30].astype(int)
    assert min(red, blue) > green + 60, "the agent's mask"


def test_a_replay_steps_and_seeks(viewer):
    _, episode = watch(viewer, [])
    playback, drawn = Playback(episode.replay()), []

    def draw(frame):
        drawn.append(frame)
        return playback.draw(frame)

    middle = pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=(640, TIMELINE.top + 2), button=1)
    with Viewer() as second:
        keys = [
            [down(name)] for name in ("space", "right", "up", "left", "end", "down", "home", "n")
        ]
        script(second, [[], *keys, [middle]])
        second.play_back(draw, playback.last_frame, playback.losses)
    first_penalty = round(episode.result().penalties[0].time * 15)
    assert drawn == [0, 1, 1, 2, 32, 31, 60, 30, 0, first_penalty, 30]


def test_a_person_drives_and_types_a_plate(viewer):
    agent = KeyboardAgent()
    with EnvCache(Settings(start=Pose(0.1, -1.24, 0))) as envs:
        episode = Episode(envs, LocalContestant(lambda: agent), "keyboard", 0, ranked=False)
        typing = [
            down(key)
            for key in [
                "2",
                "x",
                "backspace",
                "space",
                *episode.env.state.plates[2].lower(),
                "return",
            ]
        ]
        ticks = [[], [], [down("up")], *[[]] * 8, [up("up")], typing, [], [down("escape")], []]
        frames = script(viewer, ticks, lambda: episode.env.state.frame)
        drive(episode, agent, viewer)
        assert frames[:4] == [0, 0, 0, 1], "the clock waits for the first key"
        assert episode.env.state.robot.pose.x == pytest.approx(0.1 + 9 * 0.45 / 15, abs=0.03)
        assert (episode.result().score, episode.result().status) == (6, "finished")
