"""The features, in any form that scikit-learn takes."""

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
lazy from sklearn.utils import _safe_indexing

from foldlab.errors import InputError, unknown


def checked_features(x: Any) -> Any:
    """As they are, but a sparse matrix in a form that can be cut by rows."""
    if sparse.issparse(x):
        return x.tocsr()
    if not hasattr(x, "__len__") or isinstance(x, str) or getattr(x, "ndim", 1) == 0 or not len(x):
        raise InputError("X must hold a row for each case: an array, a DataFrame, a sparse matrix or a list of texts.")
    x = x if isinstance(x, list | tuple | pd.Series | pd.DataFrame | np.ndarray) else pd.DataFrame(x)
    if isinstance(x, pd.DataFrame) and x.columns.has_duplicates:
        raise InputError(f"two columns are named {x.columns[x.columns.duplicated()][0]!r}; rename one.")
    if is_table(x) and not x.shape[1]:
        raise InputError(f"X has shape {x.shape}; it must have at least one column.")
    return x


def tabular(x: Any) -> Any:
    """A list of numbers, or of rows of one length, as a frame. Anything else stays as it is."""
    if getattr(x, "ndim", 1) != 1:
        return x
    first = next(iter(x))
    is_row = isinstance(first, list | tuple | np.ndarray) and np.ndim(first) == 1
    return pd.DataFrame(list(x)) if isinstance(first, Real) or (is_row and len(set(map(len, x))) == 1) else x


def row_count(x: Any) -> int:
    return int(x.shape[0]) if sparse.issparse(x) else len(x)


def is_table(x: Any) -> bool:
    return getattr(x, "ndim", 1) == 2


def take(values: Any, rows: Any) -> Any:
    """These rows of the features, or of anything else that may have a value for each row."""
    return None if values is None else _safe_indexing(values, rows)


def as_table(x: Any) -> Any:
    """Any features as a frame, or a sparse matrix, in which to look for leaks."""
    if sparse.issparse(x):
        return x
    x = x.reshape(len(x), -1) if isinstance(x, np.ndarray) else tabular(x)
    frame = pd.DataFrame(x if is_table(x) else pd.Series(x)).infer_objects()
    mixed = frame.columns[(frame.dtypes == "object").to_numpy()]  # they may hold lists, which have no hash
    if mixed.empty:
        return frame
    return frame.apply(lambda column: column.map(str, "ignore") if column.name in mixed else column)


def named_columns(x: Any, names: Any) -> list[Hashable]:
    """The columns of these names. An array's are numbered from 0."""
    names = list(names) if pd.api.types.is_list_like(names) else [names]
    known = [] if not names or sparse.issparse(x) else list(as_table(x).columns)
    for name in names:
        if name not in known:
            raise unknown("column", str(name), map(str, known))
    return names


def without(x: Any, columns: Sequence[Hashable], keep_places: bool) -> Any:
    """The features without these columns. A pipeline may pick its columns by place, so for it they are only blanked."""
    frame = pd.DataFrame(x)
    if keep_places:
        frame = frame.copy()
        for name in columns:
            frame[name] = 0 if pd.api.types.is_numeric_dtype(frame[name].infer_objects()) else ""
    else:
        frame = frame.drop(columns=columns)
    return frame if isinstance(x, pd.DataFrame) else frame.to_numpy()
