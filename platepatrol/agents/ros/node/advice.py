"""Saying what to change when code that was written for one lab's computer fails on another."""

import os
import re
import sys
import traceback
from itertools import islice
from pathlib import Path
from types import ModuleType

from platepatrol.agents.ros.launch import USE_REAL_ROS
from platepatrol.agents.ros.node import importing
from platepatrol.agents.ros.node.link import link
from platepatrol.agents.ros.node.scheduler import scheduler
from platepatrol.agents.ros.packages import files_in
from platepatrol.agents.ros.protocol import Failure
from platepatrol.support.user_code import explain

missing_pictures: list[str] = []
"""The files that `cv2.imread` has not found. It says nothing, and a later line fails."""

_FILES_SEARCHED = 20_000
_HARD_CODED = re.compile(
    r"(?<![\w.])(?:~|/home|/Users|/root|/media|/mnt|/opt|/content)/[^\s'\",:;)]+"
)
_PYTHON_2_LINE = re.compile(
    r"\bprint\s+[^\s(=]|\bexec\s+[^\s(=]|\b(except|raise)\s+[\w.()]+.*,|<>|`.*`|\b\d+L\b|\bur['\"]|\b0\d"
)
_PYTHON_2_NAMES = {
    "xrange": "range",
    "raw_input": "input",
    "unicode": "str",
    "basestring": "str",
    "long": "int",
    "reduce": "functools.reduce",
    "Queue": "queue",
    "thread": "_thread",
    "Tkinter": "tkinter",
    "cPickle": "pickle",
    "StringIO": "io",
    "ConfigParser": "configparser",
    "iteritems": "items",
    "itervalues": "values",
    "iterkeys": "keys",
    "has_key": "`in`",
    "maxint": "maxsize",
}
_NEEDS_WHOLE_NUMBER = re.compile(
    r"indices must be integers|only integers, slices|'(numpy.)?float\d*' object cannot be interp"
    r"|Can't parse '\w+'. Sequence item with index \d has a wrong type"
)
_DIVISION = "\nThat needs whole numbers. Write int(...), or // where Python 2 had /."
_CONVERT = "Convert it to Python 3, as with `2to3 -w .`, and write // to divide whole numbers."


def failure_of(error: BaseException) -> Failure:
    """What to say of an exception: the line and what to change if known, or else a traceback."""
    remedy = _python_2(error) or _part_of_ros(error) or _missing_file(error) or _old_library(error)
    if not remedy:
        is_loading = not scheduler.now or isinstance(error, ImportError | SyntaxError)
        hint = _DIVISION if _NEEDS_WHOLE_NUMBER.search(str(error)) else ""
        return Failure(explain(error) + hint, is_fatal=is_loading)
    file, line = _place_of(error)
    return Failure(f"{_short(file)}, line {line}: {remedy}", is_fatal=True)


def log_bad_callback(callback: object, error: BaseException) -> None:
    """Log an exception from a callback, after which the node goes on."""
    name = getattr(callback, "__qualname__", "a callback")
    link.log.exception(name, error, failure_of(error).text)


def on_missing_file(path: str) -> str:
    """How to mend a path that leads nowhere."""
    name, start = Path(path).name, link.start
    for package, folder in start.packages.items():
        places = (
            place
            for file in islice(files_in(folder), _FILES_SEARCHED)
            for place in (file, file.parent)
        )
        if found := next((place for place in places if place.name == name != folder.name), None):
            return (
                f"there is no {path} on this computer. Write that path as "
                f'rospkg.RosPack().get_path("{package}") + "/{found.relative_to(folder)}".'
            )
    return (
        f"there is no {path} on this computer. Put the file beside the code, and write its path as "
        f'os.path.join(os.path.dirname(__file__), "{name}").'
    )


def _python_2(error: BaseException) -> str | None:
    if isinstance(error, TabError):
        return f"it mixes tabs and spaces, as only Python 2 allows. Indent with spaces. {_CONVERT}"
    if isinstance(error, SyntaxError) and _PYTHON_2_LINE.search(error.text or ""):
        return f"`{str(error.text).strip()}` is Python 2. {_CONVERT}"
    if isinstance(error, NameError | AttributeError | ModuleNotFoundError):
        is_own_class = isinstance(error, AttributeError) and not isinstance(
            error.obj, dict | ModuleType
        )
        if not is_own_class and (newer := _PYTHON_2_NAMES.get(error.name or "")):
            return f"{error.name} is Python 2's name for {newer}. {_CONVERT}"
    return None


def _part_of_ros(error: BaseException) -> str | None:
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        module, name = error.obj.__name__, f"{error.obj.__name__}.{error.name}"
    elif isinstance(error, ImportError) and error.name:
        member = re.match(r"cannot import name '(\w+)'", str(error))
        module, name = error.name, f"{error.name}.{member[1]}" if member else error.name
    else:
        return None
    if importing.is_stand_in(module) or importing.PART_OF_ROS.fullmatch(module.partition(".")[0]):
        return (
            f"{name} is a part of ROS that Plate Patrol does not have. Check its spelling, take it "
            f"out if the node can do without it, or {USE_REAL_ROS}."
        )
    return None


def _missing_file(error: BaseException) -> str | None:
    paths = _HARD_CODED.findall(str(error))
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str | os.PathLike):
        paths = [os.fspath(error.filename)]
    elif isinstance(error, ModuleNotFoundError):
        paths = [path for path in sys.path if _HARD_CODED.match(path) and importing.is_teams(path)]
        paths = [path for path in paths if not path.endswith(".zip")]
    elif "NoneType" in str(error) or "empty()" in str(error):
        paths += missing_pictures
    missing = next((path for path in paths if not os.path.exists(path.rstrip("."))), None)  # noqa: PTH110
    return missing and f"{type(error).__name__}: {on_missing_file(missing.rstrip('.'))}"


def _old_library(error: BaseException) -> str | None:
    frames = traceback.extract_tb(error.__traceback__)
    if "(expected 3, got 2)" in str(error) and "findContours" in (frames[-1].line or ""):
        return "findContours gave three values in OpenCV 3, and now gives two. Leave out the first."
    if re.match(
        r"module 'tensorflow' has no attribute '(Session|ConfigProto|get_default)", str(error)
    ):
        return f"{error}, as that is TensorFlow 1's. Take out the sessions and graphs."
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return (
            f"ModuleNotFoundError: {error}. Install it with {sys.executable} -m pip install, "
            "or take the import out if nothing uses it."
        )
    return None


def _place_of(error: BaseException) -> tuple[str, int | None]:
    if isinstance(error, SyntaxError):
        return str(error.filename), error.lineno
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if importing.is_teams(frame.filename)] or frames
    return last[-1].filename, last[-1].lineno


def _short(file: str) -> str:
    return file.removeprefix(f"{link.start.root}/")
