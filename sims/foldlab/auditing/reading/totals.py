"""The rows of a table that are no cases: totals, averages, footnotes, units and the header again."""

import re

import numpy as np
import pandas as pd

from foldlab.auditing.reading.cells import loose_numbers

SUM_LABEL = r"(?i)\b((sub)?totals?|totale|sum|summ[ae]|gesamt)\b"
OTHER_LABEL = r"(?i)\b(overall|all|count|mean|average|avg|median|min(imum)?|max(imum)?|sd|std|st\.? ?d?dev)\b"
STATISTICS = ["sum", "mean", "median", "min", "max", "std", "count"]
MOST_SUBTOTALS = 200  # with more, the words are categories
EDGE = 8  # the rows at a table's end in which to look for notes


def lines_that_are_no_cases(table: pd.DataFrame, marks: str) -> list[int]:
    if len(table) <= EDGE:
        return []
    words = table.select_dtypes(exclude=["number", "bool"]).astype("string")
    numbers = pd.DataFrame({name: loose_numbers(column, marks) for name, column in table.items()}, copy=False)
    is_header = (words == list(words.columns)).sum(axis=1) >= max(2, table.shape[1] - 1)
    lines = set(table.index[is_header])
    if not numbers.iloc[0].count():
        is_measured = numbers.count() > np.maximum(EDGE, table.count() - len(lines) - EDGE - 2)
        if table.iloc[0][is_measured].count() > 1:  # words above numbers are units
            lines.add(table.index[0])
    is_note = table.iloc[-EDGE:].count(axis=1)[::-1] == 1
    lines |= set(is_note.index[is_note.cummin() & (table.shape[1] > 2)])
    return sorted(lines | _summaries(numbers.drop(index=list(lines)) if lines else numbers, words))


def _summaries(numbers: pd.DataFrame, words: pd.DataFrame) -> set[int]:
    """Rows whose numbers show that they summarise others."""
    labels = _labels(words.loc[numbers.index])
    cases = numbers.drop(index=list(labels)) if labels else numbers
    found = _unlabelled_total(cases)
    if not labels or len(cases := cases.drop(index=list(found))) < 2:
        return found
    summaries, agree, start = cases.agg(STATISTICS), {}, 0
    for line in sorted(labels):
        options, section = summaries, cases.loc[start:line]
        if cases.index[0] < line < cases.index[-1]:
            options = summaries.loc[["sum"]]
        if len(section) > 1:
            options = pd.concat([options, section.agg(["sum"])])
        agree[line], start = _agrees(numbers.loc[line], options), line
    # A category's rows agree only by chance, and so mostly do not.
    mostly_agree = pd.Series(agree).groupby(labels).transform("mean") > 0.5
    return found | {line for line in labels if agree[line] and mostly_agree[line]}


def _labels(words: pd.DataFrame) -> dict[int, str]:
    """By line, the words that may mark a summary. Only a sum's can stand in several rows."""
    labels: dict[int, str] = {}
    for _, column in words.items():
        marks = [
            word
            for word, count in column.value_counts().items()
            if (count <= min(MOST_SUBTOTALS, len(column) / 3) and re.search(SUM_LABEL, word))
            or (count == 1 and re.search(OTHER_LABEL, word))
        ]
        if len(marks) <= MOST_SUBTOTALS:
            labels |= column[column.isin(marks)].to_dict()
    return labels


def _unlabelled_total(cases: pd.DataFrame) -> set[int]:
    """The row that is the largest in most columns, if it is the others' sum. At the end, what follows it goes too."""
    varying = cases[[name for name, column in cases.items() if 0 <= column.min() < column.max()]]
    if varying.empty:
        return set()
    line = varying.idxmax().mode()[0]
    ending = cases.index[cases.index >= line] if line in cases.index[-EDGE:] else [line]
    others = varying.drop(index=ending)
    is_total = len(others) > EDGE and _agrees(varying.loc[line], others.agg(["sum"]))
    return set(ending) if is_total else set()


def _agrees(row: pd.Series, options: pd.DataFrame) -> bool:
    """Whether at least half of its numbers are one of their column's options, up to rounding."""
    row = row[np.isfinite(row)]
    is_close = ((options[row.index] - row).abs() <= 0.005 * row.abs() + 0.5 * (row % 1 == 0)).any()
    return bool((is_close & ~row.isin([0, 1])).any() and is_close.mean() >= 0.5)  # zeros and ones agree by chance
