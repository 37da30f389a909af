"""One node on a real ROS 1 network: XML-RPC with the master and peers, and TCPROS for messages.

It speaks the protocols itself, since rospy exists only for the Python that ROS came with.
"""

import http.client
import os
import socket
import socketserver
import struct
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import BufferedRWPair, BytesIO
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError
from xmlrpc import client
from xmlrpc.server import SimpleXMLRPCServer

from platepatrol.agents.ros.messages import (
    LENGTH,
    deserialise,
    full_definition,
    message_class,
    service_class,
)
from platepatrol.core.errors import InputError

DEFAULT_MASTER = "http://localhost:11311"
PATIENCE = 5.0
"""The seconds for which a peer may keep a call or a handshake waiting."""
LONGEST_MESSAGE = 1_000_000
"""In bytes, of what comes in."""

_FAILURES = (
    OSError,
    EOFError,
    ValueError,
    struct.error,
    ExpatError,
    client.Error,
    http.client.HTTPException,
)


class RosNetwork:
    """Publishes and subscribes to some topics, and offers some services, until it is closed.

    Args:
        name: The node's full name.
        published: The type of each topic that it publishes.
        subscribed: The type of each topic whose messages go to `inbox`.
        services: The type of each service.
        answer: Gives a service's response from its name.
        backlog: The messages that are kept for a subscriber that has fallen behind.
        warn: Is told of a publisher that has the wrong type.
    """

    def __init__(
        self,
        name: str,
        published: Mapping[str, str],
        subscribed: Mapping[str, str],
        services: Mapping[str, str],
        answer: Callable[[str], Any],
        backlog: int,
        warn: Callable[[str], None],
    ) -> None:
        self.name, self.master = name, os.environ.get("ROS_MASTER_URI") or DEFAULT_MASTER
        self._published, self._subscribed, self._services = published, subscribed, services
        self._answer, self._backlog, self._warn = answer, backlog, warn
        self.inbox = SimpleQueue[tuple[str, Any]]()
        """The topic and the message of all that has come in."""
        self.is_closed = self.has_had_publisher = False
        self._publishers: set[tuple[str, str]] = set()
        """The topic and the address of each publisher that it listens to."""
        self._outboxes: dict[str, list[deque[bytes]]] = {topic: [] for topic in published}
        self._news, self._undoing = threading.Condition(), list[tuple[str, ...]]()
        self.call_master("getPid")
        self._serve(_own_address(self.master))
        for topic, kind in published.items():
            self.call_master("registerPublisher", topic, kind, self._uri)
            self._undoing.append(("unregisterPublisher", topic, self._uri))
        for topic, kind in subscribed.items():
            self._update(topic, self.call_master("registerSubscriber", topic, kind, self._uri))
            self._undoing.append(("unregisterSubscriber", topic, self._uri))
        for service in services:
            address = "rosrpc://{}:{}".format(*self._address)
            self.call_master("registerService", service, address, self._uri)
            self._undoing.append(("unregisterService", service, address))

    def call_master(self, method: str, *arguments: Any) -> Any:
        """The value that the master answers with."""
        try:
            return _call(self.master, method, self.name, *arguments)
        except _FAILURES:
            raise InputError(
                f"No ROS master answers at {self.master}. Start one with `roscore`, or set "
                "ROS_MASTER_URI to where yours is. Python nodes need no ROS: use `platepatrol run`."
            ) from None

    def has_subscribers(self, topic: str) -> bool:
        return bool(self._outboxes[topic])

    def publish(self, topic: str, data: bytes) -> None:
        """Queue a message's bytes for each subscriber."""
        with self._news:
            for outbox in self._outboxes[topic]:
                outbox.append(data)
            self._news.notify_all()

    def close(self) -> None:
        with suppress(InputError):  # the master may have gone first
            while self._undoing:
                self.call_master(*self._undoing.pop())
        with self._news:
            self.is_closed = True
            self._news.notify_all()
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def _serve(self, host: str) -> None:
        accept: Any = lambda peer, *_: self._accept(peer)  # noqa: E731
        try:
            calls = _CallServer((host, 0), logRequests=False)
            streams = _StreamServer((host, 0), accept)
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}: {error}. Check ROS_IP and ROS_HOSTNAME."
            ) from None
        self._servers = calls, streams
        self._uri, self._address = (
            f"http://{host}:{calls.server_address[1]}/",
            (host, streams.server_address[1]),
        )
        methods: dict[str, Callable[..., Any]] = {
            "requestTopic": lambda topic, protocols: ["TCPROS", *self._address],
            "publisherUpdate": self._update,
            "getPid": os.getpid,
            "getMasterUri": lambda: self.master,
            "getBusInfo": list,
            "getPublications": lambda: list(self._published.items()),
            "getSubscriptions": lambda: list(self._subscribed.items()),
            "shutdown": lambda reason="": setattr(self, "is_closed", True),
        }
        for name, method in methods.items():
            calls.register_function(_as_ros_call(method), name)
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

    def _update(self, topic: str, publishers: list[str]) -> None:
        with self._news:
            fresh = {(topic, uri) for uri in publishers} - self._publishers
            self._publishers |= fresh
        for publisher in fresh:
            threading.Thread(target=self._listen, args=publisher, daemon=True).start()

    def _listen(self, topic: str, uri: str) -> None:
        with suppress(*_FAILURES):  # the node has gone
            kind = message_class(self._subscribed[topic])
            _, host, port = _call(uri, "requestTopic", self.name, topic, [["TCPROS"]])
            with (
                socket.create_connection((host, port), PATIENCE) as peer,
                peer.makefile("rwb") as stream,
            ):
                self._send_header(stream, kind, topic=topic, tcp_nodelay="1")
                if refusal := _read_header(stream).get("error"):
                    self._warn(f"{topic} must carry {kind._type}. Its node says: {refusal}")
                peer.settimeout(None)
                self.has_had_publisher = True
                while not (refusal or self.is_closed):
                    self.inbox.put((topic, deserialise(kind, _read_block(stream))))
        with self._news:
            self._publishers.discard((topic, uri))

    def _accept(self, peer: socket.socket) -> None:
        peer.settimeout(PATIENCE)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(*_FAILURES), peer.makefile("rwb") as stream:
            header = _read_header(stream)
            peer.settimeout(None)
            name = header.get("topic") or header.get("service", "")
            is_topic = name in self._published
            kind = is_topic and message_class(self._published[name])
            kind = kind or (name in self._services and service_class(self._services[name]))
            if not kind or header.get("md5sum") not in ("*", kind._md5sum):
                reason = f"error={name} has the type {kind and kind._type}"
                _write_block(stream, _block(reason.encode()))
            elif is_topic:
                definition = full_definition(kind._type)
                self._send_header(
                    stream, kind, topic=name, latching="0", message_definition=definition
                )
                self._feed(name, stream)
            else:
                self._send_header(stream, kind, service=name)
                while True:
                    _read_block(stream)
                    stream.write(b"\1")
                    _write_block(stream, self._answer(name))

    def _feed(self, topic: str, stream: BufferedRWPair) -> None:
        outbox = deque[bytes](maxlen=self._backlog)
        with self._news:
            self._outboxes[topic].append(outbox)
        try:
            while True:
                with self._news:
                    self._news.wait_for(lambda: outbox or self.is_closed)
                    if not outbox:
                        return
                    data = outbox.popleft()
                _write_block(stream, data)
        finally:
            with self._news:
                self._outboxes[topic] = [
                    each for each in self._outboxes[topic] if each is not outbox
                ]

    def _send_header(self, stream: BufferedRWPair, kind: Any, **fields: str) -> None:
        fields |= {"callerid": self.name, "type": kind._type, "md5sum": kind._md5sum}
        lines = (_block(f"{name}={value}".encode()) for name, value in fields.items())
        _write_block(stream, b"".join(lines))


