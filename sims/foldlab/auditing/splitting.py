"""Splits of an audit's rows: shuffled, by groups, in time, or by the user's own splitter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldlab.arrays import Indices, Ints
from foldlab.auditing.choices import is_splitter
from foldlab.auditing.features import take
from foldlab.errors import refusal
from foldlab.validation import splits
from foldlab.validation.fits import Fits, ListedFit, each_fold

MOST_TILT = 0.1  # the share of the rows that are too many of their class in their fold
LEAST_KEPT = 0.5  # of a class, when training sets are thinned to the same class counts


@dataclass(frozen=True)
class Splitter:
    """Splits any subset of the rows by the same rule."""

    rng: np.random.Generator
    x: Any
    y: Any
    stratify: bool
    groups: Ints | None = None  # the user's
    units: Ints | None = None  # the rows that stay together: those groups, joined by any copies
    times: Ints | None = None
    gap: int = 0

    def split(self, rows: Indices, folds: Any, parameter: str) -> list[Fits]:
        """Fits that count these rows from 0. `folds` is a number or a scikit-learn splitter."""
        if is_splitter(folds):
            return self._by_splitter(rows, folds, parameter)
        if self.times is not None:
            return self._by_time(self.times[rows], folds, parameter)
        return [each_fold(self.partition(rows, folds, parameter))]

    def partition(self, rows: Indices, folds: int, parameter: str, is_repeat: bool = False) -> Ints:
        """Each row's fold."""
        strata, sizes, names = self._strata(rows)
        if self.groups is None:
            rarest = f" of the class {names[sizes.argmin()]!r}" if self.stratify else ""
            _check_enough(parameter, folds, int(sizes.min()), f"{sizes.min()} rows{rarest}")
        if self.units is None:
            order, labels = self.rng.permutation(rows.size), np.empty(rows.size, np.int32)
            labels[order] = splits.stratified_folds(strata[order], folds)
            return labels
        distinct, units = np.unique(self.units[rows], return_inverse=True)
        _check_enough(parameter, folds, distinct.size, f"{distinct.size} groups")
        shuffled = self.rng.permutation(distinct.size)[units].astype(np.int32)
        return splits.group_folds(shuffled, folds, strata, self.rng if is_repeat else None)

    def tilts(self, labels: Ints) -> bool:
        """Whether folds of a few rows, or of a few groups of one class each, are far from the data's class shares."""
        if not self.stratify:
            return False
        strata, sizes, _ = self._strata(np.arange(labels.size))
        if self.groups is not None and pd.Series(strata).groupby(self.groups).nunique().max() > 1:
            return False
        counts = np.zeros((labels.max() + 1, sizes.size))
        np.add.at(counts, (labels, strata), 1)
        surplus = counts - np.outer(counts.sum(axis=1), sizes / labels.size)
        return bool(surplus.max(axis=1).sum() > MOST_TILT * labels.size)

    def evened(self, labels: Ints) -> list[Fits]:
        """One fit for each fold. Leaving out a row tilts the classes against it, so all train on the same counts."""
        strata, sizes, _ = self._strata(np.arange(labels.size))
        by_class = [np.flatnonzero(strata == label) for label in range(sizes.size)]
        most_left_out = np.array([np.bincount(labels[members]).max() for members in by_class])
        counts = np.maximum(sizes - most_left_out, LEAST_KEPT * sizes).astype(int).clip(1)
        fits: list[Fits] = []
        for fold in range(labels.max() + 1):
            training = []
            for members, count in zip(by_class, counts, strict=True):
                training.append(self.rng.permutation(members[labels[members] != fold])[:count])
            fits.append(ListedFit.of(np.sort(np.concatenate(training)), np.flatnonzero(labels == fold)))
        return fits

    def _strata(self, rows: Indices) -> tuple[Ints, Indices, list[Any]]:
        """Each row's class, and the classes' sizes and names. Numbered as they appear, their names change no fold."""
        strata, names = pd.factorize(self.y[rows] if self.stratify else np.zeros(rows.size))
        return strata.astype(np.int32), np.bincount(strata), names.tolist()

    def _by_time(self, times: Ints, folds: int, parameter: str) -> list[Fits]:
        """Rows with one time stay together."""
        distinct, steps = np.unique(times, return_inverse=True)
        _check_enough(parameter, folds, distinct.size - 1, f"{distinct.size} distinct times")
        first = distinct.size - folds * (distinct.size // (folds + 1))
        if self.gap >= first:
            reason = f"{_where(parameter)} only {first} distinct times before the first scored block"
            advice = "give a smaller gap, or fewer folds or inner folds"
            raise refusal("gap", self.gap, f"{reason}, and one must train; {advice}")
        return [each_fold(labels[steps]) for labels in splits.expanding_windows(distinct.size, folds, self.gap)]

    def _by_splitter(self, rows: Indices, splitter: Any, parameter: str) -> list[Fits]:
        x, y, groups = (take(values, rows) for values in (self.x, self.y, self.groups))
        places = np.arange(rows.size)
        try:
            pairs = [(places[training], places[scored]) for training, scored in splitter.split(x, y, groups)]
        except (ValueError, IndexError, TypeError) as error:
            raise refusal(parameter, type(splitter).__name__, str(error).rstrip(".")) from None
        if not pairs or not all(training.size and scored.size for training, scored in pairs):
            raise refusal(parameter, type(splitter).__name__, "it must give splits with training and scored rows")
        members, member = (places, "row") if groups is None else (groups, "group")
        if any(np.isin(members[scored], members[training]).any() for training, scored in pairs):
            reason = f"it splits a {member} between training and scoring; give a number, or a splitter such as"
            raise refusal(parameter, type(splitter).__name__, f"{reason} {'KFold' if groups is None else 'GroupKFold'}")
        return [ListedFit.of(training, scored) for training, scored in pairs]


def _where(parameter: str) -> str:
    return "the data have" if parameter == "folds" else "an outer training set has"


def _check_enough(parameter: str, folds: int, most: int, supply: str) -> None:
    if folds > most:
        advice = f"the largest number that works is {most}" if most > 1 else "no number of folds works"
        raise refusal(parameter, folds, f"{_where(parameter)} {supply} and every fold needs one, so {advice}")
