"""The real window, on a virtual screen, with real key presses."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest

from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.perception.images import load_image
from tests.helpers import COMMAND, wait_until

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


@pytest.fixture
def screen():
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x764x24"],
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield os.environ | {
            "DISPLAY": f":{server.stdout.readline().strip()}",
            "SDL_VIDEODRIVER": "x11",
        }
        server.terminate()


def test_taking_filing_and_undoing_pictures(screen, tmp_path):
    def xdotool(*words):
        subprocess.run(["xdotool", *words], env=screen, check=True, capture_output=True, timeout=90)

    def originals(count):
        wait_until(lambda: len(list(tmp_path.glob("*/*/*.png"))) == count, 20)
        return sorted(tmp_path.glob("*/*/*.png"), key=lambda path: path.name)

    with SnapshotEnv() as env:
        expected = [env.reset(seed=5), env.reset()]
    command = [*COMMAND, "snapshot", "--out", tmp_path, "--seed", "5"]
    with subprocess.Popen(command, env=screen, stdout=subprocess.PIPE, text=True) as window:
        try:
            xdotool("search", "--sync", "--onlyvisible", "--class", ".")
            xdotool("mousemove", "300", "300", "sleep", "0.5", "key", "space")
            originals(1)
            xdotool("key", "Tab", "n", "space")
            for path, split, (image, info) in zip(
                originals(2), ("train", "test"), expected, strict=True
            ):
                assert path.parent == tmp_path / split / info["label"]
                assert np.array_equal(load_image(path), image)
                assert (
                    len(list(tmp_path.glob(f"stages/*/{split}/{info['label']}/{path.name}"))) == 3
                )

            xdotool(
                "key", "s", "sleep", "0.4", "keydown", "space", "sleep", "0.8", "keyup", "space"
            )
            assert not np.array_equal(load_image(originals(3)[2]), expected[1][0]), (
                "one picture, a step back"
            )
            xdotool("key", "u")
            originals(2)

            xdotool("keydown", "Up", "sleep", "2.5", "keyup", "Up", "key", "space")  # only sky
            time.sleep(0.5)
            xdotool("key", "Escape")
            assert "validation" in window.communicate(timeout=20)[0]
        finally:
            window.kill()
    assert window.returncode == 0
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 2 * 4
