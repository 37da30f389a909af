import pytest

from platepatrol.errors import InputError
from platepatrol.files import atomic_path, check_writable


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
