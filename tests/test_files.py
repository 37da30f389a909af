import numpy as np
import pytest

from platepatrol.contest.watching import frame_saver
from platepatrol.core.atomic import atomic_path
from platepatrol.core.errors import InputError
from platepatrol.support.files import check_writable


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "work.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("work.txt", "already exists"), (".", "is a folder"), ("work.txt/a", "not a writable folder")],
)
def test_unusable_outputs_are_refused(tmp_path, name, message):
    (tmp_path / "work.txt").touch()
    with pytest.raises(InputError, match=message):
        check_writable(tmp_path / name, overwrite=False)


def test_saving_frames_again_deletes_only_our_own(tmp_path):
    picture = np.zeros((8, 8, 3), np.uint8)
    frame_saver(tmp_path, overwrite=False)(10_000, picture)
    with pytest.raises(InputError, match="already holds frames"):
        frame_saver(tmp_path, overwrite=False)
    (tmp_path / "frame-0007.png").write_text("mine")
    frame_saver(tmp_path, overwrite=True)(0, picture)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["frame-0000.png", "frame-0007.png"]


def test_a_track_is_not_saved_over_its_own_source(cli, tmp_path):
    assert cli("track", "--save", "town.toml").exit_code == 0
    assert (
        "already an input" in cli("track", "town.toml", "--save", "town.toml", "--overwrite").stderr
    )
    assert "already an input" in cli("track", "--save", "a.png", "--out", tmp_path / "a.png").stderr
