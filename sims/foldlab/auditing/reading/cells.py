"""Turning a column of text into numbers or words, or asking which it is."""

import re
from collections.abc import Iterable

import pandas as pd

from foldlab.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "#N/A", "?"]  # "None" can be a label
MISSING_NUMBER = r"none|-+|–|—|\.|missing"
DECORATION = r"\s*[%$€£¥₹]\s*|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))"  # around a number, or between its thousands
NUMBER = {
    point: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:\{other}\d{{3}})+|\d+)(?:\{point}\d*)?|\{point}\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )
    for point, other in (".,", ",.")
}
NEARLY_A_NUMBER = r"[<>≤≥~]?=? ?[-+]?\d+(?:[.,]\d+)? ?\D{0,8}"  # such as <0.1 or 12 kg
LAST_STOP = r"(?<=[^\W\d])\.$"  # after a letter
MOSTLY = 0.8
FEW_NUMBERS, FEW_WORDS = 5, 10  # different ones
SHORT_WORDS = {"no", "ok", "y", "n", "m", "f"}  # other short words may be codes, such as the genotypes AA, Aa and aa


def decimal_marks(cells: Iterable[str], separator: str) -> str:
    """The mark that these cells show without doubt. If they show none, both, with the likelier first."""
    marks: set[str] = set()
    for cell in cells:
        fitting = [point for point, pattern in NUMBER.items() if pattern.fullmatch(cell.strip())]
        marks.update(fitting if len(fitting) == 1 else ())
    return marks.pop() if len(marks) == 1 else ",." if separator == ";" else ".,"


def clean(column: pd.Series, marks: str) -> pd.Series:
    """Numbers if the column holds numbers, and otherwise its words."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    words = as_words(column)
    filled = words[~words.str.fullmatch(MISSING_NUMBER, case=False, na=True)]
    numbers = _numbers_by_mark(_without_unit(filled))
    is_number = numbers["."].notna() | numbers[","].notna()
    if filled.empty or _holds_words(filled, is_number):
        return words
    mark = max(numbers, key=lambda point: (numbers[point].count(), point == marks[0]))
    per_cent = filled.str.contains("%")
    if (odd := numbers[mark].isna() | (per_cent != (per_cent.mean() > 0.5))).any():
        advice = "If it means no value, name it with --missing; if the column holds categories, give --categorical"
        raise _bad_cell(words, odd, f"which is not a number like the others. {advice} {column.name!r}.")
    differs = numbers["."] != numbers[","]
    # Points throughout are decimal points, unless the cells are split as where a comma is the decimal mark.
    is_plain = marks[0] == "." and differs.all() and not filled.str.contains(",").any()
    both_fit = len(marks) > 1 and all(reading.notna().all() for reading in numbers.values())
    if both_fit and differs.any() and not is_plain:
        advice = "Give the decimal mark, as --decimal . or --decimal , (a point or a comma)."
        raise _bad_cell(words, differs, f"whose mark could be a decimal mark or separate thousands. {advice}")
    return numbers[mark].reindex(column.index)


def loose_numbers(column: pd.Series, marks: str) -> pd.Series:
    """The cells that are numbers, without any question about the others."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    return _numbers_by_mark(column.dropna().astype(str))[marks[0]].reindex(column.index)


def as_words(column: pd.Series) -> pd.Series:
    """Words that differ only in spacing, a last full stop or case take the first spelling, unless case looks meant."""
    words = column.dropna().astype(str)
    spellings = pd.Series(words.unique(), words.unique(), dtype=object)
    tidy = spellings.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.strip()
    tidy = tidy[~tidy.isin(MISSING)]
    tidy = tidy.groupby(tidy.str.replace(LAST_STOP, "", regex=True)).transform("first")
    first = tidy.groupby(tidy.str.replace(LAST_STOP, "", regex=True).str.casefold()).transform("first")
    variants = {*tidy[tidy != first], *first[tidy != first]}
    meant = any(
        (len(word) < 3 and word.lower() not in SHORT_WORDS) or re.search("[a-z][A-Z]", word) for word in variants
    )
    return words.map(tidy if meant else first).reindex(column.index).astype(object)


def _without_unit(cells: pd.Series) -> pd.Series:
    """Without a unit that all its many numbers share, as in 51 kg or CHF 5.20. A prefix on whole numbers is a code."""
    parts = cells.drop_duplicates().str.extract(r"^(\D{0,4}?) ?(-?\d[\d.,]*) ?(\D{0,8})$").dropna()
    if len(parts) <= FEW_WORDS or parts[0].nunique() > 1 or parts[2].nunique() > 1:
        return cells
    before, _, after = parts.iloc[0]
    is_code = before and not parts[1].str.contains("[.,]").any()
    return cells if is_code else cells.str.removeprefix(before).str.removesuffix(after)


def _numbers_by_mark(cells: pd.Series) -> dict[str, pd.Series]:
    """The cells as numbers under each decimal mark, or NaN."""
    bare = pd.Series(cells.unique(), cells.unique(), dtype=object).str.strip()
    bare = bare.str.replace(DECORATION, "", regex=True).str.replace("−", "-")
    bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    numbers = {}
    for point, other in (".,", ",."):
        fitting = bare[bare.str.fullmatch(NUMBER[point]).astype(bool)]
        numbers[point] = cells.map(fitting.str.replace(other, "").str.replace(",", ".").astype(float)).astype(float)
    return numbers


def _holds_words(filled: pd.Series, is_number: pd.Series) -> bool:
    """Categories and codes do. Measurements with a marker for no value or with units do not."""
    if is_number.mean() >= MOSTLY:
        return False
    numbers = filled[is_number].drop_duplicates()
    has_decimals = numbers.str.contains("[.,]").sum() > FEW_NUMBERS
    if has_decimals or (len(numbers) > FEW_NUMBERS and filled[~is_number].nunique() <= FEW_WORDS):
        return False
    return bool(filled.nunique() <= FEW_WORDS or filled.str.fullmatch(NEARLY_A_NUMBER).mean() < MOSTLY)


def _bad_cell(words: pd.Series, bad: pd.Series, fault: str) -> InputError:
    line = bad.idxmax()
    return InputError(f"in the column {words.name!r}, line {line} has {words[line]!r}, {fault}")
