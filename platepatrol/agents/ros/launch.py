"""What to start for a node's file, a launch file or a package's folder: nodes, and parameters."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import yaml

from platepatrol.agents.ros import names
from platepatrol.agents.ros.packages import SIMULATION, Workspace, is_launch_file, python_source
from platepatrol.core.errors import InputError

MAX_NODES = 32
MAX_INCLUDES = 200
USE_REAL_ROS = "run it under real ROS, with `platepatrol ros`"

_SUBSTITUTION = re.compile(r"\$\(\s*(\w+)([^()]*)\)")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class NodeSpec:
    """How to start one node."""

    script: Path
    name: str = ""
    """Its full name, if a launch file gives one in place of that in `init_node`."""
    arguments: tuple[str, ...] = ()
    remaps: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    is_required: bool = False
    """Whether its end ends all the others."""
    respawn_delay: float | None = None
    """Seconds after its end at which it starts again, if it does."""


@dataclass(frozen=True)
class _Scope:
    """What a tag of a launch file inherits from those round it and before it."""

    file: Path
    given: dict[str, str] = field(default_factory=dict)
    """The arguments that the including file passes in."""
    args: dict[str, str] = field(default_factory=dict)
    namespace: str = "/"
    remaps: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    private: dict[str, Any] = field(default_factory=dict)
    """The parameters named like ~gain, which each later node gets."""

    def inside(self, namespace: str) -> "_Scope":
        copies = {name: dict(getattr(self, name)) for name in ("remaps", "environment", "private")}
        return replace(self, namespace=names.joined(self.namespace, namespace), **copies)  # type: ignore[arg-type]


class _OutsidePackageError(InputError):
    """A tag needs one of the original simulation's packages, and so is left out."""


