"""From every candidate's predictions to an audit's numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldlab import measures
from foldlab.arrays import Floats, Indices
from foldlab.auditing import interval
from foldlab.auditing.folding import Loops
from foldlab.auditing.scoring import Fold, Loop, Scoring
from foldlab.engine.blocks import generator
from foldlab.measures import Estimate, exact
from foldlab.validation import selection
from foldlab.validation.metrics import unexplained_share
from foldlab.validation.nesting import nested_cross_validation

RESAMPLES = 1000
# For an interval
FEWEST_ROWS, FEWEST_GROUPS = 30, 6
FEWEST_IN_A_BLOCK, FEWEST_FOR_R2, FEWEST_OF_A_CLASS = 5, 10, 3  # in time, on average over the blocks


class Nested(NamedTuple):
    choices: list[int]  # each outer fold's
    loops: list[Loop]  # each partition's folds, with the predictions of their own choice


@dataclass(frozen=True)
class Estimates:
    scoring: Scoring
    loops: Loops
    predictions: Sequence[Floats]  # for each fit, by (scored row, candidate)
    seed: int
    bounds: tuple[float, float] = (-np.inf, np.inf)  # of the score

    @cached_property
    def candidates(self) -> list[Loop]:
        """Each partition's outer folds, with all candidates."""
        return [self.read(folds) for folds in self.loops.by_repeat()]

    @cached_property
    def winner(self) -> int:
        """Flat cross-validation's."""
        return self.scoring.best(self.candidates)

    @cached_property
    def nested(self) -> Nested:
        comparable = [fold for loop in self.candidates for fold in self._on_one_scale(loop)]
        outer = dict(zip(self.loops.nesting.outer, comparable, strict=True))

        def choose(folds: list[int]) -> int:
            return self.scoring.best([self.read(folds)]) if folds else 0

        def predictions_of(fold: int, choice: int) -> Fold:
            return Fold(outer[fold].rows, outer[fold].predictions[:, [choice]])

        choices, folds = nested_cross_validation(self.loops.nesting, choose, predictions_of)
        each = len(folds) // self.loops.repeats
        return Nested(choices, [folds[start : start + each] for start in range(0, len(folds), each)])

    def summary(self) -> dict[str, dict[str, Estimate]]:
        choices, nested = self.nested
        by_candidate, by_search = self._scores(self.candidates), self._scores(nested)[0]
        summary = {
            "flat": {"mean": self._over_repeats(by_candidate[self.winner]), "candidate": exact(self.winner + 1)},
            "nested": {"mean": self._over_repeats(by_search)},
            "flat-nested": {"mean": self._over_repeats(by_candidate[self.winner] - by_search)},
        }
        if ends := self.interval():
            summary["nested"] |= {"low": exact(ends[0]), "high": exact(ends[1])}
        if np.isfinite(baseline := self._scores(self.baseline())[0]).all():
            summary["baseline"] = {"mean": self._over_repeats(baseline)}
        if (corrected := self._corrected()).size > 1:
            summary["bootstrap"] = {"mean": measures.mean(corrected)}
        for number, scores in enumerate(by_candidate, start=1):
            summary[f"candidate-{number}"] = {"mean": self._over_repeats(scores)}
        fold_scores = self.scoring.metric.score(np.concatenate(list(map(self.scoring.fold_risks, nested))))
        for number, score in enumerate(fold_scores):
            rows = {"candidate": exact(choices[number] + 1), "rows": exact(self.loops.scored_sizes[number])}
            summary[f"fold-{number + 1}"] = rows if np.isnan(score) else rows | {"mean": exact(score)}
        return summary

    def interval(self) -> tuple[float, float] | None:
        risks = None if self.too_few() else self.risk_interval()
        if risks is None:
            return None
        ends = self.scoring.metric.score(risks).clip(*self.bounds)
        score = self._scores(self.nested.loops).mean()  # which rounding, or blocks of unequal size, could leave outside
        return min(*ends, score), max(*ends, score)

    def too_few(self) -> str:
        """Why no predictions would give an honest interval, if that is so."""
        units, blocks = self.loops.scored_units, self.loops.scored_sizes
        supplies = [(int(np.count_nonzero(units >= 0)), FEWEST_ROWS, "scored rows")]
        if self.loops.in_time:
            supplies += [(blocks.size, interval.FEWEST_BLOCKS, "folds")]
            fewest = FEWEST_FOR_R2 if self.scoring.metric.pooled is unexplained_share else FEWEST_IN_A_BLOCK
            supplies += [(int(blocks.mean()), fewest, "rows in a block of time")]
            if self.scoring.classes and not self.scoring.metric.loss:
                rarest = interval.rarest(self.scoring.y[units >= 0])
                supplies += [(rarest, FEWEST_OF_A_CLASS * blocks.size, "scored rows of each class")]
        else:
            supplies += [(int(units.max()) + 1, FEWEST_GROUPS, "scored groups")]
        for has, needed, noun in supplies:
            if has < needed:
                return f"it takes {needed} {noun}, and the data have {has}"
        return ""

    def risk_interval(self) -> Floats | None:
        loops, units = self.nested.loops, self.loops.scored_units
        if self.loops.in_time:
            return interval.for_next_block(self.scoring, loops[0])
        widening = 1 + np.count_nonzero(units >= 0) / self.loops.training_sizes.mean()  # Nadeau and Bengio's
        return interval.for_new_rows(self.scoring, loops, units, widening, generator("audit", self.seed, 2))

    def read(self, folds: Sequence[int]) -> Loop:
        nesting = self.loops.nesting
        located = map(nesting.locate, folds)
        return [Fold(nesting.scored_rows(fit)[part], self.predictions[fit][part]) for fit, part in located]

    def baseline(self) -> list[Loop]:
        """Each fold predicted by the best constant of its training rows."""
        nesting, loops = self.loops.nesting, list[Loop]()
        # Without one row, the rest of two equal classes always favours the wrong one, so all rows set the constant.
        singles = not self.loops.in_time and all(fold.rows.size == 1 for fold in self.candidates[0])
        common = self.scoring.best_constant(np.arange(nesting.n)) if singles else None
        for folds in self.loops.by_repeat():
            loop = []
            for training, scored in map(nesting.split, folds):
                constant = self.scoring.best_constant(training) if common is None else common
                loop.append(Fold(scored, np.full((scored.size, 1), constant)))
            loops.append(loop)
        return loops

    def resampled_units(self) -> Indices:
        return self.loops.scored_units

    def _on_one_scale(self, loop: Loop) -> Loop:
        """Where AUC has to rank across folds, each candidate's values become their ranks, to fit beside another's."""
        if not self.scoring.metric.needs_scores or self.scoring.ranked_apart(loop):
            return loop
        ranks = pd.DataFrame(np.concatenate([fold.predictions for fold in loop])).rank().to_numpy()
        by_fold = np.split(ranks, np.cumsum([fold.rows.size for fold in loop])[:-1])
        return [Fold(fold.rows, fold_ranks) for fold, fold_ranks in zip(loop, by_fold, strict=True)]

    def _scores(self, loops: Sequence[Loop]) -> Floats:
        """By (candidate, partition)."""
        return self.scoring.metric.score(np.hstack([self.scoring.risks(loop) for loop in loops]))

    def _over_repeats(self, scores: Floats) -> Estimate:
        """One partition's score is exact for those folds; several show the noise of the split, or agree by chance."""
        one_row = 1 / self.scoring.y.size if self.scoring.classes else 0
        return measures.mean(scores, one_row) if scores.size > 1 else exact(scores[0])

    def _corrected(self) -> Floats:
        """Flat's score with the bootstrap's correction, for each resample of the units that gives one."""
        scoring, units, rng = self.scoring, self.resampled_units(), generator("audit", self.seed, 1)

        def risks_under(weights: Floats) -> Floats:
            return scoring.mean_risks(self.candidates, weights.T) / scoring.unit

        risks, units_are_rows = [], np.array_equal(units, np.arange(units.size))
        for resamples in interval.in_parts(RESAMPLES, max(units.size, scoring.classes * self.predictions[0].shape[1])):
            counts = selection.bootstrap_counts(rng, int(units.max()) + 1, resamples.size)
            by_row = counts if units_are_rows else counts.take(units, axis=1)
            risks.append(selection.out_of_bag_risks(risks_under, by_row))
        found = np.concatenate(risks)
        return scoring.metric.score(found[~np.isnan(found)] * scoring.unit)


