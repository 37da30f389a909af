import json
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from sklearn.naive_bayes import BernoulliNB

from platepatrol import assets
from platepatrol.core.errors import InputError
from platepatrol.datasets.snapshots.album import examples, labelled_pictures
from platepatrol.datasets.subjects.examples import cleared_picture, empty_picture, patterns
from platepatrol.envs.tasks.snapshot.task import SnapshotEnv
from platepatrol.perception.edges import find_edges, orientations_of
from platepatrol.perception.objects.classifier import SMOOTHING, NaiveBayesClassifier
from platepatrol.perception.objects.features import MEASURES
from platepatrol.perception.objects.picture import EdgePicture

STORED = Path(__file__).parents[1] / "stored"
COMPASS = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]


@pytest.fixture(scope="module")
def splits(snapshots):
    return [
        list(examples(labelled_pictures(snapshots, split), is_edges=False))
        for split in ("train", "test", "validation")
    ]


@pytest.fixture(scope="module")
def classifier(splits):
    classifier = NaiveBayesClassifier()
    classifier.train(splits[0])
    return classifier


def test_edges_are_white_on_black():
    image = np.full((40, 40, 3), 200, np.uint8)
    image[:, 20:] = 60
    edges = find_edges(image).edges
    assert edges[:, 19:21].min() > 200
    assert not edges[:, :15].any()
    assert not edges[:, 25:].any()


