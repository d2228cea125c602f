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

# Names in lower case, with spaces between their words
SOMEONE = "patient|subject|participant|person|user|customer|client|animal|speaker"
NUMBER = "no|nr|num|number|index|code|key"
ROW_NAME = "column 1|unnamed 0|index|row"
ID_NAME = rf"(.* )?(id|uuid)|id .*|pid|uid|mrn|{ROW_NAME}|{SOMEONE}|({SOMEONE}|case|sample|record|row) ?(id|{NUMBER})"
NUMBER_NAME = rf"(.* )?({NUMBER})|case|sample|record|line|accession|seqn"
PLACE_NAME = rf"(site|hospital|clinic|centre|center|school|batch|group|family|household|session)( ({NUMBER}|name))?"
NEARLY_ALL = 0.9
FEWEST_VALUES, FEWEST_NAMED_GROUPS, FEWEST_REPEATS = 10, 4, 5
# Shares of the target's variance that rows with one value have in common
NOTICEABLE, TELLING, TELLING_IN_AN_ID = 0.1, 0.6, 0.2
MOST_COLUMNS = 1000  # that are all looked at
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
    table = table[_worth_a_look(table)] if table.shape[1] > MOST_COLUMNS else table
    distinct = {
        name: column
        for name, column in table.items()
        if name not in drop and _differs_between_units(name, column, units)
    }
    if reads_text:  # a pipeline may well take documents
        distinct = {name: column for name, column in distinct.items() if _is_number(column) or _has_name(name, ID_NAME)}
    ids = [name for name, column in distinct.items() if name not in keep and _is_plain_id(name, column, in_time)]
    ids = ids if len(ids) < used.shape[1] else []
    if 0 < len(distinct) < used.shape[1]:  # an id hides copies
        copies = joined(copies, copies_in(used.drop(columns=[*distinct])))
        units = joined(groups, copies)
    notes = [_left_out(name, distinct[name]) for name in ids]
    if y is not None and not in_time:
        notes += _questioned(table, _as_columns(y, classifies), units, distinct.keys(), {*drop, *keep, *ids}, flags)
    return Leaks(ids, copies, units, notes)


def _left_out(name: Hashable, column: pd.Series) -> str:
    if re.match(r"\d{1,4}[-./]\d{1,2}[-./]\d{1,4}", str(column.dropna().iloc[0])):
        return f"Left out: the dates in the column {name!r}. To audit a forecast, give --time."
    return f"Left out as an id: the column {name!r}. If it is a feature, give --keep."


def _worth_a_look(table: pd.DataFrame) -> list[Hashable]:
    """Among thousands of measurements, an id or a group has words or a telling name, or stands at an edge."""
    edges = {*table.columns[:FEWEST_VALUES], *table.columns[-FEWEST_VALUES:]}
    return [
        name
        for name, kind in table.dtypes.items()
        if name in edges
        or not pd.api.types.is_numeric_dtype(kind)
        or _has_name(name, f"{ID_NAME}|{NUMBER_NAME}|{PLACE_NAME}")
    ]


def _questioned(
    table: pd.DataFrame,
    target: Floats,
    units: Ints | None,
    id_like: Collection[Hashable],
    settled: set[Hashable],
    flags: str,
) -> list[str]:
    """Notes on the columns that may tell the target; `InputError` for one that does and is not settled."""
    columns, notes, advice = dict(table.items()), [], f"Say what it is with {flags}."
    for name in [level for level in table.index.names if level is not None and level not in columns]:
        # An index is no feature, but it may name groups.
        columns[name], settled = pd.Series(table.index.get_level_values(name)), settled | {name}
    for name, column in columns.items():
        if name in id_like and name not in settled:
            if _order_tells(column, target, units):
                raise InputError(f"the column {name!r} may be an id, and its order gives the target away. {advice}")
            notes.append(f"Used as a feature: the column {name!r} looks like an id, but does not give the target away.")
        elif shared := _shared_in_groups(name, column, target, units):
            if shared > (TELLING_IN_AN_ID if _has_name(name, ID_NAME) else TELLING) and name not in settled:
                finding = "may name groups, such as patients, and gives the target away"
                raise InputError(f"the column {name!r} {finding}. {advice}")
            notes.append(
                f"Not kept together: rows that share a value of {name!r} have similar targets. "
                "The score holds for more rows with these values, and may flatter new ones."
            )
    return notes


def _differs_between_units(name: Hashable, column: pd.Series, units: Ints | None) -> bool:
    """Whether it is words or whole numbers that are nearly all different, as an id's are."""
    if _is_number(column) and not _are_whole(column.iloc[:FEWEST_VALUES]):
        return False
    values = column.iloc[_once_a_unit(pd.factorize(column)[0], units)]
    if len(values) < FEWEST_VALUES or (_is_number(column) and not _are_whole(values)):
        return False
    is_distinct = bool(values.nunique() >= NEARLY_ALL * len(values))
    if not _is_number(column):
        return is_distinct
    steps = np.diff(values.to_numpy(float))
    in_order = max(np.mean(steps > 0), np.mean(steps < 0)) >= NEARLY_ALL
    is_dense = np.ptp(values.to_numpy(float)) < 1.1 * len(values)
    is_named = _has_name(name, f"{ID_NAME}|{NUMBER_NAME}")
    return bool((is_distinct and (in_order or is_dense or is_named)) or (in_order and is_named))


def _is_plain_id(name: Hashable, column: pd.Series, in_time: bool) -> bool:
    """By its words, its name, or its counting the rows. In time, such a count is a fair measure of a trend."""
    if not _is_number(column) or _has_name(name, ID_NAME):
        return True
    values = column.dropna().unique().astype(float)
    counts_rows = np.mean(np.diff(values) == 1) >= NEARLY_ALL
    return bool(counts_rows and (_has_name(name, NUMBER_NAME) or (values[0] in (0, 1) and not in_time)))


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
    if column.dtype == float and column.iloc[:: len(column) // 2000 + 1].is_unique and column.iloc[:2000].is_unique:
        return 0  # a quick way past the usual measurement
    codes, values = pd.factorize(column)
    is_named = _has_name(name, f"{ID_NAME}|{PLACE_NAME}")
    if not (FEWEST_NAMED_GROUPS if is_named else FEWEST_VALUES) <= len(values) < len(column) - FEWEST_REPEATS:
        return 0
    is_code = not _is_number(column) and pd.Series(values).astype(str).str.fullmatch(r"\D{1,12}\d+").all()
    is_regular = np.ptp(np.bincount(codes[codes >= 0])) == 0 or (np.diff(codes) >= 0).all()
    if has_order := _is_number(column) and not _has_name(name, ID_NAME):
        codes = pd.factorize(column, sort=True)[0]
    rows = _once_a_unit(codes, units)
    same, near, chance = _likeness(codes[rows], target[rows])
    if same < max(NOTICEABLE, (3 if is_named or is_code else 5) * chance):
        return 0
    # Patients who were numbered class by class look like a measurement with a threshold, but their rows are regular.
    is_numbered_by_class = target.shape[1] > 1 and same > NEARLY_ALL and (is_regular or is_named)
    return 0 if has_order and near > same / 2 and not (is_numbered_by_class and _are_whole(column)) else same


def _are_whole(column: pd.Series) -> bool:
    """A time stamp counts too, even with fractions of a second."""
    numbers = column.dropna().to_numpy(float)
    return bool(np.isfinite(numbers).all() and ((numbers % 1 == 0) | (numbers > 1e9)).all())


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
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", str(name))
    return bool(re.fullmatch(pattern, " ".join(filter(None, words)).lower()))
