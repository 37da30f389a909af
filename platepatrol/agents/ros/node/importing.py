"""What a node imports: stand-ins for ROS's modules, and its own files with their loops timed."""

import ast
import builtins
import re
import site
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from platepatrol.agents.ros import messages
from platepatrol.agents.ros.node import loops, threads
from platepatrol.agents.ros.node.link import link

ROSPY_PARTS = ("client", "core", "exceptions", "names", "rostime", "service", "timer", "topics")
STAND_INS = {
    "rospy": "rospy",
    **{f"rospy.{part}": "rospy" for part in ROSPY_PARTS},
    "genpy": "rospy",
    "cv_bridge": "cv_bridge",
    "cv_bridge.core": "cv_bridge",
    "rospkg": "rospkg",
    "roslib": "rospkg",
    "roslib.packages": "rospkg",
    "tf": "",
    "tf.transformations": "transformations",
}
"""For each of ROS's modules, the one beside this file that has its names."""
PART_OF_ROS = re.compile(
    r"\w+_(msgs|srvs)|actionlib|catkin\w*|dynamic_reconfigure|gazebo_ros|gym_gazebo|image_geometry"
    r"|message_filters|rcl\w+|ros(bag|graph|launch|node|param|service|topic|test|_numpy)|smach\w*"
    r"|tf2\w*|tf_conversions|python_qt_binding"
)
"""The names of ROS's other packages."""

_LIBRARIES = (
    *(Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())),
    Path(ast.__file__).parent,
    Path(__file__).parents[3],
)


def install() -> None:
    """Take over importing, for the rest of this process."""
    for name, path in link.start.message_files.items():
        messages.definitions()[name] = path.read_text("utf-8-sig", errors="replace")
    sys.meta_path.insert(0, _Finder())
    # Code for ROS is written for NumPy 1.17, which had these names.
    aliases = {"int": int, "float": float, "object": object, "str": str, "int0": np.intp}
    vars(np).update(aliases, float_=np.float64, Inf=np.inf, NaN=np.nan, product=np.prod)


def is_teams(file: str) -> bool:
    """Whether a file is the team's own, and not a library's."""
    path = Path(file)
    return path.is_absolute() and not any(map(path.is_relative_to, _LIBRARIES))


def is_stand_in(module: str) -> bool:
    """Whether that module, or a package round it, is one of the stand-ins."""
    package = module.partition(".")[0]
    return package in STAND_INS or any(
        name.startswith(f"{package}/") for name in messages.definitions()
    )


def run_as_main(script: Path) -> None:
    """Run a file as Python would if it were started on it."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = str(script)
    _TeamLoader("__main__", str(script)).exec_module(module)


def _import(name: str, *arguments: Any, **keywords: Any) -> ModuleType:
    return threads.DATETIME if name == "datetime" else __import__(name, *arguments, **keywords)


class _TeamLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        tree = ast.parse(self.get_data(self.path), self.path)
        return compile(loops.with_timed_loops(tree), self.path, "exec")

    def exec_module(self, module: ModuleType) -> None:
        own = {loops.HOOK: loops.laps, "__import__": _import}
        vars(module)["__builtins__"] = vars(builtins) | own
        super().exec_module(module)


class _Filler(Loader):
    """Fills an empty module."""

    def __init__(self, fill: Callable[[ModuleType], None]) -> None:
        self.exec_module = fill  # type: ignore[method-assign, assignment]


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, part = name.partition(".")
        if name in STAND_INS:
            return ModuleSpec(name, _Filler(_copy_names), is_package=not part)
        # Each class also has a module of its own, such as `std_msgs.msg._String`.
        match = re.fullmatch(r"(msg|srv)(?:\._(\w+))?", part)
        kinds = _definitions_in(package, match[1]) if match else []
        if match and kinds and (not match[2] or f"{package}/{match[2]}" in kinds):
            return ModuleSpec(name, _Filler(partial(_add_classes, kinds)), is_package=True)
        found = PathFinder.find_spec(name, path)
        if (
            found
            and isinstance(found.loader, SourceFileLoader)
            and is_teams(str(Path(found.loader.path).absolute()))
        ):
            is_ros = PART_OF_ROS.fullmatch(package) or is_stand_in(package)
            if not is_ros or Path(found.loader.path).is_relative_to(link.start.root):
                found.loader = _TeamLoader(name, found.loader.path)
                return found
        if not part and is_stand_in(package):
            return ModuleSpec(name, _Filler(_import_messages), is_package=True)
        if not part and PART_OF_ROS.fullmatch(package):  # a real one would need the real rospy
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return None


def _copy_names(module: ModuleType) -> None:
    name = module.__name__
    if source := STAND_INS[name]:
        original = import_module(f"{__package__}.{source}")
        vars(module).update({key: getattr(original, key) for key in original.__all__})
    for other in STAND_INS:
        if other.startswith(f"{name}."):
            import_module(other)


def _import_messages(package: ModuleType) -> None:
    """Real rospy imports these itself, so that code gets by with a bare `import std_msgs`."""
    for part in ("msg", "srv"):
        if _definitions_in(package.__name__, part):
            import_module(f"{package.__name__}.{part}")


def _definitions_in(package: str, part: str) -> list[str]:
    named = [name for name in messages.definitions() if name.startswith(f"{package}/")]
    return [name for name in named if messages.is_service(name) == (part == "srv")]


def _add_classes(kinds: list[str], module: ModuleType) -> None:
    for name in kinds:
        if messages.is_service(name):
            service = messages.service_class(name)
            classes = [service, service._request_class, service._response_class]
        else:
            classes = [messages.message_class(name)]
        vars(module).update({each.__name__: each for each in classes})
