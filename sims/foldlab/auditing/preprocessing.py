"""What is put before a bare estimator inside each training fold, and which models go without."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
lazy from sklearn.compose import ColumnTransformer
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.pipeline import Pipeline, make_pipeline
lazy from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
lazy from sklearn.utils import get_tags

from foldlab.auditing.features import as_table, is_table, tabular
from foldlab.errors import InputError

MAX_CATEGORIES = 50  # a column's rarer words share one indicator
MAX_CELLS = 50_000_000
NAMES_CATEGORIES = ("categorical_features", "cat_features", "enable_categorical")
NEEDS_RAW_VALUES = ("jaccard", "hamming", "dice", "haversine")  # distances that mean nothing on standardised numbers
EXPECT_UNIT_TARGET = ("SVR", "NuSVR", "LinearSVR", "KernelRidge", "MLPRegressor", "GaussianProcessRegressor")


def is_pairwise(estimator: Any) -> bool:
    """Whether its features are a kernel or distances between the rows."""
    return bool(get_tags(estimator).input_tags.pairwise)


def takes_raw(parts: Sequence[Any], x: Any) -> bool:
    """Whether a model, given as all its parts, prepares these features itself or would be spoilt by our encoding."""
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
    return any(
        get_tags(part).input_tags.positive_only
        or getattr(part, "binarize", None) is not None
        or getattr(part, "metric", None) in NEEDS_RAW_VALUES
        for part in parts
    )


def needs_unit_target(parts: Sequence[Any]) -> bool:
    names = {type(part).__name__ for part in parts}
    return bool(names.intersection(EXPECT_UNIT_TARGET)) and "TransformedTargetRegressor" not in names


def prepare(x: Any, scale: bool) -> tuple[Any, Any]:
    """The features in the form that the preprocessing takes, and that preprocessing, unfitted."""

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
