"""Nested cross-validation: the fits that it needs, and the estimate itself."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Floats, Indices, Ints
from foldlab.validation.fits import Fits, each_pair_of_folds
from foldlab.validation.selection import chosen, first_best


@dataclass
class Nesting:
    """The fits of both loops, on n rows. Fits and the folds that they score are numbered through all of `plan`."""

    n: int
    plan: list[Fits] = field(default_factory=list)
    outer: list[int] = field(default_factory=list)
    inner: list[list[int]] = field(default_factory=list)  # for each outer fold
    _first_fits: list[int] = field(default_factory=lambda: [0])  # of each entry of the plan, and the total
    _first_folds: list[int] = field(default_factory=lambda: [0])

    def add(self, fits: Fits, split_again: Callable[[Indices], Sequence[Fits]]) -> None:
        """Add these fits to the outer loop.

        `split_again` makes the inner fits for an outer training set, whose rows it counts from 0.
        """
        self.outer += self._append(fits)
        for fit in range(len(fits)):
            training, _ = fits.rows(fit, self.n)
            inner: list[int] = []
            for inner_fits in split_again(training):
                inner += self._append(inner_fits.within(training.astype(np.int32)[None]))
            self.inner.append(inner)

    def add_by_pairs(self, labels: Ints) -> None:
        """Add a split whose other folds are each fold's inner loop, so that each pair of folds is fitted once."""
        fits, table = each_pair_of_folds(labels)
        table += self._append(fits).start
        for fold, scored_folds in enumerate(table.tolist()):  # under the fits that lack this fold
            self.outer.append(scored_folds[fold])
            self.inner.append(scored_folds[:fold] + scored_folds[fold + 1 :])

    @property
    def fit_count(self) -> int:
        return self._first_fits[-1]

    @property
    def fold_count(self) -> int:
        return self._first_folds[-1]

    def rows(self, fit: int) -> tuple[Indices, Indices]:
        """The rows that a fit trains on and those that it scores, in the first replicate."""
        entry = bisect_right(self._first_fits, fit) - 1
        return self.plan[entry].rows(fit - self._first_fits[entry], self.n)

    def scored_rows(self, fit: int) -> Indices:
        entry = bisect_right(self._first_fits, fit) - 1
        return self.plan[entry].rows_scored_by(fit - self._first_fits[entry])

    def locate(self, fold: int) -> tuple[int, slice]:
        """The fit that scores a fold, and the fold's part of that fit's scored rows."""
        entry = bisect_right(self._first_folds, fold) - 1
        fits, number = self.plan[entry], fold - self._first_folds[entry]
        start, stop = fits.fold_starts[number : number + 2]
        fit = int(fits.starts.searchsorted(start, side="right")) - 1
        return self._first_fits[entry] + fit, slice(start - fits.starts[fit], stop - fits.starts[fit])

    def split(self, fold: int) -> tuple[Indices, Indices]:
        """The rows that train for a fold, and the fold's own."""
        fit, part = self.locate(fold)
        training, scored = self.rows(fit)
        return training, scored[part]

    def _append(self, fits: Fits) -> range:
        """Return the numbers of its folds."""
        self.plan.append(fits)
        self._first_fits.append(self._first_fits[-1] + len(fits))
        self._first_folds.append(self._first_folds[-1] + fits.fold_starts.size - 1)
        return range(*self._first_folds[-2:])


def nested_cross_validation[Choice, Score](
    nesting: Nesting, choose: Callable[[list[int]], Choice], score: Callable[[int, Choice], Score]
) -> tuple[list[Choice], list[Score]]:
    """Each outer fold's choice, made without that fold, and the choice's score on it.

    `choose` picks a candidate by its results on some folds. `score` gives a candidate's result on one fold.
    """
    choices, scores = [], []
    for outer_fold, inner_folds in zip(nesting.outer, nesting.inner, strict=True):
        choice = choose(inner_folds)
        choices.append(choice)
        scores.append(score(outer_fold, choice))
    return choices, scores


class Selection(NamedTuple):
    """Risks and candidates' numbers, by replicate."""

    flat: Floats
    nested: Floats
    winner: Indices  # flat's
    choices: Indices  # by (outer fold, replicate)


def flat_and_nested(nesting: Nesting, risks: Floats) -> Selection:
    """A grid search judged both ways, from risks by (candidate, fold, replicate)."""

    def choose(folds: list[int]) -> Indices:
        return first_best(risks[:, folds].mean(axis=1))

    def score(fold: int, choice: Indices) -> Floats:
        return chosen(risks[:, fold], choice)

    # Flat chooses on the very folds that it reports.
    winner = choose(nesting.outer)
    flat = chosen(risks[:, nesting.outer].mean(axis=1), winner)
    choices, scores = nested_cross_validation(nesting, choose, score)
    return Selection(flat, np.mean(scores, axis=0), winner, np.array(choices))
