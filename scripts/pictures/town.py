"""Rebuild the pictures of a run, the town, the snapshot window and a dataset.

python scripts/pictures/town.py
"""

import math
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from platepatrol import assets
from platepatrol.agents.scripted import ScriptedAgent
from platepatrol.contest.contestant import LocalContestant
from platepatrol.contest.episode import EnvCache, Episode
from platepatrol.contest.settings import Settings
from platepatrol.contest.watching import Audience, play_for
from platepatrol.core.clock import FRAME_RATE
from platepatrol.core.geometry import Pose
from platepatrol.core.optics import Camera, Intrinsics
from platepatrol.datasets.collecting.listings import CONTACT_SHEET
from platepatrol.datasets.collecting.running import collect
from platepatrol.datasets.snapshots.album import Album
from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.perception.edges import find_edges, orientations_of
from platepatrol.perception.objects.classifier import NaiveBayesClassifier
from platepatrol.viewer.snapshot_screen import Shot, draw_screen

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SEED = 2


def record_run() -> None:
    pictures: list[Image.Image] = []

    def keep(picture: np.ndarray) -> None:
        pictures.append(
            Image.fromarray(cv2.resize(picture, (880, 495), interpolation=cv2.INTER_AREA))
        )

    with EnvCache(Settings()) as envs:
        contestant = LocalContestant(ScriptedAgent)
        episode = Episode(envs, contestant, "scripted", SEED)
        for _ in play_for(Audience(add_to_video=keep), episode, contestant.agent):
            pass
    first, *rest = pictures
    first.save(
        IMAGES / "run.webp",
        save_all=True,
        append_images=rest,
        duration=1000 // FRAME_RATE,
        loop=0,
        quality=55,
    )


def photograph_town() -> None:
    """The whole course, over close-ups of what drives and walks on it."""
    with PlatePatrolEnv() as env:
        env.reset(seed=SEED, options={"start": (1.24, -0.86, math.pi / 2)})

        def shot(
            size: tuple[int, int], subject: Pose, ahead: float, left: float, up: float
        ) -> np.ndarray:
            lens = Intrinsics.from_field_of_view(3 * size[0], 3 * size[1], math.radians(46))
            camera = Camera.looking_at(
                lens, (*subject.point_at(ahead, left), up), (subject.x, subject.y, 0.035)
            )
            with env.stage.with_robot():
                return cv2.resize(
                    env.stage.renderer.colour(camera), size, interpolation=cv2.INTER_AREA
                )

        small, state = (300, 220), env.state
        close_ups = [
            shot(small, state.robot.pose, 0.26, -0.17, 0.14),
            shot(small, env.track.stalls[3].car, -0.27, -0.17, 0.11),
            shot(small, state.traffic.pose(2), 0.24, 0.18, 0.1),
            shot(small, state.traffic.pose(0), 0.12, -0.09, 0.06),
        ]
        whole = shot((1200, 620), Pose(0.0, -0.2, -math.pi / 2), 4.3, 0.0, 3.0)
    Image.fromarray(np.vstack([whole, np.hstack(close_ups)])).save(IMAGES / "town.webp", quality=88)


def photograph_snapshot_window() -> None:
    with SnapshotEnv() as env, tempfile.TemporaryDirectory() as folder:
        album = Album(Path(folder))
        for seed in range(7):
            image, info = env.reset(seed=seed, options={"subject": env.labels[(seed + 3) % 4]})
            stages = find_edges(image)
            saved = album.add(stages, info["label"])
        classifier = NaiveBayesClassifier.load(assets.MEADOW_MODEL)
        verdict = classifier.explain(stages.edges, orientations_of(stages.edges))
        shot, counts = Shot(vars(stages), info["label"], **vars(verdict)), album.table(env.labels)
        screen = draw_screen(image, info["label"], "", counts, album.split, shot, f"Saved {saved}")
    Image.fromarray(screen).save(IMAGES / "snapshot.webp", quality=88)


def collect_scenes() -> None:
    with tempfile.TemporaryDirectory() as folder:
        collect("scenes", 8, folder, seed=SEED)
        Image.open(Path(folder, CONTACT_SHEET)).save(IMAGES / "scenes.webp", quality=85)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    record_run()
    photograph_town()
    photograph_snapshot_window()
    collect_scenes()
