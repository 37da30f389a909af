"""From an agent's name to an instance. Only `make_agent` runs any of the agent's code."""

import importlib
import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from platepatrol.agents import Agent
from platepatrol.agents.registry import SHIPPED, TRUSTED
from platepatrol.agents.ros import packages
from platepatrol.core.errors import InputError
from platepatrol.support.files import readable
from platepatrol.support.user_code import import_file

ENTRY_POINTS = "platepatrol.agents"
TEAM_FILE = "agent.py"


@dataclass(frozen=True)
class Entrant:
    """An agent as it was named: where its class is to be found."""

    name: str
    """Its name on the leaderboard."""
    module: str
    """A module to import, or a file in `folder` if it ends in .py."""
    class_name: str | None = None
    folder: Path | None = None
    """The folder of its code, unless that is installed. It is the agent's working folder too."""
    owns_folder: bool = False
    """Whether everything in the folder belongs to it."""
    is_ros: bool = False
    """Whether `module` is the path in `folder` of a ROS node, a launch file or a package."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", readable(self.name))

    @property
    def source(self) -> str:
        """Its path and class, which tell it from another agent of the same name."""
        path = os.fsencode(Path(self.folder or "", self.module)).decode(errors="backslashreplace")
        return f"{path}:{self.class_name or ''}"

    @property
    def is_file(self) -> bool:
        return self.is_ros or self.module.lower().endswith(".py")

    @property
    def is_trusted(self) -> bool:
        """Whether an evaluation may run it in the world's own process."""
        return f"{self.module}:{self.class_name}" in TRUSTED


def resolve(text: str) -> Entrant:
    """Find the agent that a name means: a shipped one, a file, a folder, a class or a plug-in."""
    if text in SHIPPED:
        module, _, name = SHIPPED[text].partition(":")
        return Entrant(text, module, name)
    location, class_name = text, None
    if not os.path.exists(text) and (match := re.fullmatch(r"(.+):(\w+)", text)):  # noqa: PTH110
        location, class_name = match.groups()
    path = Path(os.path.abspath(location))  # noqa: PTH100 - a link keeps its own name
    suffix = f":{class_name}" if class_name else ""
    if not class_name and (entrant := _ros_file(path)):
        return entrant
    if path.suffix.lower() == ".py" and path.is_file():
        name = path.parent.name if path.name.lower() == TEAM_FILE else path.stem
        return Entrant(name + suffix, path.name, class_name, path.parent)
    team_file = _team_file(path) if path.is_dir() else None
    if class_name and not team_file and (entrant := _module(text, location, class_name)):
        return entrant
    for point in entry_points(group=ENTRY_POINTS, name=text):
        return Entrant(text, point.module, point.attr)
    if text and path.is_dir():  # with no agent.py it fails as it loads, which costs only this team
        if not class_name and _is_ros_folder(path, team_file):
            return Entrant(path.name, ".", None, path, owns_folder=True, is_ros=True)
        file = team_file or path / TEAM_FILE
        return Entrant(path.name + suffix, file.name, class_name, file.parent, owns_folder=True)
    if path.suffix.lower() == ".py" or packages.is_launch_file(path):
        raise InputError(f"There is no file {path}. Check the path.")
    known = ", ".join([*SHIPPED, *sorted(entry_points(group=ENTRY_POINTS).names)])
    raise InputError(
        f"No agent '{text}'. Give a .py file, a folder with {TEAM_FILE}, package.module:Class, "
        f"a ROS launch file or package, or one of: {known}."
    )


def resolve_all(texts: Sequence[str], known: Mapping[str, str] | None = None) -> list[Entrant]:
    """Resolve each agent once, adding folders to the names of any that would share one.

    `known` gives the sources of names that are in use. Those keep them, and no other gets them.
    """
    entrants = list({entrant.source: entrant for entrant in map(resolve, texts)}.values())
    settled = {source: name for name, source in (known or {}).items()}
    given = {entrant.source for entrant in entrants}
    taken = [name for name, source in (known or {}).items() if source not in given]
    names = [settled.get(entrant.source, entrant.name) for entrant in entrants]
    depth = 0
    while clashes := {name for name, count in Counter(names + taken).items() if count > 1}:
        depth += 1
        longer = [
            _qualified(e, depth) if name in clashes and e.source not in settled else name
            for e, name in zip(entrants, names, strict=True)
        ]
        if longer == names:
            raise InputError(
                f"Two agents would both be called '{clashes.pop()}'. Leave one out, or rename it."
            )
        names = longer
    return [replace(entrant, name=name) for entrant, name in zip(entrants, names, strict=True)]


