"""The commands that open a window. Run as a program, this is one of them, timed."""

import os
import sys
import time
from itertools import pairwise
from statistics import median
from typing import Any

from benchmarks.timing import (
    COMMAND,
    FIRST_SEED,
    peak_megabytes,
    print_heading,
    run_command,
    run_module,
)

PICTURES = 100

# The small, and the large.
_TRACKS = "classic", "generated:16x16"
_COMMANDS = {
    "play --track {}": _TRACKS,
    "run oracle --watch --track {}": _TRACKS,
    "replay {}.npz": _TRACKS,
    "snapshot --out pictures --size {}": ("640x360", "2048x1152"),
}


def windows() -> None:
    """Time each window, in the working folder."""
    if "DISPLAY" not in os.environ:
        print("The windows need a display. Run this under xvfb-run.")
        return
    print_heading(
        "Windows: the time to the first picture, the work for each later one, and the peak\n"
        "memory. The large input is shown. The small one is the classic course, or 640 x 360.",
        ("`platepatrol`", "Small", "Large"),
    )
    for track in _TRACKS:
        words = f"run oracle --track {track} --seed {FIRST_SEED} --save-replay {track}.npz"
        run_command([*COMMAND, *words.split()])
    for template, inputs in _COMMANDS.items():
        small, large = map(template.format, inputs)
        figures = [run_module(__name__, str(time.time()), *w.split()) for w in (small, large)]
        print(f"| `{large}` | {' | '.join(figures)} |", flush=True)


def _run_timed(launched: float, words: list[str]) -> None:
    """With Up held down, and without the wait that keeps a window to real time."""
    from platepatrol.cli import main
    from platepatrol.viewer import window

    shown, show = [], window.Window.show
    vars(window)["FRAME_RATE"] = 0

    def show_timed(self: window.Window, picture: Any) -> list[window.Key]:
        keys = show(self, picture)
        shown.append(time.time())
        if len(shown) == PICTURES:
            each = median(after - before for before, after in pairwise(shown))
            print(f"{shown[0] - launched:.1f} s, {1000 * each:.0f} ms, {peak_megabytes():.0f} MB")
            sys.exit()
        return [*keys, window.Key("up", "", is_repeat=True)] if words[0] != "replay" else keys

    window.Window.show = show_timed  # type: ignore[method-assign]
    main(words)


if __name__ == "__main__":
    _run_timed(float(sys.argv[1]), sys.argv[2:])
