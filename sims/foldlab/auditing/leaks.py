"""Ids, copies and hidden groups: what lets a model know a row again, and so flatters its score."""

import re
from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from foldlab.arrays import Floats, Ints
from foldlab.auditing.copies import copies_in, joined
from foldlab.errors import InputError

ID_NAME = r"(^|[\W_])(id|uuid|patient|subject|participant|person|user|customer|client|animal|speaker)$"
NUMBER_NAME = r"(^|[\W_])(no|nr|number|index|row|code|key|case|sample|record)\.?$|^column 1$|^unnamed: 0"
PLACE_NAME = r"(^|[\W_])(site|hospital|clinic|centre|center|school|batch|group|family|household|session)$"
FEWEST_VALUES, FEWEST_NAMED_GROUPS = 10, 5
# Shares of the target's variance that rows with one value have in common
NOTICEABLE, TELLING, TELLING_IN_AN_ID = 0.1, 0.6, 0.2
MOST_CLASSES = 10  # the commonest stand for all


class Leaks(NamedTuple):
    ids: list[Hashable]  # the columns to leave out
    copies: Ints | None
    units: Ints | None  # the groups, joined by the copies
    notes: list[str]


class Likeness(NamedTuple):
    """How much of the target's variance a row shares with others, by their value in one column."""

    same: float  # with the rows of its own value
    near: float  # with those of the next lower and higher values
    chance: float  # the standard deviation of `same` if the column says nothing


def find_leaks(
    table: Any,
    y: Any,
    classifies: bool,
    *,
    drop: Collection[Hashable] = (),
    keep: Collection[Hashable] = (),
    groups: Ints | None = None,
    in_time: bool = False,
    reads_text: bool = False,
    has_columns: bool = True,
    flags: str = "--group, --drop or --keep",
) -> Leaks:
    """Raise `InputError` for a column that gives the target away, unless the user has said what it is.

    Splits in time train on the past alone, so there such a column is fair.
    """
    used = table.drop(columns=drop) if drop else table
    if not used.shape[1]:
        raise InputError("no feature column is left.")
    copies = copies_in(used)
    units = joined(groups, copies)
    if sparse.issparse(table) or not has_columns:
        return Leaks([], copies, units, [])
    distinct = {name: column for name, column in used.items() if _differs_between_units(name, column, units)}
    if reads_text:  # a pipeline may well take documents
        distinct = {name: one for name, one in distinct.items() if _is_number(one) or _has_name(name, ID_NAME)}
    ids = [name for name, column in distinct.items() if name not in keep and _is_plain_id(name, column)]
    ids = ids if len(ids) < used.shape[1] else []
    if 0 < len(distinct) < used.shape[1]:  # an id hides copies
        copies = copies_in(used.drop(columns=[*distinct]))
        units = joined(groups, copies)
    notes = [f"Left out as an id: the column {name!r}. If it is a feature, give --keep." for name in ids]
    if y is None or in_time:
        return Leaks(ids, copies, units, notes)
    target, advice = _as_columns(y, classifies), f"Say what it is with {flags}"
    for name, column in table.items():
        if name in distinct and name not in ids and name not in keep:
            if _order_tells(column, target, units):
                raise InputError(f"the column {name!r} may be an id, and its order gives the target away. {advice}.")
            notes.append(f"Used as a feature: the column {name!r} looks like an id, but does not give the target away.")
        elif name not in distinct and (shared := _shared_in_groups(name, column, target, units)):
            if shared > (TELLING_IN_AN_ID if _has_name(name, ID_NAME) else TELLING) and name not in [*drop, *keep]:
                finding = "may name groups, such as patients, and gives the target away"
                raise InputError(f"the column {name!r} {finding}. {advice}.")
            notes.append(
                f"Not kept together: rows that share a value of {name!r} have similar targets. "
                "The score holds for more rows with these values, and may flatter new ones."
            )
    return Leaks(ids, copies, units, notes)


