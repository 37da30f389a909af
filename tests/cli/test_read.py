import numpy as np
import pytest
from PIL import Image

from platepatrol.perception import images
from tests.helpers import json_lines
from tests.plate_pictures import lettered_plate, plain_plate


def test_a_frame_gives_stall_text_and_confidence(cli, tmp_path, full_env):
    Image.fromarray(full_env.reset(seed=0, options={"start": (0.28, -1.24, 0)})[0]["camera"]).save(
        tmp_path / "a.jpg"
    )
    (row,) = json_lines(cli("read", "a.jpg", "--json").stdout)
    assert row == {
        "file": "a.jpg",
        "plates": [{"text": "SO98", "stall": 2, "confidence": pytest.approx(1, abs=0.05)}],
    }
    assert cli("read", "a.jpg").stdout.startswith("a.jpg: P2 SO98 (")


def test_a_longer_plate_is_read_whole(cli, tmp_path):
    Image.fromarray(lettered_plate("ZT-714")).save(tmp_path / "a.png")
    assert cli("read", "a.png", "--cropped").stdout.startswith("a.png: ZT714 (")


@pytest.mark.parametrize(
    ("words", "reason", "remedy"),
    [((), "no_panel", "add --cropped"), (("--cropped",), "several_lines", "to one line")],
)
def test_no_answer_comes_with_its_reason(cli, tmp_path, words, reason, remedy):
    Image.fromarray(lettered_plate("ZT7\nK14")).save(tmp_path / "a.png")
    result = cli("read", "a.png", *words, "--json")
    assert result.exit_code == 0
    assert json_lines(result.stdout) == [{"file": "a.png", "plates": [], "reason": reason}]
    assert remedy in cli("read", "a.png", *words).stdout


def test_an_image_reads_the_same_however_it_was_saved(cli, tmp_path):
    plate, folder = plain_plate("XR58"), tmp_path / "mes plaques é"
    folder.mkdir()
    grey = np.asarray(plate.convert("L"))
    plate.convert("L").save(folder / "grey.PNG")
    plate.convert("P").save(folder / "palette.gif")
    plate.convert("1").save(folder / "bits.bmp")
    plate.convert("CMYK").save(folder / "cmyk.JPEG")
    Image.fromarray(grey.astype(np.uint16) * 200 + 9000).save(folder / "deep.png")
    Image.fromarray(grey.astype(np.float32) / 255).save(folder / "float.tiff")
    Image.fromarray(np.dstack([0 * grey] * 3 + [255 - grey])).save(folder / "transparent.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    plate.rotate(90, expand=True).save(folder / "sideways.jpg", exif=exif)
    for stray in ("notes.txt", "._grey.png", "Thumbs.db"):
        (folder / stray).write_text("stray")
    result = cli("read", folder, "--cropped", "--json")
    assert result.exit_code == 0
    assert [
        [(p["text"], p["stall"]) for p in row["plates"]] for row in json_lines(result.stdout)
    ] == [[("XR58", None)]] * 8


def test_bad_files_are_named_and_the_rest_are_read(cli, tmp_path, monkeypatch):
    plain_plate("XR58").save(tmp_path / "good.png")
    plain_plate("XR58").resize((2000, 900)).save(tmp_path / "huge.png")
    monkeypatch.setattr(images, "MAX_MEGAPIXELS", 1)
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:400])
    (tmp_path / "empty").mkdir()
    result = cli(
        "read", "missing.png", "cut.png", "huge.png", "empty", "good.png", "--cropped", "--json"
    )
    *bad, good = json_lines(result.stdout)
    assert (result.exit_code, good["plates"][0]["text"]) == (1, "XR58")
    for row, message in zip(
        bad, ("does not exist", "damaged", "megapixels", "no images"), strict=True
    ):
        assert message in row["error"]


@pytest.mark.parametrize("content", [b"", b"not a model" * 9, None])
def test_a_bad_model_is_named(cli, tmp_path, content):
    if content is not None:
        (tmp_path / "m.tflite").write_bytes(content)
    result = cli("read", "a.png", "--model", "m.tflite")
    assert (result.exit_code, "m.tflite" in result.stderr) == (1, True)
