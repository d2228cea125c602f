"""A table as a population: a sample is some of its rows, and the others measure the truth."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn import datasets
lazy from sklearn.preprocessing import StandardScaler

from foldlab.arrays import Array, Floats, Ints
from foldlab.models.batch import Batch
from foldlab.models.populations.base import Population
from foldlab.validation import splits

MOST_COMMON_SHARE = 0.7  # a column with more of its rows at one value may well be constant in a sample


class Bundled(NamedTuple):
    """One of scikit-learn's tables."""

    loader: str
    features: int
    classifies: bool
    credit: str


BUNDLED = {
    "breast-cancer": Bundled(
        "load_breast_cancer",
        30,
        True,
        "Wisconsin diagnostic breast cancer, by Wolberg, Mangasarian, Street and Street "
        "(1993; CC BY 4.0; doi 10.24432/C5DW2B)",
    ),
    "wine": Bundled(
        "load_wine", 13, True, "wine recognition, by Forina et al., from the UCI Machine Learning Repository"
    ),
    "digits": Bundled(
        "load_digits",
        64,
        True,
        "hand-written digits, by Alpaydin and Kaynak (1998), from the UCI Machine Learning Repository",
    ),
    "diabetes": Bundled("load_diabetes", 10, False, "diabetes, from Efron, Hastie, Johnstone and Tibshirani (2004)"),
}


class UserTable(NamedTuple):
    name: str
    x: Floats  # encoded and standardised
    target: Array
    classifies: list[bool]  # whether the target can be read as classes, as numbers or both; the likelier first
    positive: Any  # of two classes
    notes: list[str]  # on how it was read


@dataclass(frozen=True, eq=False)
class Table(Population):
    x: Floats  # by (row, feature), standardised
    y: Array  # numbers, or classes from 0
    class_names: tuple[str, ...]  # none if the target is a number

    @classmethod
    def of(cls, x: Floats, target: Array, classifies: bool, positive: Any = None) -> Table:
        if not classifies:
            return cls(x, target.astype(float), ())
        names, classes = np.unique(target, return_inverse=True)
        if names[0] == positive:  # the metrics take class 1 as the positive one
            names, classes = names[::-1], 1 - classes
        return cls(x, classes.astype(np.int32), tuple(str(name).removesuffix(".0") for name in names))

    @property
    def d(self) -> int:  # type: ignore[override]
        return int(self.x.shape[1])

    def shares(self) -> tuple[float, ...]:
        return tuple((np.bincount(self.y) / len(self.y)).tolist()) if self.class_names else ()

    def class_sizes(self, n: int) -> list[int]:
        """Each class's share of n rows, rounded so that they sum to n. A target of numbers is one class."""
        quotas = n * np.array(self.shares() or [1.0])
        sizes = quotas.astype(int)
        sizes[np.argsort(sizes - quotas, kind="stable")[: n - sizes.sum()]] += 1
        return [int(size) for size in sizes]

    def strata(self, n: int) -> Ints:
        return self._by_class(n)[self._mixing(n)]

    def first_features(self, d: int) -> Table:
        return Table(self.x[:, :d], self.y, self.class_names)

    def has_full_rank(self) -> bool:
        return self._is_regular

    def draw(self, rng: np.random.Generator, n: int, replicates: int) -> Batch:
        classes = self.y if self.class_names else np.zeros(len(self.y), np.int32)
        counts = np.bincount(classes)
        shuffled = splits.stratified_samples(rng, classes, counts.tolist(), replicates)
        rank_in_class = np.concatenate([np.arange(count) for count in counts])
        sampled = rank_in_class < np.repeat(self.class_sizes(n), counts)
        return self._rows(shuffled[:, sampled][:, self._mixing(n)], rest=shuffled[:, ~sampled])

    def fresh_size(self, n: int, wanted: int) -> int:
        return len(self.y) - n

    def draw_fresh(self, rng: np.random.Generator, batch: Batch, size: int) -> Batch:
        assert batch.rest is not None
        return self._rows(batch.rest)

    def _rows(self, rows: Ints, rest: Ints | None = None) -> Batch:
        x = np.moveaxis(self.x.take(rows, axis=0), 0, 2)
        return Batch.with_classes(x, self.y[rows[0]], rest) if self.class_names else Batch(x, self.y[rows].T, rest=rest)

    def _by_class(self, n: int) -> Ints:
        sizes = self.class_sizes(n)
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def _mixing(self, n: int) -> Array:
        """An order that spreads each class evenly. Tables have ties, which a model may settle by the rows' order."""
        quantile_in_class = np.concatenate([(np.arange(size) + 0.5) / size for size in self.class_sizes(n)])
        return np.argsort(quantile_in_class, kind="stable")

    @cached_property
    def _is_regular(self) -> bool:
        commonest = max(np.unique(column, return_counts=True)[1].max() for column in self.x.T)
        return bool(commonest <= MOST_COMMON_SHARE * len(self.x) and np.linalg.matrix_rank(self.x) == self.d)


def standardised(x: Floats) -> Floats:
    """Rounded to multiples of 2⁻³², whose sums are exact.

    A column that is constant in a sample then has a spread of just zero, and no model divides by rounding noise.
    """
    return np.ascontiguousarray(np.round(StandardScaler().fit_transform(x) * 2**32) / 2**32)


@cache
def bundled_table(name: str) -> Table:
    x, target = getattr(datasets, BUNDLED[name].loader)(return_X_y=True)
    return Table.of(standardised(x), target, BUNDLED[name].classifies)
