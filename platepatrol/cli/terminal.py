"""Talking to the terminal. Results go to standard output, and everything else to standard error."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from platepatrol.datasets import Progress
from platepatrol.support.quiet import STDERR, STDOUT, diverted


def say(text: str) -> None:
    click.echo(text, err=True)


def print_json(value: Any) -> None:
    import msgspec

    click.echo(msgspec.json.encode(value))


@contextmanager
def stdout_to_stderr(wanted: bool) -> Iterator[None]:
    """Keep whatever a user's code prints, even from C, out of the JSON."""
    if not wanted:
        yield
        return
    sys.stdout.flush()
    with diverted(STDOUT, STDERR):
        try:
            with redirect_stdout(sys.stderr):
                yield
        finally:
            sys.stdout.flush()


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(f"Stopped. What is done is in {folder}, and the same command goes on from there.")
        sys.exit(128 + signal.SIGINT)


@contextmanager
def compiling_announced(what: str = "the simulator") -> Iterator[None]:
    """Say so if numba has to compile, which it does once for each kernel."""
    from numba.core import event

    class Announcer(event.Listener):
        has_spoken = False

        def on_start(self, event: event.Event) -> None:
            if not self.has_spoken:
                self.has_spoken = True
                say(f"Compiling {what}. Each part takes up to 15 seconds, on its first use only.")

        def on_end(self, event: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


@contextmanager
def status_line(plain_seconds: float = 5.0) -> Iterator[Callable[[str], None]]:
    """One line that is redrawn in place. It has no thread, so it keeps still under a debugger.

    Where there is no terminal to redraw, it is a new line every `plain_seconds`.
    """
    is_terminal = sys.stderr.isatty()
    shown_at = time.monotonic()

    def show(text: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= (0.05 if is_terminal else plain_seconds):
            shown_at = time.monotonic()
            # The cursor goes back to the margin, so that an agent's own prints cover this line.
            click.echo(f"\033[K{text}\r" if is_terminal else text, err=True, nl=not is_terminal)

    try:
        yield show
    finally:
        if is_terminal:
            click.echo("\033[K", err=True, nl=False)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Told a stage's name, the steps done and their number."""
    with status_line() as show:
        stage_now, first, began = "", 0, 0.0

        def update(stage: str, done: int, total: int) -> None:
            nonlocal stage_now, first, began
            if stage != stage_now:
                stage_now, first, began = stage, done, time.monotonic()
            filled = 30 * done // max(total, 1)
            line = f"{stage} [{'#' * filled:.<30}] {done:,}/{total:,}"
            if done > first:
                minutes, seconds = divmod(
                    round((time.monotonic() - began) / (done - first) * (total - done)), 60
                )
                line += f", {minutes}:{seconds:02} left"
            show(line)

        yield update
