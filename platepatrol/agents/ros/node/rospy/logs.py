"""`loginfo` and its kin: five levels, each plain, once, throttled, and throttled if identical."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from platepatrol.agents.ros.node.rospy import core
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.times import SECOND

_LEVELS = {"debug": "DEBUG", "info": "INFO", "warn": "WARN", "err": "ERROR", "fatal": "FATAL"}

_last: dict[object, tuple[int, str]] = {}
"""For each place in the code, when it last logged and what."""


def _log(level: str, msg: object, *args: Any, **kwargs: Any) -> None:
    if (number := getattr(core, level)) >= core.node.log_level:
        stream = sys.stderr if number >= core.WARN else sys.stdout
        print(f"[{level}] [{scheduler.now / SECOND:.3f}]: {_text(msg, args)}", file=stream)


def _throttled(
    level: str, if_identical: bool, period: float, msg: object, *args: Any, **kwargs: Any
) -> None:
    caller, text = sys._getframe(1), _text(msg, args)
    place = caller.f_code, caller.f_lasti
    then, before = _last.get(place, (None, ""))
    if then is None or scheduler.now - then > period * SECOND or (if_identical and text != before):
        _last[place] = scheduler.now, text
        _log(level, text)


def _text(msg: object, args: tuple[Any, ...]) -> str:
    try:
        return str(msg) % args if args else str(msg)
    except (TypeError, ValueError):  # rospy too goes on after a bad format
        return " ".join(map(str, (msg, *args)))


FUNCTIONS: dict[str, Callable[..., None]] = {
    f"log{name}{suffix}": function
    for name, level in _LEVELS.items()
    for suffix, function in {
        "": partial(_log, level),
        "_once": partial(_throttled, level, False, float("inf")),
        "_throttle": partial(_throttled, level, False),
        "_throttle_identical": partial(_throttled, level, True),
    }.items()
} | {"logout": partial(_log, "INFO")}
"""Each function by its name in rospy."""
