"""Importing a user's own Python file, and explaining what goes wrong in it."""

import sys
import traceback
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from platepatrol.core.errors import InputError

_LONGEST_MESSAGE = 8000
_PACKAGE = str(Path(__file__).parents[1])
_MACHINERY = (_PACKAGE, contextmanager.__code__.co_filename, "<frozen importlib", "<string>")


def import_file(path: Path) -> ModuleType:
    """Import a Python file as a module, with its folder first on the import path."""
    path = path.absolute()
    if not path.is_file():
        raise InputError(f"There is no {path.name} in {path.parent}. Check the name.")
    sys.path.insert(0, str(path.parent))
    # Under its own name if that is free, so that a neighbour which imports it gets the same module.
    is_free = path.stem.isidentifier() and path.stem not in {*sys.modules, *sys.stdlib_module_names}
    name = path.stem if is_free else "platepatrol_user_file"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return module


def explain(error: BaseException) -> str:
    """Describe an error: a known mistake in a line, else the traceback from the user's code on."""
    report = traceback.TracebackException.from_exception(error)
    is_own = [
        not f.filename.startswith(_MACHINERY) and f.name != "import_module" for f in report.stack
    ]
    own = [frame for frame, keep in zip(report.stack, is_own, strict=True) if keep]
    if isinstance(error, InputError):
        message = f"{error} ({own[-1].filename}, line {own[-1].lineno})" if own else str(error)
    else:
        if own or isinstance(error, SyntaxError | ImportError):
            first = is_own.index(True) if own else len(is_own)
            onward = [f for f in report.stack[first:] if not f.filename.startswith("<frozen")]
            report.stack = traceback.StackSummary.from_list(onward)
        message = "".join(report.format()).rstrip()
    message = message.encode(errors="replace").decode()
    half = _LONGEST_MESSAGE // 2
    return message if len(message) <= 2 * half else f"{message[:half]}\n...\n{message[-half:]}"
