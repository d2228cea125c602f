"""A user's table, read as the audit reads it, for a study to draw its samples from."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldlab.auditing import features
from foldlab.auditing.leaks import find_leaks
from foldlab.auditing.preprocessing import how_read, prepare
from foldlab.auditing.reading.columns import read_rows
from foldlab.auditing.rows import Rows, labelled_rows
from foldlab.auditing.target import can_be_classes, checked_target, holds_classes, positive_class
from foldlab.errors import InputError, refusal
from foldlab.models.populations.tables import UserTable, standardised
from foldlab.parameters import Labelled

FEWEST_OF_A_CLASS = 4


def labelled_table(data: Any, reading: Mapping[str, Any]) -> Labelled:
    """From a file with the flags that say how to read it, or from a pair (X, y)."""
    name, rows, drop, keep = _read(data, reading)
    y = rows.y.astype(object).infer_objects()
    is_number, likelier = pd.api.types.is_numeric_dtype(y), holds_classes(y)
    target = checked_target(y, classifies=not is_number)
    can_classify = can_be_classes(y) and (likelier or y.value_counts().min() >= FEWEST_OF_A_CLASS)  # not whole prices
    possible = {True: can_classify, False: is_number}  # by whether the target is read as classes
    kinds = [classifies for classifies in (likelier, not likelier) if possible[classifies]]
    positive = positive_class(target, reading.get("positive")) if y.nunique() == 2 else None
    if positive is None and "positive" in reading:
        raise refusal("positive", reading["positive"], "it can have no effect unless the target has two classes")
    leaks = find_leaks(features.as_table(rows.x), target, likelier, drop=drop, keep=keep, flags="--drop or --keep")
    x, notes = features.without(rows.x, [*drop, *leaks.ids], keep_places=False), [*leaks.notes, *rows.adjustments]
    if leaks.copies is not None:  # a copy among the other rows would flatter the truth
        originals = np.sort(np.unique(leaks.copies, return_index=True)[1])
        notes.append(f"Left out: {len(target) - originals.size:,} rows that are copies of another row's features.")
        x, target = features.take(x, originals), target[originals]
    notes += how_read(x)
    x, preprocessing = prepare(x, scale=False)
    x = standardised(np.asarray(preprocessing.fit_transform(x) if preprocessing else x, float))
    digest = hashlib.sha256(x.tobytes() + target.tobytes()).hexdigest()
    return Labelled(f"{name} ({digest[:8]})", UserTable(name, x, target, kinds, positive, notes), digest)


def _read(data: Any, reading: Mapping[str, Any]) -> tuple[str, Rows, list[Any], list[Any]]:
    """The table's name, its rows, and the columns to drop and to keep."""
    if isinstance(data, str | os.PathLike):
        if "target" not in reading:
            raise InputError("data needs --target: the name of the column to predict.")
        return Path(data).name, *read_rows({"file": data, **reading})
    if not isinstance(data, tuple | list) or len(data) != 2 or isinstance(data[0], str):
        raise refusal("data", type(data).__name__, "it must be one file's path, or a pair (X, y)")
    for flag in reading.keys() - {"keep", "positive"}:
        raise refusal(flag, reading[flag], "it belongs to a file, and data is a pair (X, y)")
    rows = labelled_rows(*data)
    if hasattr(rows.x, "toarray") or not features.is_table(features.tabular(rows.x)) or np.ndim(rows.y) != 1:
        raise InputError("data must hold a dense table of features and one target for each of its rows.")
    by_name = {str(column): column for column in pd.DataFrame(rows.x).columns}
    keep = [by_name.get(name, name) for name in reading.get("keep", "").split(",") if name]
    return "data", rows, [], features.named_columns(rows.x, keep)
