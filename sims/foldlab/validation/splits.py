"""Splits as data: one label a row, which is its fold's number or one of the two below.

Simulated rows are independent, so a first partition needs no shuffle.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

from foldlab.arrays import Ints
from foldlab.errors import refusal
lazy from foldlab.kernels.draws import samples

TRAINING_ONLY = -1
UNUSED = -2


def check_folds(folds: int, n: int) -> None:
    if folds > n:
        raise refusal("folds", folds, f"every fold needs a row, so with n = {n} it must be from 2 to {n}", nearest=n)


@lru_cache(maxsize=256)
def rounded_share(rows: int, share: float) -> int:
    """⌊rows · share + ½⌋ for the share as it was typed: in floats, 50 · 0.29 falls short of 14.5."""
    return math.floor(rows * Fraction(repr(share)) + Fraction(1, 2))


def smallest_training_set(rows: int, folds: int) -> int:
    return rows - math.ceil(rows / folds)


def plain_folds(rows: int, folds: int) -> Ints:
    """Runs of rows, with sizes within one of each other."""
    return stratified_folds(np.zeros(rows, np.int32), folds)


def dealt_folds(y: Ints, folds: int) -> Ints:
    """Rows dealt out like cards, class after class. Folds' sizes and class counts are within one of each other."""
    labels = np.empty(y.size, np.int32)
    labels[np.argsort(y, kind="stable")] = np.arange(y.size) % folds
    return labels


def stratified_folds(y: Ints, folds: int) -> Ints:
    """Folds with the same counts as dealt ones, each of which takes a run of every class's rows."""
    labels = dealt_folds(y, folds)
    for members in _classes(y):
        labels[members] = np.sort(labels[members])
    return labels


def stratified_holdout(y: Ints, share: float) -> Ints:
    """Fold 0 holds the first rows of each class; the others only train."""
    labels = np.full(y.size, TRAINING_ONLY, np.int32)
    for members in _classes(y):
        labels[members[: rounded_share(members.size, share)]] = 0
    return labels


def shuffled_folds(rng: np.random.Generator, rows: int, folds: int, count: int) -> Ints:
    """`count` independent random partitions, by (partition, row)."""
    return samples(rng, np.arange(rows, dtype=np.int32) % folds, rows, count)


def stratified_samples(rng: np.random.Generator, y: Ints, sizes: Sequence[int], *shape: int) -> Ints:
    """Row numbers by (*shape, place): so many of each class in turn, in random order."""
    pairs = zip(_classes(y), sizes, strict=True)
    drawn = [samples(rng, members, size, math.prod(shape)) for members, size in pairs]
    return (np.hstack(drawn) if len(drawn) > 1 else drawn[0]).reshape(*shape, sum(sizes))


def stratified_orders(rng: np.random.Generator, y: Ints, *shape: int) -> Ints:
    """All row numbers by (*shape, place), shuffled within their classes: each place keeps its class."""
    if not y.any():
        return samples(rng, np.arange(y.size, dtype=np.int32), y.size, math.prod(shape)).reshape(*shape, y.size)
    by_class = stratified_samples(rng, y, [members.size for members in _classes(y)], *shape)
    if (np.diff(y) >= 0).all():
        return by_class
    return by_class.take(np.argsort(np.argsort(y, kind="stable")), axis=-1)


def group_folds(groups: Ints, folds: int, y: Ints | None = None, rng: np.random.Generator | None = None) -> Ints:
    """Folds of whole groups. Largest first, each goes to the fold with least of its classes, then fewest rows.

    With `rng` the larger groups only tend to go first, so that groups of different sizes get different partitions.
    """
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    classes = np.zeros_like(groups) if y is None else y
    counts = np.zeros((sizes.size, classes.max() + 1))
    np.add.at(counts, (group_of_row, classes), 1)
    weights = counts / np.square(counts.sum(axis=0).clip(1))
    fold_of_group, filled = np.empty(sizes.size, np.int32), np.zeros((folds, counts.shape[1]))
    priorities = sizes * rng.random(sizes.size) if rng else sizes
    for group in np.argsort(-priorities, kind="stable"):
        crowding, rows = filled @ weights[group], filled.sum(axis=1)
        fold = np.lexsort((rows, crowding))[0]  # the last key decides first
        fold_of_group[group] = fold
        filled[fold] += counts[group]
    return np.asarray(fold_of_group[group_of_row])


def expanding_windows(rows: int, folds: int, gap: int) -> Ints:
    """Labels by (split, row) for rows in time order. Each split scores one block, labelled 0.

    The blocks are the last `folds` runs of rows // (folds + 1) rows. All earlier rows train, except the last `gap`.
    """
    size = rows // (folds + 1)
    block_starts = rows - size * np.arange(folds, 0, -1)
    place = np.arange(rows) - block_starts[:, None]  # in the split's block
    return np.select([place < -gap, (place >= 0) & (place < size)], [TRAINING_ONLY, 0], UNUSED).astype(np.int32)


def fold_sizes(labels: Ints, folds: int) -> Ints:
    return np.bincount(labels[labels >= 0], minlength=folds).astype(np.int32)


def _classes(y: Ints) -> list[Ints]:
    return [(y == label).nonzero()[0].astype(np.int32) for label, size in enumerate(np.bincount(y).tolist()) if size]
