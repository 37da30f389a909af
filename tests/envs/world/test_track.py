import math

import numpy as np
import pytest

from platepatrol.envs.tracks import load_track
from platepatrol.envs.tracks.file import parse_track
from platepatrol.envs.world.looks.ground import MARKER, ROAD, tile_texture
from platepatrol.errors import InputError
from platepatrol.tiles import SAMPLES, TILE_SIZE

CLASSIC = load_track("classic")


def test_the_classic_course_has_its_published_shape():
    assert CLASSIC.grid.half_size == pytest.approx((1.55, 1.55))
    assert (len(CLASSIC.outer_loop), len(CLASSIC.truck_loop)) == (16, 8)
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
        texture = np.rot90(tile_texture(upright), turns)
        west, south = CLASSIC.grid.corner(*cell)
        for row, column in random.integers(SAMPLES, size=(300, 2)):
            x, y = (
                west + (column + 0.5) / SAMPLES * TILE_SIZE,
                south + (1 - (row + 0.5) / SAMPLES) * TILE_SIZE,
            )
            colour = tuple(texture[row, column])
            if colour in (ROAD, MARKER) or colour[0] < 60 or min(colour) == 255:
                assert CLASSIC.is_road(x, y) == (colour in (ROAD, MARKER))


def test_a_track_file_reads_the_same_however_it_was_saved(tmp_path):
    text = CLASSIC.text.replace("T-T-T X", "t-t-t x  ").replace("+-T . T-+\n", "+-T . T-+\n\n")
    path = tmp_path / "Größe.TOML"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    track = load_track(path)
    assert (track.tiles, track.stalls, track.truck_loop) == (
        CLASSIC.tiles,
        CLASSIC.stalls,
        CLASSIC.truck_loop,
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version = 1"),
        ("+-T . T-+", "+-T ? T-+", "row 5, column 5: found '\\?'"),
        ("+-T . T-+", "+-T-. T-+", "row 5, column 4: '-' must have a road"),
        ("+-T . T-+", "+-T + T-+", "dead end"),
        ("+-T . T-+", "X-T . T-+", "crosswalk needs a straight"),
        ("+-T . T-+", "+-+ . T-+", "one loop"),
        ("number = 2", "number = 1", "same number"),
        ("x = 0.631, y = -1.041", "x = 0.631, y = -1.24", "Stall 2 has no room"),
        ("x = 0.0, y = -0.85", "x = 0.0, y = 0.0", "off the road"),
        ("points = 8", "pionts = 8", "pionts"),
        ('name = "classic"', "name = classic", "line 2"),
    ],
)
def test_a_mistake_in_a_track_file_is_named(tmp_path, old, new, message):
    (tmp_path / "town.toml").write_text(CLASSIC.text.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_track(tmp_path / "town.toml")


def test_any_damage_to_the_map_is_a_track_or_a_message():
    random = np.random.default_rng(0)
    first = CLASSIC.text.index("+-+-+-+-+")
    refused = 0
    for _ in range(300):
        text = list(CLASSIC.text)
        for place in random.integers(first, first + 89, random.integers(1, 4)):
            text[place] = random.choice(list("+-|TX. \n"))
        try:
            assert parse_track("".join(text)).outer_loop
        except InputError:
            refused += 1
    assert 150 < refused < 300
