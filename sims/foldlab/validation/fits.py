"""Fits: which rows train a model, and which rows it then scores. They know no model."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Floats, Indices, Ints
from foldlab.validation.splits import TRAINING_ONLY, UNUSED, dealt_folds
lazy from foldlab.kernels.rows import count_rows, invert, look_up, run_means


class Layout(NamedTuple):
    """Fits spelt out for each replicate, for the kernels that take one dataset at a time."""

    scored: Ints  # rows by (replicate, member)
    starts: Indices
    counts: Ints  # by (replicate, row): how often the row is in the pool
    held_out: bool


class Folds(NamedTuple):
    """Runs of members. The sums of a fold are kept in the slot `number % slots`, until its number comes again."""

    starts: Indices
    numbers: Indices
    slots: int


@dataclass(frozen=True, eq=False)
class Fits:
    """Fit i scores `members[starts[i]:starts[i + 1]]`, and trains on the pool without them.

    Members are places. All replicates of a batch share them, and `order` says which row stands at each place.
    So one set of fits can cut every replicate differently. Where the replicates share their classes, an order must
    put the same class at a place in all of them, as the stratified splitters do.
    """

    members: Indices
    starts: Indices
    order: Ints | None = None  # rows by (replicate, place); by default each row stands at its own number
    pool: Ints | None = None  # rows by (replicate, entry), by default all; a row listed twice trains twice
    held_out: bool = True  # if not, the whole pool trains, as for the training error or a bootstrap
    disjoint: bool = True  # whether no row is a member twice
    inner_starts: Indices | None = None  # where each fold begins, if some fit scores more than one
    fold_numbers: Indices | None = None  # which folds are then the same, numbered as they first appear

    def __len__(self) -> int:
        return self.starts.size - 1

    @property
    def fold_starts(self) -> Indices:
        return self.starts if self.inner_starts is None else self.inner_starts

    def folds_to_subtract(self, most_kept: int) -> Folds:
        """For a kernel that subtracts folds from the pool's sums, and can keep the sums of so many folds."""
        if not self.held_out:
            return Folds(np.zeros(1, np.intp), np.zeros(0, np.intp), 1)
        if self.fold_numbers is None or self.fold_numbers[-1] >= most_kept:
            return Folds(self.starts, np.arange(len(self)), 1)
        return Folds(self.fold_starts, self.fold_numbers, int(self.fold_numbers[-1]) + 1)

    @property
    def left_out_starts(self) -> Indices:
        """Like `starts`, for the members that each fit takes out of the pool."""
        return self.starts if self.held_out else np.zeros_like(self.starts)

    @property
    def most_left_out(self) -> int:
        return int((self.starts[1:] - self.starts[:-1]).max()) if self.held_out else 0

    @property
    def is_resample(self) -> bool:
        """Whether it is one fit on a whole pool, in which a row may stand several times."""
        return self.pool is not None and self.order is None and not self.held_out and len(self) == 1

    def means(self, values: Floats) -> Floats:
        """From values by (..., member, replicate) to their means by (..., fold, replicate)."""
        return run_means(values, self.fold_starts)

    def span(self, fit: int) -> slice:
        """Where a fit's members stand among those of all fits."""
        return slice(self.starts[fit], self.starts[fit + 1])

    def only(self, fit: int) -> Fits:
        members = self.members[self.span(fit)]
        return replace(self, members=members, starts=np.array([0, members.size]), inner_starts=None, fold_numbers=None)

    def reordered(self, order: Ints) -> Fits:
        return replace(self, order=order)

    def in_each_order(self, orders: Ints) -> Fits:
        """The same fits once for each of these orders, by (order, replicate, place), as one set."""
        count, replicates, _ = orders.shape
        rows = np.moveaxis(orders[:, :, self.members], 0, 1).reshape(replicates, -1)
        starts = np.cumsum([0, *np.tile(np.diff(self.starts), count)])
        return Fits(np.arange(starts[-1]), starts, rows, disjoint=False)

    def within(self, rows: Ints) -> Fits:
        """The same fits on a part of the data: their row i becomes `rows[replicate, i]`."""
        order = rows if self.order is None else _look_up(rows, self.order)
        return replace(self, order=order, pool=rows if self.pool is None else _look_up(rows, self.pool))

    def rows(self, fit: int, n: int, replicate: int = 0) -> tuple[Indices, Indices]:
        """The rows that one fit trains on and those that it scores, in a dataset of n rows."""
        scored = self.rows_scored_by(fit, replicate)
        counts = np.ones(n, int) if self.pool is None else np.bincount(_of_replicate(self.pool, replicate), minlength=n)
        if self.held_out:
            counts[scored] -= 1
        return np.repeat(np.arange(n), counts), scored

    def rows_scored_by(self, fit: int, replicate: int = 0) -> Indices:
        places = self.members[self.span(fit)]
        return places if self.order is None else _of_replicate(self.order, replicate)[places].astype(np.intp)

    @cached_property
    def scored_rows(self) -> Ints:
        """By (replicate, member), with one line if the replicates share them."""
        members = self.members[None].astype(np.int32)
        return members if self.order is None else _look_up(self.order, members)

    def layout(self, n: int, replicates: int) -> Layout:
        counts = np.ones((1, n), np.int32) if self.pool is None else count_rows(np.ascontiguousarray(self.pool), n)
        return Layout(
            _for_each(self.scored_rows, replicates), self.starts, _for_each(counts, replicates), self.held_out
        )

    def labels(self, n: int, replicate: int = 0) -> Ints:
        """One replicate's fits as splits, by (fit, row)."""
        labels = np.full((len(self), n), UNUSED, np.int32)
        for fit in range(len(self)):
            training, scored = self.rows(fit, n, replicate)
            labels[fit, training], labels[fit, scored] = TRAINING_ONLY, 0
        return labels

    def fold_labels(self, n: int, replicate: int = 0) -> Ints:
        """One replicate's disjoint fits as a single split, by row."""
        labels = np.full(n, UNUSED, np.int32)
        labels[slice(None) if self.pool is None else _of_replicate(self.pool, replicate)] = TRAINING_ONLY
        labels[_of_replicate(self.scored_rows, replicate)] = np.repeat(np.arange(len(self)), np.diff(self.starts))
        return labels


