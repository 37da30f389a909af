import ast
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# It notes how it is called, and answers a question about its version as that Python would.
FAKE_PYTHON = """#!/bin/sh
case "$2" in *==*) exit {is_other};; *sys*) exit 0;; esac
echo "${{0##*/}} $*" >> calls
"""


def test_every_library_that_the_package_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    requirements = project["dependencies"] + extras["train"] + extras["cluster"]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    imported = set()
    for path in (ROOT / "platepatrol").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    owners = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"platepatrol"}:
        assert declared & {name.lower().replace("_", "-") for name in owners.get(module, [module])}


@pytest.mark.parametrize(
    ("python", "uv_status", "last_call"),
    [
        ("python3.11", 0, "python3.11 -m venv made"),
        ("python3.13", 0, "uv venv --quiet --seed --no-project --python 3.11 made"),
        ("python3.13", 1, "python3.13 -m venv made"),
    ],
)
def test_make_prefers_python_3_11_then_uv_and_only_then_compiles(
    tmp_path, python, uv_status, last_call
):
    programs = {
        python: FAKE_PYTHON.format(is_other=int(python != "python3.11")),
        "uv": f'#!/bin/sh\necho "uv $*" >> calls\nexit {uv_status}\n',
    }
    for name, text in programs.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    for name in ("mktemp", "rm"):
        (tmp_path / name).symlink_to(shutil.which(name))
    done = subprocess.run(
        [ROOT / "scripts" / "make_venv.sh", "made"],
        cwd=tmp_path,
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert (tmp_path / "calls").read_text().splitlines()[-1] == last_call
    assert ("compile PyBullet" in done.stdout) == bool(uv_status)
