import numpy as np

from platepatrol import assets
from platepatrol.perception import litert
from platepatrol.perception.plates.characters import INPUT_NAME


def test_a_network_answers_alike_at_more_shapes_than_it_keeps_ready(monkeypatch):
    monkeypatch.setattr(litert, "_MOST_SHAPES", 2)
    network = litert.Network(assets.CHARACTER_MODEL, INPUT_NAME, "is another model.")
    pictures = np.random.default_rng(0).integers(256, size=(4, 32, 32, 3))
    whole = network.run(pictures)
    assert whole.shape == (4, network.channels)
    for count in 1, 2, 3, 4, 1:
        np.testing.assert_allclose(network.run(pictures[:count]), whole[:count], atol=1e-5)
