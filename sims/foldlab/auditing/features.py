"""The feature table: how it is prepared inside a training fold, and what in it is likely to leak."""

import re
from typing import Any

import numpy as np
import pandas as pd

from foldlab.errors import InputError

MAX_CATEGORIES = 50  # a column's rarer words share one indicator
MAX_CELLS = 50_000_000


def prepare(x: Any, scale: bool) -> tuple[Any, Any]:
    """The features in the form that the preprocessing takes, and that preprocessing, unfitted."""
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    frame = pd.DataFrame(x).infer_objects()
    is_number = np.array([pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes])
    numbers, words = frame.loc[:, is_number].to_numpy(float, na_value=np.nan), frame.loc[:, ~is_number]
    width = numbers.shape[1] + int(words.nunique(dropna=False).clip(upper=MAX_CATEGORIES).sum())
    if len(frame) * width > MAX_CELLS:
        raise InputError(
            f"the table has {len(frame):,} rows of {width:,} encoded columns; the limit is {MAX_CELLS:,} cells."
        )
    if (infinite := np.isinf(numbers).any(axis=0)).any():
        raise InputError(
            f"the column {frame.columns[is_number][infinite][0]!r} holds an infinite value; empty that cell."
        )
    steps = [SimpleImputer(strategy="median", keep_empty_features=True)] if np.isnan(numbers).any() else []
    steps += [StandardScaler()] if scale else []
    for_numbers = make_pipeline(*steps) if steps else None
    if is_number.all():
        return np.ascontiguousarray(numbers), for_numbers
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=MAX_CATEGORIES)
    columns = [
        ("numbers", for_numbers or "passthrough", np.flatnonzero(is_number)),
        ("words", encoder, np.flatnonzero(~is_number)),
    ]
    return frame, ColumnTransformer(columns)


def likely_leaks(x: Any, grouped: bool) -> list[str]:
    frame = pd.DataFrame(x).infer_objects()
    ids = [name for name, column in frame.items() if _looks_like_id(str(name), column)]
    notes = [
        f"Likely leak: the column {name!r} looks like a row number or an id. Leave it out (--drop), "
        "or keep its rows together (--group)."
        for name in ids
    ]
    rest = frame.drop(columns=ids)
    if (
        not grouped
        and rest.shape[1]
        and (copies := int(pd.util.hash_pandas_object(rest, index=False).duplicated().sum()))
    ):
        notes.append(
            f"Likely leak: {copies:,} rows are duplicates of an earlier row's features, so a model can be scored on a "
            "row that it trained on. Remove true copies, or keep them together (--group)."
        )
    return notes


def _looks_like_id(name: str, column: pd.Series) -> bool:
    if re.search(r"(?i:(^|[\W_])(id|uuid|index|row)$)|[a-z]I[dD]$", name) and column.nunique() > 2:
        return True
    if not pd.api.types.is_numeric_dtype(column):
        return bool(column.nunique() > max(10, 0.9 * len(column)))
    values = column.to_numpy(float, na_value=np.nan)
    if not (np.isfinite(values).all() and (values == values.round()).all() and column.is_unique):
        return False
    return bool(np.ptp(values) < 1.1 * values.size or column.is_monotonic_increasing)
