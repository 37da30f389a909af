"""Time Plate Patrol on this machine, under Linux. Run it when nothing else is running.

    xvfb-run python scripts/benchmark.py [PART...]

The parts are batch, steps, towns, extras, renderers, episode, start, isolation, cores, library and
commands; with none named, all of them run, in about fifteen minutes. ViZDoom, MiniWorld and
CarRacing are timed too if they are installed. Only MiniWorld needs the display.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir

import cv2
from benchmarks.commands import commands
from benchmarks.episodes import cores, episode, isolation, start
from benchmarks.library import library
from benchmarks.simulator import batch, extras, renderers, steps, towns

_SIMULATOR: tuple[Callable[[], None], ...] = batch, steps, towns, extras, renderers
_THE_REST: tuple[Callable[[], None], ...] = episode, start, isolation, cores, library, commands
PARTS = {part.__name__: part for part in (*_SIMULATOR, *_THE_REST)}


def main() -> None:
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    cv2.setNumThreads(1)  # as the commands do
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()


if __name__ == "__main__":
    main()
