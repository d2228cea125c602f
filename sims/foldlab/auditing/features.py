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
    from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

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
    indicators = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=MAX_CATEGORIES)
    encoder = make_pipeline(FunctionTransformer(_as_text), indicators)
    columns = [
        ("numbers", for_numbers or "passthrough", np.flatnonzero(is_number)),
        ("words", encoder, np.flatnonzero(~is_number)),
    ]
    return frame, ColumnTransformer(columns)


def _as_text(words: Any) -> Any:
    """One type for the encoder, with empty cells as a word of their own."""
    frame = pd.DataFrame(words).astype(object)
    return frame.where(frame.notna(), "").astype(str)


def likely_leaks(x: Any, grouped: bool, can_group: bool = True) -> list[str]:
    frame = pd.DataFrame(x).infer_objects()
    otherwise = ", or keep such rows together (--group)" if can_group else ""
    ids = [name for name, column in frame.items() if _looks_like_id(str(name), column)]
    notes = [
        f"Likely leak: the column {name!r} looks like a row number or an id. Leave it out (--drop){otherwise}."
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
            f"row that it trained on. Remove true copies{otherwise}."
        )
    return notes


def how_read(x: Any) -> list[str]:
    """Units, dates or marks such as <0.1 make a column text, which loses its order."""
    frame = pd.DataFrame(x).infer_objects()
    words = [
        f"{name!r} ({column.nunique()})" for name, column in frame.items() if not pd.api.types.is_numeric_dtype(column)
    ]
    return [f"Treated as unordered categories, with their number: {', '.join(words)}."] if words else []


def _looks_like_id(name: str, column: pd.Series) -> bool:
    filled = column.dropna()
    if re.search(r"(?i:(^|[\W_])(id|uuid)$)|[a-z]I[dD]$", name) and filled.nunique() > 2:
        return True
    if not pd.api.types.is_numeric_dtype(filled):
        return bool(filled.nunique() > max(10, 0.9 * len(filled)))
    values = filled.to_numpy(float)
    if values.size < 10 or not np.isfinite(values).all() or (values % 1).any() or not filled.is_unique:
        return False
    in_order = filled.is_monotonic_increasing or filled.is_monotonic_decreasing
    named = re.search(r"(?i)(^|[\W_])(no|nr|number|index|row|code)\.?$", name)
    return bool(in_order or named or np.ptp(values) < 1.1 * values.size)
