"""Which fits a nested cross-validation needs, and which of their predictions each loop reads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats, Ints
from foldlab.validation.splits import UNUSED

Rows = NDArray[np.intp]


class Part(NamedTuple):
    """One fold, as scored by one fit."""

    fit: int
    fold: int


@dataclass
class Nesting:
    """A fit is a labelling and the folds that it leaves out. One that two loops need is listed once."""

    labellings: list[Ints] = field(default_factory=list)
    fits: list[tuple[int, frozenset[int]]] = field(default_factory=list)
    outer: list[Part] = field(default_factory=list)
    inner: list[list[Part]] = field(default_factory=list)  # for each outer part
    _numbers: dict[tuple[int, frozenset[int]], int] = field(default_factory=dict)

    def add(self, labels: Ints, inner_splits: Callable[[Rows], Sequence[Ints]] | None = None) -> None:
        """Add a split's folds to the outer loop.

        `inner_splits` labels an outer training set. Without it, the inner folds are the other outer folds,
        and each pair of folds is fitted once.
        """
        own, folds = self._labelling(labels), range(int(labels.max()) + 1)
        self.outer += [self._part(own, fold) for fold in folds]
        for fold in folds:
            if inner_splits is None:
                self.inner.append([self._part(own, other, fold) for other in folds if other != fold])
                continue
            training, parts = self.rows(self._part(own, fold).fit)[0], []
            for within in inner_splits(training):
                spread = np.full(labels.size, UNUSED, np.int32)
                spread[training] = within
                number = self._labelling(spread)
                parts += [self._part(number, one) for one in range(int(within.max()) + 1)]
            self.inner.append(parts)

    def rows(self, fit: int) -> tuple[Rows, Rows]:
        """The rows that a fit trains on, and those that it predicts."""
        number, left_out = self.fits[fit]
        labels = self.labellings[number]
        scored = np.logical_or.reduce([labels == fold for fold in left_out])
        return np.flatnonzero(~scored & (labels != UNUSED)), np.flatnonzero(scored)

    def read(self, parts: Sequence[Part], predictions: Sequence[Floats]) -> Iterator[tuple[Rows, Floats]]:
        """Each part's rows and their predictions, given every fit's by (row, candidate)."""
        for part in parts:
            own = self.scored_rows(part)
            yield own, predictions[part.fit][np.searchsorted(self.rows(part.fit)[1], own)]

    def scored_rows(self, part: Part) -> Rows:
        return np.flatnonzero(self.labellings[self.fits[part.fit][0]] == part.fold)

    def _labelling(self, labels: Ints) -> int:
        self.labellings.append(labels)
        return len(self.labellings) - 1

    def _part(self, labelling: int, fold: int, *also_left_out: int) -> Part:
        fit = (labelling, frozenset([fold, *also_left_out]))
        if fit not in self._numbers:
            self._numbers[fit] = len(self.fits)
            self.fits.append(fit)
        return Part(self._numbers[fit], fold)
