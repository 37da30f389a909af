import math

import numpy as np
import pytest

from platepatrol import load_theme
from platepatrol.core.errors import InputError
from platepatrol.core.tiles import SAMPLES, TILE_SIZE
from platepatrol.envs.worlds.ground import tile_texture
from platepatrol.envs.worlds.tracks import load_track
from platepatrol.envs.worlds.tracks.file import parse_track

ROAD_COLOURS = (84, 84, 84), (107, 119, 111)
CLASSIC = load_track("classic")


def test_the_classic_course_has_its_published_shape():
    assert CLASSIC.grid.half_size == pytest.approx((1.55, 1.55))
    assert (len(CLASSIC.outer_loop), len(CLASSIC.truck_loops[0])) == (16, 8)
    assert CLASSIC.start == pytest.approx((0, -0.85, -math.pi / 2))
    assert CLASSIC.time_limit == 240
    assert sum(stall.points for stall in CLASSIC.stalls) == 52
    assert np.allclose(
        sorted(CLASSIC.pedestrian_crossings), [(-1.24, -0.62, math.pi), (1.24, 0.62, 0)]
    )
    assert CLASSIC.stalls[3].panel[:2] == pytest.approx((0.731, 1.027))


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        pytest.param((0.3, -1.348), (0.3, -1.352), id="edge"),
        pytest.param((1.277, 1.277), (1.283, 1.283), id="outside of a corner"),
        pytest.param((1.063, 1.063), (1.057, 1.057), id="inside of a corner"),
        pytest.param((0.108, -0.93), (0.112, -0.93), id="connector"),
        pytest.param((-0.333, 0.137), (-0.327, 0.137), id="bay"),
        pytest.param((-0.62, 0), (0, 0), id="middle"),
        pytest.param((1.24, 0), (99, 0), id="beyond the walls"),
    ],
)
def test_the_road_test(inside, outside):
    assert CLASSIC.is_road(*inside)
    assert not CLASSIC.is_road(*outside)


def test_the_texture_shows_road_exactly_where_the_referee_finds_it():
    random = np.random.default_rng(0)
    for cell, tile in CLASSIC.tiles.items():
        if tile.crosswalk:
            continue
        upright, turns = tile.upright()
        texture = np.rot90(tile_texture(upright, load_theme()).pixels, turns)
        west, south = CLASSIC.grid.corner(*cell)
        for row, column in random.integers(SAMPLES, size=(300, 2)):
            x, y = (
                west + (column + 0.5) / SAMPLES * TILE_SIZE,
                south + (1 - (row + 0.5) / SAMPLES) * TILE_SIZE,
            )
            colour = tuple(texture[row, column])
            if colour in ROAD_COLOURS or colour[0] < 60 or min(colour) == 255:
                assert CLASSIC.is_road(x, y) == (colour in ROAD_COLOURS)


TYPED = """\
+-P-L-C-+
|   |   |
X   P   +
|   |   |
+->-S-+-+
"""


def parts(track):
    return track.tiles, track.stalls, track.start, track.truck_loops, track.lights, track.cones


def test_a_bare_map_is_a_whole_track(tmp_path):
    (tmp_path / "Größe.txt").write_text(TYPED)
    track = load_track(tmp_path / "Größe.txt")
    assert (track.name, track.time_limit, len(track.outer_loop)) == ("Größe", 130, 12)
    assert [(stall.number, stall.points) for stall in track.stalls] == [(1, 6), (2, 8)]
    assert (track.lights, track.stop_signs, len(track.cones)) == (((2, 2),), ((2, 0),), 1)
    assert track.stalls[0].car == pytest.approx((-0.62, 0.41, math.pi))
    assert parse_track(track.text) == track


@pytest.mark.parametrize("clean", [TYPED, CLASSIC.text])
def test_a_track_file_reads_the_same_however_it_was_saved(tmp_path, clean):
    (tmp_path / "clean").write_text(clean)
    lines = [
        f"  {line.swapcase()}  # a note\n" if line[:1] in tuple("+|XP") else line
        for line in clean.splitlines()
    ]
    (tmp_path / "saved.TXT").write_bytes("\r\n".join(["", *lines]).encode("utf-8-sig"))
    saved = load_track(tmp_path / "saved.TXT")
    assert parts(saved) == parts(load_track(tmp_path / "clean")) == parts(parse_track(saved.text))


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (TYPED, "X   P", "X   ?", "row 3, column 5: '\\?' cannot stand here"),
        (TYPED, "X   P", "X-. P", "row 3, column 2: '-' must have a road"),
        (TYPED, "X   P", "X + P", "row 3, column 3: this road is a dead end"),
        (TYPED, "+-P-L", "X-P-L", "row 1, column 1: a crosswalk needs a straight"),
        (TYPED, "+-P-L", "P-P-L", "row 1, column 1: a car needs a straight"),
        (TYPED, "+-P-L", "+-S-L", "row 1, column 3: a stop sign needs a junction"),
        (TYPED, "+->", "+-^", "row 5, column 3: the start faces the grass"),
        (TYPED, "-C-", "-<-", "row 5, column 3: this is a second start"),
        (TYPED, "+->", "+=>", "row 5, column 1: a truck's loop needs"),
        (TYPED, TYPED, "", "empty"),
        (TYPED, TYPED, "+-" * 21, "over 20 tiles"),
        (TYPED, TYPED, "+-+ +-+\n| | | |\n+-+ +-+", "row 1, column 5: this road does not reach"),
        (TYPED, TYPED, "+=+\n= =\n+=+", "Keep = off the outer loop"),
        (CLASSIC.text, "version = 1", "version = 3", "version = 1"),
        (CLASSIC.text, "+-P . P-+", "+-P ? P-+", "row 11, column 5"),
        (CLASSIC.text, "+=v=+", "+=>=+", "the start faces a truck"),
        (CLASSIC.text, "P +=+=+", "P +=L=+", "the truck would not heed"),
        (CLASSIC.text, "+-P . P-+", "+-+ . P-+", "row 11, column 3: stall 7 stands on no P"),
        (CLASSIC.text, "number = 2", "number = 1", "same number"),
        (CLASSIC.text, "x = 0.631, y = -1.041", "x = 0.631, y = -1.24", "Stall 2 has no room"),
        (CLASSIC.text, 'y = 0.0, faces = "-y"', 'y = 0.0, faces = "+y"', "Stall 7 faces a way"),
        (CLASSIC.text, "number = 8", "nmuber = 8", "nmuber"),
        (CLASSIC.text, 'name = "classic"', "name = classic", "line 2"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_gets_its_place_and_its_reason(tmp_path, text, old, new, message):
    (tmp_path / "town").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_track(tmp_path / "town")


def test_rows_of_grass_need_no_row_of_joins_between_them(tmp_path):
    (tmp_path / "town").write_bytes(". . .\n\n. +-+ # café\n  | |\n. +-+\n. . .".encode("cp1252"))
    assert load_track(tmp_path / "town").outer_loop == ((1, 1), (2, 1), (2, 2), (1, 2))


def test_any_damage_to_a_map_is_a_track_or_a_message():
    random = np.random.default_rng(0)
    first = CLASSIC.text.index("+-P-+-P-+")
    refused = 0
    for _ in range(400):
        text = list(CLASSIC.text[: CLASSIC.text.index("# These")])
        for place in random.integers(first, first + 89, random.integers(1, 3)):
            text[place] = random.choice(list("+-|=PXLSC<^. \n"))
        try:
            assert parse_track("".join(text)).outer_loop
        except InputError:
            refused += 1
    assert 200 < refused < 400
