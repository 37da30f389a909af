"""Balanced snapshots, split 2:1:1, with no world in two splits."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from platepatrol.datasets.collecting.plan import BLOCK, Files, Plan, Summary
from platepatrol.datasets.snapshots.album import SPLITS, snapshot_files
from platepatrol.envs.tasks.snapshot.subject import labels_on
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.envs.worlds.meadow import FIGURES, MEADOW
from platepatrol.envs.worlds.robots import parse_robot
from platepatrol.envs.worlds.tracks import parse_source
from platepatrol.perception.edges import find_edges
from platepatrol.perception.images import load_image

# A block's four worlds take turns, so that the first few samples are in proportion too.
_WORLD_SPLITS = ("train", "test", "train", "validation")
_WORLDS = len(_WORLD_SPLITS)


class Objects:
    folders: ClassVar[tuple[str, ...]] = (*SPLITS, "stages")
    listings: ClassVar[tuple[str, ...]] = ()

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._track = parse_source(plan.track) if plan.track else None
        self._labels = labels_on(self._track) if self._track else tuple(FIGURES)

    def make_block(self, block: int) -> Iterator[Files]:
        samples = {}
        for world in range(_WORLDS):
            self._env.reset(seed=int(self._plan.random(block, world).integers(2**63)))
            for number in range(block * BLOCK + world, (block + 1) * BLOCK, _WORLDS):
                split, label, name = self._filing(number)
                samples[number] = snapshot_files(
                    find_edges(self._env.visit(label)), split, label, name
                )
        return (samples[number] for number in sorted(samples))

    def marker(self, number: int) -> str:
        return "{}/{}/{}.png".format(*self._filing(number))

    def finish(self, folder: Path, numbers: list[int], shown: list[int], into: Path) -> Summary:
        counts = {split: Counter(dict.fromkeys(self._labels, 0)) for split in SPLITS}
        for split, label, _ in map(self._filing, numbers):
            counts[split][label] += 1
        samples = [
            (load_image(folder / self.marker(n)), "{1}, {0}".format(*self._filing(n)))
            for n in shown
        ]
        return Summary(counts, samples)

    def _filing(self, number: int) -> tuple[str, str, str]:
        """Split, label and name."""
        turn, world = divmod(number, _WORLDS)
        label = self._labels[(turn + world) % len(self._labels)]
        return _WORLD_SPLITS[world], label, f"{number:06}"

    @cached_property
    def _env(self) -> SnapshotEnv:
        plan, track = self._plan, self._track or MEADOW
        robot = parse_robot(plan.robot, 0.0) if plan.robot else None
        return SnapshotEnv(
            plan.size,
            plan.renderer,
            track,
            conditions=plan.conditions,
            robot=robot,
            theme=plan.theme,
        )
