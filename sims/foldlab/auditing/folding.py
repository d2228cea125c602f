"""The two loops of an audit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldlab.arrays import Indices, Ints
from foldlab.auditing.choices import is_splitter
from foldlab.auditing.features import row_count
from foldlab.auditing.splitting import Splitter
from foldlab.errors import refusal
from foldlab.validation.fits import Fits, each_fold
from foldlab.validation.nesting import Nesting

MAX_FITS = 200_000  # for each candidate
MAX_LISTED_ROWS = 50_000_000
INNER_FOLDS = 4
TRIES = 20  # for each partition that differs from the others


@dataclass(frozen=True)
class Loops:
    nesting: Nesting
    repeats: int  # the outer folds are so many partitions, one after another
    units: Ints | None  # the rows that belong together
    in_time: bool

    def by_repeat(self) -> list[list[int]]:
        """The outer folds of each partition."""
        return np.reshape(self.nesting.outer, (self.repeats, -1)).tolist()

    @property
    def training_sizes(self) -> Indices:
        return self._sizes[:, 0]

    @property
    def scored_sizes(self) -> Indices:
        return self._sizes[:, 1]

    @cached_property
    def _sizes(self) -> Indices:
        """By outer fold, its numbers of training and of scored rows."""
        return np.array([[rows.size for rows in self.nesting.split(fold)] for fold in self.nesting.outer])

    @cached_property
    def scored_units(self) -> Indices:
        """Each row's unit, numbered from 0 among those that are scored, and otherwise -1."""
        scored = np.concatenate([self.nesting.split(fold)[1] for fold in self.nesting.outer])
        units = np.full(self.nesting.n, -1)
        units[scored] = np.unique(scored if self.units is None else self.units[scored], return_inverse=True)[1]
        return units


def build_loops(splitter: Splitter, folds: Any, inner_folds: Any, repeats: int, candidates: int) -> Loops:
    """Without `inner_folds`, the other outer folds serve where they can. One candidate needs no inner loop."""
    everything = np.arange(row_count(splitter.x))
    may_pair = candidates > 1 and inner_folds is None

    def check_size(count: int, by_pairs: bool) -> None:
        inner = inner_folds if isinstance(inner_folds, int) else INNER_FOLDS
        fits = repeats * count * ((count + 1) / 2 if by_pairs else 1 + inner * (candidates > 1))
        if fits > MAX_FITS or (not by_pairs and repeats * count * everything.size > MAX_LISTED_ROWS):
            reason = f"it takes {fits:,.0f} fits a candidate on {everything.size:,} rows, which is past the limit"
            raise refusal("folds", folds, f"{reason}; give fewer folds or repeats, or --inner-folds")

    # The outer loop comes as partitions where it can, since their folds can serve as each other's inner folds.
    partitions: list[Ints] = []
    outer: list[Fits] = []
    if folds == "loo":
        units = everything.astype(np.int32) if splitter.units is None else splitter.units
        count = int(units.max()) + 1
        check_size(count, may_pair and not splitter.stratify)
        if splitter.stratify:
            outer = splitter.evened(units)
        else:
            partitions = [units]
    elif is_splitter(folds) or splitter.times is not None:
        outer = splitter.split(everything, folds, "folds")
        count, pairs = len(outer), [fits.rows(0, everything.size) for fits in outer]
        partitions = _as_partition(pairs, everything.size) if may_pair and count > 2 else []
        check_size(count, bool(partitions))
        gap = min(int(scored.min() - training.max()) - 1 for training, scored in pairs)
        if splitter.times is None and count > 1 and gap >= 0:  # such as TimeSeriesSplit: the rows are in time order
            room = min(training.size for training, _ in pairs) // (INNER_FOLDS + 2)  # for a gap in the inner loop
            splitter = replace(splitter, times=everything.astype(np.int32), gap=min(gap, room))
    else:
        count = folds
        check_size(count, may_pair and count > 2)
        partitions = _different_partitions(splitter, everything, folds, repeats)
        repeats = len(partitions)
        if any(map(splitter.tilts, partitions)):
            partitions, outer = [], [fits for labels in partitions for fits in splitter.evened(labels)]

    def inner_fits(rows: Indices) -> Sequence[Fits]:
        inner = inner_folds or max(2, min(count - 1, INNER_FOLDS))
        if inner_folds is None and splitter.units is not None:  # evening may have left fewer groups
            inner = max(2, min(inner, np.unique(splitter.units[rows]).size))
        return splitter.split(rows, inner, "inner_folds") if candidates > 1 else []

    nesting = Nesting(everything.size)
    if may_pair and partitions and count > 2:
        for labels in partitions:
            nesting.add_by_pairs(labels)
    else:
        for fits in outer or map(each_fold, partitions):
            nesting.add(fits, inner_fits)
    return Loops(nesting, repeats, splitter.units, splitter.times is not None)


def _different_partitions(splitter: Splitter, rows: Indices, folds: int, repeats: int) -> list[Ints]:
    """Fewer than `repeats` if a few groups allow no more."""
    partitions: dict[bytes, Ints] = {}
    for attempt in range(TRIES * repeats):
        labels = splitter.partition(rows, folds, "folds", is_repeat=attempt > 0)
        partitions.setdefault(pd.factorize(labels)[0].tobytes(), labels)
        if len(partitions) == repeats:
            break
    return list(partitions.values())


def _as_partition(pairs: Sequence[tuple[Indices, Indices]], n: int) -> list[Ints]:
    """The splits as each row's fold, if they are those of a partition."""
    labels = np.full(n, -1, np.int32)
    for fold, (training, scored) in enumerate(pairs):
        if (labels[scored] >= 0).any() or np.union1d(training, scored).size < n or training.size + scored.size > n:
            return []
        labels[scored] = fold
    return [labels] if labels.min() >= 0 else []
