import numpy as np
import pytest
from PIL import Image
from sklearn.svm import LinearSVC

from platepatrol.core.errors import InputError
from platepatrol.datasets.vehicles import patches as patches_module
from platepatrol.datasets.vehicles import training as training_module
from platepatrol.datasets.vehicles.patches import Patches, augment, load_patches
from platepatrol.datasets.vehicles.pipeline import LinearSvm, VehicleClassifier
from platepatrol.datasets.vehicles.training import (
    Background,
    Settings,
    mine_hard_negatives,
    train_vehicles,
)
from platepatrol.perception.vehicles import Bins, Features, Histogram, HogDetector, SearchArea
from tests.vehicle_pictures import add_car, road, write_patches


@pytest.fixture(scope="module")
def patches(tmp_path_factory):
    return load_patches(write_patches(tmp_path_factory.mktemp("patches")))


@pytest.fixture(scope="module")
def classifier(patches):
    return VehicleClassifier().fit(patches.images, patches.is_vehicle)


def test_the_svm_finds_what_linear_svc_does():
    random = np.random.default_rng(0)
    features = random.random((200, 20), np.float32)
    labels = features[:, :3].sum(axis=1) + random.normal(0, 0.2, 200) > 1.7
    peer = LinearSVC(C=0.1, intercept_scaling=100).fit(features, labels)
    ours = LinearSvm(0.1).fit(features, labels)
    assert ours.decision_function(features) == pytest.approx(
        peer.decision_function(features), abs=0.05
    )


def test_the_saved_model_decides_as_the_pipeline_does(patches, classifier):
    detector = HogDetector(classifier.to_model())
    decisions = [detector.decision(patch) for patch in patches.images]
    assert decisions == pytest.approx(classifier.decision_function(patches.images), abs=1e-3)
    assert np.array_equal(classifier.predict(patches.images), patches.is_vehicle)


def test_copies_are_mirrored_and_fill_in_the_missing_brightness():
    dark = np.full((30, 64, 64, 3), 50, np.uint8)
    dark[:, :, :32] = 70
    views, labels = augment(dark, np.arange(30), np.random.default_rng(0))
    assert np.array_equal(views[::4], dark)
    assert labels.tolist() == np.repeat(range(30), 4).tolist()
    assert np.mean(views[:, 0, 0, 0] < views[:, 0, -1, 0]) == 0.5
    assert (views.mean(axis=(1, 2, 3)) > 120).sum() > 10


def test_untidy_files_give_the_same_patches_and_the_last_are_held_out(tmp_path, patches):
    for index, (image, is_vehicle) in enumerate(
        zip(patches.images, patches.is_vehicle, strict=True)
    ):
        folder = tmp_path / ("Vehicles" if is_vehicle else "Non_Vehicles") / "été"
        folder.mkdir(parents=True, exist_ok=True)
        doubled = Image.fromarray(image).resize((128, 128), Image.Resampling.NEAREST)
        doubled.convert("RGBA").save(folder / f"frame{index % 10 + 5}.PNG")
        (folder / "._frame1.png").write_text("junk")
        (folder / "Thumbs.db").write_text("junk")
    untidy = load_patches(tmp_path)
    assert np.array_equal(untidy.images, patches.images)
    assert np.flatnonzero(untidy.parts(5) == 4).tolist() == [8, 9, 18, 19]


def test_too_few_or_too_many_patches_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="at least 10"):
        load_patches(write_patches(tmp_path / "few", 2))
    monkeypatch.setattr(patches_module, "MAX_PATCHES", 19)
    with pytest.raises(InputError, match="over 19"):
        load_patches(write_patches(tmp_path / "many"))


def test_mining_takes_the_worst_windows_but_none_on_a_vehicle(classifier):
    model, car = classifier.to_model(), (64, 0, 128, 64)
    image, areas = (
        add_car(road(np.random.default_rng(3), 256), car),
        [SearchArea(0, 1, 1, stride=8)],
    )
    hard, alarms = mine_hard_negatives(model, [Background(image, areas)], 1)
    assert alarms == 1
    assert np.array_equal(hard, [image[:, 64:128]])
    assert mine_hard_negatives(model, [Background(image, areas, [car])], 1)[1] == 0


def test_the_search_finds_better_features_and_says_so(patches, monkeypatch):
    """The kinds differ only in stripes that are too fine for the starting bins."""
    stripes = np.where(np.arange(64) // 4 % 2, 40, -40)[:, None, None]
    random = np.random.default_rng(0)
    images = [road(random) + stripes * (1 if kind else -1) for kind in patches.is_vehicle]
    striped = Patches(
        np.array(images).clip(0, 255).astype(np.uint8), patches.is_vehicle, patches.places
    )
    monkeypatch.setattr(training_module, "CS", (0.1,))
    monkeypatch.setattr(training_module, "GRIDS", {"bins": {"size": (16,)}})
    training = train_vehicles(
        striped, Settings(Features(None, None, None, Bins(size=8)), search=True)
    )
    assert training.model.features.bins.size == 16
    assert [step.helped for step in training.steps] == [None, True]


def test_mining_is_kept_only_if_it_quietens_unseen_backgrounds(patches, tmp_path):
    green = road(np.random.default_rng(2), 128)
    green[:48, 40:104] = (0, 255, 0)
    green[48:, 40:104] = 10  # as dark as under a car
    Image.fromarray(green).save(tmp_path / "hedge.png")
    features, areas = Features(None, None, Histogram(), None), (SearchArea(0, 1, 1),)
    plain = train_vehicles(patches, Settings(features, areas, mine=True))
    assert plain.steps[1].helped is False
    hedges = Settings(features, areas, mine=True, backgrounds=[tmp_path / "hedge.png"] * 5)
    mined = train_vehicles(patches, hedges)
    assert mined.steps[1].helped
    assert mined.steps[1].false_alarms < mined.steps[0].false_alarms
    assert mined.model.decisions(green).max() < plain.model.decisions(green).max()
