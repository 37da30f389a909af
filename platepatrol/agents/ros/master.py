"""A team's ROS nodes as one agent: each in its own process, in lock step with simulated time.

This takes the places of roslaunch, of the ROS master, and of the sockets between nodes. Only one
node runs at any moment, and its code takes no simulated time, so an episode repeats exactly.
"""

import heapq
import itertools
import os
import random
import signal
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from platepatrol.agents.interface import Briefing, Command, ExternalAgent, Observation
from platepatrol.agents.ros import controls, gazebo
from platepatrol.agents.ros.controls import CAMERA, CLOCK, PUBLISHED, SUBSCRIBED, Controls
from platepatrol.agents.ros.launch import Launch, NodeSpec
from platepatrol.agents.ros.messages import deserialise, message_class, serialise
from platepatrol.agents.ros.packages import Workspace
from platepatrol.agents.ros.protocol import GRACE, NEVER, SIMULATOR, Delivery, Failure, Start
from platepatrol.agents.ros.times import SECOND, Time
from platepatrol.agents.sketch import Sketch
from platepatrol.core.arrays import Image
from platepatrol.core.clock import FRAME_RATE, TICKS
from platepatrol.core.errors import InputError
from platepatrol.support.descriptors import Channel, mapped, memory_file
from platepatrol.support.repeatability import AGENT_ENVIRONMENT

TRANSIT = SECOND // 2000
"""How long a message takes to arrive. Without it, two nodes could answer each other for ever."""
CHECK_TOPICS_AT = 10 * FRAME_RATE
"""The frame in which it warns of topics that lead nowhere."""


class _Node:
    """The master's handle on one node's process."""

    def __init__(self, spec: NodeSpec, frame_file: int) -> None:
        self.spec, self.name = spec, spec.name or f"/{spec.script.stem}"
        ours, theirs = socket.socketpair()
        self.channel = Channel(ours.detach())
        descriptors = theirs.fileno(), frame_file
        # -P keeps a student's `random.py` in the working folder from standing in for the real one.
        command = [sys.executable, "-P", "-u", "-m", f"{__package__}.node", *map(str, descriptors)]
        environment = os.environ | AGENT_ENVIRONMENT | {"MPLBACKEND": "agg"} | spec.environment
        with theirs:  # in its own session, Ctrl-C passes it by, and its children can be found
            self.process = subprocess.Popen(
                command, pass_fds=descriptors, env=environment, start_new_session=True
            )
        self.inbox: list[tuple[Any, ...]] = []
        self.wakes_at = NEVER

    def post(self, now: int, *letter: Any) -> None:
        """Give it something to deal with in its next turn, which is due at once."""
        self.inbox.append(letter)
        self.wakes_at = now

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.channel.close()


