"""A fitted model's true risk: exact where the population allows it, and otherwise measured on fresh points."""

from typing import NamedTuple

import numpy as np

from foldlab.arrays import Array, Floats
from foldlab.models.batch import Batch
from foldlab.validation.metrics import Metric


class Truth(NamedTuple):
    risk: Floats  # by replicate
    # For a measured risk, terms by (term, replicate) whose squares sum to its variance. They subtract like the risks.
    noise: Floats | None = None

    def minus(self, other: Truth) -> Truth:
        """The difference between two truths that are both exact, or both measured on the same points."""
        noise = None if self.noise is None or other.noise is None else self.noise - other.noise
        return Truth(self.risk - other.risk, noise)

    def variance(self) -> dict[str, Floats]:
        """As a column of a study's values; none if the truth is exact."""
        return {} if self.noise is None else {"truth_variance": np.einsum("tr,tr->r", self.noise, self.noise)}


def measure(predictions: Array, fresh: Batch, metric: Metric, classes: int) -> Truth:
    """The risk of predictions by (row, replicate) for fresh points."""
    y = fresh.shared_y()
    strata = np.zeros(fresh.n, int) if fresh.classes is None else fresh.classes
    if metric.loss is None:
        # No row has a loss of its own, so two halves of the points show the noise.
        by_class = np.argsort(strata, kind="stable")
        even, odd = by_class[::2], by_class[1::2]
        of_even = metric.risk(y[even], predictions[even], None, classes)
        of_odd = metric.risk(y[odd], predictions[odd], None, classes)
        return Truth(metric.risk(y, predictions, None, classes), np.nan_to_num(of_even - of_odd)[None] / 2)
    losses = metric.loss(y, predictions).astype(float)
    risk = losses.mean(axis=0)
    # The losses become the noise's terms. Each is taken from its stratum's mean, as fixed class sizes add no noise.
    for stratum, size in enumerate(np.bincount(strata).tolist()):
        rows = slice(None) if size == fresh.n else strata == stratum
        losses[rows] -= risk if size == fresh.n else losses[rows].mean(axis=0)
        losses[rows] *= np.sqrt(size / max(size - 1, 1)) / fresh.n
    return Truth(risk, losses)
