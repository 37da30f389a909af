"""Finding an agent's files, and fingerprinting and packing them as they are now.

An evaluation runs the packed copy, so that a later edit cannot leak into it.
"""

import ast
import glob
import hashlib
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from platepatrol.contest.entrants.loading import Entrant
from platepatrol.contest.entrants.outputs import (
    Mentions,
    Output,
    is_collection,
    is_evaluation,
    is_in_evaluation,
    output_kind,
)
from platepatrol.core.atomic import atomic_path
from platepatrol.core.errors import InputError
from platepatrol.support.parallel import FileArgument

MAX_BYTES = 2_000_000_000

_Entry = tuple[zipfile.ZipInfo, bytes]

MAX_FILES = 20_000
DATA_SUFFIXES = {
    *(".npy", ".npz", ".pt", ".pth", ".ckpt", ".safetensors", ".tflite", ".onnx", ".h5", ".keras"),
    *(".pkl", ".pickle", ".joblib", ".zip", ".bin", ".json", ".yaml", ".yml", ".toml"),
}
"""Files of these kinds beside an agent's file count as its own, even if it does not name them."""

_ENVIRONMENT_FOLDERS = ("bin", "lib", "lib64", "include", "share")


@dataclass(frozen=True)
class Submission:
    """An entrant as it stood when an evaluation took its files."""

    entrant: Entrant
    fingerprint: str
    """A hash of the agent's code and weights."""
    refusal: str | None = None
    """Why its files could not be taken, if so. Each of its episodes fails with this message."""

    @property
    def label(self) -> str:
        """A name for its files that is unique, and valid on any file system."""
        readable = re.sub(r"[^\w-]+", "_", self.entrant.name).strip("_-")[:40]
        identity = f"{self.entrant.name}\0{self.fingerprint}".encode(errors="replace")
        return f"{readable or 'agent'}-{hashlib.sha256(identity).hexdigest()[:8]}"

    def archive_in(self, folder: Path) -> FileArgument | None:
        """Its zip in a folder; None for an installed agent, which runs where it is."""
        is_copied = self.entrant.folder and not self.refusal
        return FileArgument(folder / f"{self.label}.zip") if is_copied else None


def fingerprint_of(entrant: Entrant) -> str:
    """The hash of an agent's code and weights as they are now."""
    return _read(entrant)[0].fingerprint


def pack(entrant: Entrant, archives: Path) -> Submission:
    """Take an agent's fingerprint, and keep the very files that gave it in a zip in `archives`."""
    submission, entries = _read(entrant)
    if (archive := submission.archive_in(archives)) and not _holds(archive.path, entries):
        with atomic_path(archive.path) as scratch, zipfile.ZipFile(scratch, "w") as file:
            for entry, content in entries:
                file.writestr(entry, content)
    return submission


def _read(entrant: Entrant) -> tuple[Submission, list[_Entry]]:
    digest, entries = hashlib.sha256(repr((entrant.module, entrant.class_name)).encode()), []
    try:
        files, uncounted = agent_files(entrant)
        if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
            raise InputError(
                f"Its files come to over {MAX_BYTES / 1e9:g} GB. "
                "Keep only its code and weights with it."
            )
        for name, path in files.items():
            stored_name = name.encode(errors="replace").decode()
            entry = zipfile.ZipInfo.from_file(path, stored_name, strict_timestamps=False)
            content = b"" if entry.is_dir() else path.read_bytes()
            entries.append((entry, content))
            # A folder may have been made only for our outputs.
            if not entry.is_dir() and name not in uncounted:
                digest.update(repr((name, len(content))).encode())
                digest.update(content)
    except (InputError, OSError) as error:
        return Submission(entrant, "none", refusal=str(error)), []
    return Submission(entrant, digest.hexdigest()[:16]), entries


def _holds(archive: Path, entries: list[_Entry]) -> bool:
    """Whether a zip has just these files. Its name vouches only for what is fingerprinted."""
    try:
        with zipfile.ZipFile(archive) as file:
            held = [(e.filename, e.external_attr, e.CRC) for e in file.infolist()]
    except (FileNotFoundError, zipfile.BadZipFile):
        return False
    return held == [(e.filename, e.external_attr, zlib.crc32(data)) for e, data in entries]


class AgentFiles(NamedTuple):
    """The files that make up an agent, which are copied to where it runs."""

    files: dict[str, Path]
    """Each file, by its path from the agent's folder or from where its package is installed."""
    uncounted: set[str]
    """The files that seem to be our own outputs. They are copied, but not fingerprinted."""


def agent_files(entrant: Entrant) -> AgentFiles:
    """Find an agent's files: its package, its folder, or what its one file imports and names."""
    if entrant.folder is None:
        return _installed_files(entrant.module.partition(".")[0])
    folder, module = entrant.folder, entrant.module
    if entrant.owns_folder:
        return _without_outputs(_files_under(folder), folder)
    first = [folder / module] if entrant.is_file else _module_files(folder, module)
    files = _reachable(first, folder)
    return _without_outputs(files | _data_beside(folder, files), folder)


def _installed_files(package: str) -> AgentFiles:
    spec, found = find_spec(package), AgentFiles({}, set())
    if spec and spec.submodule_search_locations:
        for folder in map(Path, spec.submodule_search_locations):
            files, uncounted = _without_outputs(_files_under(folder), folder.parent)
            found = AgentFiles(found.files | files, found.uncounted | uncounted)
    elif spec and spec.origin and (file := Path(spec.origin)).is_file():
        found = _without_outputs(_reachable([file], file.parent), file.parent)
    return found


def _without_outputs(paths: Iterable[Path], root: Path) -> AgentFiles:
    """Leave out Plate Patrol's own outputs, unless the agent's code or settings point to them."""
    kinds = {path: output_kind(path) for path in paths if not is_in_evaluation(path)}
    mentions = Mentions(path for path, kind in kinds.items() if kind is None)
    files, uncounted = set(), set()
    for path, kind in kinds.items():
        relative = path.relative_to(root)
        may_be_read = kind is None or mentions.hints_at(relative)
        if may_be_read or kind is Output.DATA:
            files.add(path)
        if may_be_read and kind is Output.COLLECTION:
            files.update(filterfalse(is_in_evaluation, _files_under(path)))
        if not (mentions.names(relative) if kind is Output.RECORD else may_be_read):
            uncounted.add(relative.as_posix())
    return AgentFiles({p.relative_to(root).as_posix(): p for p in sorted(files)}, uncounted)


def _reachable(first: list[Path], folder: Path) -> set[Path]:
    """Those files, the neighbours that they import, and whatever beside them their text names."""
    found: set[Path] = set()
    waiting = list(first)
    while waiting:
        path = waiting.pop()
        if path in found:
            continue
        found.add(path)
        if path.suffix.lower() == ".py" or (path in first and path.is_file()):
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
    """The weights and settings in a folder, less any named after somebody else's script there."""
    files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    others = {path.stem for path in files if path.suffix == ".py" and path not in own}
    return {p for p in files if p.suffix.lower() in DATA_SUFFIXES and p.stem not in others}


def _files_under(folder: Path) -> Iterator[Path]:
    """A folder's files and subfolders, as an agent may count on an empty one.

    Hidden files, caches, virtual environments, evaluations and the insides of collections are left
    out.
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
