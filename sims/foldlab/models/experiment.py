"""A population, a learner and a metric together: the calls that a study is written in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.models.batch import Batch
from foldlab.models.learners.base import Learner
from foldlab.models.populations.base import Population
from foldlab.models.truth import Truth, measure
from foldlab.validation.fits import Fits
from foldlab.validation.metrics import Metric


@dataclass(frozen=True, eq=False)
class Experiment:
    population: Population
    learner: Learner
    metric: Metric
    n: int
    wanted_points: int  # to measure a truth on, if it is not exact
    measures_truth: bool = False  # even for models whose form would allow an exact one

    @cached_property
    def strata(self) -> Ints:
        return self.population.strata(self.n)

    @cached_property
    def fresh_size(self) -> int:
        """0 if the truth is exact."""
        common = self.population.common_risk(self.metric) is not None
        return 0 if common or self._knows_risk() else self.population.fresh_size(self.n, self.wanted_points)

    def draw(self, rng: np.random.Generator, replicates: int) -> Batch:
        return self.seeded(rng, self.population.draw(rng, self.n, replicates))

    def seeded(self, rng: np.random.Generator, batch: Batch) -> Batch:
        return replace(batch, seed=int(rng.integers(2**32))) if self.learner.is_random else batch

    def draw_fresh(self, rng: np.random.Generator, batch: Batch) -> Batch | None:
        return self.population.draw_fresh(rng, batch, self.fresh_size) if self.fresh_size else None

    def risks(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Floats]:
        """For each set of fits in turn, the risks by (candidate, fold, replicate)."""
        for fits, predictions in zip(plan, self.learner.predict(batch, plan), strict=True):
            yield self.fold_risks(batch, fits, predictions)

    def scores(self, batch: Batch, plan: Sequence[Fits]) -> list[Floats]:
        """The same for a single candidate, by (fold, replicate) and in the metric's units."""
        return [self.metric.score(risks[0]) for risks in self.risks(batch, plan)]

    def losses(self, batch: Batch, plan: Sequence[Fits]) -> Iterator[Array]:
        """For each set of fits in turn, a single candidate's losses by (member, replicate)."""
        assert self.metric.loss
        for fits, predictions in zip(plan, self.learner.predict(batch, plan), strict=True):
            yield self.metric.loss(batch.targets(fits), predictions[0])

    def fold_risks(self, batch: Batch, fits: Fits, predictions: Array) -> Floats:
        """From predictions by (..., member, replicate) to risks by (..., fold, replicate)."""
        y = batch.targets(fits)
        if self.metric.loss:
            return fits.means(self.metric.loss(y, predictions))
        sizes = np.diff(fits.fold_starts)
        risks = np.empty((*predictions.shape[:-2], sizes.size, batch.replicates))
        for size in np.unique(sizes):  # folds of one size are scored together, as if they were more replicates
            folds = np.flatnonzero(sizes == size)
            members = np.arange(size)[:, None] + fits.fold_starts[folds]
            folds_y = np.broadcast_to(y[members], (*members.shape, batch.replicates)).reshape(size, -1)
            folds_predictions = predictions[..., members, :].reshape(*predictions.shape[:-2], size, -1)
            found = self.metric.risk(folds_y, folds_predictions, None, self.learner.task.classes)
            risks[..., folds, :] = found.reshape(*predictions.shape[:-2], folds.size, -1)
        # Studies see to it that each fold has every class. But a table's fold can hold one value only, and then
        # R² counts as 0, as in scikit-learn.
        return np.nan_to_num(risks, nan=1.0)

    def truth(self, batch: Batch, fresh: Batch | None, choices: Indices | None = None) -> Truth:
        """That of each replicate's chosen candidate, by default the only one, trained on all its rows."""
        if (common := self.population.common_risk(self.metric)) is not None:
            return Truth(np.full(batch.replicates, common))
        rule = self.learner.fit(batch, np.zeros(batch.replicates, np.intp) if choices is None else choices)
        if self._knows_risk():
            return Truth(self.population.exact_risk(rule, self.metric))
        assert fresh
        return measure(rule.predict(fresh.x), fresh, self.metric, self.learner.task.classes)

    def true_scores(self, batch: Batch, fresh: Batch | None, choices: Indices | None = None) -> dict[str, Floats]:
        """The same as a study's values, in the metric's units."""
        truth = self.truth(batch, fresh, choices)
        return {"truth": self.metric.score(truth.risk), **truth.variance()}

    def combined(self, predictions: Sequence[Array]) -> Array:
        """Three models as one: the mean of numbers or scores. Classes vote, and if all differ the first decides."""
        if not self.metric.classifies or self.metric.needs_scores:
            return np.mean(predictions, axis=0)
        first, second, third = predictions
        return np.where(second == third, second, first)

    def ensemble_risk(self, batch: Batch, fresh: Batch | None, members: Sequence[Indices]) -> Floats:
        """A vote has no closed form, so it needs fresh points unless there is nothing to learn."""
        if fresh is None:
            return self.truth(batch, fresh).risk
        predictions = [self.learner.fit(batch, choices).predict(fresh.x) for choices in members]
        return self.metric.risk(fresh.shared_y(), self.combined(predictions), None, self.learner.task.classes)

    def baseline(self) -> float | None:
        """The true score of always guessing the largest class, if the classes are unequal."""
        shares = np.array(self.population.shares())
        if not shares.size or np.ptp(shares) * self.n < 1.5:
            return None
        y = np.arange(shares.size)[:, None]
        risk = self.metric.risk(y, np.full_like(y, shares.argmax()), shares[:, None], shares.size)
        return float(self.metric.score(risk)[0])

    def _knows_risk(self) -> bool:
        return not self.measures_truth and self.population.knows_risk(self.learner.rule, self.metric)
