"""The features: their form, and how they are prepared inside a training fold."""

from collections.abc import Hashable, Sequence
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldlab.errors import InputError, unknown

MAX_CATEGORIES = 50  # a column's rarer words share one indicator
MAX_CELLS = 50_000_000
NAMES_CATEGORIES = ("categorical_features", "cat_features", "enable_categorical")
NEEDS_RAW_VALUES = ("jaccard", "hamming", "dice", "haversine")  # distances that mean nothing on standardised numbers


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
    from sklearn.utils import _safe_indexing

    return None if values is None else _safe_indexing(values, rows)


def as_table(x: Any) -> Any:
    """Any features as a frame, or a sparse matrix, in which to look for leaks."""
    if sparse.issparse(x):
        return x
    x = x.reshape(len(x), -1) if isinstance(x, np.ndarray) else tabular(x)
    frame = pd.DataFrame(x if is_table(x) else pd.Series(x)).infer_objects()
    mixed = frame.columns[(frame.dtypes == "object").to_numpy()]  # they may hold lists, which have no hash
    return frame if mixed.empty else frame.apply(lambda one: one.map(str, "ignore") if one.name in mixed else one)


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


def is_pairwise(estimator: Any) -> bool:
    """Whether its features are a kernel or distances between the rows."""
    from sklearn.utils import get_tags

    return bool(get_tags(estimator).input_tags.pairwise)


def takes_raw(parts: Sequence[Any], x: Any) -> bool:
    """Whether a model, given as all its parts, prepares these features itself or would be spoilt by our encoding."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import Pipeline

    if any(isinstance(part, Pipeline | ColumnTransformer) or is_pairwise(part) for part in parts):
        return True
    if sparse.issparse(x):
        return False
    if not is_table(tabular(x)):
        return True
    has_words = any(not pd.api.types.is_numeric_dtype(kind) and kind != "category" for kind in as_table(x).dtypes)
    for part, name in product(parts, NAMES_CATEGORIES):
        setting = getattr(part, name, None)
        lists_columns = not isinstance(setting, str | bool | None)
        if lists_columns or (setting and not has_words):  # it finds categories by their type, and no plain words
            return True
    return False


def needs_raw_values(parts: Sequence[Any]) -> bool:
    """Whether standardising would spoil the model, as it spoils counts."""
    from sklearn.utils import get_tags

    return any(
        get_tags(part).input_tags.positive_only
        or getattr(part, "binarize", None) is not None
        or getattr(part, "metric", None) in NEEDS_RAW_VALUES
        for part in parts
    )


def prepare(x: Any, scale: bool) -> tuple[Any, Any]:
    """The features in the form that the preprocessing takes, and that preprocessing, unfitted."""
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

    def for_numbers(values: Any) -> Any:
        steps = [SimpleImputer(strategy="median", keep_empty_features=True)] if np.isnan(values).any() else []
        steps += [StandardScaler(with_mean=not sparse.issparse(x))] if scale else []
        return make_pipeline(*steps) if steps else None

    if sparse.issparse(x):
        return x, for_numbers(x.data)
    frame = pd.DataFrame(tabular(x)).infer_objects()
    is_number = np.array([pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes])
    numbers, words = frame.loc[:, is_number].to_numpy(float, na_value=np.nan), frame.loc[:, ~is_number]
    width = numbers.shape[1] + int(words.nunique(dropna=False).clip(upper=MAX_CATEGORIES).sum())
    if len(frame) * width > MAX_CELLS:
        raise InputError(
            f"the table has {len(frame):,} rows of {width:,} encoded columns; the limit is {MAX_CELLS:,} cells."
        )
    if (infinite := np.isinf(numbers).any(axis=0)).any():
        name = frame.columns[is_number][infinite][0]
        raise InputError(f"the column {name!r} holds an infinite value; if it means no value, give --missing inf.")
    if is_number.all():
        return np.ascontiguousarray(numbers), for_numbers(numbers)
    indicators = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=MAX_CATEGORIES)
    encoder = make_pipeline(FunctionTransformer(_as_text), indicators)
    columns = [
        ("numbers", for_numbers(numbers) or "passthrough", np.flatnonzero(is_number)),
        ("words", encoder, np.flatnonzero(~is_number)),
    ]
    return frame, ColumnTransformer(columns)


def how_read(x: Any) -> list[str]:
    """A column of words loses any order that it had."""
    columns = [] if sparse.issparse(x) else as_table(x).items()
    words = [f"{name!r} ({column.nunique()})" for name, column in columns if not pd.api.types.is_numeric_dtype(column)]
    return [f"Treated as unordered categories, with their number: {', '.join(words)}."] if words else []


def _as_text(words: Any) -> Any:
    """One type for the encoder, with empty cells as a word of their own."""
    frame = pd.DataFrame(words).astype(object)
    return frame.where(frame.notna(), "").astype(str)
