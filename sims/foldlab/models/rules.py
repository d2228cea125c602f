"""Fitted models, one for each replicate. Their form tells a population whether it can give their risk exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Array, Floats, Indices
lazy from foldlab.kernels.leaves import leaf_boxes, leaf_values


class Task(NamedTuple):
    """What a learner is asked for, and on what sort of data."""

    classes: int  # 0 if the target is a number
    ranks: bool  # whether the metric needs evidence for the second class, in place of a class
    features: int
    rows: int
    fewest_rows: int  # in any training set
    full_rank: bool = True  # whether a sample's features are all but sure to be linearly independent

    def decide(self, values: Floats) -> Array:
        """Predictions from a model's values. For two classes, a positive value speaks for the second."""
        return values > 0 if self.classes and not self.ranks else values

    def from_mean(self, mean_targets: Floats) -> Floats:
        """The values of a model that averages targets, as a leaf or a set of neighbours does."""
        return mean_targets - 0.5 if self.classes else mean_targets


@dataclass(frozen=True)
class Linear:
    task: Task
    coefficients: Floats  # by (column, replicate): the intercept, then a weight for each feature

    @property
    def intercept(self) -> Floats:
        return np.asarray(self.coefficients[0])

    @property
    def weights(self) -> Floats:
        return self.coefficients[1:]

    def predict(self, x: Floats) -> Array:
        if x.shape[2] > 1 and x.strides[1] == x.itemsize:  # each replicate's points are one matrix
            products = (np.moveaxis(x, 2, 0) @ self.weights.T.copy()[..., None])[..., 0].T
        else:
            products = np.einsum("ifr,fr->ir", x, self.weights)
        return self.task.decide(products + self.intercept)


class Boxes(NamedTuple):
    """A tree's leaves."""

    low: Floats  # by (leaf, replicate, feature)
    high: Floats
    predictions: Array  # by (leaf, replicate)


@dataclass(frozen=True)
class Trees:
    """Arrays by (replicate, node). A leaf has a negative feature."""

    task: Task
    feature: Indices
    threshold: Floats
    children: Indices  # with a last axis for left and right
    value: Floats

    def predict(self, x: Floats) -> Array:
        points = np.ascontiguousarray(np.moveaxis(x, 2, 0))
        return self.task.decide(leaf_values(self.feature, self.threshold, self.children, self.value, points))

    def boxes(self) -> Boxes:
        most_leaves = int((self.feature >= 0).sum(axis=1).max()) + 1
        nodes = self.feature, self.threshold, self.children, self.value
        low, high, values = leaf_boxes(*nodes, self.task.features, most_leaves)
        return Boxes(low, high, self.task.decide(values))


@dataclass(frozen=True)
class Opaque:
    """Any model. `predict` takes points by (row, feature, replicate)."""

    predict: Callable[[Floats], Array]


class Polynomials(Opaque):
    """Polynomials in one feature, which quadrature integrates exactly."""


Rule = Linear | Trees | Opaque
