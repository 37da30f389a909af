import numpy as np
import pytest

from platepatrol.core.errors import InputError
from platepatrol.perception.detection import Detection, Preprocessing, Tracker, score_detections


@pytest.mark.parametrize("min_height", [0, 16])
def test_the_metrics_agree_with_pycocotools(min_height):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    random = np.random.default_rng(0)

    def things(boxes, labels):
        return [
            Detection((x, y, x + w, y + h), label, random.random())
            for (x, y, w, h), label in zip(boxes.tolist(), labels, strict=True)
        ]

    truths, detections = [], []
    for _ in range(30):
        boxes, labels = random.integers(8, 40, (6, 4)), random.choice(["a", "b"], 6).tolist()
        picks = random.integers(6, size=random.integers(10))
        truths.append(things(boxes, labels))
        jitter = random.integers(-4, 5, (len(picks), 4))
        detections.append(things(boxes[picks] + jitter, [labels[n] for n in picks]))

    def coco(frames):
        dataset = COCO()
        flat = [(n, d, *d.box) for n, frame in enumerate(frames) for d in frame]
        dataset.dataset = {
            "images": [{"id": n} for n in range(len(frames))],
            "categories": [{"id": 0}, {"id": 1}],
            "annotations": [  # COCO ignores by area, so that is given the height
                {"id": key, "image_id": n, "category_id": "ab".index(d.label), "iscrowd": 0}
                | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": y1 - y0, "score": d.score}
                for key, (n, d, x0, y0, x1, y1) in enumerate(flat, 1)
            ],
        }
        dataset.createIndex()
        return dataset

    peer = COCOeval(coco(truths), coco(detections), "bbox")
    peer.params.iouThrs, peer.params.areaRng = np.array([0.5]), [[min_height, 1e9]]
    peer.evaluate()
    peer.accumulate()
    hits = np.hstack([e["dtMatches"][~e["dtIgnore"]] > 0 for e in peer.evalImgs if e])
    recall = hits.sum() / sum((e["gtIgnore"] == 0).sum() for e in peer.evalImgs if e)
    ours = score_detections(truths, detections, min_height=min_height)
    assert 0.1 < ours.mean_average_precision < 0.9
    assert ours.mean_average_precision == pytest.approx(peer.eval["precision"][..., -1].mean())
    assert (ours.precision, ours.recall) == pytest.approx((hits.mean(), recall))
    assert ours.f1 == pytest.approx(2 / (1 / hits.mean() + 1 / recall))


def test_finding_nothing_scores_nothing():
    scores = score_detections([[Detection((0, 0, 9, 9), "car")], []], [[], []])
    assert (scores.precision, scores.recall, scores.f1, scores.mean_average_precision) == (0,) * 4


def test_identities_survive_crossing_and_a_gap_but_not_a_long_absence():
    tracker = Tracker()
    for frame in range(12):
        east = Detection((25 * frame, 0, 25 * frame + 40, 30), "car")
        west = Detection((260 - 25 * frame, 4, 300 - 25 * frame, 34), "car")
        if frame in (7, 8, 9):
            assert tracker.update([west]) == {2: west}
        else:
            assert tracker.update([west, east] if frame else [east, west]) == {1: east, 2: west}
    tracker = Tracker()
    tracker.update([east])
    for _ in range(13):
        tracker.update([])
    assert list(tracker.update([east])) == [2]


def test_preprocessing_removes_specks_and_spreads_brightness_but_keeps_hue():
    dim = (np.arange(20, 60)[:, None, None] * np.ones((1, 40, 1)) * (0, 0, 1)).astype(np.uint8)
    specked = dim.copy()
    specked[20, 20] = 255
    assert np.array_equal(Preprocessing(median=3)(specked), dim)
    even = Preprocessing(equalise=True)(dim)
    assert np.ptp(even[..., 2]) == 255
    assert even[..., :2].max() < 8
    with pytest.raises(InputError, match="odd"):
        Preprocessing(median=4)
