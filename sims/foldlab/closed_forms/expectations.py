"""Expected scores in closed form, looked up by learner and population."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldlab.arrays import Ints
from foldlab.closed_forms.centroid import full_fit_error, held_out_error
from foldlab.closed_forms.polynomials import expected_errors
from foldlab.models.experiment import Experiment
from foldlab.models.learners.centroids import Centroid
from foldlab.models.learners.least_squares import LeastSquares
from foldlab.models.learners.polynomial import Polynomial
from foldlab.models.populations.classes import LEAST_RISK, TwoGaussians
from foldlab.models.populations.numbers import SINE_FREQUENCY, SINE_NOISE_VARIANCE, Line, Sine
from foldlab.validation.metrics import misclassified, squared_error
from foldlab.validation.splits import fold_sizes


@dataclass(frozen=True)
class Expected:
    """Means over all datasets, in the metric's units. Each is None where no closed form is known."""

    truth: float | None = None
    training: float | None = None
    held_out: Callable[[Ints], float | None] = lambda labels: None  # the mean of a split's fold scores


def expected_scores(experiment: Experiment, candidate: int = 0) -> Expected:
    def in_units(risk: float | None) -> float | None:
        return None if risk is None else float(experiment.metric.score(np.asarray(risk)))

    risks = _expected_risks(experiment, candidate)
    return Expected(in_units(risks.truth), in_units(risks.training), lambda labels: in_units(risks.held_out(labels)))


def _expected_risks(experiment: Experiment, candidate: int) -> Expected:
    learner, population, loss, n = experiment.learner, experiment.population, experiment.metric.loss, experiment.n
    if isinstance(learner, Centroid) and isinstance(population, TwoGaussians) and loss is misclassified:
        is_shrunk = learner.values_of("shrink_threshold")[candidate] is not None
        if population.stratified and not population.correlation and not is_shrunk:
            return _centroid(population, experiment.strata)
    elif isinstance(learner, LeastSquares) and isinstance(population, Line) and loss is squared_error:
        if learner.task.fewest_rows > population.d + 2:  # with fewer, the formula's risk is infinite or negative
            return _least_squares(n, population.d)
    elif isinstance(learner, Polynomial) and isinstance(population, Sine) and loss is squared_error:
        degree = learner.values_of("degree")[candidate]
        curves = expected_errors(n, min(degree, n - 1), SINE_NOISE_VARIANCE, SINE_FREQUENCY)
        if degree < curves.new.size:
            return Expected(curves.new[degree], curves.train[degree])
    return Expected(population.common_risk(experiment.metric))


def _centroid(population: TwoGaussians, y: Ints) -> Expected:
    return Expected(
        max(LEAST_RISK, full_fit_error(population, y, in_training=False)),
        full_fit_error(population, y, in_training=True),
        lambda labels: held_out_error(population, y, labels),
    )


def _least_squares(n: int, d: int) -> Expected:
    """Neither the coefficients nor the features' correlation matter."""

    def risk(rows: int) -> float:
        return (rows + 1) * (rows - 2) / (rows * (rows - d - 2))

    def held_out(labels: Ints) -> float:
        return float(np.mean([risk(n - size) for size in fold_sizes(labels, int(labels.max()) + 1).tolist()]))

    return Expected(risk(n), (n - d - 1) / n, held_out)
