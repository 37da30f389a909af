import struct

import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.perception.clouds import Cloud, load_cloud, save_cloud
from platepatrol.support.files import is_marked

POINTS = np.array([[0.5, -1.25, 2], [np.nan, np.nan, np.nan], [3, 4, 5], [3, 4, 5]], "<f4")
COLOURS = np.array([[200, 10, 30], [0, 0, 0], [1, 2, 255], [1, 2, 255]], np.uint8)
PACKED = (COLOURS @ [65536, 256, 1]).astype("<u4")
OPAQUE = PACKED | 0xFF000000


def text(*columns):
    rows = zip(*POINTS.T, *columns, strict=True)
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def binary(*columns, coordinates="<f4"):
    return np.rec.fromarrays([*POINTS.T.astype(coordinates), *columns]).tobytes()


def pcd(encoding, data, fields="rgb", kinds="F", sizes="4", counts="1", points=4):
    head = (
        f"# .PCD été\nVERSION .5\nFIELDS x y z {fields}\nSIZE 4 4 4 {sizes}\nTYPE F F F {kinds}\n"
        f"COUNT 1 1 1 {counts}\nWIDTH {points}\nHEIGHT 1\nPOINTS {points}\nDATA {encoding}\n"
    )
    return head.encode() + data


def ply(encoding, data, kind="uchar", names="red green blue", xyz="float", before="", after=""):
    properties = [f"{xyz} {axis}" for axis in "xyz"] + [f"{kind} {name}" for name in names.split()]
    head = f"ply\nformat {encoding} 1.0\ncomment no end_header yet\n{before}element vertex 4\n"
    return (head + "".join(f"property {p}\n" for p in properties) + after).encode() + (
        b"end_header\n" + data
    )


def compressed():
    """Of each field, three values as they are, and the fourth as a copy of the third."""
    fields = [*POINTS.T, OPAQUE]
    packed = b"".join(b"\x0b" + field[:3].tobytes() + b"\x40\x03" for field in fields)
    return struct.pack("<II", len(packed), 64) + packed


FACE = "element face 1\nproperty list uchar int vertex_indices\n"
CAMERA = "element camera 1\n" + "".join(
    f"property float {name}\n" for name in ("view_px", "view_py", "view_pz", "focal")
)
LITTLE, BIG = "binary_little_endian", "binary_big_endian"
TEXT_PCD, TEXT_PLY = pcd("ascii", text(PACKED.view("<f4"))), ply("ascii", text(*COLOURS.T))
GOOD = {
    "float bits": TEXT_PCD,
    "whole number called float": pcd("ascii", text(OPAQUE)),
    "rgba": pcd("ascii", text(OPAQUE), "rgba", "U"),
    "windows": b"\xef\xbb\xbf" + TEXT_PCD.upper().replace(b"\n", b" \r\n\r\n") + b"# end",
    "binary, padded": pcd("binary", binary(OPAQUE) + bytes(4000)),
    "gaps": pcd("binary", binary(PACKED * 0, PACKED), "_ rgb", "U F", "1 4", "4 1"),
    "compressed": pcd("binary_compressed", compressed()),
    "text": TEXT_PLY,
    "text windows": TEXT_PLY.replace(b"\n", b"\r\n\r\n"),
    "mesh": ply("ascii", text(*COLOURS.T) + b"3 0 1 2\n", after=FACE),
    "faces first": ply("ascii", b"\n3 0 1 2\n" + text(*COLOURS.T), before=FACE),
    "shares": ply("ascii", text(*COLOURS.T / 255), "float", "r g b"),
    "doubles": ply(LITTLE, binary(*COLOURS.T, coordinates="<f8"), xyz="double"),
    "alpha": ply(LITTLE, binary(*COLOURS.T, COLOURS[:, 0]), names="red green blue alpha"),
    "deep": ply(BIG, binary(*(COLOURS.T * 257.0).astype(">u2"), coordinates=">f4"), "uint16"),
    "packed": ply(BIG, binary(PACKED.astype(">u4"), coordinates=">f4"), "float", "rgb"),
    "binary faces first": ply(LITTLE, b"\3" + bytes(12) + binary(*COLOURS.T), before=FACE),
}
BAD = {
    "no whole PCD or PLY header": b"",
    "has only 4": pcd("ascii", text(PACKED), points=5),
    "has more": pcd("ascii", text(PACKED), points=3),
    "has only 3": ply(LITTLE, binary(*COLOURS.T)[:-1]),
    "values in a row": pcd("ascii", text()),
    "bad row": TEXT_PLY.replace(b"0.5", b"0,5"),
    "Thin it out": pcd("binary", b"", points=10**12),
    "has no points": pcd("ascii", b"", points=0),
    "no finite points": pcd("ascii", b"nan inf 0 0", points=1),
    "do not fit": pcd("ascii", text(PACKED), sizes=""),
    "promises both": TEXT_PCD.replace(b"HEIGHT 1", b"HEIGHT 2"),
    "cut short": pcd("binary_compressed", compressed()[:-1]),
    "damaged compressed": pcd("binary_compressed", compressed().replace(b"\x40\x03", b"\x5f\x03")),
    "camera that is damaged": ply(LITTLE, binary(*COLOURS.T) + bytes(5), after=CAMERA),
    "viewpoint that is not": ply("ascii", text(*COLOURS.T) + b"1 nan 3 0", after=CAMERA),
    "no x, y and z": TEXT_PLY.replace(b"float x", b"float u"),
}


