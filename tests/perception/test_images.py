import io
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pytest
from PIL import Image, features

from platepatrol.core.errors import InputError
from platepatrol.datasets.training import Scores, files_of_split, plot_confusion
from platepatrol.perception.images import images_in, load_image, png_bytes
from platepatrol.perception.stereo import find_disparity
from platepatrol.support.files import is_marked

WALL = cv2.GaussianBlur(np.random.default_rng(0).random((120, 212, 3)), (0, 0), 1.5)
WALL = (WALL - WALL.min()) / np.ptp(WALL)
PICTURE = np.random.default_rng(1).integers(256, size=(32, 48, 3), dtype=np.uint8)
GREY = PICTURE[..., :1]


def error_of(path, expected):
    loaded = load_image(path)
    assert loaded.shape[:2] == expected.shape[:2]
    return np.abs(loaded.astype(int) - expected).max()


def saved(image, kind, **options):
    file = io.BytesIO()
    Image.fromarray(image).save(file, kind, **options)
    return file.getvalue()


def tiff(samples, *, planar=False, order="<", differenced=False, tags=None):
    """Of any type and number of channels, with a deflated strip for each plane."""
    height, width, count = samples.shape
    data = np.diff(samples, axis=1, prepend=samples.dtype.type(0)) if differenced else samples
    data = data.astype(samples.dtype.newbyteorder(order))
    strips = [zlib.compress(p.tobytes()) for p in (np.moveaxis(data, 2, 0) if planar else [data])]
    lengths = [len(strip) for strip in strips]
    fields = {
        256: [width],
        257: [height],
        258: [8 * samples.itemsize] * count,
        259: [8],
        262: [1 if count < 3 else 2],
        273: 8 + np.cumsum([0, *lengths[:-1]]),
        277: [count],
        279: lengths,
        284: [1 + planar],
        317: [1 + differenced],
        339: [" uif".index(samples.dtype.kind)] * count,
    }
    fields |= ({338: [2]} if count in (2, 4) else {}) | (tags or {})
    body, entries = b"".join(strips), b""
    for tag, values in sorted(fields.items()):
        value = values[0] if len(values) == 1 else 8 + len(body)
        entries += struct.pack(f"{order}HHII", tag, 4, len(values), value)
        body += struct.pack(f"{order}{len(values)}I", *values)
    head = struct.pack(f"{order}2sHI", b"II" if order == "<" else b"MM", 42, 8 + len(body))
    return head + body + struct.pack(f"{order}H", len(fields)) + entries + bytes(4)


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
@pytest.mark.parametrize("picture", [PICTURE, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize(
    ("black", "white"), [(0, 255), (0, 1023), (0, 4095), (0, 16383), (0, 65535), (30000, 30600)]
)
def test_any_depth_keeps_its_contrast(tmp_path, suffix, picture, black, white):
    samples = np.rint(black + picture / 255 * (white - black)).astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), samples[..., ::-1])
    assert error_of(tmp_path / f"a.{suffix}", picture) == 0


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        ("f2", 0, 1),
        ("f4", 0, 1),
        ("f4", -1, 1),
        ("f4", 0, 1e-9),
        ("f4", 290, 300),
        ("f8", 1e9, 1e9 + 1),
        ("i1", -128, 127),
        ("i2", -1000, 3000),
        ("i4", -(2**31), 2**31 - 1),
        ("u2", 0, 4095),
        ("u4", 0, 2**32 - 1),
    ],
)
@pytest.mark.parametrize("picture", [PICTURE, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("layout", [{}, {"planar": True}, {"order": ">"}], ids=str)
def test_a_tiff_of_any_type_and_range_keeps_its_contrast(
    tmp_path, dtype, black, white, picture, layout
):
    samples = (black + picture / 255 * (white - black)).astype(dtype)
    (tmp_path / "a").write_bytes(tiff(samples, **layout))
    assert error_of(tmp_path / "a", picture) <= 1


@pytest.mark.parametrize("picture", [PICTURE, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("opaque", [1023, 65535])
@pytest.mark.parametrize("kind", ["png", "tiff", "differenced tiff"])
def test_deep_transparency_is_white_and_does_not_set_the_scale(tmp_path, picture, opaque, kind):
    samples = np.dstack([np.rint(picture / 255 * 1023), np.full((32, 48), opaque)]).astype("u2")
    samples[:5] = 65535
    samples[:5, :, -1] = 0
    if kind == "png":
        colour = np.broadcast_to(samples[..., -2::-1], (32, 48, 3))
        cv2.imencode(".png", np.dstack([colour, samples[..., -1]]))[1].tofile(tmp_path / "a")
    else:
        (tmp_path / "a").write_bytes(tiff(samples, differenced=kind != "tiff"))
    assert error_of(tmp_path / "a", np.vstack([np.full_like(picture[:5], 255), picture[5:]])) == 0


def test_gaps_and_hot_pixels_do_not_set_the_scale(tmp_path):
    samples, expected = (300 + WALL).astype(np.float32), WALL * 255
    samples[0, :5, 0] = np.nan, -np.inf, np.inf, 0, 1e6
    samples[-20:] = np.finfo(np.float32).min
    (tmp_path / "a").write_bytes(tiff(samples))
    loaded = load_image(tmp_path / "a")
    assert loaded[0, :5, 0].tolist() == [0, 0, 255, 0, 255]
    assert not loaded[-20:].any()
    assert loaded[1:-20].std() >= expected[1:-20].std()
    assert np.corrcoef(loaded[1:-20].ravel(), expected[1:-20].ravel())[0, 1] > 0.99


@pytest.mark.parametrize(("value", "level"), [(np.nan, 0), (0, 0), (0.2, 51), (1, 255), (-3, 0)])
def test_a_flat_image_stays_flat(tmp_path, value, level):
    (tmp_path / "a").write_bytes(tiff(np.full((4, 4, 1), value, np.float32)))
    assert (load_image(tmp_path / "a") == level).all()


def test_a_dull_8_bit_picture_is_unchanged_however_it_is_saved(tmp_path):
    dull = PICTURE // 8 + 100
    for content in saved(dull, "PNG"), tiff(dull * np.uint16(257)), tiff(dull / np.float32(255)):
        (tmp_path / "a").write_bytes(content)
        assert error_of(tmp_path / "a", dull) == 0


def test_white_is_zero_and_premultiplied_alpha_are_heeded(tmp_path):
    (tmp_path / "a").write_bytes(tiff(~(GREY * np.uint16(257)), tags={262: [0]}))
    assert error_of(tmp_path / "a", GREY) == 0
    alpha = np.where(np.arange(48) < 24, 1, 0.5)[:, None] * np.ones((32, 48, 1))
    samples = np.dstack([PICTURE / 255 * alpha, alpha]).astype(np.float32)
    (tmp_path / "a").write_bytes(tiff(samples, tags={338: [1]}))
    assert error_of(tmp_path / "a", PICTURE * alpha + 255 * (1 - alpha)) <= 2


@pytest.mark.parametrize(("black", "white"), [(0, 1023), (0, 1040), (40000, 40300)])
def test_the_views_of_a_deep_pair_match_though_each_is_scaled_alone(tmp_path, black, white):
    wall = WALL * 0.95
    wall[50:60, :4] = 1  # a lamp that only the left camera sees
    for name, view in ("l.png", wall[:, :200]), ("r.png", wall[:, 12:]):
        cv2.imwrite(str(tmp_path / name), (black + view * (white - black)).astype(np.uint16))
    disparity = find_disparity(load_image(tmp_path / "l.png"), load_image(tmp_path / "r.png"), 32)
    assert (np.abs(disparity[:, 20:] - 12) <= 1).mean() > 0.97


UPRIGHT = {
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.swapaxes(0, 1),
    6: lambda p: np.rot90(p, -1),
    7: lambda p: np.rot90(p, 2).swapaxes(0, 1),
    8: np.rot90,
    9: lambda p: p,
}


@pytest.mark.parametrize("orientation", UPRIGHT)
def test_every_orientation_comes_upright(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    deep = GREY * np.uint16(257)
    for content, picture in (
        (saved(PICTURE, "PNG", exif=exif), PICTURE),
        (saved(PICTURE, "WEBP", exif=exif, lossless=True), PICTURE),
        (saved(PICTURE, "TIFF", exif=exif), PICTURE),
        (tiff(PICTURE, tags={274: [orientation], 40965: [1], 34853: [2**31]}), PICTURE),
        (saved(deep[..., 0], "PNG", exif=exif), GREY),
        (tiff(deep, tags={274: [orientation]}), GREY),
    ):
        (tmp_path / "a").write_bytes(content)
        assert error_of(tmp_path / "a", UPRIGHT[orientation](picture)) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_an_image_opens_upright_whatever_else_its_exif_holds(tmp_path, kind):
    random = np.random.default_rng(0)
    choices = (
        [256, 271, 282, 296, 700, 34665, 34853, 40965],
        range(14),
        [0, 1, 2, 2**31],
        [0, 8, 49],
    )
    # Pillow cannot open a JPEG whose resolution is one letter.
    cases = [[(282, 2, 1, 49), (296, 3, 1, 2)]]
    cases += [[tuple(map(random.choice, choices)) for _ in range(5)] for _ in range(100)]
    for odd in cases:
        entries = [struct.pack("<HHII", *entry) for entry in sorted([(274, 3, 1, 6), *odd])]
        exif = b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + b"".join(entries)
        (tmp_path / "a").write_bytes(saved(PICTURE, kind, exif=exif + random.bytes(30)))
        assert load_image(tmp_path / "a").shape == (48, 32, 3)
    (tmp_path / "a").write_bytes(saved(PICTURE, kind, exif=b"Exif\0\0nonsense"))
    assert load_image(tmp_path / "a").shape == (32, 48, 3)


def test_a_png_opens_though_its_comment_is_damaged(tmp_path):
    (tmp_path / "a").write_bytes(png_bytes(PICTURE).replace(b"Made by", b"Maid by"))
    assert error_of(tmp_path / "a", PICTURE) == 0


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.jpg", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        ("a.nef", saved(PICTURE, "TIFF"), "camera raw"),
        ("a", b"II*\0\x10\0\0\0CR\2\0", "camera raw"),
        ("a", b"\xff\x0a\xfa\x7f", "JPEG XL"),
        ("a", b'<?xml version="1.0"?>\n<!-- a -->\n<svg/>', "SVG"),
        ("a.exr", b"\x76\x2f\x31\x01\2\0\0\0", "OpenEXR"),
        ("a.eps", b"%!PS-Adobe-3.0 EPSF-3.0", "PostScript"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_we_lack_is_named_and_passed_over(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"in the {kind} format, which is not supported"):
        load_image(tmp_path / name)
    assert images_in(tmp_path) == []


def test_any_damage_gives_an_image_or_an_input_error_and_prints_nothing(tmp_path, capfd):
    random, deep = np.random.default_rng(0), PICTURE * np.uint16(4)
    files = [saved(PICTURE, kind) for kind in ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")]
    for whole in *files, tiff(PICTURE), png_bytes(deep), tiff(deep), tiff(deep, planar=True):
        (tmp_path / "a.png").write_bytes(whole[: len(whole) // 2])
        with pytest.raises(InputError, match="damaged"):
            load_image(tmp_path / "a.png")
        for _ in range(30):
            damaged = np.frombuffer(whole, np.uint8).copy()
            damaged[random.integers(-150, 150, size=2)] = random.integers(256, size=2)
            damaged.tofile(tmp_path / "a.png")
            with suppress(InputError):
                assert load_image(tmp_path / "a.png").shape[2] == 3
    assert capfd.readouterr().err == ""


def test_a_huge_deep_image_is_refused_before_it_is_decoded(tmp_path):
    for content in tiff(GREY / 255, tags={256: [30000], 257: [30000]}), b"Pf\n30000 30000\n-1\n":
        (tmp_path / "a").write_bytes(content)
        with pytest.raises(InputError, match="megapixels"):
            load_image(tmp_path / "a")


def test_a_folder_means_every_picture_and_the_rest_are_counted(tmp_path, caplog):
    kinds = {"a.jfif": "JPEG", "b": "PNG", "c.dat": "BMP", "d.tga": "TGA", "e.2024": "PPM"}
    kinds |= {"f.avif": "AVIF"} if "avif" in features.get_supported_modules() else {}
    folder = tmp_path / "Train" / "cars"
    folder.mkdir(parents=True)
    for name, kind in (kinds | {".hidden.png": "PNG"}).items():
        (folder / name).write_bytes(saved(PICTURE, kind))
    for name, text in ("x.txt", "P1 AB12"), ("y.txt", "BMW"), ("README", ""), ("z.heic", ""):
        (folder / name).write_text(text)
    found = [path for path, _ in files_of_split(tmp_path, "train")]
    assert [path.name for path in found] == list(kinds)
    assert {load_image(path).shape for path in found} == {PICTURE.shape}
    assert caplog.messages == [
        f"Passed over 4 files in {folder.parent}: 2 .txt, 1 with no suffix, 1 .heic."
    ]


@pytest.mark.parametrize("image", [PICTURE[::-1], GREY[..., 0].T, GREY[..., 0] * np.uint16(251)])
def test_our_pngs_are_exact_and_marked(tmp_path, image):
    (tmp_path / "a.png").write_bytes(png_bytes(image))
    with Image.open(tmp_path / "a.png") as file:
        assert np.array_equal(file, image)
    assert is_marked(tmp_path / "a.png")


def test_our_plots_are_marked(tmp_path):
    plot_confusion(Scores("ab", "ab", "ab"), tmp_path / "a.png")
    assert is_marked(tmp_path / "a.png")


def test_deep_colour_jpeg_2000_keeps_its_contrast(tmp_path):
    ramp = np.linspace(0, 1023, 64 * 64 * 3).reshape(64, 64, 3).astype(np.uint16)
    cv2.imwrite(tmp_path / "a.jp2", ramp, (cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000))
    assert abs(load_image(tmp_path / "a.jp2")[..., ::-1] - ramp / 1023 * 255).max() < 2


def test_a_rare_kind_of_jpeg_is_not_called_damaged(tmp_path):
    usual = cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(usual.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"))
    with pytest.raises(InputError, match="a rare kind of JPEG"):
        load_image(tmp_path / "a.jpg")