class _CallServer(socketserver.ThreadingMixIn, SimpleXMLRPCServer):
    daemon_threads = True


class _StreamServer(socketserver.ThreadingTCPServer):
    daemon_threads = True


class _Impatient(client.Transport):
    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = super().make_connection(host)
        connection.timeout = PATIENCE
        return connection


def _call(uri: str, method: str, *arguments: Any) -> Any:
    with client.ServerProxy(uri, _Impatient()) as proxy:
        _code, _remark, value = getattr(proxy, method)(*arguments)
    return value


def _as_ros_call(method: Callable[..., Any]) -> Callable[..., Any]:
    """Every call begins with its caller's name, and is answered with a code and a remark."""

    def call(caller: str, *arguments: Any) -> list[Any]:
        value = method(*arguments)
        return [1, "", 0 if value is None else value]

    return call


def _own_address(master: str) -> str:
    """The one that ROS's variables give, or else that from which the master is reached."""
    if given := os.environ.get("ROS_HOSTNAME") or os.environ.get("ROS_IP"):
        return given
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:  # which sends nothing
        probe.connect((urlsplit(master).hostname, urlsplit(master).port or 80))
        return str(probe.getsockname()[0])


def _block(data: bytes) -> bytes:
    return LENGTH.pack(len(data)) + data


def _write_block(stream: BufferedRWPair, data: bytes) -> None:
    stream.writelines([LENGTH.pack(len(data)), data])
    stream.flush()


def _read_block(stream: BufferedRWPair | BytesIO) -> bytes:
    (length,) = LENGTH.unpack(stream.read(LENGTH.size))
    if length > LONGEST_MESSAGE or len(data := stream.read(length)) < length:
        raise EOFError
    return data


def _read_header(stream: BufferedRWPair) -> dict[str, str]:
    data, fields = _read_block(stream), {}
    lines = BytesIO(data)
    while lines.tell() < len(data):
        name, _, fields[name] = _read_block(lines).decode().partition("=")
    return fields
