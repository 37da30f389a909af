"""A linear SVM that trains on its data where it lies."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from platepatrol.core.arrays import Array

_MAX_PASSES = 60
_TOLERANCE = 0.1  # of the margin, which is 1: the most that any sample may still be off by
_BIAS_SCALE = 10.0  # the square of the constant feature; large, so that the bias is nearly free


class LinearSvm(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`LinearSVC`'s problem, solved likewise by dual coordinate descent, for true and false.

    `LinearSVC` would copy the features twice, into six times their memory. Centring them, as is
    done here a row at a time, also brings it to the answer in far fewer passes.
    """

    def __init__(self, C: float = 1.0) -> None:  # noqa: N803 - scikit-learn's name
        self.C = C

    def fit(self, features: Array, labels: Array) -> Self:
        signs = np.where(labels, 1.0, -1.0).tolist()
        mean, slack = features.mean(axis=0), 0.5 / self.C
        weights, bias, pulls = np.zeros_like(mean), 0.0, [0.0] * len(signs)
        offset = 0.0  # the weights' product with the mean
        random = np.random.default_rng(0)
        for _ in range(_MAX_PASSES):
            worst = 0.0
            for i in random.permutation(len(signs)).tolist():
                decision = float(features[i] @ weights) - offset + bias
                slope = signs[i] * decision - 1 + slack * pulls[i]
                if slope < 0 or pulls[i] > 0:
                    row = features[i] - mean
                    step = max(-slope / (float(row @ row) + _BIAS_SCALE + slack), -pulls[i])
                    pulls[i] += step
                    weights += step * signs[i] * row
                    bias += step * signs[i] * _BIAS_SCALE
                    offset, worst = float(weights @ mean), max(worst, abs(slope))
            if worst < _TOLERANCE:
                break
        self.classes_ = np.array([False, True])
        self.coef_, self.intercept_ = weights, bias - offset
        return self

    def decision_function(self, features: Array) -> Array:
        return np.asarray(features @ self.coef_ + self.intercept_)

    def predict(self, features: Array) -> Array:
        return self.decision_function(features) > 0