def _differs_between_units(name: Hashable, column: pd.Series, units: Ints | None) -> bool:
    """Whether it is words or whole numbers that are all different, as an id's are."""
    if _is_number(column) and (column.iloc[:FEWEST_VALUES].to_numpy(float, na_value=0) % 1).any():
        return False
    values = column.iloc[_once_a_unit(pd.factorize(column)[0], units)]
    if len(values) < FEWEST_VALUES:
        return False
    if not _is_number(column):
        return bool(values.nunique() > 0.9 * len(values))
    numbers = values.to_numpy(float)
    if not values.is_unique or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return bool(in_order or np.ptp(numbers) < 1.1 * numbers.size or _has_name(name, f"{ID_NAME}|{NUMBER_NAME}"))


def _is_plain_id(name: Hashable, column: pd.Series) -> bool:
    return not _is_number(column) or _has_name(name, f"{ID_NAME}|{NUMBER_NAME}") or _counts_up(column)


def _order_tells(column: pd.Series, target: Floats, units: Ints | None) -> bool:
    """An id gives the target away if the rows were sorted before they were numbered."""
    if not _is_number(column):
        return False
    codes = pd.factorize(column, sort=True)[0]
    rows = _once_a_unit(codes, units)
    return bool(_likeness(codes[rows], target[rows]).near > max(NOTICEABLE, 3 / np.sqrt(rows.size)))


def _shared_in_groups(name: Hashable, column: pd.Series, target: Floats, units: Ints | None) -> float:
    """The share of the target's variance that its values tell, if they may be groups; otherwise 0.

    A group tells the target by its value. A measurement does so by its size, which nearby values share.
    """
    codes, values = pd.factorize(column)
    if not FEWEST_NAMED_GROUPS <= len(values) < 0.95 * len(column):
        return 0
    is_code = not _is_number(column) and pd.Series(values).astype(str).str.fullmatch(r"\D{1,12}\d+").all()
    is_named = is_code or _has_name(name, f"{ID_NAME}|{PLACE_NAME}")
    if not is_named and len(values) < FEWEST_VALUES:
        return 0
    has_order = _is_number(column) and not is_named
    if has_order:
        codes = pd.factorize(column, sort=True)[0]
        # Patients who were numbered class by class look like a measurement with a threshold.
        has_order = not (target.shape[1] > 1 and len(values) ** 2 >= len(column) and _counts_up(column))
    rows = _once_a_unit(codes, units)
    same, near, chance = _likeness(codes[rows], target[rows])
    is_clear = same > max(NOTICEABLE, (3 if is_named else 5) * chance)
    return same if is_clear and not (has_order and near > same / 2) else 0


def _counts_up(column: pd.Series) -> bool:
    """Whether each new value is one more than the last."""
    return bool((np.diff(column.dropna().unique().astype(float)) == 1).all())


def _likeness(codes: Ints, target: Floats) -> Likeness:
    target = target - target.mean(axis=0)
    sizes, total = np.bincount(codes), np.square(target).sum() or 1.0
    sums = np.column_stack([np.bincount(codes, column) for column in target.T])
    squares, shared = np.bincount(codes, np.square(target).sum(axis=1)), sizes > 1
    same = ((np.square(sums).sum(axis=1) - squares)[shared] / (sizes[shared] - 1)).sum()
    means = sums / sizes[:, None]
    near = ((sums[1:] * means[:-1]).sum() + (sums[:-1] * means[1:]).sum()) / 2
    chance = np.sqrt(2 * (sizes[shared] / (sizes[shared] - 1)).sum()) / codes.size
    return Likeness(same / total, near / total, chance)


def _as_columns(y: Any, classifies: bool) -> Floats:
    """By (row, column): indicators of the classes, or ranks, which no outlier dominates."""
    target = pd.Series(y)
    if not classifies:
        return np.asarray(target.rank().to_numpy(float)[:, None])
    return np.column_stack([target == label for label in target.value_counts().index[:MOST_CLASSES]]).astype(float)


def _once_a_unit(codes: Ints, units: Ints | None) -> Ints:
    """The rows with a value, and of those that share both their value and their unit only the first."""
    counted = codes >= 0
    if units is not None:
        counted &= ~pd.Series(units.astype(np.int64) * (codes.max() + 2) + codes).duplicated().to_numpy()
    return np.flatnonzero(counted).astype(np.int32)


def _is_number(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def _has_name(name: Hashable, pattern: str) -> bool:
    return bool(re.search(pattern, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()))
