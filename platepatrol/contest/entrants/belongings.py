"""Which files make up an agent: those that are fingerprinted, and copied to where it runs."""

import ast
import glob
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from platepatrol.contest.entrants.naming import Entrant
from platepatrol.contest.entrants.outputs import (
    Mentions,
    Output,
    is_collection,
    is_evaluation,
    is_in_evaluation,
    output_kind,
)
from platepatrol.core.errors import InputError

MAX_FILES = 20_000
DATA_SUFFIXES = {
    *(".npy", ".npz", ".pt", ".pth", ".ckpt", ".safetensors", ".tflite", ".onnx", ".h5", ".keras"),
    *(".pkl", ".pickle", ".joblib", ".zip", ".bin", ".json", ".yaml", ".yml", ".toml"),
}
"""Beside an agent's file, these count as its own even if its code does not name them."""

_ENVIRONMENT_FOLDERS = ("bin", "lib", "lib64", "include", "share")


class Belongings(NamedTuple):
    files: dict[str, Path]
    """By their paths from the agent's folder, or from where its package is installed."""
    uncounted: set[str]
    """Those that seem to be our own outputs. They are copied in case, but not fingerprinted."""


def belongings(entrant: Entrant) -> Belongings:
    if entrant.folder is None:
        return _installed_files(entrant.module.partition(".")[0])
    folder, module = entrant.folder, entrant.module
    if entrant.owns_folder:
        return _sifted(_files_under(folder), folder)
    first = [folder / module] if entrant.is_file else _module_files(folder, module)
    files = _reachable(first, folder)
    return _sifted(files | _data_beside(folder, files), folder)


def _installed_files(package: str) -> Belongings:
    spec, found = find_spec(package), Belongings({}, set())
    if spec and spec.submodule_search_locations:
        for folder in map(Path, spec.submodule_search_locations):
            files, uncounted = _sifted(_files_under(folder), folder.parent)
            found = Belongings(found.files | files, found.uncounted | uncounted)
    elif spec and spec.origin and (file := Path(spec.origin)).is_file():
        found = _sifted(_reachable([file], file.parent), file.parent)
    return found


def _sifted(paths: Iterable[Path], root: Path) -> Belongings:
    """One of our outputs is the agent's only as far as its code and settings point to it."""
    kinds = {path: output_kind(path) for path in paths if not is_in_evaluation(path)}
    mentions = Mentions(path for path, kind in kinds.items() if kind is None)
    files, uncounted = set(), set()
    for path, kind in kinds.items():
        relative = path.relative_to(root)
        may_be_read = kind is None or mentions.hint_at(relative)
        if may_be_read or kind is Output.DATA:
            files.add(path)
        if may_be_read and kind is Output.COLLECTION:
            files.update(filterfalse(is_in_evaluation, _files_under(path)))
        if not (mentions.name(relative) if kind is Output.RECORD else may_be_read):
            uncounted.add(relative.as_posix())
    return Belongings({p.relative_to(root).as_posix(): p for p in sorted(files)}, uncounted)


def _reachable(first: list[Path], folder: Path) -> set[Path]:
    """Those files, the neighbours that they import, and whatever beside them their text names."""
    found: set[Path] = set()
    waiting = list(first)
    while waiting:
        path = waiting.pop()
        if path in found:
            continue
        found.add(path)
        if path.suffix.lower() == ".py":
            for name in _names_in(path):
                waiting += _module_files(folder, name) + _named_files(folder, name)
    return found


def _names_in(source: Path) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.read_bytes())
    except (SyntaxError, ValueError):  # it fails as it loads, with the line and the reason
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.JoinedStr):  # such as f"gains_{n}.txt"
            pieces = (
                glob.escape(str(v.value)) if isinstance(v, ast.Constant) else "*"
                for v in node.values
            )
            if re.fullmatch(r"\w[\w*/-]*\.\w+", pattern := "".join(pieces)):
                yield from glob.glob(pattern, root_dir=source.parent)  # noqa: PTH207


def _module_files(folder: Path, module: str) -> list[Path]:
    package = module.partition(".")[0]
    if not package.isidentifier() or package == "platepatrol":
        return []
    return _named_files(folder, f"{package}.py") or _named_files(folder, package)


def _named_files(folder: Path, name: str) -> list[Path]:
    relative = Path(name.lstrip("/"))
    if not relative.parts or ".." in relative.parts:
        return []
    path = folder / relative
    # os.path answers False for any text that is no path at all, where pathlib may raise.
    if os.path.isdir(path):  # noqa: PTH112
        return [path, *_files_under(path)]
    return [path] if os.path.isfile(path) else []  # noqa: PTH113


def _data_beside(folder: Path, own: set[Path]) -> set[Path]:
    """Less any that is named after somebody else's script in the same folder."""
    files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    others = {path.stem for path in files if path.suffix == ".py" and path not in own}
    return {p for p in files if p.suffix.lower() in DATA_SUFFIXES and p.stem not in others}


def _files_under(folder: Path) -> Iterator[Path]:
    """With the folders, since an agent may count on an empty one. A collection is only its folder.

    What is hidden, caches, virtual environments and evaluations are left out.
    """
    count = 0
    for top, subfolders, names in os.walk(folder, followlinks=True):
        parent = Path(top)
        is_environment = "pyvenv.cfg" in names or "conda-meta" in subfolders
        if parent != folder:
            is_left_out = is_environment or is_evaluation(parent) or is_in_evaluation(parent)
            if not is_left_out:
                yield parent
            if is_left_out or is_collection(parent):
                subfolders.clear()
                continue
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith((".", "__pycache__", "__MACOSX"))
            and not (is_environment and name in _ENVIRONMENT_FOLDERS)
        ]
        count += len(names) + len(subfolders)
        if count > MAX_FILES:
            raise InputError(
                f"{folder} holds over {MAX_FILES:,} files. "
                "Keep only the agent's code and weights in it."
            )
        paths = (parent / name for name in names if not name.startswith("."))
        yield from (path for path in paths if path.is_file())
