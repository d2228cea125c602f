"""The one model of the registry that scikit-learn has only as a pipeline."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures


class PolynomialRegression(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares on all products of the features up to `degree`."""

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def fit(self, x: Any, y: Any) -> Self:
        if not isinstance(self.degree, Integral) or self.degree < 0:
            raise ValueError(f"degree must be a whole number of at least 0, not {self.degree!r}.")
        # High powers are far less alike on [-1, 1], and the default tolerance would drop them all the same.
        steps = MinMaxScaler((-1, 1)), PolynomialFeatures(self.degree), LinearRegression(tol=1e-13)
        self.pipeline_: Any = make_pipeline(*steps).fit(x, np.asarray(y))
        return self

    def predict(self, x: Any) -> Any:
        return self.pipeline_.predict(x)
