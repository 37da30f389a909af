"""Offering and calling services."""

from collections.abc import Callable
from typing import Any

from platepatrol.agents.ros.messages import Message, deserialise
from platepatrol.agents.ros.node import threads
from platepatrol.agents.ros.node.advice import log_bad_callback
from platepatrol.agents.ros.node.link import link
from platepatrol.agents.ros.node.rospy import core, timers
from platepatrol.agents.ros.node.rospy.topics import bytes_of, made_from
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.times import Duration

LOOKS_EVERY = 0.05
"""Seconds between two looks for a service that is being waited for."""

answers: dict[int, bytes | str] = {}
"""By the number of the call: its response, or why it failed."""
_offered: dict[str, "Service"] = {}


class ServiceException(Exception):  # noqa: N818 - ROS's name
    """A service is not there, or its handler has failed."""


class _End:
    def __init__(self, name: str, service_class: Any) -> None:
        self.resolved_name, self.service_class = core.resolve_name(name), service_class
        self.request_class = service_class._request_class
        self.response_class = service_class._response_class


class Service(_End):
    """Answers each request by calling a handler, in a thread of its own."""

    def __init__(
        self,
        name: str,
        service_class: Any,
        handler: Callable[[Any], Any],
        *others: Any,
        **options: Any,
    ) -> None:
        super().__init__(name, service_class)
        self.handler, _offered[self.resolved_name] = handler, self
        link.ask("offer", self.resolved_name, True)

    def shutdown(self, reason: str = "") -> None:
        if _offered.pop(self.resolved_name, None):
            link.ask("offer", self.resolved_name, False)

    def spin(self) -> None:
        scheduler.wait(lambda: core.node.is_shut_down or self.resolved_name not in _offered)

    def respond_to(self, request: bytes) -> bytes:
        """A handler may return a response, its fields in a list or a dict, or its only field."""
        kind, value = self.response_class, self.handler(deserialise(self.request_class, request))
        if value is None:
            raise ServiceException("service handler returned None")
        if isinstance(value, dict):
            return bytes_of(kind(**value))
        is_whole = isinstance(value, Message) or len(kind.__slots__) == 1
        return bytes_of(made_from(kind, (value,) if is_whole else tuple(value), {}))


class ServiceProxy(_End):
    """Calls a service as if it were a function."""

    def __init__(
        self, name: str, service_class: Any, persistent: bool = False, headers: Any = None
    ) -> None:
        super().__init__(name, service_class)

    def call(self, *args: Any, **kwds: Any) -> Any:
        request = bytes_of(made_from(self.request_class, args, kwds))
        number = link.ask("call", self.resolved_name, request)
        core.wait_for(lambda: number in answers, None, self.resolved_name)
        if isinstance(answer := answers.pop(number), str):
            raise ServiceException(f"service [{self.resolved_name}] failed: {answer}")
        return deserialise(self.response_class, answer)

    __call__ = call

    def wait_for_service(self, timeout: Any = None) -> None:
        wait_for_service(self.resolved_name, timeout)

    def close(self) -> None:
        """There is no connection to close."""


def wait_for_service(service: str, timeout: float | Duration | None = None) -> None:
    seconds, waited = timeout.to_sec() if isinstance(timeout, Duration) else timeout, 0.0
    while not link.ask("has_service", core.resolve_name(service)):
        if seconds is not None and waited >= seconds:
            raise core.ROSException(f"timeout exceeded while waiting for service {service}")
        if waited < 10 <= waited + LOOKS_EVERY:
            link.log.warn(f"{core.node.name} is still waiting for {service}, which no node offers.")
        timers.sleep(LOOKS_EVERY)
        waited = round(waited + LOOKS_EVERY, 6)


def serve(number: int, name: str, request: bytes) -> None:
    """Take a request from the master."""

    def respond() -> None:
        response: bytes | str = "it is unavailable"
        try:
            if service := _offered.get(name):
                response = service.respond_to(request)
        except Exception as error:
            log_bad_callback(service and service.handler, error)
            response = f"error processing request: {error}"
        link.ask("respond", number, response)

    threads.spawn(respond)
