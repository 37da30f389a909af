"""The manual's Python snippets run as they stand, and the site's navigation has every page."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym
import pytest
import yaml
from PIL import Image

from platepatrol.perception.clouds import save_cloud
from tests.helpers import write_agent
from tests.table_scenes import table_scene
from tests.vehicle_pictures import write_patches
from tests.video_files import encode

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SNIPPET = re.compile(r"^ *```py(?:thon)?\b.*\n((?:.*\n)*?) *```", re.MULTILINE)
FROM_EXTRAS = {"dask", "distributed", "keras", "stable_baselines3", "tensorflow", "torch"}


def script_of(text):
    """A page's snippets as one script, with each on the lines that it has in the page.

    Snippets that import from an extra that is not installed are left out, and the missing
    libraries are returned too.
    """
    script, missing = "", set()
    for snippet in SNIPPET.finditer(text):
        code = textwrap.dedent(snippet[1])
        imported = set(re.findall(r"^ *(?:from|import) (\w+)", code, re.MULTILINE))
        if lacking := {name for name in imported & FROM_EXTRAS if not find_spec(name)}:
            missing |= lacking
        else:
            script += "\n" * (text.count("\n", 0, snippet.start(1)) - script.count("\n")) + code
    return script, missing


def run_script(script, folder):
    """In a process of its own, as a reader would, so that no page can lean on another."""
    (folder / "page.py").write_text(script, "utf-8")
    return subprocess.run(
        [sys.executable, "page.py"],
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=200,
    )


def write_samples(folder):
    """The files that the snippets name. Every page gets its own copy of them."""
    with gym.make("platepatrol:PlatePatrol-v0") as env:
        behind_a_car = env.reset(seed=0, options={"start": (0.25, -1.24, 0.1)})[0]["camera"]
    with gym.make("platepatrol:PlatePatrolSnapshot-v0") as env:
        tree = env.reset(seed=0, options={"subject": "Tree"})[0]
    pictures = {
        "frame.png": behind_a_car,
        "frames/frame-0000.png": behind_a_car,
        "picture.png": tree,
        "objects/train/Tree/0.png": tree,
    }
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / name)
    for name in ("drive.mp4", "drive.mov"):
        encode(folder / name, [behind_a_car[::4, ::4].copy()] * 3)
    save_cloud(table_scene(), folder / "table.pcd")
    write_patches(folder / "DATA")
    write_agent(folder / "mine.py")
    return folder


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return write_samples(tmp_path_factory.mktemp("samples"))


@pytest.mark.parametrize(
    "path",
    [path for path in PAGES if SNIPPET.search(path.read_text("utf-8"))],
    ids=lambda path: path.name,
)
def test_a_pages_snippets_run_in_order(path, samples, tmp_path):
    script, missing = script_of(path.read_text("utf-8"))
    outcome = run_script(script, shutil.copytree(samples, tmp_path / "reader"))
    assert outcome.returncode == 0, f"page.py has the line numbers of {path}:\n{outcome.stderr}"
    if missing:
        pytest.skip(f"some snippets need {', '.join(sorted(missing))}")


def test_a_broken_snippet_fails_at_its_line_in_the_page(tmp_path):
    text = (
        "# A\n```python\nzero = 0\n```\n```sh\nls\n```\n1. Then:\n   ```py\n   1 / zero\n   ```\n"
    )
    outcome = run_script(script_of(text)[0], tmp_path)
    assert outcome.returncode == 1
    assert 'page.py", line 10' in outcome.stderr
    assert "ZeroDivisionError" in outcome.stderr


def test_the_sites_navigation_lists_every_page_and_no_other():
    sections = yaml.safe_load((ROOT / "mkdocs.yml").read_text("utf-8"))["nav"]
    listed = {ROOT / name for name in re.findall(r"[\w/-]+\.md", str(sections))}
    assert listed == {*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")}
