"""`platepatrol train`."""

import click

from platepatrol.cli.train.detector import detector
from platepatrol.cli.train.objects import objects
from platepatrol.cli.train.plates import plates


@click.group(commands=[plates, objects, detector])
def train() -> None:
    """Train a model."""
