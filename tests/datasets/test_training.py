from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from platepatrol import assets
from platepatrol.core.errors import InputError
from platepatrol.core.plates import ALPHABET
from platepatrol.datasets.plates.characters import (
    drawn_characters,
    load_characters,
    rendered_characters,
)
from platepatrol.perception.plates import CharacterClassifier
from tests.helpers import EXAMPLES, json_lines, platepatrol, python
from tests.plate_pictures import plain_plate


@pytest.mark.parametrize("make", [drawn_characters, lambda *how: rendered_characters(*how)[0]])
def test_characters_are_seeded_and_rightly_labelled(make):
    characters, again = (make(400, np.random.default_rng(99)) for _ in range(2))
    assert np.array_equal(characters.images, again.images)
    guesses = CharacterClassifier().predict_proba(characters.images).argmax(axis=1)
    assert (guesses == characters.labels).mean() > 0.95


def test_look_alikes_get_extra_examples():
    counts = dict(
        zip(
            ALPHABET,
            np.bincount(drawn_characters(2400, np.random.default_rng(0)).labels),
            strict=True,
        )
    )
    assert np.mean([counts[c] for c in "B8I1O0QZ2VY"]) > 1.7 * np.mean(
        [counts[c] for c in "ACEFH347"]
    )


def test_a_folder_without_character_folders_is_explained(tmp_path):
    plain_plate("AB12").save(tmp_path / "AB12.png")
    with pytest.raises(InputError, match="folders named for a character"):
        load_characters(tmp_path)


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the train extra")
def test_training_gives_a_model_that_reads_with_its_plots(cli, tmp_path):
    own = drawn_characters(40, np.random.default_rng(5))
    for number, (image, label) in enumerate(zip(own.images, own.labels, strict=True)):
        (folder := tmp_path / "data" / ALPHABET[label].lower()).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).resize((18, 35)).save(folder / f"{number}.png")
    shipped = assets.CHARACTER_MODEL.read_bytes()
    words = (
        "train",
        "plates",
        "data",
        "--out",
        "new/m.tflite",
        "--count",
        5000,
        "--epochs",
        6,
        "--json",
    )
    (report,) = json_lines(platepatrol(*words, cwd=tmp_path).stdout)
    assert report["accuracy"] > 0.7
    assert report["own_accuracy"] is not None
    assert {path.name for path in (tmp_path / "new").iterdir()} == {
        "m.tflite",
        "m-curves.png",
        "m-confusion.png",
    }
    plain_plate("XE47").save(tmp_path / "plate.png")
    assert "XE47" in cli("read", "plate.png", "--cropped", "--model", "new/m.tflite").stdout
    assert "already exists" in cli(*words).stderr
    assert assets.CHARACTER_MODEL.read_bytes() == shipped


@pytest.mark.skipif(not find_spec("stable_baselines3"), reason="needs the rl extra")
def test_stable_baselines_needs_no_glue_and_the_example_enters_the_competition(tmp_path):
    result = python(f"""
        import runpy, warnings, gymnasium as gym
        from stable_baselines3 import PPO
        from stable_baselines3.common.env_checker import check_env
        name = "platepatrol:PlatePatrolDrive-v0"
        with warnings.catch_warnings(action="error"):
            check_env(gym.make(name))
        PPO("CnnPolicy", name, n_steps=16, batch_size=16, n_epochs=1).learn(16)
        example = runpy.run_path({str(EXAMPLES / "train_ppo.py")!r})
        model, _ = example["train"](minutes=0.01)
        assert len(example["metres_covered"](model, range(1))) == 1
        model.save({str(tmp_path / "ppo_policy.zip")!r})
    """)
    assert result.returncode == 0, result.stderr
    source = (EXAMPLES / "ppo_agent.py").read_text()
    (tmp_path / "ppo_agent.py").write_text(source.replace("SECONDS = 20.0", "SECONDS = 1.2"))
    evaluation = platepatrol("evaluate", "ppo_agent.py", "--seeds", "0", "--json", cwd=tmp_path)
    assert [row["failures"] for row in json_lines(evaluation.stdout)] == [0], evaluation.stderr
