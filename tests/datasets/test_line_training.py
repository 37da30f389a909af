from importlib.util import find_spec

import numpy as np
import pytest

from platepatrol.datasets.lines.examples import labelled_strip, make_examples
from platepatrol.perception.litert import Network
from platepatrol.perception.plates.line_network import BLANK, INPUT_NAME, UNREADABLE, LineNetwork
from tests.helpers import python


def test_examples_are_seeded():
    first, again, other = (make_examples(4, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert all(map(np.array_equal, first, again))
    assert not np.array_equal(first.images, other.images)


def test_strips_are_rightly_labelled():
    random, network, verdicts = np.random.default_rng(99), LineNetwork(), []
    for _ in range(200):
        pixels, labels = labelled_strip(random)
        marks = labels[(labels[:, 0] != BLANK) & (labels[:, 1] == 0), 0].tolist()
        if all(0 <= mark < UNREADABLE for mark in marks):
            verdicts.append(network.segment(pixels).probabilities.argmax(axis=1).tolist() == marks)
    assert 100 < len(verdicts) < 180
    assert np.mean(verdicts) > 0.75


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the train extra")
def test_training_lowers_the_loss_and_gives_a_model_for_strips_of_any_length(tmp_path):
    result = python(f"""
        import pathlib, numpy as np
        from platepatrol.datasets.lines.examples import make_examples
        from platepatrol.datasets.lines.network import fit_network
        model = fit_network(make_examples(256, np.random.default_rng(0)), 2, 0, print)
        pathlib.Path({str(tmp_path / "lines.tflite")!r}).write_bytes(model)
    """)
    assert result.returncode == 0, result.stderr
    first, second = map(float, result.stdout.split())
    assert second < 0.8 * first
    network = Network(tmp_path / "lines.tflite", INPUT_NAME, "is another model.")
    for width in (40, 700):
        steps = network.run(np.zeros((1, 32, width, 1)))[0, 0]
        assert steps.shape == (width // 2, BLANK + 1)
        assert steps.sum(axis=1) == pytest.approx(1, abs=1e-4)
