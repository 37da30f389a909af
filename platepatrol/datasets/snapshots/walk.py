"""Walking through a world by keyboard, and taking pictures."""

import numpy as np

from platepatrol.datasets.snapshots.album import Album
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.perception.edges import find_edges, orientations_of
from platepatrol.perception.objects.classifier import Classifier
from platepatrol.viewer.snapshot_screen import Shot, draw_screen
from platepatrol.viewer.window import Window

_AXES = (("w", "s"), ("a", "d"), ("left", "right"), ("up", "down"))


class Walk:
    """A person's walk through a world, whose pictures are classified and filed in an album."""

    def __init__(
        self, env: SnapshotEnv, album: Album, classifier: Classifier, seed: int | None
    ) -> None:
        self._env, self._album, self._classifier = env, album, classifier
        self._image, self._info = env.reset(seed=seed)
        self._shot: Shot | None = None
        self._message = f"Pictures go to {album.folder}"

    def run(self, window: Window) -> None:
        """Walk and take pictures until the window is closed."""
        commands = {
            "space": self._take_picture,
            "tab": self._change_split,
            "u": self._undo,
            "n": self._new_world,
            "escape": window.close,
        }
        while not window.closed:
            label, doubt = self._info["label"], self._info["doubt"]
            counts, split = self._album.table(self._env.labels), self._album.split
            screen = draw_screen(
                self._image, label, doubt, counts, split, self._shot, self._message
            )
            pressed = window.show(screen)
            for key in pressed:
                if key.name in commands and not key.is_repeat:
                    commands[key.name]()
            down = window.held | {key.name for key in pressed}
            action = np.array([(more in down) - (less in down) for more, less in _AXES], np.float32)
            self._image, _, _, _, self._info = self._env.step(action)

    def _take_picture(self) -> None:
        stages, label = find_edges(self._image), self._info["label"]
        if label:
            self._message = f"Saved {self._album.add(stages, label)}"
        else:
            self._message = f"Not saved: {self._info['doubt']}"
        # A copy, so that a classifier which draws on its input spoils no panel.
        verdict = self._classifier.explain(stages.edges.copy(), orientations_of(stages.edges))
        self._shot = Shot(vars(stages), label, **vars(verdict))

    def _change_split(self) -> None:
        self._album.next_split()
        self._message = (
            f"Now filing under {self._album.split}. Press N, so that it has a world of its own."
        )

    def _undo(self) -> None:
        path, self._shot = self._album.undo(), None
        self._message = f"Deleted {path}" if path else "Nothing to undo"

    def _new_world(self) -> None:
        self._image, self._info = self._env.reset()
        self._message = "A new world"
