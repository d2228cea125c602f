"""The order of a time column, or why it has none for certain."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from foldlab.errors import InputError

# Spellings that pandas does not guess
SHORT_FORMS = {"%b %Y", "%B %Y", "%b-%y", "%d-%b-%y"} | {
    form.replace("/", mark) for form in ("%d/%m/%y", "%m/%d/%y", "%m/%Y") for mark in "/.-"
}
MONTH = r"(?:0?[1-9]|1[0-2])"


def looks_like_months(words: pd.Series) -> bool:
    """Such as 03.2019 or 2019.3, which must not be read as decimal numbers."""
    return bool(words.dropna().str.fullmatch(rf"{MONTH}\.(?:19|20)\d\d|(?:19|20)\d\d\.{MONTH}").all())


def time_order(column: Any, name: str) -> np.ndarray:
    """Each row's rank among the distinct times."""
    times = pd.Series(column)
    if times.isna().any():
        raise InputError(f"time: {name} is empty in {times.isna().sum()} rows; every row needs a time.")
    if isinstance(times.dtype, pd.CategoricalDtype) and not times.cat.ordered:
        times = times.astype(times.cat.categories.dtype)
    if pd.api.types.infer_dtype(times) != "string":
        return _ranks(times)
    if times.str.fullmatch(rf"\d{{4}}\.{MONTH}").all():
        return _ranks(pd.to_datetime(times, format="%Y.%m"))
    iso = pd.to_datetime(times, format="ISO8601", errors="coerce", utc=True)
    if iso.notna().all():
        return _ranks(iso)
    sample = times.iloc[:: len(times) // 20 + 1]
    with warnings.catch_warnings(action="ignore"):
        guessed = {guess_datetime_format(text, day_first) for text in sample for day_first in (False, True)}
    forms = [form for form in guessed | SHORT_FORMS if form and _read(sample, form).notna().all()]
    readings = [_read(times, form) for form in forms]
    orders = {_ranks(dates).tobytes(): _ranks(dates) for dates in readings if dates.notna().all()}
    if len(orders) != 1:
        fault = "could have the day or the month first" if orders else "are not dates of one known form"
        raise InputError(f"time: the values of {name}, such as {times.iloc[0]!r}, {fault}; write them as 2024-01-31.")
    return orders.popitem()[1]


def _read(times: pd.Series, form: str) -> pd.Series:
    return pd.to_datetime(times, format=form, errors="coerce", utc=True)


def _ranks(times: pd.Series) -> np.ndarray:
    return np.asarray(pd.factorize(times, sort=True)[0])