class FoldEstimates(Estimates):
    """For a scorer, which gives a fold one number. Each fold then counts as one row, whose prediction is its score.

    A last candidate is the baseline.
    """

    def read(self, folds: Sequence[int]) -> Loop:
        return [Fold(np.array([fold]), self._by_fold[[fold], :-1]) for fold in folds]

    def baseline(self) -> list[Loop]:
        scores = self._by_fold[:, -1:]
        return [[Fold(np.array([fold]), scores[[fold]]) for fold in folds] for folds in self.loops.by_repeat()]

    def too_few(self) -> str:
        if len(self.loops.nesting.outer) < 2:
            return "it takes 2 folds, and the data have 1"
        return super().too_few()

    def risk_interval(self) -> Floats | None:
        risks = np.concatenate([self.scoring.fold_risks(loop) for loop in self.nested.loops])
        training, scored = self.loops.training_sizes, self.loops.scored_sizes
        # The next block in time adds its own variance to that of the mean.
        return interval.over_folds(risks, 2 + risks.size if self.loops.in_time else 1 + scored.sum() / training.mean())

    def resampled_units(self) -> Indices:
        units = np.full(self.scoring.y.size, -1)
        units[self.loops.nesting.outer] = np.arange(len(self.loops.nesting.outer))
        return units

    @cached_property
    def _by_fold(self) -> Floats:
        return np.concatenate(self.predictions)