class Launch:
    """The nodes and the parameters that a target in a workspace comes to."""

    def __init__(self, workspace: Workspace, target: Path) -> None:
        self.workspace, self._includes = workspace, 0
        self.nodes: list[NodeSpec] = []
        self.parameters = names.Parameters()
        self.left_out: list[str] = []
        """The packages that it asks for whose work the simulator does itself."""
        target = self._only_choice() if target.is_dir() else target
        if not is_launch_file(target):
            self.nodes.append(NodeSpec(target))
            return
        self._include(_Scope(target))
        if not 0 < len(self.nodes) <= MAX_NODES:
            raise InputError(
                f"{target.name} starts {len(self.nodes)} of the team's nodes. "
                f"Give a launch file that starts 1 to {MAX_NODES}."
            )

    def _only_choice(self) -> Path:
        root, launch_files = self.workspace.root, self.workspace.launch_files()
        choices = launch_files or self.workspace.nodes()
        if len(choices) == 1:
            return choices[0]
        if not choices:
            raise InputError(
                f"{root.name} has no launch file, and no Python file that calls rospy.init_node. "
                f"If its nodes are in another language, {USE_REAL_ROS}."
            )
        paths = [path.relative_to(root) for path in choices]
        problem, remedy = "several launch files", "keep only one"
        if not launch_files:
            problem, remedy = "several nodes and no launch file", "add a launch file"
        raise InputError(
            f"{root.name} has {problem}: {', '.join(map(str, paths))}. "
            f"Give the one to run, as in {root.name / paths[0]}, or {remedy}."
        )

    def _include(self, scope: _Scope) -> None:
        self._includes += 1
        if self._includes > MAX_INCLUDES:
            raise InputError(f"{scope.file.name} includes itself. Take that <include> out.")
        try:
            root = ElementTree.fromstring(scope.file.read_bytes().lstrip())
        except ElementTree.ParseError as error:
            raise InputError(f"{scope.file.name} is not valid XML: {error}. Mend it.") from None
        self._read_children(root, scope)

    def _read_children(self, parent: Element, scope: _Scope) -> None:
        for element in parent:
            try:
                if self._applies(element, scope):
                    self._read(element, scope)
            except _OutsidePackageError as error:
                self.left_out.append(str(error))
            except KeyError as error:
                raise InputError(
                    f"{scope.file.name}: a <{element.tag}> has no {error}. Add it."
                ) from None
            except InputError:
                raise
            except FileNotFoundError as error:
                raise InputError(
                    f"{scope.file.name} needs {error.filename}, which is not there. "
                    "Write its path from the package's, as in $(find my_package)/config/gains.yaml."
                ) from None
            except (ValueError, OSError, yaml.YAMLError) as error:
                reason = " ".join(str(error).split())
                raise InputError(f"{scope.file.name}: mend a <{element.tag}>: {reason}") from None

    def _applies(self, element: Element, scope: _Scope) -> bool:
        wanted, unwanted = element.get("if", "1"), element.get("unless", "0")
        return _truth(self._expand(wanted, scope)) and not _truth(self._expand(unwanted, scope))

    def _read(self, element: Element, scope: _Scope) -> None:
        tag = {key: self._expand(value, scope) for key, value in element.items()}
        match element.tag:
            case "arg":
                value = tag.get("value", scope.given.get(tag["name"], tag.get("default")))
                if value is not None:
                    scope.args[tag["name"]] = value
            case "remap":
                scope.remaps[tag["from"]] = tag["to"]
            case "env":
                scope.environment[tag["name"]] = tag["value"]
            case "param" if "command" not in tag:  # which only ever makes a robot's description
                text = (
                    (scope.file.parent / tag["textfile"]).read_text() if "textfile" in tag else ""
                )
                value = text or _typed(tag["value"], tag.get("type", "auto"))
                self._set(tag["name"], value, scope)
            case "rosparam" if tag.get("command", "load") == "load":
                text = element.text or ""
                if "file" in tag:
                    text = (scope.file.parent / tag["file"]).read_text("utf-8-sig")
                text = self._expand(text, scope) if _truth(tag.get("subst_value", "0")) else text
                name = "/".join(filter(None, [tag.get("ns"), tag.get("param")]))
                self._set(name, yaml.safe_load(text), scope)
            case "group":
                self._read_children(element, scope.inside(tag.get("ns", "")))
            case "include":
                self._read_include(element, tag, scope.inside(tag.get("ns", "")))
            case "node":
                self._read_node(element, tag, scope.inside(tag.get("ns", "")))

    def _read_include(self, element: Element, tag: dict[str, str], scope: _Scope) -> None:
        passing = replace(scope, given={}, args=dict(scope.args))
        self._read_children(element, passing)
        named = {child.get("name") for child in element}
        passes_all = _truth(tag.get("pass_all_args", "0"))
        given = {name: value for name, value in passing.args.items() if passes_all or name in named}
        self._include(replace(scope, file=scope.file.parent / tag["file"], given=given, args={}))

    def _read_node(self, element: Element, tag: dict[str, str], scope: _Scope) -> None:
        script = self._script(tag["pkg"], tag["type"], scope)
        own = scope.inside(tag["name"])
        self._read_children(element, own)
        for name, value in own.private.items():
            self._set(name, value, own)
        respawns = _truth(tag.get("respawn", "0"))
        self.nodes.append(
            NodeSpec(
                script,
                own.namespace,
                tuple(shlex.split(tag.get("args", ""))),
                own.remaps,
                own.environment,
                _truth(tag.get("required", "0")),
                float(tag.get("respawn_delay", 0)) if respawns else None,
            )
        )

    def _script(self, package: str, name: str, scope: _Scope) -> Path:
        """A node's file. It is looked for in every package, since teams rename theirs."""
        folder = self.workspace.packages.get(package)
        if not folder and SIMULATION.fullmatch(package):
            raise _OutsidePackageError(package)
        found = [path for path in self.workspace.files if path.name == Path(name).name]
        # Of two with one name, roslaunch takes that which can be executed.
        found.sort(key=lambda path: (folder not in path.parents, not os.access(path, os.X_OK)))
        if found and python_source(found[0]):
            return found[0]
        raise InputError(
            f"{scope.file.name} starts {name} from {package}, but {self.workspace.root.name} has "
            "no such Python file. If another package has it, put both in one folder and give that. "
            f"If it is not Python, {USE_REAL_ROS}."
        )

    def _set(self, name: str, value: Any, scope: _Scope) -> None:
        if name.startswith("~"):
            scope.private[name[1:]] = value
        elif value is not None:
            for leaf in names.leaves(names.joined(scope.namespace, name), value):
                self.parameters.set(*leaf)

    def _expand(self, text: str, scope: _Scope) -> str:
        if text.lstrip().startswith("$(eval"):
            raise InputError(f"{scope.file.name} uses $(eval). Write its value, or {USE_REAL_ROS}.")
        return _SUBSTITUTION.sub(lambda m: self._substitute(m[1], m[2].split(), scope), text)

    def _substitute(self, command: str, words: list[str], scope: _Scope) -> str:
        match command, *words:
            case "arg", name if name in scope.args:
                return scope.args[name]
            case "arg", name:
                raise InputError(f'{scope.file.name} needs <arg name="{name}" default="..."/>.')
            case "find", name if name in self.workspace.packages:
                return str(self.workspace.packages[name])
            case "find", name if SIMULATION.fullmatch(name):
                raise _OutsidePackageError(name)
            case "find", _ if len(self.workspace.packages) == 1:
                return str(*self.workspace.packages.values())
            case "env" | "optenv", name, *default if command == "optenv" or name in os.environ:
                return os.environ.get(name, " ".join(default))
            case "anon", name:
                return f"{name}_anonymous"
            case ("dirname",):
                return str(scope.file.parent)
        raise ValueError(f"$({' '.join([command, *words])}) has no value here.")


def _truth(text: str) -> bool:
    if (word := text.strip().lower()) not in _TRUTHS:
        raise ValueError(f"{text!r} is neither true nor false.")
    return _TRUTHS[word]


def _typed(text: str, kind: str) -> Any:
    """A <param>'s value. Without a type, it is a number or a truth if it looks like one."""
    if kind == "auto":
        with suppress(ValueError):
            return float(text) if "." in text else int(text)
        return _truth(text) if text.strip().lower() in ("true", "false") else text
    parsers: dict[str, Any] = {"int": int, "double": float, "yaml": yaml.safe_load}
    return _truth(text) if kind.startswith("bool") else parsers.get(kind, str)(text)
