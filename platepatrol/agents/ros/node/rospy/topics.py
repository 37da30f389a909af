"""Publishers and subscribers."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from typing import Any

from platepatrol.agents.ros.controls import CAMERA, CAMERA_BACKLOG
from platepatrol.agents.ros.messages import Message, deserialise, serialise
from platepatrol.agents.ros.node import threads
from platepatrol.agents.ros.node.link import link
from platepatrol.agents.ros.node.rospy import core
from platepatrol.agents.ros.node.rospy.core import ROSException, ROSSerializationException, node
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.protocol import SIMULATOR, Delivery

MOST_QUEUED_FRAMES = 100

_subscribers = defaultdict[str, list["Subscriber"]](list)
_connections: dict[tuple[str, str], "_Connection"] = {}
_awaited = defaultdict[str, list[tuple[Any, list[Any]]]](list)
"""For each topic, the class that each `wait_for_message` wants, and a list to put one in."""
_sent = Counter[str]()


def made_from(kind: Any, values: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """A message of that class, given either one of them or its fields."""
    if len(values) == 1 and not named and isinstance(values[0], Message):
        if values[0]._type == kind._type:
            return values[0]
        if values[0]._type not in kind._slot_types[:1]:
            raise TypeError(f"expected [{kind._type}] but got [{values[0]._type}]")
    return kind(*values, **named)


def bytes_of(message: Message) -> bytes:
    """A message as it is sent, so that later changes to it make no difference."""
    try:
        return serialise(message)
    except ValueError as error:
        raise ROSSerializationException(f"In a {message._type}, {error}") from None


class _Topic:
    def __init__(self, name: str, data_class: Any) -> None:
        if not (name and isinstance(name, str)):
            raise ValueError("topic name is not a non-empty string")
        if not (isinstance(data_class, type) and issubclass(data_class, Message)):
            raise ValueError(f"data_class [{data_class}] is not a message data class")
        self.name = self.resolved_name = core.resolve_name(name)
        self.data_class, self.type, self.md5sum = data_class, data_class._type, data_class._md5sum


class Publisher(_Topic):
    """Sends messages on a topic. None is dropped on the way, whatever its `queue_size`."""

    def __init__(
        self,
        name: str,
        data_class: Any,
        subscriber_listener: Any = None,
        tcp_nodelay: bool = False,
        latch: bool = False,
        headers: Any = None,
        queue_size: int | None = None,
    ) -> None:
        super().__init__(name, data_class)
        self._is_latched, self._is_open = bool(latch), True
        link.ask("advertise", self.name, self.type)

    def publish(self, *args: Any, **kwds: Any) -> None:
        core.check_started()
        if not self._is_open:
            raise ROSException("publish() to an unregistered() handle")
        message = made_from(self.data_class, args, kwds)
        if message._slot_types[:1] == ["std_msgs/Header"]:
            _sent[self.name] += 1
            message.header.seq = _sent[self.name]
        delivery = Delivery(self.name, node.name, self.type, bytes_of(message))
        link.ask("publish", delivery, self._is_latched)
        scheduler.poll()

    def get_num_connections(self) -> int:
        scheduler.poll()
        return int(link.ask("count_subscribers", self.name))

    def unregister(self) -> None:
        self._is_open = False


class Subscriber(_Topic):
    """Calls a function with each message on a topic."""

    def __init__(
        self,
        name: str,
        data_class: Any,
        callback: Callable[..., object] | None = None,
        callback_args: Any = None,
        queue_size: int | None = None,
        buff_size: int = 65536,
        tcp_nodelay: bool = False,
    ) -> None:
        super().__init__(name, data_class)
        self.callback, self.callback_args, self.queue_size = callback, callback_args, queue_size
        _subscribers[self.name].append(self)
        for latched in link.ask("subscribe", self.name, self.type):
            _connection_for(latched).add(_unpacked(self.data_class, latched), only=self)

    def get_num_connections(self) -> int:
        scheduler.poll()
        return int(link.ask("count_publishers", self.name))

    def unregister(self) -> None:
        if self in _subscribers[self.name]:
            _subscribers[self.name].remove(self)
            _leave_if_unwanted(self.name)


def wait_for_message(topic: str, topic_type: Any, timeout: Any = None) -> Any:
    name = _Topic(topic, topic_type).name
    arrived = [
        _unpacked(topic_type, each) for each in link.ask("subscribe", name, topic_type._type)
    ]
    _awaited[name].append(request := (topic_type, arrived))
    try:
        core.wait_for(lambda: arrived, timeout, f"message on topic {topic}")
    finally:
        _awaited[name] = [other for other in _awaited[name] if other is not request]
        _leave_if_unwanted(name)
    return arrived[0]


def get_published_topics(namespace: str = "/") -> list[list[str]]:
    scheduler.poll()
    return [[*entry] for entry in link.ask("list_topics").items() if entry[0].startswith(namespace)]


def has_subscribers() -> bool:
    """Whether this node listens to any topic."""
    return any(_subscribers.values())


def deliver(delivery: Delivery) -> None:
    """Take a message from the master."""
    for kind, arrived in _awaited[delivery.topic]:
        arrived.append(_unpacked(kind, delivery))
    if subscribers := _subscribers[delivery.topic]:
        _connection_for(delivery).add(_unpacked(subscribers[0].data_class, delivery))


class _Connection:
    """The queue and the thread for what one node sends on one topic, as in rospy."""

    def __init__(self, topic: str, sender: str) -> None:
        self._topic, self._is_camera = topic, (topic, sender) == (CAMERA, SIMULATOR)
        self._queue: deque[tuple[Any, Subscriber | None]] = deque()
        self._is_busy = False
        threads.spawn(self._run)

    def add(self, message: Any, only: Subscriber | None = None) -> None:
        """Queue a message. The oldest are dropped only while a callback is holding them up."""
        self._queue.append((message, only))
        sizes = [each.queue_size for each in _subscribers[self._topic] if each.queue_size]
        if self._is_camera:
            sizes = [*sizes, MOST_QUEUED_FRAMES] if sizes else [CAMERA_BACKLOG]
        while self._is_busy and sizes and len(self._queue) > max(min(sizes), 1):
            self._queue.popleft()

    def _run(self) -> None:
        scheduler.current.is_callback = True
        while scheduler.wait(lambda: self._queue) and not node.is_shut_down:
            (message, only), self._is_busy = self._queue.popleft(), True
            for subscriber in [only] if only else list(_subscribers[self._topic]):
                extra = () if subscriber.callback_args is None else (subscriber.callback_args,)
                if subscriber.callback and subscriber in _subscribers[self._topic]:
                    core.call_back(subscriber.callback, message, *extra)
            self._is_busy = False


def _connection_for(delivery: Delivery) -> _Connection:
    key = delivery.topic, delivery.sender
    if key not in _connections:
        _connections[key] = _Connection(*key)
    return _connections[key]


def _unpacked(kind: Any, delivery: Delivery) -> Any:
    message = deserialise(kind, delivery.data)
    message._connection_header = {"topic": delivery.topic, "callerid": delivery.sender}
    if (delivery.topic, delivery.sender) == (CAMERA, SIMULATOR):
        message.data = link.frame[:]
    return message


def _leave_if_unwanted(topic: str) -> None:
    if not (_subscribers[topic] or _awaited[topic]):
        link.ask("unsubscribe", topic)
