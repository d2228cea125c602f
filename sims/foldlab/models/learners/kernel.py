"""What the kernel learners share: they say where they apply, and leave doubtful fits to the general learner."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from foldlab.arrays import Array, Floats, Indices
from foldlab.models.batch import Batch
from foldlab.models.learners.base import Candidate, Learner
from foldlab.models.learners.refitting import Refitting, coefficients_of
from foldlab.models.rules import Linear, Rule
from foldlab.validation.fits import Fits, training_fit
lazy from foldlab.kernels.tiles import evaluate

MAX_COLUMNS = 500  # of a system that a kernel solves; beyond that LAPACK is as fast


class Parameter(NamedTuple):
    default: Any  # scikit-learn's
    accepts: Callable[[Any], bool]  # whether the kernel can take a value


class Kernel(Learner):
    parameters: ClassVar[Mapping[str, Parameter]] = {}  # those that it knows

    def __init__(self, general: Refitting) -> None:
        self.general, self.task, self.candidates = general, general.task, general.candidates

    def applies(self) -> bool:
        for candidate in self.candidates:
            for name, value in candidate.items():
                if name not in self.parameters or not self.parameters[name].accepts(value):
                    return False
        return self.suits_task()

    def suits_task(self) -> bool:
        return self.task.classes <= 2

    def with_features(self, features: int) -> Self:
        return type(self)(self.general.with_features(features))

    def with_candidates(self, candidates: Sequence[Candidate]) -> Self:
        return type(self)(self.general.with_candidates(candidates))

    def by_replicate(self, parameter: str, batch: Batch) -> Floats:
        """By (candidate, replicate). A kernel that reads a parameter so also takes an array of values for it."""
        values = np.empty((len(self.candidates), batch.replicates))
        for candidate, value in enumerate(self.values_of(parameter)):
            values[candidate] = value
        return values

    def general_for(self, replicate: int | np.integer) -> Refitting:
        """The general learner, with this replicate's own values."""
        if not any(np.ndim(value) for candidate in self.candidates for value in candidate.values()):
            return self.general
        candidates = [
            {name: value[replicate] if np.ndim(value) else value for name, value in candidate.items()}
            for candidate in self.candidates
        ]
        return self.general.with_candidates(candidates)

    def values_of(self, parameter: str) -> list[Any]:
        """By candidate."""
        return [candidate.get(parameter, self.parameters[parameter].default) for candidate in self.candidates]

    def settled(self, batch: Batch, fits: Fits, values: Floats) -> Array:
        """Predictions from values by (candidate, member, replicate). The general learner makes the fits with a NaN."""
        predictions = self.task.decide(values)
        doubtful = np.isnan(values[:, fits.starts[:-1]])
        if doubtful.any():
            for candidate, fit, replicate in np.argwhere(doubtful):
                predicted = self.general_for(replicate).predict_one(batch, fits, candidate, fit, replicate)
                predictions[candidate, fits.span(fit), replicate] = predicted
        return predictions


class LinearKernel(Kernel):
    """A kernel that only has to find coefficients."""

    rule = Linear
    least_batch = 16

    @abstractmethod
    def coefficients(self, batch: Batch, placed: Floats, fits: Fits) -> Floats:
        """By (candidate, fit, column, replicate), intercept first. `placed` is the tiles in the fits' order."""

    def predict(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        narrow = self.narrowed(batch)
        for fits, (placed, coefficients) in zip(plan, self.fit_plan(narrow, plan), strict=True):
            yield self.settled(batch, fits, evaluate(placed, fits.members, fits.starts, coefficients))

    def fit_plan(self, batch: Batch, plan: Iterable[Fits]) -> Iterator[tuple[Floats, Floats]]:
        """For each set of fits, the rows in its order and its coefficients."""
        for fits in plan:
            placed = batch.tiles(fits.order)
            yield placed, self.coefficients(batch, placed, fits)

    def fit(self, batch: Batch, choices: Indices) -> Rule:
        narrow = self.narrowed(batch)
        whole = narrow.once(self.whole_coefficients)
        coefficients = whole[choices, :, np.arange(batch.replicates)].T
        if narrow is not batch:
            weights = np.einsum("rfc,cr->fr", batch.once(_row_space).axes, coefficients[1:])
            coefficients = np.vstack([coefficients[:1], weights])
        for replicate in np.flatnonzero(np.isnan(coefficients).any(axis=0)):
            model = self.general_for(replicate).fit_one(batch, choices[replicate], int(replicate))
            coefficients[:, replicate] = coefficients_of(model)
        return Linear(self.task, coefficients)

    def whole_coefficients(self, batch: Batch) -> Floats:
        """Those of all rows, by (candidate, column, replicate)."""
        return self.coefficients(batch, batch.tiles(), training_fit(batch.n))[:, 0]

    def narrows(self) -> bool:
        """Whether to fit in the space that the rows span. A model may, if turning the axes does not change it."""
        return False

    def narrowed(self, batch: Batch) -> Batch:
        return batch.once(_row_space).batch if self.narrows() else batch

    def columns(self) -> int:
        """Of the system that it solves."""
        return 1 + (self.task.rows if self.narrows() else self.task.features)


class RowSpace(NamedTuple):
    """The space that each dataset's rows span."""

    axes: Floats  # by (replicate, feature, axis)
    batch: Batch  # the rows on those axes


def _row_space(batch: Batch) -> RowSpace:
    axes, coordinates = np.linalg.qr(batch.x.T)
    return RowSpace(axes, Batch(coordinates.T, batch.y, batch.classes))


def is_number(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high


def is_count(low: int, high: int = 10**9, or_none: bool = False) -> Callable[[Any], bool]:
    return lambda value: (or_none and value is None) or (isinstance(value, Integral) and is_number(low, high)(value))
