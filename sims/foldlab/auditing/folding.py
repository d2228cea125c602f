"""The folds of an audit, in both loops, and the checks that they can exist."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldlab.arrays import Indices, Ints
from foldlab.errors import refusal
from foldlab.validation import splits
from foldlab.validation.fits import Fits, each_fold
from foldlab.validation.nesting import Nesting

MAX_FITS = 200_000  # for each candidate
MAX_LABELS = 50_000_000


@dataclass(frozen=True)
class Splitter:
    """Splits any subset of the rows by the same rule."""

    rng: np.random.Generator
    y: Any
    stratify: bool
    groups: Ints | None
    times: Ints | None
    gap: int

    def split(self, rows: Indices, folds: Any, parameter: str) -> list[Ints]:
        """Labellings of these rows. `folds` is a number or a scikit-learn splitter."""
        if hasattr(folds, "split"):
            return self._by_splitter(rows, folds, parameter)
        where = "the data have" if parameter == "folds" else "an outer training set has"
        if self.times is not None:
            return self._by_time(self.times[rows], folds, parameter, where)
        # Numbering the classes as they first appear makes the folds independent of their names.
        names, first, classes, sizes = np.unique(
            self.y[rows] if self.stratify else np.zeros(rows.size),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        strata = np.argsort(np.argsort(first))[classes].astype(np.int32)
        if self.groups is not None:
            distinct, groups = np.unique(self.groups[rows], return_inverse=True)
            _check_enough(parameter, folds, distinct.size, f"{where} {distinct.size} groups")
            return [splits.group_folds(self.rng.permutation(distinct.size)[groups].astype(np.int32), folds, strata)]
        of_class = f" of the class {names[sizes.argmin()].item() if names.dtype != object else names[sizes.argmin()]!r}"
        _check_enough(parameter, folds, sizes.min(), f"{where} {sizes.min()} rows{of_class if self.stratify else ''}")
        order, labels = self.rng.permutation(rows.size), np.empty(rows.size, np.int32)
        labels[order] = splits.stratified_folds(strata[order], folds)
        return [labels]

    def _by_time(self, times: Ints, folds: int, parameter: str, where: str) -> list[Ints]:
        """Rows with one time stay together."""
        distinct, steps = np.unique(times, return_inverse=True)
        _check_enough(parameter, folds, distinct.size - 1, f"{where} {distinct.size} distinct times")
        first = distinct.size - folds * (distinct.size // (folds + 1))
        if self.gap >= first:
            reason = f"{where} only {first} distinct times before the first scored block, and one must train"
            raise refusal("gap", self.gap, f"{reason}; give a smaller gap, or fewer folds or inner folds")
        return list(splits.expanding_windows(distinct.size, folds, self.gap)[:, steps])

    def _by_splitter(self, rows: Indices, splitter: Any, parameter: str) -> list[Ints]:
        labellings: list[Ints] = []
        groups = None if self.groups is None else self.groups[rows]
        try:
            for training, scored in splitter.split(rows, self.y[rows], groups):
                labellings.append(np.full(rows.size, splits.UNUSED, np.int32))
                labellings[-1][training], labellings[-1][scored] = splits.TRAINING_ONLY, 0
        except ValueError as error:
            raise refusal(parameter, splitter, str(error).rstrip(".")) from None
        for labels in labellings:
            if groups is not None and np.intersect1d(groups[labels == 0], groups[labels == splits.TRAINING_ONLY]).size:
                raise refusal(parameter, splitter, "it splits a group; give a number, or a splitter such as GroupKFold")
        table = np.array(labellings)
        is_partition = (table != splits.UNUSED).all() and ((table == 0).sum(axis=0) == 1).all()
        return [table.argmax(axis=0).astype(np.int32)] if is_partition else labellings


def build_nesting(splitter: Splitter, folds: Any, inner_folds: Any, repeats: int, candidates: int) -> Nesting:
    """Without `inner_folds`, the other outer folds serve where they can; one candidate needs no inner loop."""
    nesting, everything = Nesting(len(splitter.y)), np.arange(len(splitter.y))
    for _ in range(repeats):
        if folds != "loo":
            outer = splitter.split(everything, folds, "folds")
        else:
            outer = [everything.astype(np.int32) if splitter.groups is None else splitter.groups]
        count = sum(int(labels.max()) + 1 for labels in outer)
        if hasattr(folds, "split") and len(outer) > 1 and inner_folds is None and candidates > 1:
            raise refusal("folds", folds, "its splits are no partition, so inner_folds must say how to split inside")
        by_pairs = candidates > 1 and inner_folds is None and len(outer) == 1 and count > 2
        inner = max(2, min(count - 1, 4)) if inner_folds is None else inner_folds
        each = 1 if candidates == 1 else (count + 1) / 2 if by_pairs else 1 + (inner if isinstance(inner, int) else 5)
        if repeats * count * each > MAX_FITS or (not by_pairs and repeats * count * everything.size > MAX_LABELS):
            reason = f"it takes {repeats * count * each:,.0f} fits a candidate on {everything.size:,} rows, which is"
            raise refusal("folds", folds, f"{reason} past the limit; give fewer folds or repeats, or --inner-folds")

        def inner_splits(rows: Indices, inner: Any = inner) -> Sequence[Fits]:
            return list(map(each_fold, splitter.split(rows, inner, "inner_folds"))) if candidates > 1 else []

        for labels in outer:
            nesting.add(labels, None if by_pairs else inner_splits)
    return nesting


def _check_enough(parameter: str, folds: int, most: int, fact: str) -> None:
    if folds > most:
        advice = f"the largest number that works is {most}" if most > 1 else "no number of folds works"
        raise refusal(parameter, folds, f"{fact} and every fold needs one, so {advice}")
