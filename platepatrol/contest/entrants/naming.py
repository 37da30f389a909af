"""Working out what an agent's name means, without running any of its code."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from platepatrol.agents.registry import SHIPPED, TRUSTED
from platepatrol.core.errors import InputError
from platepatrol.support.files import readable

ENTRY_POINTS = "platepatrol.agents"
TEAM_FILE = "agent.py"


@dataclass(frozen=True)
class Entrant:
    name: str
    """As on the leaderboard."""
    module: str
    """A module to import, or a file in `folder` if it ends in .py."""
    class_name: str | None = None
    folder: Path | None = None
    """Where its code lies, unless that is installed. It is the agent's working folder too."""
    owns_folder: bool = False
    """Whether everything in the folder belongs to it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", readable(self.name))

    @property
    def source(self) -> str:
        """What tells it from another agent of the same name."""
        path = os.fsencode(Path(self.folder or "", self.module)).decode(errors="backslashreplace")
        return f"{path}:{self.class_name or ''}"

    @property
    def is_file(self) -> bool:
        return self.module.lower().endswith(".py")

    @property
    def is_trusted(self) -> bool:
        """Whether an evaluation may run it in the world's own process."""
        return f"{self.module}:{self.class_name}" in TRUSTED


def resolve(text: str) -> Entrant:
    if text in SHIPPED:
        module, _, name = SHIPPED[text].partition(":")
        return Entrant(text, module, name)
    location, class_name = text, None
    if not os.path.exists(text) and (match := re.fullmatch(r"(.+):(\w+)", text)):  # noqa: PTH110
        location, class_name = match.groups()
    path = Path(os.path.abspath(location))  # noqa: PTH100 - a link keeps its own name
    suffix = f":{class_name}" if class_name else ""
    if path.suffix.lower() == ".py" and path.is_file():
        name = path.parent.name if path.name.lower() == TEAM_FILE else path.stem
        return Entrant(name + suffix, path.name, class_name, path.parent)
    team_file = _team_file(path) if path.is_dir() else None
    if class_name and not team_file and (entrant := _module(text, location, class_name)):
        return entrant
    for point in entry_points(group=ENTRY_POINTS, name=text):
        return Entrant(text, point.module, point.attr)
    if text and path.is_dir():  # with no agent.py it fails as it loads, which costs only this team
        file = team_file or path / TEAM_FILE
        return Entrant(path.name + suffix, file.name, class_name, file.parent, owns_folder=True)
    if path.suffix.lower() == ".py":
        raise InputError(f"There is no file {path}. Check the path.")
    known = ", ".join([*SHIPPED, *sorted(entry_points(group=ENTRY_POINTS).names)])
    raise InputError(
        f"No agent '{text}'. Give a .py file, a folder with {TEAM_FILE}, package.module:Class, "
        f"or one of: {known}."
    )


def resolve_all(texts: Sequence[str], known: Mapping[str, str] | None = None) -> list[Entrant]:
    """Each once, and with the folders in the names of any that would otherwise share one.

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


def _team_file(folder: Path) -> Path | None:
    """In any letter case, and also one folder down, where unpacking a zip tends to leave it."""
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