class RosNodes(ExternalAgent):
    """Runs a node's file, a launch file or a package's folder.

    Args:
        root: The folder that holds the team's code.
        target: What to start, by its path from there.
    """

    def __init__(self, root: Path | str, target: Path | str = ".") -> None:
        if os.name != "posix":
            raise InputError("ROS nodes need Linux or macOS. On Windows, run them under WSL.")
        root = Path(root).absolute()
        self._launch = Launch(Workspace(root, root / target), root / target)
        self._nodes: list[_Node] = []
        self._is_in_turn = self._is_closing = False

    def reset(self, briefing: Briefing) -> None:
        self._briefing, self._controls = briefing, Controls(briefing.max_speed, briefing.max_turn)
        self._log, self._frame_file = self._controls.log, memory_file()
        shape = briefing.intrinsics.height, briefing.intrinsics.width, 3
        memory = mapped(self._frame_file.fileno(), int(np.prod(shape)))
        self.canvas: Image = np.ndarray(shape, np.uint8, memory)
        self._now = self._frame_number = self._respawns_due = 0
        self._events: list[tuple[int, int, Callable[[], None]]] = []
        self._numbers = itertools.count()
        self._publishers = defaultdict[str, dict[_Node, str]](dict)
        self._subscribers = defaultdict[str, dict[_Node, str]](dict)
        """For each topic, the type that each node takes it to have."""
        self._latched = defaultdict[str, dict[_Node, Delivery]](dict)
        self._services: dict[str, _Node] = {}
        self._calls: dict[int, tuple[_Node, _Node]] = {}
        """The caller and the provider of each service call that has yet to be answered."""
        self._last_failure: str | None = None
        for package in dict.fromkeys(self._launch.left_out):
            self._log.warn(f"Left out {package}, which is not needed here.", level="INFO")
        for spec in self._launch.nodes:
            self._start(spec)
        self._run_until(1)

    def act(self, observation: Observation) -> Command:
        number = self._frame_number = round(float(observation["time"]) * FRAME_RATE)
        self._controls.has_stopped |= self.is_interrupted
        if not self._controls.has_stopped:
            self._show(observation["camera"])
            self._run_until(_start_of(number + 1))
        if number == CHECK_TOPICS_AT:
            self._check_topics()
        if not (self._nodes or self._respawns_due or self._controls.has_stopped):
            if self._last_failure:
                raise InputError(self._last_failure)
            self._controls.has_stopped = True
        if (command := self._controls.command()).finished:
            self.close()
        return command

    def draw(self, sketch: Sketch) -> None:
        """Show whatever the nodes have given to `cv2.imshow`."""
        windows: dict[str, Image] = {}
        for node in self._nodes:
            with suppress(EOFError, ConnectionError):  # its next turn says why
                node.channel.send(None)
                windows |= node.channel.receive()
        sketch.insets(windows)

    def close(self) -> None:
        """Shut the nodes down as Ctrl-C would, and then end their processes."""
        try:
            if self._nodes and not self._is_in_turn:
                self._shut_down()
                self._run_until(self._now + GRACE + 1)
        finally:
            while self._nodes:
                self._nodes.pop().kill()
            if "_frame_file" in vars(self):
                self._frame_file.close()

    def _start(self, spec: NodeSpec) -> None:
        node, workspace = _Node(spec, self._frame_file.fileno()), self._launch.workspace
        self._nodes.append(node)
        files = workspace.root, workspace.packages, workspace.message_files()
        node.post(self._now, "start", Start(spec, *files, seed=random.getrandbits(32)))

    def _shut_down(self) -> None:
        self._is_closing = True
        for node in self._nodes:
            node.post(self._now, "shut_down")

    def _show(self, frame: Image) -> None:
        """Publish this frame's picture, and the clock in each of its ticks."""
        now = self._now = _start_of(self._frame_number)
        for topic in controls.CAMERA_TOPICS:
            self._later(TRANSIT, partial(self._send_picture, topic, frame, now))
        for tick in range(TICKS):
            stamp = _start_of(self._frame_number, tick)
            self._later(stamp - now + TRANSIT, partial(self._send_clock, stamp))

    def _send_picture(self, topic: str, frame: Image, stamp: int) -> None:
        if self._subscribers[topic]:
            if topic == CAMERA and frame is not self.canvas:
                self.canvas[:] = frame
            message = controls.camera_message(topic, self._briefing, frame, Time(0, stamp))
            self._deliver(Delivery(topic, SIMULATOR, message._type, serialise(message)))

    def _send_clock(self, stamp: int) -> None:
        if self._subscribers[CLOCK]:
            message = message_class(PUBLISHED[CLOCK])(Time(0, stamp))
            self._deliver(Delivery(CLOCK, SIMULATOR, message._type, serialise(message)))

    def _later(self, delay: int, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (self._now + delay, next(self._numbers), event))

    def _next_due(self, without: _Node | None = None) -> int:
        wakings = (node.wakes_at for node in self._nodes if node is not without)
        return min([*wakings, self._events[0][0] if self._events else NEVER])

    def _run_until(self, end: int) -> None:
        while (due := self._next_due()) < end:
            self._now = due
            while self._events and self._events[0][0] <= due:
                heapq.heappop(self._events)[2]()
            if node := next((node for node in self._nodes if node.wakes_at <= due), None):
                self._give_turn(node, end)

    def _give_turn(self, node: _Node, end: int) -> None:
        """Let a node run, and answer its requests. It goes on alone until anything else is due."""
        answer: Any = node.inbox
        node.inbox, self._is_in_turn = [], True
        while True:
            try:
                node.channel.send((self._now, min(end, self._next_due(without=node)), answer))
                self._now, request, *arguments = node.channel.receive()
            except (EOFError, ConnectionError):
                request, arguments = "ended", [self._cause_of_exit(node)]
            if request in ("idle", "ended"):
                break
            answer = getattr(self, f"_on_{request}")(node, *arguments)
        self._is_in_turn = False
        if request == "idle":
            node.wakes_at = self._now if node.inbox else arguments[0]
        else:
            self._end(node, arguments[0])

    def _cause_of_exit(self, node: _Node) -> Failure | None:
        code = node.process.wait()
        how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"
        return Failure(f"The process of {node.name} {how}.") if code else None

    def _end(self, node: _Node, failure: Failure | None) -> None:
        """As under roslaunch, the others go on without a node, unless its code cannot run here."""
        node.kill()
        self._nodes.remove(node)
        for topics in (self._publishers, self._subscribers, self._latched):
            for topic in topics:
                topics[topic].pop(node, None)
        self._services = {name: by for name, by in self._services.items() if by is not node}
        for number in [n for n, (_, provider) in self._calls.items() if provider is node]:
            self._on_respond(node, number, f"{node.name} ended without an answer")
        spec, is_over = node.spec, self._is_closing or self._controls.has_stopped
        is_vital = spec.is_required or not (self._nodes or spec.respawn_delay is not None)
        if failure and not is_over and (failure.is_fatal or is_vital):
            killed = subprocess.CalledProcessError(node.process.returncode, node.name)
            raise InputError(failure.text) from (killed if "killed by" in failure.text else None)
        if failure:
            self._last_failure = failure.text
            self._log.warn(f"{node.name} has died.\n{failure.text}", level="ERROR")
        if is_over:
            return
        if spec.is_required:
            self._controls.has_stopped = True
        elif spec.respawn_delay is not None:
            self._respawns_due += 1
            self._later(round(max(spec.respawn_delay, 1) * SECOND), partial(self._respawn, spec))

    def _respawn(self, spec: NodeSpec) -> None:
        self._respawns_due -= 1
        if not self._is_closing:
            self._start(spec)

    def _deliver(self, delivery: Delivery, latched_by: _Node | None = None) -> None:
        if latched_by in self._nodes:
            self._latched[delivery.topic][latched_by] = delivery
        for node, kind in self._subscribers[delivery.topic].items():
            if self._agree(delivery.topic, delivery.kind, kind):
                node.post(self._now, "deliver", delivery)

    def _agree(self, topic: str, published: str, expected: str) -> bool:
        if published != expected:
            self._log.warn(f"{topic} carries {published}, but is read as {expected}. Use one type.")
        return published == expected

    def _check_topics(self) -> None:
        for topic, nodes in self._subscribers.items():
            if nodes and not self._publishers.get(topic) and topic not in PUBLISHED:
                hint = f" The camera is {CAMERA}." * (PUBLISHED[CAMERA] in nodes.values())
                self._log.warn(f"Nothing has published on {topic}, which a node listens to.{hint}")
        for topic, nodes in self._publishers.items():
            is_twist = SUBSCRIBED[controls.CMD_VEL] in nodes.values()
            meant = [controls.CMD_VEL] if is_twist else get_close_matches(topic, SUBSCRIBED, 1, 0.8)
            if meant and topic not in SUBSCRIBED and not self._subscribers.get(topic):
                self._log.warn(f"Nothing listens to {topic}. Did you mean {meant[0]}?")

    # What a node may ask in its turn.

    def _on_init(self, node: _Node, name: str) -> None:
        node.name = name

    def _on_advertise(self, node: _Node, topic: str, kind: str) -> None:
        self._publishers[topic][node] = kind

    def _on_subscribe(self, node: _Node, topic: str, kind: str) -> list[Delivery]:
        self._subscribers[topic][node] = kind
        return [delivery for delivery in self._latched[topic].values() if delivery.kind == kind]

    def _on_unsubscribe(self, node: _Node, topic: str) -> None:
        self._subscribers[topic].pop(node, None)

    def _on_publish(self, node: _Node, delivery: Delivery, is_latched: bool) -> None:
        topic, _, kind, data = delivery
        if topic in SUBSCRIBED and self._agree(topic, kind, SUBSCRIBED[topic]):
            ticks = (self._now - _start_of(self._frame_number)) * FRAME_RATE * TICKS / SECOND
            self._controls.hear(
                topic, deserialise(message_class(kind), data), min(round(ticks), TICKS)
            )
        # At the very start, a node that is later in the launch file has yet to subscribe.
        if self._subscribers[topic] or is_latched or not self._now:
            self._later(TRANSIT, partial(self._deliver, delivery, node if is_latched else None))

    def _on_count_subscribers(self, node: _Node, topic: str) -> int:
        return len(self._subscribers[topic]) + (topic in SUBSCRIBED)

    def _on_count_publishers(self, node: _Node, topic: str) -> int:
        return len(self._publishers[topic]) + (topic in PUBLISHED)

    def _on_list_topics(self, node: _Node) -> dict[str, str]:
        own = {topic: kind for topic, nodes in self._publishers.items() for kind in nodes.values()}
        return PUBLISHED | own

    def _on_parameters(self, node: _Node, method: str, *arguments: Any) -> Any:
        return getattr(self._launch.parameters, method)(*arguments)

    def _on_offer(self, node: _Node, service: str, is_offered: bool) -> None:
        self._services[service] = node
        if not is_offered:
            del self._services[service]

    def _on_has_service(self, node: _Node, service: str) -> bool:
        return service in self._services or service in gazebo.SERVICES

    def _on_call(self, node: _Node, service: str, request: bytes) -> int:
        number = next(self._numbers)
        if provider := self._services.get(service):
            self._calls[number] = node, provider
            self._later(
                TRANSIT, lambda: provider.post(self._now, "serve", number, service, request)
            )
        else:
            self._calls[number] = node, node
            self._on_respond(node, number, gazebo.answer(service, self._log))
        return number

    def _on_respond(self, node: _Node, number: int, response: bytes | str) -> None:
        caller, _ = self._calls.pop(number)
        self._later(TRANSIT, lambda: caller.post(self._now, "answer", number, response))


def _start_of(frame: int, tick: int = 0) -> int:
    """The simulated nanoseconds at which a tick of a frame begins."""
    return (frame * TICKS + tick) * SECOND // (FRAME_RATE * TICKS)
