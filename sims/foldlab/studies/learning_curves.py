"""Exact training and new-data errors of polynomials fitted to a noisy sine."""

from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import legendre
from pydantic import Field

from foldlab.arrays import Floats, Values
from foldlab.closed_forms.polynomials import Curves, expected_errors
from foldlab.errors import refusal
from foldlab.measures import exact
from foldlab.study import Grid, Study, Summary

MAX_DESIGN_CELLS = 5_000_000
U_SHAPE_DEGREE = 15


class LearningCurves(Study):
    name = "learning-curves"
    question = "How do the training error and the error on new data change with more rows or a richer model?"
    headline = ("train", "new")
    default_sweep: ClassVar[Grid] = {"n": [12, 24, 48, 192], "degree": [1, 9]}
    reference_sweeps = ({"n": [12], "degree": [3]}, {"n": [12], "degree": [11]})  # for the claims on the U-shape

    n: int = Field(12, ge=2, le=100_000, description="training points")
    degree: int = Field(1, ge=0, le=500, description="degree of the polynomial")
    noise_var: float = Field(0.09, ge=0, le=1_000_000, description="variance of the noise")
    frequency: float = Field(1, ge=0, le=1000, description="periods of the sine")

    def check(self) -> None:
        at_n = f"with n = {self.n} it must be from 0 to"
        if self.degree >= self.n:
            raise refusal("degree", self.degree, f"a fit needs more points than its degree, so {at_n} {self.n - 1}")
        if self.degree > (highest := MAX_DESIGN_CELLS // self.n):
            raise refusal("degree", self.degree, f"n × degree has a limit of {MAX_DESIGN_CELLS:,}, so {at_n} {highest}")
        if self.degree > (highest := self.curves().train.size - 1):
            raise refusal("degree", self.degree, f"the fit is too ill-conditioned for six digits; {at_n} {highest}")

    def summarise(self, values: Values) -> Summary:
        return {"exact": {name: exact(curve[self.degree]) for name, curve in self.curves()._asdict().items()}}

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        curves = self.curves()
        return {"by_degree": {"train": curves.train.tolist(), "new": curves.new.tolist()}}

    def fitted_polynomials(self, rng: np.random.Generator, degree: int, datasets: int, x: Floats) -> Floats:
        """Their values at x, by (dataset, point)."""
        points = np.linspace(0, 1, self.n)
        y = self.sine(points) + np.sqrt(self.noise_var) * rng.standard_normal((datasets, self.n))
        return np.asarray(legendre.legval(2 * x - 1, legendre.legfit(2 * points - 1, y.T, degree)), float)

    def sine(self, x: Floats) -> Floats:
        return np.sin(2 * np.pi * self.frequency * x)

    def curves(self) -> Curves:
        highest = min(self.n - 1, max(self.degree, U_SHAPE_DEGREE))
        return expected_errors(self.n, highest, self.noise_var, self.frequency)