def test_an_orientation_points_to_the_neighbour_that_differs_most():
    edges = np.random.default_rng(0).integers(0, 256, (30, 30), np.uint8)
    orientations = orientations_of(edges)
    for row, column in np.argwhere(np.ones((28, 28))) + 1:
        changes = [
            abs(int(edges[row + down, column + across]) - int(edges[row, column]))
            for down, across in COMPASS
        ]
        assert changes[orientations[row, column] // 45] == max(changes)
    assert set(orientations.ravel()) == set(range(0, 360, 45))


def test_beside_a_line_the_orientation_is_straight_at_it():
    edges = np.zeros((9, 9), np.uint8)
    edges[4] = 255
    assert orientations_of(edges)[[3, 5], 4].tolist() == [180, 0]
    assert orientations_of(edges.T.copy())[4, [3, 5]].tolist() == [90, 270]


def test_the_figure_is_the_thing_that_stands_nearest():
    edges = np.zeros((240, 320), np.uint8)
    edges[100] = 255
    for left, top, right, foot in ((40, 95, 60, 115), (150, 120, 200, 190)):
        edges[top:foot, left:right] = 255
        edges[top + 1 : foot - 1, left + 1 : right - 1] = 0
    figure = EdgePicture(edges, orientations_of(edges)).figure
    assert (figure.left, figure.right, figure.foot, figure.ground_line) == (150, 200, 190, 101)
    assert figure.top == pytest.approx(120, abs=1)


def test_every_measure_is_a_number_for_any_picture():
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = np.exp(random.uniform(np.log(8), np.log(700), 2)).astype(int)
        edges = ((random.random(shape) < random.choice([0, 0.002, 0.05, 0.5, 1])) * 255).astype(
            np.uint8
        )
        edges[: random.integers(shape[0])] *= random.integers(2, dtype=np.uint8)
        picture = EdgePicture(edges, orientations_of(edges))
        assert np.isfinite([measure(picture) for measure in MEASURES.values()]).all()


def test_forty_pictures_are_enough_for_unseen_worlds(classifier, splits):
    right = [
        classifier.classify(edges, angles) == label
        for edges, angles, label in splits[1] + splits[2]
    ]
    assert np.mean(right) >= 0.9


def test_it_is_scikit_learns_naive_bayes_and_its_reasons_add_up(classifier, splits):
    def features_of(edges, angles):
        return [
            f.holds(MEASURES[f.measure](EdgePicture(edges, angles))) for f in classifier.features
        ]

    plain = BernoulliNB(alpha=SMOOTHING).fit(
        [features_of(*e[:2]) for e in splits[0]], [e[2] for e in splits[0]]
    )
    for edges, angles, _ in splits[1]:
        verdict, logs = (
            classifier.explain(edges, angles),
            plain.predict_log_proba([features_of(edges, angles)])[0],
        )
        assert list(verdict.probabilities.values()) == pytest.approx(np.exp(logs))
        assert sum(np.log(odds) for _, odds in verdict.reasons) == pytest.approx(
            np.diff(np.sort(logs))[-1]
        )
        assert verdict.reasons[0][0].startswith(("more than ", "at most "))


def test_a_saved_model_gives_the_same_verdicts(classifier, splits, tmp_path):
    classifier.save(f"{tmp_path}/model.json")
    loaded = NaiveBayesClassifier.load(tmp_path / "model.json")
    assert all(loaded.explain(*e[:2]) == classifier.explain(*e[:2]) for e in splits[1])


@pytest.mark.parametrize(
    "model", [assets.MEADOW_MODEL, STORED / "objects-1.json", STORED / "objects-2.json"]
)
def test_the_shipped_model_and_one_of_each_version_work(model, splits):
    loaded = NaiveBayesClassifier.load(model)
    assert (
        np.mean(
            [loaded.classify(edges, angles) == label for edges, angles, label in chain(*splits)]
        )
        >= 0.95
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":2', '"version":3', "newer"),
        ("{", "[", "not an object model"),
        ('"meadow"', '"moon"', "not an object model"),
        ('"Cube",', "", "not an object model"),
    ],
)
def test_a_bad_model_is_named(tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(assets.MEADOW_MODEL.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        NaiveBayesClassifier.load(tmp_path / "model.json")


def test_a_model_with_impossible_counts_or_one_label_is_refused(tmp_path):
    model = json.loads(assets.MEADOW_MODEL.read_text())
    one_label = {key: model[key][:1] for key in ("labels", "pictures", "counts")}
    for change in {"pictures": [1, *model["pictures"][1:]]}, one_label:
        (tmp_path / "model.json").write_text(json.dumps(model | change))
        with pytest.raises(InputError, match="not an object model"):
            NaiveBayesClassifier.load(tmp_path / "model.json")


def label_of(classifier, image):
    edges = find_edges(image).edges
    return classifier.classify(edges, orientations_of(edges))


@pytest.mark.parametrize(
    ("track", "model"), [("meadow", assets.MEADOW_MODEL), ("classic", assets.TOWN_MODEL)]
)
def test_a_world_gets_a_label_only_with_something_near(track, model, classifier):
    shipped, random = NaiveBayesClassifier.load(model), np.random.default_rng(0)
    subjects, others = [], []
    with SnapshotEnv(track=track) as env:
        for seed in range(20):
            subjects.append(label_of(shipped, env.reset(seed=seed)[0]))
            for image in cleared_picture(env), empty_picture(env, random):
                others += [label_of(shipped, image), label_of(classifier, image)]
    assert None not in subjects
    assert others.count(None) >= len(others) - 2


def test_patterns_get_no_label():
    models = [NaiveBayesClassifier.load(m) for m in (assets.MEADOW_MODEL, assets.TOWN_MODEL)]
    images = [image for _, image in islice(patterns(np.random.default_rng(0)), 35)]
    assert {label_of(model, image) for model in models for image in images} == {None}


def test_a_model_of_version_1_gives_a_plain_picture_no_label():
    model, random = NaiveBayesClassifier.load(STORED / "objects-1.json"), np.random.default_rng(0)
    rows, columns, _ = np.indices((240, 320, 3))
    for image in (
        rows * 0 + 255,
        columns * 0.7,
        (rows < 100) * 200,
        random.random(rows.shape) * 255,
    ):
        assert label_of(model, image.astype(np.uint8)) is None


@pytest.mark.parametrize("kind", ["shapes", "textures"])
def test_pictures_of_a_users_own_kind_keep_their_labels(kind):
    random = np.random.default_rng(0)

    def example(label):
        image, (x, y) = np.full((120, 160, 3), 230, np.uint8), random.integers(40, 80, 2).tolist()
        if kind == "textures":
            stripes = np.indices((120, 160))[int(label == "a")] + x
            image[stripes // 4 % 2 == 0] = 0
        else:
            cv2.ellipse(image, ((x, y), (20, 60) if label == "a" else (60, 20), 0), (0, 0, 0), -1)
        edges = find_edges(image).edges
        return edges, orientations_of(edges), label

    model = NaiveBayesClassifier()
    model.train(map(example, "ab" * 10))
    assert [model.classify(*example(label)[:2]) for label in "ab" * 10] == list("ab" * 10)
