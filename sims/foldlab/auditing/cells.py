"""Turning a column of text into numbers, labels or times, or saying why that is ambiguous."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from foldlab.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "#N/A", "?"]  # "None" can be a label
MISSING_NUMBER = r"none|-+|–|\.|missing"
DECORATION = r"[\s'\u2019%$€£]"  # around a number, or between its thousands
MOSTLY = 0.8
NUMBER = {
    point: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:\{other}\d{{3}})+|\d+)(?:\{point}\d*)?|\{point}\d+)(?:[eE][-+]?\d+)?"
    )
    for point, other in (".,", ",.")
}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells show without doubt, if they show just one."""
    marks: set[str] = set()
    for cell in cells:
        fitting = [point for point, pattern in NUMBER.items() if pattern.fullmatch(cell.strip())]
        marks.update(fitting if len(fitting) == 1 else ())
    return marks.pop() if len(marks) == 1 else None


def clean(column: pd.Series, mark: str | None) -> pd.Series:
    """Numbers if the column holds numbers, and otherwise its words without stray spaces or variants of case."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    words = as_words(column)
    bare = words[~words.str.fullmatch(MISSING_NUMBER, case=False, na=True)]
    bare = (
        bare.str.replace(DECORATION, "", regex=True)
        .str.replace("−", "-")
        .str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    )
    fits = {point: bare.map(lambda cell, rule=rule: bool(rule.fullmatch(cell))) for point, rule in NUMBER.items()}
    best = max(fits, key=lambda point: (fits[point].sum(), point == mark))
    if bare.empty or (fits["."] | fits[","]).mean() < MOSTLY:
        return words
    if not fits[best].all():
        line = fits[best].idxmin()
        raise InputError(
            f"the column {column.name!r} holds numbers, but line {line} has {words[line]!r}; "
            "correct or empty that cell, or leave the column out with --drop."
        )
    unsure = bare.str.contains("[.,]")
    if mark is None and all(own.all() for own in fits.values()) and bare.str.contains(",").any():
        line = unsure.idxmax()
        raise InputError(
            f"in the column {column.name!r}, line {line} has {words[line]!r}, where the comma could be a decimal "
            "mark or separate thousands; save the numbers with a decimal point and no separator."
        )
    plain = bare.str.replace("," if best == "." else ".", "").str.replace(",", ".")
    return plain.astype(float).reindex(column.index)


def as_words(column: pd.Series) -> pd.Series:
    """Words that differ only in case or spacing take the first spelling."""
    words = column.dropna().astype(str).str.replace(r"\s+", " ", regex=True).str.strip()
    words = words[~words.isin(MISSING)]
    return words.groupby(words.str.casefold()).transform("first").reindex(column.index)


def time_order(column: Any, name: str) -> np.ndarray:
    """Each row's rank among the distinct times."""
    times = pd.Series(column)
    if times.isna().any():
        raise InputError(f"time: {name} is empty in {times.isna().sum()} rows; every row needs a time.")
    if pd.api.types.infer_dtype(times) != "string":
        return _ranks(times)
    iso = pd.to_datetime(times, format="ISO8601", errors="coerce", utc=True)
    if iso.notna().all():
        return _ranks(iso)
    with warnings.catch_warnings(action="ignore"):
        forms = {
            guess_datetime_format(one, first) for one in times.iloc[:: len(times) // 20 + 1] for first in (False, True)
        }
    readings = [pd.to_datetime(times, format=form, errors="coerce", utc=True) for form in forms if form]
    orders = {_ranks(one).tobytes(): _ranks(one) for one in readings if one.notna().all()}
    if len(orders) != 1:
        fault = "could have the day or the month first" if orders else "are not all dates of one form"
        raise InputError(f"time: the values of {name}, such as {times.iloc[0]!r}, {fault}; write them as 2024-01-31.")
    return orders.popitem()[1]


def _ranks(times: pd.Series) -> np.ndarray:
    return np.asarray(pd.factorize(times, sort=True)[0])
