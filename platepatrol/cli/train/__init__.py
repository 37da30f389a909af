"""`platepatrol train`."""

import click

from platepatrol.cli.train.clouds import clouds
from platepatrol.cli.train.detector import detector
from platepatrol.cli.train.objects import objects
from platepatrol.cli.train.plates import plates
from platepatrol.cli.train.vehicles import vehicles


@click.group(commands=[plates, objects, vehicles, detector, clouds])
def train() -> None:
    """Train a model."""