def _qualified(entrant: Entrant, depth: int) -> str:
    if not entrant.folder:
        return entrant.name
    named_for_folder = entrant.name.partition(":")[0] == readable(entrant.folder.name)
    parents = (entrant.folder.parent if named_for_folder else entrant.folder).parts[1:]
    return readable("/".join([*parents[-depth:], entrant.name]))


def _ros_file(path: Path) -> Entrant | None:
    """The entrant for a node or a launch file, which comes with the package that it is in."""
    is_launch_file = packages.is_launch_file(path) and path.is_file()
    if not (is_launch_file or packages.is_node(path)):
        return None
    root = packages.root_of(path)
    if is_launch_file and not root:
        root = path.parents[path.parent.name == "launch"]
    name = path.parent.name if path.name.lower() == TEAM_FILE else path.stem
    target = str(path.relative_to(root or path.parent))
    return Entrant(name, target, None, root or path.parent, owns_folder=bool(root), is_ros=True)


def _is_ros_folder(folder: Path, team_file: Path | None) -> bool:
    with suppress(InputError, OSError):  # it then fails as it loads, which costs only this team
        is_agent = team_file and packages.uses_agent(team_file)
        return not is_agent and packages.holds_ros_code(folder)
    return False


def _team_file(folder: Path) -> Path | None:
    """A folder's agent.py, in any letter case, or one folder down, where a zip may leave it."""
    for pattern in ("*", "[!._]*/*"):
        found = [path for path in folder.glob(pattern) if path.name.lower() == TEAM_FILE]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _module(text: str, module: str, class_name: str) -> Entrant | None:
    if not all(part.isidentifier() for part in module.split(".")) or module.endswith(".py"):
        return None
    package = module.partition(".")[0]
    installed = find_spec(package)
    if not installed and PathFinder.find_spec(package, [str(Path.cwd())]):
        return Entrant(text, module, class_name, Path.cwd())
    return Entrant(text, module, class_name) if installed else None


def make_agent(entrant: Entrant) -> Agent:
    """Import an agent and make one, taking over this process as if started on its file."""
    if entrant.is_ros and entrant.folder:
        from platepatrol.agents.ros.master import RosNodes

        return RosNodes(entrant.folder, entrant.module)
    sys.argv[:], sys.orig_argv[1:] = [entrant.module], [entrant.module]
    if entrant.folder:
        os.chdir(entrant.folder)
        sys.path.insert(0, str(entrant.folder))
    is_missing = entrant.owns_folder and not Path(entrant.module).exists()
    if is_missing and (versions := sorted(map(str, Path().glob(f"*/{TEAM_FILE}")))):
        raise InputError(f"The folder has several agents: {', '.join(versions)}. Keep one.")
    name = entrant.module
    module = import_file(Path(name)) if entrant.is_file else importlib.import_module(name)
    agent_class = (_named_class if entrant.class_name else _only_class)(module, entrant)
    if inspect.isabstract(agent_class):
        missing = " or ".join(f"`{name}`" for name in sorted(agent_class.__abstractmethods__))
        raise InputError(
            f"{agent_class.__name__} has no {missing} method. Add one, or check its spelling."
        )
    try:
        inspect.signature(agent_class).bind()
    except TypeError:
        raise InputError(
            f"{agent_class.__name__} is made without arguments. Give those of `__init__` defaults."
        ) from None
    return agent_class()


def _named_class(module: ModuleType, entrant: Entrant) -> type[Agent]:
    found = getattr(module, str(entrant.class_name), None)
    if found is None:
        choices = ", ".join(agent.__name__ for agent in _agent_classes(module)) or "none"
        raise InputError(
            f"{entrant.module} has no class {entrant.class_name}. Its agents are: {choices}."
        )
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise InputError(
            f"{entrant.class_name} is not an Agent. Write `class {entrant.class_name}(Agent):`."
        )
    return found


def _only_class(module: ModuleType, entrant: Entrant) -> type[Agent]:
    """The file's own agent, or else the one that it imports, leaving out mere base classes."""
    classes = _agent_classes(module)
    own = [c for c in classes if c.__module__ == module.__name__]
    classes = own or [c for c in classes if not inspect.isabstract(c)]
    classes = [c for c in classes if not any(c in other.__mro__[1:] for other in classes)]
    if not classes:
        raise InputError(
            f"{entrant.module} has no Agent class. "
            "Write `class Mine(Agent):` after `from platepatrol import Agent`."
        )
    if len(classes) > 1:
        names = ", ".join(agent.__name__ for agent in classes)
        raise InputError(
            f"{entrant.module} has several agents: {names}. Name one, "
            f"as in {entrant.module}:{classes[0].__name__}."
        )
    return classes[0]


def _agent_classes(module: ModuleType) -> list[type[Agent]]:
    classes = dict.fromkeys(m for m in vars(module).values() if isinstance(m, type))
    return [c for c in classes if issubclass(c, Agent) and c is not Agent]
