"""Telling this package's own outputs from an agent's files, so that they never change an agent."""

import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from platepatrol.files import is_marked

EVALUATION_FILE, RESULTS_FILE = "evaluation.json", "results.jsonl"

_LABEL = r"[\w-]+-[0-9a-f]{8}"
_IN_EVALUATION = re.compile(
    r"evaluation\.json|(results|superseded)\.jsonl|report\.html|grades\.csv"
    rf"|agents/{_LABEL}\.zip|(replays|logs)/{_LABEL}(/\d+\.(npz|log))?"
)
_IN_COLLECTION = re.compile(
    r"(collection|annotations)\.json|labels\.csv|classes\.txt|(labels|samples)/\d{6}\.(txt|json)"
)
# What `--json` prints, or the empty file that the shell makes for it; and our models.
_JSON = re.compile(rb'\A(\{\s*"(agent|file|counts|version)":|\Z)')
_SIGNATURES = {
    ".json": _JSON,
    ".jsonl": _JSON,
    ".npy": re.compile(rb"'<f4', 'fortran_order': False, 'shape': \(\d+, \d+\)"),  # a disparity
    ".npz": re.compile(rb"(?s)\APK.{28}header\.npy"),  # a replay or a model
    ".tflite": re.compile(rb"TFL3"),
    ".toml": re.compile(rb"\Aversion = \d+\nname = "),  # a track
}
_HEAD_BYTES = 200
_SETTINGS_SUFFIXES = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".txt"}
_MOST_SETTINGS_BYTES = 100_000


def is_evaluation(folder: Path) -> bool:
    return b'"rules_version"' in _head(folder / EVALUATION_FILE)


def is_collection(folder: Path) -> bool:
    return b'"plan"' in _head(folder / "collection.json")


def is_in_evaluation(path: Path) -> bool:
    """Such a file tells the seeds, so no agent gets it, even through a link."""
    return any(map(is_evaluation, _roots(path.resolve(), _IN_EVALUATION)))


def is_output(path: Path) -> bool:
    """Whether a file or a folder is of a kind that one of our commands writes."""
    if path.is_dir():
        return is_collection(path)
    signature = _SIGNATURES.get(path.suffix.lower())
    return (
        bool(signature and signature.search(_head(path)))
        or any(map(is_collection, _roots(path, _IN_COLLECTION)))
        or (path.suffix.lower() != ".py" and is_marked(path))
    )


class Mentions:
    """The names in an agent's code and settings. An output that it names may be its input."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._names: set[str] = set()
        for path in filter(Path.is_file, files):
            suffix = path.suffix.lower()
            is_settings = (
                suffix in _SETTINGS_SUFFIXES and path.stat().st_size < _MOST_SETTINGS_BYTES
            )
            if suffix == ".py" or is_settings:
                text = path.read_text("utf-8", errors="replace")
                self._names.update(re.split(r"""["'/\\\n]""", text))
                self._names.update(re.split(r"[\s=:,/]", text) if is_settings else ())
        starred = (re.sub(r"\{.*?\}|%\d*[sd]", "*", name) for name in self._names)
        self._patterns = {p for p in starred if "*" in p and re.fullmatch(r"[\w*-]*\.\w+", p)}

    def include(self, relative: Path) -> bool:
        """By its name, its suffix alone, a folder that it is in, or a pattern such as `*.png`."""
        return not self._names.isdisjoint({*relative.parts, relative.suffix} - {""}) or any(
            fnmatch(relative.name, pattern) for pattern in self._patterns
        )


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
