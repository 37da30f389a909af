"""Talking to the terminal. Results go to standard output, and everything else to standard error."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from platepatrol.core.errors import InputError
from platepatrol.datasets import Progress
from platepatrol.support.descriptors import STDERR, STDOUT, diverted

Finding = tuple[dict[str, Any], str]
"""What a command found in one file: the fields for JSON, and the text for a person."""


def say(text: str) -> None:
    """Print a message to standard error."""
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
    """On Ctrl-C, say that the work in a folder can be resumed, and exit."""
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
    """Yield a function that draws a bar from a stage's name, the steps done and their total."""
    with status_line() as show:
        stage_now, first, began = "", 0, 0.0

        def update(stage: str, done: int, total: int) -> None:
            nonlocal stage_now, first, began
            if stage != stage_now:
                stage_now, first, began = stage, done, time.monotonic()
            filled = 30 * done // max(total, 1)
            line = f"{stage} [{'#' * filled:.<30}] {done:,}/{total:,}"
            if done > first:
                seconds = round((time.monotonic() - began) / (done - first) * (total - done))
                line += f", {seconds // 60}:{seconds % 60:02} left"
            show(line)

        yield update


def files_named(arguments: Sequence[str]) -> list[str]:
    """Replace each folder by its images. One that has none stays, to be reported."""
    from platepatrol.perception.images import images_in

    return [str(file) for given in arguments for file in images_in(Path(given)) or (given,)]


def report_on_files(
    files: Sequence[str],
    look: Callable[[str], Finding],
    nothing: dict[str, Any],
    *,
    as_json: bool,
    print_json: Callable[[dict[str, Any]], None] = print_json,
) -> None:
    """Print what `look` finds. A bad file gets `nothing`, and does not cost the rest."""
    any_failed = False
    for file in files:
        name = click.format_filename(file)
        try:
            with stdout_to_stderr(as_json):
                fields, text = look(file)
        except InputError as error:
            message = click.format_filename(str(error))
            any_failed, fields, text = True, nothing | {"error": message}, ""
            say(f"Error: {message}")
        if as_json:
            print_json({"file": name} | fields)
        elif text:
            click.echo(f"{name}: {text}")
    sys.exit(any_failed)
