"""`platepatrol new-agent`."""

import shlex
from importlib.resources import files
from pathlib import Path

import click

from platepatrol.cli import options
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.support.files import check_writable


@click.command("new-agent")
@click.argument("file", type=options.PATH)
@options.overwrite
def new_agent(file: Path, overwrite: bool) -> None:
    """Write a short agent that already drives, to make your own."""
    if file.suffix.lower() != ".py":
        raise InputError(
            f"An agent is a Python file. Give it a name such as {file.stem or 'mine'}.py."
        )
    check_writable(file, overwrite=overwrite)
    write_atomically(file, (files("platepatrol.agents") / "starter.py").read_bytes())
    click.echo(f"Wrote {file}. Score it with:\n  {shlex.join(['platepatrol', 'run', str(file)])}")
