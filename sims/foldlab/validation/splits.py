"""Splits as data: one label a row, which is its fold's number or one of the two below.

Simulated rows are independent, so a first partition needs no shuffle.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats, Ints
from foldlab.errors import refusal

TRAINING_ONLY = -1
UNUSED = -2


class Fits(NamedTuple):
    """Splits as the subtracting kernels take them: fit i leaves out and scores members[starts[i]:starts[i + 1]]."""

    members: NDArray[np.intp]
    starts: NDArray[np.intp]

    def means(self, losses: Floats) -> Floats:
        """From losses by (member, replicate) to scores by (fit, replicate)."""
        from foldlab.kernels.rows import group_means

        return group_means(losses, self.starts)


def fits_of(labels: Ints) -> Fits:
    """One fit for each fold. Rows with a negative label only train."""
    members = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    return Fits(members, np.searchsorted(labels[members], np.arange(labels.max() + 2)))


def pair_fits(labels: Ints) -> tuple[Fits, NDArray[np.intp]]:
    """One fit for each fold and each pair of folds; and by (fold, row), the member that leaves out both."""
    folds = int(labels.max()) + 1
    places, runs, start = np.empty((folds, labels.size), np.intp), [], 0
    for first, second in combinations_with_replacement(range(folds), 2):
        rows = np.flatnonzero((labels == first) | (labels == second))
        places[first + second - labels[rows], rows] = start + np.arange(rows.size)
        runs.append(rows)
        start += rows.size
    return Fits(np.concatenate(runs), np.cumsum([0, *map(len, runs)])), places


def check_folds(folds: int, n: int) -> None:
    if folds > n:
        raise refusal("folds", folds, f"every fold needs a row, so with n = {n} it must be from 2 to {n}")


def rounded_share(rows: int, share: float) -> int:
    """⌊rows · share + ½⌋ for the share as it was typed: in floats, 50 · 0.29 falls short of 14.5."""
    return math.floor(rows * Fraction(repr(share)) + Fraction(1, 2))


def smallest_training_set(rows: int, folds: int) -> int:
    return rows - math.ceil(rows / folds)


def plain_folds(rows: int, folds: int) -> Ints:
    """Runs of rows, with sizes within one of each other."""
    return stratified_folds(np.zeros(rows, np.int32), folds)


def stratified_folds(y: Ints, folds: int) -> Ints:
    """Folds whose sizes, and whose counts of each class, are within one of each other."""
    labels = np.empty(y.size, np.int32)
    dealt = 0
    for members in _classes(y):
        labels[members] = np.sort(np.arange(dealt, dealt + members.size) % folds)
        dealt += members.size
    return labels


def stratified_holdout(y: Ints, share: float) -> Ints:
    """Fold 0 holds the first rows of each class; the others only train."""
    labels = np.full(y.size, TRAINING_ONLY, np.int32)
    for members in _classes(y):
        labels[members[: rounded_share(members.size, share)]] = 0
    return labels


def shuffled_folds(rng: np.random.Generator, rows: int, folds: int, count: int) -> Ints:
    """`count` independent random partitions, by (partition, row)."""
    from foldlab.kernels.draws import samples

    return samples(rng, np.arange(rows, dtype=np.int32) % folds, rows, count)


def stratified_samples(rng: np.random.Generator, y: Ints, sizes: Sequence[int] | None, *shape: int) -> Ints:
    """Row numbers by (*shape, place): so many of each class in turn, in random order; by default all."""
    from foldlab.kernels.draws import samples

    classes = _classes(y)
    pairs = zip(classes, sizes or [members.size for members in classes], strict=True)
    drawn = np.hstack([samples(rng, members, size, math.prod(shape)) for members, size in pairs])
    return drawn.reshape(*shape, drawn.shape[1])


def group_folds(groups: Ints, folds: int, y: Ints | None = None) -> Ints:
    """Folds of whole groups. Largest first, each goes to the fold with least of its classes, then fewest rows."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    classes = np.zeros_like(groups) if y is None else y
    counts = np.zeros((sizes.size, classes.max() + 1))
    np.add.at(counts, (group_of_row, classes), 1)
    weights = counts / np.square(counts.sum(axis=0).clip(1))
    fold_of_group, filled = np.empty(sizes.size, np.int32), np.zeros((folds, counts.shape[1]))
    for group in np.argsort(-sizes, kind="stable"):
        fold_of_group[group] = np.lexsort((filled.sum(axis=1), filled @ weights[group]))[0]
        filled[fold_of_group[group]] += counts[group]
    return np.asarray(fold_of_group[group_of_row])


def expanding_windows(rows: int, folds: int, gap: int) -> Ints:
    """Labels by (split, row) for rows in time order. Each split scores one block, labelled 0.

    The blocks are the last `folds` runs of rows // (folds + 1) rows. All earlier rows train, except the last `gap`.
    """
    size = rows // (folds + 1)
    place = np.arange(rows) - (rows - size * np.arange(folds, 0, -1))[:, None]
    return np.select([place < -gap, (place >= 0) & (place < size)], [TRAINING_ONLY, 0], UNUSED).astype(np.int32)


def nest(outer: Ints, inner: Sequence[Ints]) -> Ints:
    """Labels by (replicate, split, row): the outer split, then each outer fold's inner split.

    `inner[k]` labels the rows outside outer fold k, by (replicate, row).
    """
    labels = np.full((len(inner[0]), 1 + len(inner), outer.size), UNUSED, np.int32)
    labels[:, 0] = outer
    for fold, inner_labels in enumerate(inner):
        labels[:, 1 + fold, outer != fold] = inner_labels
    return labels


def fold_sizes(labels: Ints, folds: int) -> Ints:
    return np.bincount(labels[labels >= 0], minlength=folds).astype(np.int32)


def _classes(y: Ints) -> list[Ints]:
    return [np.flatnonzero(y == value).astype(np.int32) for value in np.unique(y)]
