"""A file's columns in their roles, as the command line's flags name them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from foldlab.auditing.reading.cells import as_words, clean, loose_numbers
from foldlab.auditing.reading.layout import find_column
from foldlab.auditing.reading.table import read_table
from foldlab.auditing.reading.times import looks_like_months
from foldlab.auditing.reading.totals import lines_that_are_no_cases
from foldlab.auditing.rows import Rows, labelled_rows
from foldlab.errors import refusal

DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "comma": ","}
MOST_LINES_LISTED = 5


class FileRows(NamedTuple):
    rows: Rows
    drop: list[str]  # they are still among the features, since one may name groups
    keep: list[str]  # the columns that are features, whatever they look like


def read_rows(given: Mapping[str, Any]) -> FileRows:
    """The `file`, read by the command line's other flags."""
    decimal = DECIMAL_MARKS.get(given.get("decimal", "").strip().lower())
    if "decimal" in given and not decimal:
        raise refusal("decimal", given["decimal"], "it must be . or ,")
    missing = [word.strip() for word in given.get("missing", "").split(",") if word.strip()]
    as_text = [given[role] for role in ("group", "time") if role in given]
    path, has_header = Path(given["file"]), not given.get("no_header")
    table, marks, notes = read_table(path, given["target"], as_text, missing, decimal, has_header)
    roles = {role: find_column(table, given[role]) for role in ("target", "group", "time") if role in given}
    dropped, kept, categorical = (_columns(table, given.get(name, "")) for name in ("drop", "keep", "categorical"))
    if roles["target"] in [*dropped, roles.get("group"), roles.get("time")]:
        raise refusal("target", roles["target"], "that column is also dropped, or is the group or the time")
    for name in {*kept} & {*dropped, *roles.values()}:
        raise refusal("keep", name, "that column is also dropped, or is the target, the group or the time")
    if lines := lines_that_are_no_cases(table, marks):
        listed = ", ".join(map(str, lines[:MOST_LINES_LISTED])) + ", …" * (len(lines) > MOST_LINES_LISTED)
        notes.append(f"Left out as totals, footnotes or headers: line {listed}.")
        table = table.drop(index=lines)

    codes = loose_numbers(pd.Series(missing, dtype=object), ".").dropna().tolist()

    def read(column: pd.Series) -> pd.Series:
        cleaned = _categories(column) if column.name in categorical else clean(column, marks)
        return cleaned.mask(cleaned.isin(codes)) if codes else cleaned

    y = read(table[roles["target"]])
    if (y == "-").any() and not (y == "+").any():  # a dash stands for no value, unless it is half of a test result
        y = y.mask(y == "-")
    labelled = table[y.notna()] if y.hasnans else table  # what else stands in a row without a target does not matter
    others = {
        name: column if name in dropped else read(column)
        for name, column in labelled.items()
        if name not in roles.values()
    }
    x = pd.DataFrame({name: column for name, column in others.items() if column.notna().any()}, index=table.index)
    if x.columns.difference(dropped).empty:
        raise refusal("file", path, "no row or no feature column is left in it")
    groups = as_words(table[roles["group"]]) if "group" in roles else None
    rows = labelled_rows(x, y, groups, _times(table[roles["time"]], marks) if "time" in roles else None)
    dropped, kept = ([name for name in names if name in x] for names in (dropped, kept + categorical))
    return FileRows(replace(rows, adjustments=notes + rows.adjustments), dropped, kept)


def _columns(table: pd.DataFrame, listed: str) -> list[str]:
    """A name may hold a comma itself."""
    return [find_column(table, name) for name in ([listed] if listed in table else filter(None, listed.split(",")))]


def _categories(column: pd.Series) -> pd.Series:
    is_number = pd.api.types.is_numeric_dtype(column)
    return as_words(column.map(lambda cell: str(cell).removesuffix(".0"), "ignore") if is_number else column)


def _times(column: pd.Series, marks: str) -> pd.Series:
    words = as_words(column)
    return words if looks_like_months(words) else clean(words, marks)
