"""The pictures that a person takes, filed by split and label."""

from collections import Counter
from datetime import datetime
from itertools import count
from pathlib import Path

from platepatrol.datasets.snapshots.layout import SPLITS, labelled_pictures, snapshot_files
from platepatrol.perception.edges import Stages
from platepatrol.support.files import check_writable, write_together


class Album:
    def __init__(self, folder: Path) -> None:
        check_writable(folder / "train" / "picture.png", overwrite=True)
        self.folder = folder
        self.split = SPLITS[0]
        self.counts = Counter(
            (split, label) for split in SPLITS for _, label in labelled_pictures(folder, split)
        )
        """By split and label, with those that were there before."""
        self._taken: list[tuple[str, str, list[str]]] = []

    def next_split(self) -> None:
        self.split = SPLITS[(SPLITS.index(self.split) + 1) % len(SPLITS)]

    def add(self, stages: Stages, label: str) -> str:
        """Returns the original's path in the folder."""
        stamp = datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]
        names = (f"{stamp}{f'-{n}' if n else ''}" for n in count())
        home = self.folder / self.split / label
        name = next(name for name in names if not (home / f"{name}.png").exists())
        files = snapshot_files(stages, self.split, label, name)
        write_together(self.folder, files)
        self._taken.append((self.split, label, list(files)))
        self.counts[self.split, label] += 1
        return list(files)[-1]

    def undo(self) -> str | None:
        """Delete the last picture taken since this album was opened, and return its path."""
        if not self._taken:
            return None
        split, label, paths = self._taken.pop()
        for path in reversed(paths):
            (self.folder / path).unlink(missing_ok=True)
        self.counts[split, label] -= 1
        return paths[-1]
