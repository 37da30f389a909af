"""Time Plate Patrol on this machine, under Linux. Run it when nothing else is running.

    xvfb-run python scripts/benchmark.py [PART...]

The parts are batch, steps, towns, extras, renderers, episode, start, isolation, ros, cores,
library, commands and windows; with none named, all of them run, in 10 to 20 minutes. ViZDoom,
MiniWorld and CarRacing are timed too if they are installed, and Duckietown if DUCKIETOWN_PYTHON
names a Python that has it. Only the windows, MiniWorld and Duckietown need the display.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir

import cv2
from benchmarks.batch import batch
from benchmarks.commands import commands
from benchmarks.episodes import cores, episode, isolation, ros, start
from benchmarks.library import library
from benchmarks.simulator import extras, renderers, steps, towns
from benchmarks.windows import windows

_PARTS: tuple[Callable[[], None], ...] = (
    *(batch, steps, towns, extras, renderers),
    *(episode, start, isolation, ros, cores, library, commands, windows),
)
PARTS = {part.__name__: part for part in _PARTS}


def main() -> None:
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    cv2.setNumThreads(1)  # as the commands do
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
            print()


if __name__ == "__main__":
    main()
