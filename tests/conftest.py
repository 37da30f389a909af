import os
import shutil

import pytest
from click.testing import CliRunner

from platepatrol.envs.tasks.plates.task import PlatePatrolEnv
from tests.helpers import Cluster

os.environ["SDL_VIDEODRIVER"] = "dummy"


@pytest.fixture(scope="session")
def env():
    """With a tiny camera of the competition's shape, for tests that do not look."""
    with PlatePatrolEnv(camera_size=(32, 18)) as env:
        yield env


@pytest.fixture(scope="session")
def empty_env():
    with PlatePatrolEnv(camera_size=(32, 18), traffic=False) as env:
        yield env


@pytest.fixture(scope="session")
def full_env():
    with PlatePatrolEnv() as env:
        yield env


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("distributed")
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.stop()


@pytest.fixture(scope="session")
def snapshots(tmp_path_factory):
    """80 collected snapshots: 40 to train on, 20 to test and 20 held out. Not to be changed."""
    from platepatrol.datasets.collecting.running import collect

    folder = tmp_path_factory.mktemp("snapshots")
    collect("objects", 80, folder, seed=7)
    return folder


@pytest.fixture
def page():
    """In a real browser, with no network."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on the path")
    from playwright.sync_api import sync_playwright

    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags).new_page(
            offline=True
        )


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. Not for a user's agent."""
    from platepatrol.cli import main

    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
