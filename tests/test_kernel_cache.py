"""Compiled kernels, in a copy of the package that is changed as an upgrade would change it."""

import os
import shutil
from pathlib import Path

import pytest

import platepatrol
from tests.helpers import python

PROBE = """
from platepatrol.core.jit import jit_nogil
from platepatrol.middle import DOUBLE

@jit_nogil
def scaled(number):
    return DOUBLE * number
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "platepatrol"
    core = Path(platepatrol.__file__).with_name("core")
    shutil.copytree(core, folder / "core", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "__init__.py").touch()
    (folder / "far.py").write_text("SIZE = 1")
    (folder / "middle.py").write_text("from platepatrol import far\nDOUBLE = 2 * far.SIZE")
    (folder / "probe.py").write_text(PROBE)
    return folder


def call(package, number=1, **environment):
    """The kernel's answer, and how many times it was found on the disk."""
    done = python(
        "from platepatrol.probe import scaled\n"
        f"print(scaled({number}), scaled.stats.cache_hits.total())",
        cwd=package.parent,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": ""} | environment,
    )
    assert not done.stderr
    return done.stdout.strip()


def test_a_constant_two_files_away_renews_the_kernel(package):
    assert [call(package), call(package)] == ["2 0", "2 1"]
    (package / "far.py").write_text("SIZE = 3")
    assert call(package) == "6 0"
    assert len(list(package.rglob("*.kernel"))) == 1


def test_processors_and_signatures_share_no_file_and_a_damaged_one_is_made_again(package):
    call(package)
    (ours,) = package.rglob("*.kernel")
    content = ours.read_bytes()
    assert [call(package, NUMBA_CPU_NAME="generic"), call(package, 1.5)] == ["2 0", "3.0 0"]
    assert (len(list(package.rglob("*.kernel"))), ours.read_bytes()) == (3, content)
    ours.write_bytes(content[:500] + bytes(40) + content[540:])
    assert [call(package), call(package)] == ["2 0", "2 1"]
