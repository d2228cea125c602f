"""Logistic regression that takes `C` as well as `alpha`."""

from numbers import Real
from typing import Any, Self

from sklearn import linear_model


class LogisticRegression(linear_model.LogisticRegression):  # type: ignore[misc]
    """Textbooks and saved runs say C. scikit-learn has replaced that by alpha = 1 / C, and would warn at every fit."""

    def set_params(self, **parameters: Any) -> Self:
        strength = parameters.get("C")
        if "alpha" not in parameters and isinstance(strength, Real) and float(strength) > 0:
            parameters["alpha"] = 1 / parameters.pop("C")
        return super().set_params(**parameters)
