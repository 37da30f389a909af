"""The node itself: its name and its remappings, its start and its shutdown, and its parameters."""

import json
import sys
from collections.abc import Callable, Sequence
from typing import Any

import yaml

from platepatrol.agents.ros import names
from platepatrol.agents.ros.node.advice import log_bad_callback
from platepatrol.agents.ros.node.link import link
from platepatrol.agents.ros.node.scheduler import scheduler

DEBUG, INFO, WARN, ERROR, FATAL = 1, 2, 4, 8, 16

_NO_DEFAULT: Any = object()


class ROSException(Exception):  # noqa: N818 - ROS's name
    """The base of rospy's errors."""


class ROSInitException(ROSException):
    """The node has not called `init_node`."""


class ROSSerializationException(ROSException):
    """A message's field has a value of the wrong type."""


class ROSInterruptException(ROSException, KeyboardInterrupt):
    """A wait was cut short by the node's shutdown."""


class ROSTimeMovedBackwardsException(ROSInterruptException):
    """Nodes catch this, though time never moves backwards here."""


class _Node:
    def __init__(self) -> None:
        self.name, self.log_level = "/unnamed", INFO
        self.has_started = self.is_shutting_down = self.is_shut_down = False
        self.remaps: dict[str, str] = {}
        self.hooks: list[Callable[[], object]] = []

    def read_arguments(self, arguments: Sequence[str]) -> None:
        """Take in those of the command line's words that are like `image:=camera`."""
        self.remaps = dict(word.split(":=", 1) for word in arguments if ":=" in word)
        self.rename("unnamed")

    def rename(self, name: str) -> None:
        namespace = names.joined("/", self.remaps.get("__ns", ""))
        self.name = names.joined(namespace, self.remaps.get("__name", name))


node = _Node()


def init_node(
    name: str,
    argv: Sequence[str] | None = None,
    anonymous: bool = False,
    log_level: int | None = None,
    *others: Any,
    **options: Any,
) -> None:
    before = node.name
    node.rename(f"{name}_{link.start.seed}" if anonymous else name)
    if node.has_started and node.name != before:
        node.name = before
        raise ROSException("rospy.init_node() has already been called with different arguments")
    node.has_started, node.log_level = True, log_level or INFO
    link.ask("init", node.name)
    for key, text in node.remaps.items():
        if key.startswith("_") and not key.startswith("__"):
            set_param(f"~{key[1:]}", yaml.safe_load(text))


def check_started() -> None:
    """Raise unless `init_node` has been called."""
    if not node.has_started:
        raise ROSInitException(
            "ROS node has not been initialized yet. Call rospy.init_node() first"
        )


def spin() -> None:
    check_started()
    scheduler.wait(lambda: node.is_shut_down)


def is_shutdown() -> bool:
    scheduler.poll()
    return node.is_shut_down


def on_shutdown(h: Callable[[], object]) -> None:
    node.hooks.append(h)


def signal_shutdown(reason: object) -> None:
    """Call the hooks, which may still publish, and then end `spin` and every sleep."""
    if not node.is_shutting_down:
        node.is_shutting_down = True
        try:
            for hook in node.hooks:
                call_back(hook)
        finally:
            node.is_shut_down = True


def call_back(callback: Callable[..., object], *arguments: Any) -> None:
    """Call the team's function. If it raises, that is logged and the node goes on."""
    try:
        callback(*arguments)
    except Exception as error:
        if not node.is_shut_down:
            log_bad_callback(callback, error)


def wait_for(condition: Callable[[], Any], timeout: Any, what: str) -> None:
    """Wait for a condition, and raise at a shutdown, or after a number of seconds or a Duration."""
    seconds = timeout.to_sec() if hasattr(timeout, "to_sec") else timeout
    if not scheduler.wait(lambda: condition() or node.is_shut_down, seconds):
        raise ROSException(f"timeout exceeded while waiting for {what}")
    if not condition():
        raise ROSInterruptException("rospy shutdown")


def myargv(argv: Sequence[str] | None = None) -> list[str]:
    return [word for word in (sys.argv if argv is None else argv) if ":=" not in word]


def get_name() -> str:
    return node.name


def get_namespace() -> str:
    return node.name.rpartition("/")[0] + "/"


def resolve_name(name: str, caller_id: str | None = None) -> str:
    full = names.resolved(name, caller_id or node.name)
    for source, target in node.remaps.items():
        if not source.startswith("_") and names.resolved(source, node.name) == full:
            return names.resolved(target, node.name)
    return full


def get_param(param_name: str, default: Any = _NO_DEFAULT) -> Any:
    scheduler.poll()
    value = link.ask("parameters", "get", resolve_name(param_name))
    if value is None and default is _NO_DEFAULT:
        raise KeyError(param_name)
    return default if value is None else value


def has_param(param_name: str) -> bool:
    return get_param(param_name, None) is not None


def set_param(param_name: str, param_value: Any) -> None:
    plain = json.loads(json.dumps(param_value))  # ROS too takes only plain values, and gives lists
    link.ask("parameters", "set", resolve_name(param_name), plain)


def delete_param(param_name: str) -> None:
    get_param(param_name)
    set_param(param_name, None)


def get_param_names() -> list[str]:
    return link.ask("parameters", "names")  # type: ignore[no-any-return]


def search_param(param_name: str) -> str | None:
    """The full name of the nearest parameter of that name, from the node's own namespace up."""
    namespace = node.name
    while not has_param(names.joined(namespace, param_name)):
        if namespace == "/":
            return None
        namespace = names.parent(namespace)
    return names.joined(namespace, param_name)
