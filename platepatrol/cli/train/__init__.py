"""`platepatrol train`."""

import click

from platepatrol.cli.train.objects import objects
from platepatrol.cli.train.plates import plates
from platepatrol.cli.train.vehicles import vehicles


@click.group(commands=[plates, objects, vehicles])
def train() -> None:
    """Train a model."""
