"""Telling this package's own outputs from an agent's files, so that they never change an agent."""

import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from platepatrol.support.files import is_marked

EVALUATION_FILE, RESULTS_FILE = "evaluation.json", "results.jsonl"

_LABEL = r"[\w-]+-[0-9a-f]{8}"
_IN_EVALUATION = re.compile(
    r"evaluation\.json|(results|superseded)\.jsonl|report\.html|grades\.csv"
    rf"|agents/{_LABEL}\.zip|(replays|logs)/{_LABEL}(/\d+\.(npz|log))?"
)
_IN_COLLECTION = re.compile(
    r"(collection|annotations)\.json|labels\.csv|classes\.txt|(labels|samples)/\d{6}\.(txt|json)"
)
_PRINTED = re.compile(rb'\A(\{"(agent|file|counts|track|model)":[^ ]|\Z)')
"""The start of what `--json` prints, or the empty file that the shell makes for it."""
_VIEWS = re.compile(r"frame-\d+\.png|.*-boxes(-\d+)?\.png|.*\.mp4", re.IGNORECASE)
_DATA_SIGNATURES = {
    ".json": rb'\A\{\s*"version":',  # a model
    ".npy": rb"'<f4', 'fortran_order': False, 'shape': \(\d+, \d+\)",  # a disparity
    ".npz": rb"(?s)\APK.{28}header\.npy",  # a model
    ".tflite": rb"TFL3",
}
_TRACK_SIGNATURE = rb"\Aversion = \d+\nname = "
_HEAD_BYTES = 200
_SETTINGS_SUFFIXES = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".txt"}
_MAX_SETTINGS_BYTES = 100_000


class Output(Enum):
    """The kinds of file that Plate Patrol's commands write."""

    RECORD = auto()
    """A replay, a video, a frame or printed JSON: something to look at."""
    DATA = auto()
    """A model, an array, a picture or the like, which an agent may well read."""
    COLLECTION = auto()
    """The folder of a collected dataset."""


def is_evaluation(folder: Path) -> bool:
    return b'"rules_version"' in _head(folder / EVALUATION_FILE)


def is_collection(folder: Path) -> bool:
    return b'"plan"' in _head(folder / "collection.json")


def is_in_evaluation(path: Path) -> bool:
    """Whether a file is an evaluation's, even through a link. Such a file tells the seeds."""
    return any(map(is_evaluation, _roots(path.resolve(), _IN_EVALUATION)))


def output_kind(path: Path) -> Output | None:
    """The kind of output that a file or folder is, or None if no command of ours writes such."""
    if path.is_dir():
        return Output.COLLECTION if is_collection(path) else None
    if (suffix := path.suffix.lower()) == ".py":
        return None
    head = _head(path)
    is_printed = suffix in (".json", ".jsonl") and _PRINTED.search(head)
    if is_printed or _is_replay(path) or (_VIEWS.fullmatch(path.name) and is_marked(path)):
        return Output.RECORD
    is_data = (
        re.search(_DATA_SIGNATURES.get(suffix, _TRACK_SIGNATURE), head)
        or any(map(is_collection, _roots(path, _IN_COLLECTION)))
        or is_marked(path)
    )
    return Output.DATA if is_data else None


class Mentions:
    """The words of an agent's code and settings, which show what it may read."""

    def __init__(self, files: Iterable[Path]) -> None:
        texts = [path.read_text("utf-8", errors="replace") for path in filter(_is_text, files)]
        self._text = "\n".join(texts)
        self._names = set(re.split(r"""["'/\\\n]|[=:] """, self._text))

    def names(self, relative: Path) -> bool:
        return relative.name in self._names

    def hints_at(self, relative: Path) -> bool:
        """Whether they have a file's name, a folder that it is in, or its suffix, as in `*.png`."""
        suffix = relative.suffix
        return not self._names.isdisjoint(relative.parts) or bool(suffix and suffix in self._text)


def _is_text(path: Path) -> bool:
    suffix = path.suffix.lower()
    return path.is_file() and (
        suffix == ".py"
        or (suffix in _SETTINGS_SUFFIXES and path.stat().st_size < _MAX_SETTINGS_BYTES)
    )


def _is_replay(path: Path) -> bool:
    if path.suffix.lower() != ".npz":
        return False
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.namelist() == ["header.npy", "motion.npy"]
    return False


def _roots(path: Path, layout: re.Pattern[str]) -> list[Path]:
    """The folders in whose `layout` the path would have a place."""
    depths = range(1, min(len(path.parts), 4))
    return [path.parents[n - 1] for n in depths if layout.fullmatch("/".join(path.parts[-n:]))]


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b"?"
