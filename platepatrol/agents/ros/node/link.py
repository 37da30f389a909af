"""This node as the master knows it: its name, whether it still runs, and the requests it makes."""

import os
import signal
from collections.abc import Callable
from typing import Any, NoReturn

from platepatrol.agents.ros.log import Log
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.protocol import Failure, Start
from platepatrol.support.descriptors import Channel


class Link:
    """The one connection from this process to the master."""

    channel: Channel
    start: Start
    frame: Any
    """The shared memory that holds the camera's latest pixels."""

    def __init__(self) -> None:
        self.log, self.has_turn = Log(), False
        self.handlers: dict[str, Callable[..., Any]] = {}
        """What to do with each kind of letter from the master."""

    def ask(self, request: str, *arguments: Any) -> Any:
        """Make a request of the master, and return its answer."""
        if not scheduler.has_this_thread:
            raise RuntimeError("Only a node's own threads can use ROS here. Use threading.Thread.")
        self._send((scheduler.now, request, *arguments))
        return self._receive()

    def idle(self, deadline: int) -> None:
        """End this turn, and deal with the letters that come with the next."""
        self._send((scheduler.now, "idle", deadline))
        self.read_letters()

    def read_letters(self) -> None:
        for kind, *arguments in self._receive():
            self.handlers[kind](*arguments)

    def end(self, failure: Failure | None) -> NoReturn:
        """Tell the master that this node is over, and exit."""
        self._send((scheduler.now, "ended", failure))
        self.exit()

    def exit(self) -> NoReturn:
        """End this process at once, with any that it has started."""
        os.killpg(0, signal.SIGKILL)
        raise SystemExit

    def _send(self, message: object) -> None:
        try:
            self.channel.send(message)
        except ConnectionError:
            self.exit()

    def _receive(self) -> Any:
        self.has_turn = False
        try:
            while (message := self.channel.receive()) is None:
                self._send(self.handlers["windows"]())
        except EOFError:  # the episode's process has been killed
            self.exit()
        scheduler.now, scheduler.horizon, answer = message
        self.has_turn = True
        return answer


link = Link()
