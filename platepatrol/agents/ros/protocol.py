"""What the master and a node's process send one another.

The master gives a node a turn with `(now, horizon, letters)`. The node asks for things with
`(now, request, *arguments)`, and each answer is `(now, horizon, answer)`. It may move its own clock
on to any time before the horizon. Its turn ends with the request "idle" or "ended". Between turns,
`None` asks it for its windows.
"""

from pathlib import Path
from typing import NamedTuple

from platepatrol.agents.ros.launch import NodeSpec
from platepatrol.agents.ros.times import SECOND

NEVER = 2**62
"""A time in nanoseconds that no episode reaches."""
GRACE = SECOND
"""The simulated time that nodes get, at the end, for their shutdown hooks."""
SIMULATOR = "/platepatrol"
"""The node that the camera and the clock come from."""


class Start(NamedTuple):
    """All that a node's process needs in order to begin."""

    spec: NodeSpec
    root: Path
    packages: dict[str, Path]
    message_files: dict[str, Path]
    seed: int


class Delivery(NamedTuple):
    """One published message. The camera's pixels go separately, through shared memory."""

    topic: str
    sender: str
    kind: str
    data: bytes


class Failure(NamedTuple):
    """Why a node has died."""

    text: str
    is_fatal: bool = False
    """Whether its code must be changed before it can run here, which fails the whole episode."""
