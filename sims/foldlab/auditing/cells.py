"""Turning a column of text into numbers or words, or saying why that is ambiguous."""

import re
from collections.abc import Iterable

import pandas as pd

from foldlab.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "#N/A", "?"]  # "None" can be a label
MISSING_NUMBER = r"none|-+|–|\.|missing"
DECORATION = r"\s*[%$€£]\s*|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))"  # around a number, or between its thousands
MOSTLY = 0.8
NUMBER = {
    point: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:\{other}\d{{3}})+|\d+)(?:\{point}\d*)?|\{point}\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )
    for point, other in (".,", ",.")
}
SHORT_WORDS = {"no", "ok", "y", "n", "m", "f"}  # other short words may be codes, such as the genotypes AA, Aa and aa


def decimal_marks(cells: Iterable[str], separator: str) -> str:
    """The mark that these cells show without doubt. If they show none, those that are possible."""
    marks: set[str] = set()
    for cell in cells:
        fitting = [point for point, pattern in NUMBER.items() if pattern.fullmatch(cell.strip())]
        marks.update(fitting if len(fitting) == 1 else ())
    return marks.pop() if len(marks) == 1 else ",." if separator == ";" else ".,"


def clean(column: pd.Series, marks: str) -> pd.Series:
    """Numbers if the column holds numbers, and otherwise its words. `marks` begins with the likelier decimal mark."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    words = as_words(column)
    filled = words[~words.str.fullmatch(MISSING_NUMBER, case=False, na=True)]
    bare = filled.astype(object).str.replace(DECORATION, "", regex=True).str.replace("−", "-")
    bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    fits = {point: bare.map(lambda cell, rule=rule: bool(rule.fullmatch(cell))) for point, rule in NUMBER.items()}
    if bare.empty or (fits["."] | fits[","]).mean() < MOSTLY:
        return words
    best, per_cent = max(fits, key=lambda point: (fits[point].sum(), point == marks[0])), filled.str.contains("%")
    if (odd := ~fits[best] | (per_cent != (per_cent.mean() > 0.5))).any():
        raise _bad_cell(words, odd, "which is not a number like the others; correct or empty it, or use --drop")
    unsure = bare.str.contains("[.,]" if marks[0] == "," else ",")
    if len(marks) > 1 and all(own.all() for own in fits.values()) and unsure.any():
        advice = "save the numbers without thousands separators, with commas between the cells"
        raise _bad_cell(words, unsure, f"whose mark could be a decimal mark or separate thousands; {advice}")
    plain = bare.str.replace("," if best == "." else ".", "").str.replace(",", ".")
    return plain.astype(float).reindex(column.index)


def as_words(column: pd.Series) -> pd.Series:
    """Words that differ only in spacing or case take the first spelling, unless their case looks meant."""
    words = column.dropna().astype(str).str.replace(r"\s+", " ", regex=True).str.strip()
    words = words[~words.isin(MISSING)]
    first = words.groupby(words.str.casefold()).transform("first")
    variants = {*words[words != first], *first[words != first]}
    meant = any((len(one) < 3 and one.lower() not in SHORT_WORDS) or re.search("[a-z][A-Z]", one) for one in variants)
    return (words if meant else first).reindex(column.index)


def _bad_cell(words: pd.Series, bad: pd.Series, fault: str) -> InputError:
    line = bad.idxmax()
    return InputError(f"in the column {words.name!r}, line {line} has {words[line]!r}, {fault}.")
