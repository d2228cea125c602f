"""The rows of a table that are no cases: totals, averages, footnotes and the header again."""

import re

import numpy as np
import pandas as pd

from foldlab.auditing.cells import loose_numbers

LABEL = r"(?i)\b(?:(?:sub)?totals?|totale|sum|summe|gesamt|overall|mean|average|avg|median|min|max|sd|std)\b"
STATISTICS = ["mean", "median", "min", "max", "std"]
MOST_LABELLED = 200  # with more, the words are categories
FEWEST_CASES = 5


def lines_that_are_no_cases(table: pd.DataFrame, marks: str) -> list[int]:
    words = table.select_dtypes(exclude=["number", "bool"]).astype("string")
    lines = set(table.index[(words == list(words.columns)).sum(axis=1) == table.shape[1]])
    has_one_cell = table.iloc[-FEWEST_CASES:].notna().sum(axis=1)[::-1] == 1
    lines |= set(has_one_cell.index[has_one_cell.cummin() & (table.shape[1] > 2)])
    rest = table.drop(index=list(lines)) if lines else table
    return sorted(lines | (_summaries(rest, words.loc[rest.index], marks) if len(rest) > FEWEST_CASES else set()))


def _summaries(table: pd.DataFrame, words: pd.DataFrame, marks: str) -> set[int]:
    """Rows that are labelled as a summary or stand last, and whose numbers prove it."""
    labels: dict[int, bool] = {}  # by line, whether no other row has the same label
    for _, column in words.items():
        labelled = column[column.isin([word for word in column.dropna().unique() if re.search(LABEL, word)])]
        labels |= (~labelled.duplicated(keep=False)).to_dict() if len(labelled) <= MOST_LABELLED else {}
    numbers = pd.DataFrame({name: loose_numbers(column, marks) for name, column in table.items()})
    cases = numbers.drop(index=list(labels)) if labels else numbers
    found, start = set(), 0
    for line in sorted(labels):
        options = [cases.sum(), cases.loc[start:line].sum()] if len(cases.loc[start:line]) > 1 else [cases.sum()]
        options += [cases.agg(statistic) for statistic in STATISTICS if labels[line]]
        if any(_agree(numbers.loc[line], option, 0.005) for option in options):
            found.add(line)
        start = line
    if len(cases) > FEWEST_CASES and _agree(cases.iloc[-1], cases.sum() - cases.iloc[-1].fillna(0), 1e-6):
        found.add(cases.index[-1])
    return found


def _agree(row: pd.Series, summary: pd.Series, tolerance: float) -> bool:
    """In most columns where the row has a number, up to rounding. Zeros and ones agree by chance."""
    telling = row.notna() & ~row.isin([0, 1])
    return bool(telling.any() and np.isclose(row[telling], summary[telling], rtol=tolerance, atol=0).mean() > 0.5)
