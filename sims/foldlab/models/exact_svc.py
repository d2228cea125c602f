"""A support vector classifier for two classes that reaches its optimum, whatever the features' scales."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from foldlab.arrays import Floats

SETTLED = 1e-9  # the gap between the primal and the dual objective, as a share of them
MOST_STEPS = 200


class ExactSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Like scikit-learn's `SVC` for the classes 0 and 1. That one stops early with a linear kernel on raw features."""

    def __init__(self, C: float = 1.0, kernel: str = "rbf") -> None:
        self.C, self.kernel = C, kernel

    def fit(self, x: Floats, y: Any) -> Self:
        if self.kernel == "linear":
            self.coef_, self.intercept_ = interior_point(x, 2.0 * y - 1, self.C)
        else:
            self.model_: Any = SVC(C=self.C, kernel=self.kernel, tol=1e-6).fit(x, y)
        return self

    def predict(self, x: Floats) -> Any:
        return (x @ self.coef_ + self.intercept_ > 0).astype(int) if self.kernel == "linear" else self.model_.predict(x)


def interior_point(x: Floats, signs: Floats, cost: float) -> tuple[Floats, float]:
    """The weights and the intercept that minimise half the squared weights plus `cost` times the hinge losses.

    At the optimum each row's pull is 0 or its surplus of margin is, and its pull is `cost` or its hinge loss is 0.
    Newton's method keeps all of these positive, and shrinks their products step by step.
    """
    centre, n = x.mean(axis=0), len(x)
    signed = signs[:, None] * np.column_stack([x - centre, np.ones(n)])
    penalised = np.append(np.ones(x.shape[1]), 0)
    coefficients, shrinking = np.zeros(signed.shape[1]), 0.5
    positives = np.repeat([[cost / 2], [cost / 2], [1.0], [2.0]], n, axis=1)
    pull, spare_pull, surplus, hinge = positives
    for _ in range(MOST_STEPS):
        gap = pull @ surplus + spare_pull @ hinge
        if gap < SETTLED * (penalised @ np.square(coefficients) / 2 + cost * hinge.sum()):
            return coefficients[:-1], float(coefficients[-1] - centre @ coefficients[:-1])
        product = shrinking * gap / (2 * n)
        stiffness = 1 / (hinge / spare_pull + surplus / pull)
        shortfall = 1 - signed @ coefficients + product / pull - product / spare_pull
        system = np.diag(penalised) + (signed.T * stiffness) @ signed
        step = np.linalg.solve(system, (pull + stiffness * shortfall) @ signed - penalised * coefficients)
        more_pull = stiffness * (shortfall - signed @ step)
        more_surplus = (product - surplus * more_pull) / pull - surplus
        more_hinge = (product + hinge * more_pull) / spare_pull - hinge
        changes = np.array([more_pull, -more_pull, more_surplus, more_hinge])
        length = 1 / max(1, (-changes / positives).max() / 0.99)
        coefficients += length * step
        positives += length * changes
        shrinking = max(0.05, (1 - length) / 2)
    raise RuntimeError(f"the solver did not settle in {MOST_STEPS} steps")
