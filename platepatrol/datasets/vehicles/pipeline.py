"""The patch classifier as a scikit-learn pipeline. Its input is (count, 64, 64, 3) RGB."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

from platepatrol.core.arrays import Array, Image
from platepatrol.core.errors import InputError
from platepatrol.datasets.vehicles.patches import augment
from platepatrol.perception.vehicles import Features, VehicleModel
from platepatrol.perception.vehicles.features import (
    PATCH,
    Feature,
    Space,
    converted,
    length_of,
    windows_of,
)

_MAX_PASSES = 60
_TOLERANCE = 0.1  # of the margin, which is 1: the most that any sample may still be off by
_BIAS_SCALE = 10.0  # the square of the constant feature; large, so that the bias is nearly free

DEFAULT_C = 0.01

# A histogram's few hundred values would be drowned by HOG's ten thousand.
_EMPHASIS = {"histogram": 4.0, "texture": 5.0}
_DIGITS = 6  # of a weight in the file


class LinearSvm(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear SVM for true and false: `LinearSVC`'s problem, by dual coordinate descent.

    `LinearSVC` would copy the features twice, into six times their memory. Centring them, as is
    done here a row at a time, also brings it to the answer in far fewer passes.
    """

    def __init__(self, C: float = 1.0) -> None:  # noqa: N803 - scikit-learn's name
        self.C = C

    def fit(self, features: Array, labels: Array) -> Self:
        signs = np.where(labels, 1.0, -1.0).tolist()
        mean, slack = features.mean(axis=0), 0.5 / self.C
        weights, bias, duals = np.zeros_like(mean), 0.0, [0.0] * len(signs)
        offset = 0.0  # the weights' product with the mean
        random = np.random.default_rng(0)
        for _ in range(_MAX_PASSES):
            worst = 0.0
            for i in random.permutation(len(signs)).tolist():
                decision = float(features[i] @ weights) - offset + bias
                gradient = signs[i] * decision - 1 + slack * duals[i]
                if gradient < 0 or duals[i] > 0:
                    row = features[i] - mean
                    step = max(-gradient / (float(row @ row) + _BIAS_SCALE + slack), -duals[i])
                    duals[i] += step
                    weights += step * signs[i] * row
                    bias += step * signs[i] * _BIAS_SCALE
                    offset, worst = float(weights @ mean), max(worst, abs(gradient))
            if worst < _TOLERANCE:
                break
        self.classes_ = np.array([False, True])
        self.coef_, self.intercept_ = weights, bias - offset
        return self

    def decision_function(self, features: Array) -> Array:
        return np.asarray(features @ self.coef_ + self.intercept_)

    def predict(self, features: Array) -> Array:
        return self.decision_function(features) > 0


def make_pipeline(features: Features = Features(), C: float = DEFAULT_C) -> Pipeline:  # noqa: B008, N803
    """Make the untrained pipeline: a branch for each feature, scaled to 0-1, and then the SVM."""
    branches = []
    for name, feature in features.chosen.items():
        convert = "convert", FunctionTransformer(_convert, kw_args={"space": feature.space})
        extract = "extract", FunctionTransformer(_extract, kw_args={"feature": feature})
        branches.append((name, Pipeline([convert, extract, ("scale", MinMaxScaler(copy=False))])))
    emphasis = {name: _EMPHASIS[name] for name in features.chosen if name in _EMPHASIS}
    union = FeatureUnion(branches, transformer_weights=emphasis)
    return Pipeline([("features", union), ("svm", LinearSvm(C))])


class VehicleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier of patches, which trains on augmented copies of them.

    `C` is the SVM's penalty for errors, and `seed` fixes the augmentation.

    The copies are made in `fit`, so no split can put a patch on one side and its copy on the other.
    """

    def __init__(
        self,
        features: Features = Features(),  # noqa: B008 - it is frozen
        C: float = DEFAULT_C,  # noqa: N803 - scikit-learn's name
        seed: int = 0,
    ) -> None:
        self.features, self.C, self.seed = features, C, seed

    def fit(self, patches: Image, is_vehicle: Array) -> Self:
        """Train on RGB patches, (count, 64, 64, 3), and whether each shows a vehicle."""
        views, labels = augment(patches, is_vehicle, np.random.default_rng(self.seed))
        self.pipeline_ = make_pipeline(self.features, self.C).fit(views, labels)
        self.classes_ = self.pipeline_.classes_
        return self

    def decision_function(self, patches: Image) -> Array:
        """The SVM's value for each patch, which is above zero for a vehicle."""
        return np.asarray(self.pipeline_.decision_function(patches))

    def predict(self, patches: Image) -> Array:
        """Whether each patch shows a vehicle."""
        return self.decision_function(patches) > 0

    def to_model(self, **settings: Any) -> VehicleModel:
        """Export a `VehicleModel` that decides alike. `settings` are its other fields."""
        union, svm = self.pipeline_["features"], self.pipeline_["svm"]
        weights, bias, start = {}, svm.intercept_, 0
        for name, branch in union.transformer_list:
            scaler = branch["scale"]
            part = svm.coef_[start : start + len(scaler.scale_)] * _EMPHASIS.get(name, 1)
            weights[name] = [float(f"{weight:.{_DIGITS}g}") for weight in part * scaler.scale_]
            bias += float(part @ scaler.min_)
            start += len(part)
        return VehicleModel(features=self.features, bias=bias, weights=weights, **settings)


def _convert(patches: Image, space: Space) -> Image:
    if np.shape(patches)[1:] != (PATCH, PATCH, 3) or np.asarray(patches).dtype != np.uint8:
        raise InputError(f"Expected RGB patches, uint8 of shape (count, {PATCH}, {PATCH}, 3).")
    return converted(np.reshape(patches, (-1, PATCH, 3)), space).reshape(-1, PATCH, PATCH, 3)


def _extract(patches: Image, feature: Feature) -> Array:
    rows = np.empty((len(patches), length_of(feature)), np.float32)
    for row, patch in zip(rows, patches, strict=True):
        row[:] = windows_of(feature, patch).ravel()
    return rows
