"""Splits as data: one label a row, which is its fold's number or one of the two below.

Simulated rows are independent, so a first partition needs no shuffle.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from foldlab.arrays import Ints
from foldlab.errors import refusal

TRAINING_ONLY = -1
UNUSED = -2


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
    from foldlab.kernels.draws import shuffle_rows

    labels = np.tile(np.arange(rows, dtype=np.int32) % folds, (count, 1))
    shuffle_rows(rng, labels)
    return labels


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
