import json
from pathlib import Path

from platepatrol.envs.worlds.tracks import load_track
from platepatrol.perception.images import load_image


def test_a_generated_town_is_shown_saved_and_drawn(cli):
    words = "track", "generated:6x5", "--seed", 4, "--save", "town.toml", "--out", "town.png"
    town = load_track("generated:6x5", 4)
    shown = json.loads(cli(*words, "--json").stdout)
    assert (shown["columns"], shown["cars"]) == (6, len(town.stalls))
    assert (load_track("town.toml").name, load_track("town.toml").stalls) == ("town", town.stalls)
    assert load_image(Path("town.png")).std() > 30
    assert "already exists" in cli(*words).stderr
    assert shown["map"] in cli("track", "town.toml").stdout


def test_a_mistake_is_one_line(cli):
    Path("town.txt").write_text("+-+\n| |\n+-Q\n")
    result = cli("track", "town.txt")
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert "town.txt: row 3, column 3: 'Q'" in result.stderr
