"""Recognising ROS code, and finding the catkin packages, launch files and nodes in a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from platepatrol.core.errors import InputError

MANIFEST = "package.xml"
MAX_FILES = 200_000

SIMULATION = re.compile(
    r"gazebo_ros|enph353_(gazebo|utils|npcs)|adeept_awr\w*|(robot|joint)_state_publisher\w*|xacro"
    r"|controller_manager|rviz|rqt\w*|image_view|rosbag|teleop_twist\w*|tf|tf2_ros"
)
"""The packages that run the original's simulation, or only watch it. No node needs them here."""

_ROS_IMPORT = re.compile(rb"^[ \t]*(import|from)[ \t]+([\w.]+[ \t]*,[ \t]*)*rospy\b", re.MULTILINE)
_IMPORT = re.compile(rb"^(?:import|from)[ \t]+([\w.]+)", re.MULTILINE)
_IMPORTS_AGENT = re.compile(
    rb"\bplatepatrol\b.*Agent\b|^from platepatrol\S* import \([^)]*Agent", re.MULTILINE
)
_STARTS_NODE = re.compile(rb"^[^#\n]*\binit_node\s*\(", re.MULTILINE)
_NAME = re.compile(rb"<name>\s*([\w-]+)\s*</name>")
_LEFT_OUT = ("build", "devel", "install", "__pycache__", "__MACOSX", "site-packages")
_LONGEST_SOURCE = 2_000_000


def is_launch_file(path: Path) -> bool:
    """Whether a path has the name of one of roslaunch's files."""
    return path.name.lower().endswith((".launch", ".launch.xml"))


def is_node(path: Path) -> bool:
    """Whether a file is Python that uses rospy, itself or through a neighbour, and is no Agent."""
    return any(map(_ROS_IMPORT.search, _with_neighbours(path))) and not uses_agent(path)


def uses_agent(path: Path) -> bool:
    """Whether a file, or a neighbour that it imports, imports an agent class of this package."""
    return any(map(_IMPORTS_AGENT.search, _with_neighbours(path)))


def _with_neighbours(path: Path) -> list[bytes]:
    source = python_source(path)
    names = (name.decode().replace(".", "/") for name in _IMPORT.findall(source))
    return [source, *(python_source(path.parent / f"{name}.py") for name in names)]


def python_source(path: Path) -> bytes:
    """A file's text if its suffix or its first line says that it is Python, and otherwise none."""
    if path.suffix.lower() not in (".py", "") or not os.path.isfile(path):  # noqa: PTH113
        return b""
    with path.open("rb") as file:
        first = file.readline(200)
        is_python = path.suffix or (first.startswith(b"#!") and b"python" in first)
        return (
            (first + file.read(_LONGEST_SOURCE)).removeprefix(b"\xef\xbb\xbf") if is_python else b""
        )


def holds_ros_code(folder: Path) -> bool:
    """Whether a folder has a catkin package, a launch file or a node anywhere in it."""
    return any(f.name == MANIFEST or is_launch_file(f) or is_node(f) for f in files_in(folder))


def root_of(file: Path) -> Path | None:
    """The catkin package that a file is in; or its workspace's `src`, if it needs another there."""
    package = next((folder for folder in file.parents if (folder / MANIFEST).is_file()), None)
    if package and package.parent.name == "src":
        text = file.read_bytes() + (package / MANIFEST).read_bytes()
        others = (m.parent for m in package.parent.glob(f"*/{MANIFEST}") if m.parent != package)
        names = [name for name in map(_package_name, others) if not SIMULATION.fullmatch(name)]
        if any(re.search(rb"\b%b\b" % re.escape(os.fsencode(name)), text) for name in names):
            return package.parent
    return package


def files_in(folder: Path) -> Iterator[Path]:
    """The files under a folder in a fixed order, without hidden ones and what catkin has built."""
    count = 0
    for top, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n not in _LEFT_OUT)
        if (count := count + len(names) + len(subfolders)) > MAX_FILES:
            raise InputError(f"{folder} holds over {MAX_FILES:,} files. Give the package's folder.")
        yield from (Path(top, name) for name in sorted(names) if name[0] != ".")


class Workspace:
    """A team's folder, with any number of packages in it."""

    def __init__(self, root: Path, target: Path) -> None:
        is_alone = python_source(target) and not root_of(target)  # its folder may be anybody's
        self.root, self.files = root, [target] if is_alone else list(files_in(root))
        folders = [file.parent for file in self.files if file.name == MANIFEST]
        self.packages = {_package_name(folder): folder for folder in folders}
        """Each package's folder, by its name."""
        if not folders:
            self.packages[root.name] = root

    def own(self, paths: list[Path]) -> list[Path]:
        """The paths that are outside any copy of the simulation's packages; or else all of them."""
        copies = {folder for name, folder in self.packages.items() if SIMULATION.fullmatch(name)}
        return [path for path in paths if copies.isdisjoint(path.parents)] or paths

    def launch_files(self) -> list[Path]:
        """The launch files that no other one includes."""
        found = self.own(list(filter(is_launch_file, self.files)))
        texts = (re.sub(rb"(?s)<!--.*?-->", b"", path.read_bytes()) for path in found)
        included = re.findall(rb"""<include[^>]*?([^/"']+\.launch)""", b"".join(texts))
        return [path for path in found if os.fsencode(path.name) not in included] or found

    def nodes(self) -> list[Path]:
        """The Python files that start a node."""
        return self.own([f for f in self.files if _STARTS_NODE.search(python_source(f))])

    def message_files(self) -> dict[str, Path]:
        """The team's own `.msg` and `.srv` files, by names such as `my_package/Plate`."""
        return {
            f"{name}/{path.stem}": path
            for name, folder in self.packages.items()
            for kind in ("msg", "srv")
            for path in sorted(folder.glob(f"{kind}/[!.]*.{kind}"))
        }


def _package_name(folder: Path) -> str:
    match = _NAME.search(re.sub(rb"(?s)<!--.*?-->", b"", (folder / MANIFEST).read_bytes()))
    return match[1].decode() if match else folder.name