@pytest.mark.parametrize("name", GOOD)
def test_every_way_of_saving_gives_the_same_cloud(tmp_path, name):
    (tmp_path / "nuée").write_bytes(GOOD[name])
    cloud = load_cloud(tmp_path / "nuée")
    assert cloud.points.tolist() == POINTS[[0, 2, 3]].tolist()
    assert cloud.colours.tolist() == COLOURS[[0, 2, 3]].tolist()


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    (tmp_path / "a.pcd").write_bytes(BAD[cause])
    with pytest.raises(InputError, match=f"a.pcd .*{cause}"):
        load_cloud(tmp_path / "a.pcd")


def test_random_damage_gives_a_cloud_or_a_message(tmp_path):
    random, refused = np.random.default_rng(0), 0
    for content in list(GOOD.values()) * 20:
        damaged = bytearray(content)
        damaged[random.integers(len(damaged))] = random.choice(list(b"09- \n\xff\x00"))
        (tmp_path / "a").write_bytes(damaged)
        try:
            assert len(load_cloud(tmp_path / "a")) <= 4
        except InputError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("name", ["a.pcd", "a.PLY"])
@pytest.mark.parametrize("offset", [0, 5_000_000.001])
@pytest.mark.parametrize("colours", [COLOURS[[0, 2]], None])
def test_what_is_saved_comes_back_even_in_map_coordinates(tmp_path, name, offset, colours):
    cloud = Cloud(POINTS[[0, 2]].astype(float) + offset, colours, (offset + 0.5, -2.0, 0.25))
    save_cloud(cloud, tmp_path / name)
    np.testing.assert_equal(vars(load_cloud(tmp_path / name)), vars(cloud))
    assert is_marked(tmp_path / name)


def test_a_pcd_in_map_coordinates_states_pcls_types_and_holds_every_digit(tmp_path):
    points = np.random.default_rng(0).random((2, 3)) + np.array([5e5, 54e5, 300])
    save_cloud(Cloud(points, COLOURS[[0, 2]]), tmp_path / "a.pcd")
    header, rows = (tmp_path / "a.pcd").read_text().split("DATA ascii\n")
    assert "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\n" in header
    assert np.loadtxt(rows.splitlines()).tolist() == np.c_[points, PACKED[[0, 2]]].tolist()


@pytest.mark.parametrize("kind", ["float", "double", "int"])
def test_text_keeps_its_digits_whatever_type_is_stated(tmp_path, kind):
    rows = b"500000.1234 5400000.5678 300.0001 0\n" * 4
    stated = b"TYPE I I I" if kind == "int" else b"TYPE F F F"
    for content in (
        ply("ascii", rows, names="label", xyz=kind),
        pcd("ascii", rows).replace(b"TYPE F F F", stated),
    ):
        (tmp_path / "a").write_bytes(content)
        assert load_cloud(tmp_path / "a").points[0].tolist() == [
            500000.1234,
            5400000.5678,
            300.0001,
        ]


@pytest.mark.parametrize(
    "content",
    [
        ply("ascii", text(*COLOURS.T) + b"3 0 1 2\n\n1 2 3 0\n", after=FACE + CAMERA),
        ply("ascii", b"1 2 3 0\n" + text(*COLOURS.T), before=CAMERA),
        ply(
            LITTLE, binary(*COLOURS.T) + b"\0" + struct.pack("<4f", 1, 2, 3, 0), after=FACE + CAMERA
        ),
        ply(BIG, struct.pack(">4f", 1, 2, 3, 0) + binary(*COLOURS.T), before=CAMERA),
        ply(
            "ascii",
            text(*COLOURS.T),
            before="".join(f"obj_info echo_rgb_offset_{a} {n}\n" for n, a in enumerate("xyz", 1)),
        ),
    ],
)
def test_a_plys_viewpoint_is_read_wherever_it_is_kept(tmp_path, content):
    (tmp_path / "a.ply").write_bytes(content)
    assert load_cloud(tmp_path / "a.ply", "cm").viewpoint == (0.01, 0.02, 0.03)
