"""What the commands that look at a list of images have in common."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from platepatrol.cli.terminal import print_json, say, stdout_to_stderr
from platepatrol.core.errors import InputError

Finding = tuple[dict[str, Any], str]
"""For JSON, and for a person."""


def files_named(arguments: Sequence[str]) -> list[str]:
    """With each folder's images in its place. One that has none stays, to be reported."""
    from platepatrol.perception.images import images_in

    return [str(file) for given in arguments for file in images_in(Path(given)) or (given,)]


def report_on_each(
    images: Sequence[str], look: Callable[[str], Finding], nothing: dict[str, Any], *, as_json: bool
) -> None:
    """As `report_on_files`, where a folder stands for its images."""
    report_on_files(files_named(images), look, nothing, as_json=as_json)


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