class ListedFit(Fits):
    """One fit of one dataset, which takes its training rows in the order in which they are listed."""

    @classmethod
    def of(cls, training: Indices, scored: Indices) -> ListedFit:
        return cls(scored, np.array([0, scored.size]), pool=training.astype(np.int32)[None], held_out=False)

    def rows(self, fit: int, n: int, replicate: int = 0) -> tuple[Indices, Indices]:
        assert self.pool is not None
        return self.pool[0].astype(np.intp), self.rows_scored_by(fit)


def each_fold(labels: Ints) -> Fits:
    """One fit for each fold of a split."""
    members = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    starts = np.searchsorted(labels[members], np.arange(labels.max() + 2))
    used = labels != UNUSED
    return Fits(members, starts, pool=None if used.all() else np.flatnonzero(used).astype(np.int32)[None])


def dealt_at(strata: Ints, folds: int, places: Ints) -> Fits:
    """One fit for each fold, when rows are dealt to folds from these shuffled places, by (replicate, row)."""
    return each_fold(dealt_folds(strata, folds)).reordered(invert(places))


def training_fit(n: int) -> Fits:
    """One fit that trains on all rows and scores them too."""
    return Fits(np.arange(n), np.array([0, n]), held_out=False)


def held_out_sets(rows: Ints) -> Fits:
    """One fit for each of several sets, which may overlap. Their rows come by (set, replicate, place)."""
    count, replicates, size = rows.shape
    order = np.moveaxis(rows, 0, 1).reshape(replicates, count * size)
    return Fits(np.arange(count * size), np.arange(count + 1) * size, order, disjoint=False)


class Pairs(NamedTuple):
    fits: Fits
    table: Indices  # at [j, k], the number of the scored fold that is fold k under the fit without j and k

    def out_of_fold_members(self) -> Indices:
        """For each place, the member that scores it under the fit without its own fold alone."""
        bounds = self.fits.fold_starts
        members = np.concatenate([np.arange(bounds[fold], bounds[fold + 1]) for fold in self.table.diagonal()])
        return members[np.argsort(self.fits.members[members])]


def each_pair_of_folds(labels: Ints) -> Pairs:
    """One fit without each fold, and one without each pair of folds, which scores both."""
    single = each_fold(labels)
    rows_of_fold = np.split(single.members, single.starts[1:-1])
    table = np.empty((len(single), len(single)), np.intp)
    numbers: list[int] = []  # of the folds, as they are scored
    first_folds = []  # of each fit
    for first, second in combinations_with_replacement(range(len(single)), 2):
        first_folds.append(len(numbers))
        table[second, first] = len(numbers)
        numbers.append(first)
        if second != first:
            table[first, second] = len(numbers)
            numbers.append(second)
    folds = [rows_of_fold[number] for number in numbers]
    fold_starts = np.cumsum([0, *map(len, folds)])
    starts = fold_starts[[*first_folds, len(folds)]]
    fits = Fits(np.concatenate(folds), starts, pool=single.pool, disjoint=False)
    return Pairs(replace(fits, inner_starts=fold_starts, fold_numbers=np.array(numbers)), table)


def _of_replicate(rows: Ints, replicate: int) -> Ints:
    return np.asarray(rows[replicate if len(rows) > 1 else 0])


def _for_each(rows: Ints, replicates: int) -> Ints:
    return np.ascontiguousarray(rows) if len(rows) == replicates else np.repeat(rows, replicates, axis=0)


def _look_up(rows: Ints, places: Ints) -> Ints:
    if len(rows) == len(places) == 1:  # an audit, which need not wait for Numba
        return rows[:, places[0]]
    return look_up(np.ascontiguousarray(rows), np.ascontiguousarray(places))
