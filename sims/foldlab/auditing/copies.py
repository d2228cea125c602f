"""Rows that are copies of each other, as opposed to rows that agree by chance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import pdtrc

from foldlab.arrays import Floats, Indices, Ints

FEWEST_PATTERNS = 20  # with fewer different rows, they are categories
RARE = 0.1  # rows like it that chance would put into the table
UNLIKELY = 0.001
LONG_TEXT = 30  # characters, which do not agree by chance


def copies_in(table: Any) -> Ints | None:
    """A number for each row, which only its copies share; None if there are none. `table` is a frame or sparse."""
    if sparse.issparse(table):
        keys = pd.DataFrame(table @ np.random.default_rng(0).random((table.shape[1], 2)))  # equal only for equal rows
    else:
        keys = table
    patterns = _patterns(keys)
    n, sizes = patterns.size, np.bincount(patterns)
    if not FEWEST_PATTERNS <= sizes.size < n:
        return None
    if np.gcd.reduce(sizes) > 1:  # the whole table was pasted again
        return patterns.astype(np.int32)
    expected = n * (_sparse_chances(table) if sparse.issparse(table) else _chances(table, sizes[patterns]))
    rare = expected < RARE
    repeated, by_chance = rare.sum() - np.unique(patterns[rare]).size, expected[rare].sum() / 2
    # Features that go together agree more often than expected, so twice as many are allowed.
    if not repeated or pdtrc(repeated - 1, 2 * by_chance) > UNLIKELY:
        return None
    if 2 * repeated < n - sizes.size:  # most repeats are common rows, which are no copies
        patterns = pd.factorize(np.where(rare, patterns, -1 - np.arange(n)))[0]
    return patterns.astype(np.int32)


def joined(groups: Ints | None, copies: Ints | None) -> Ints | None:
    """The sets of rows that must stay together. Groups that share a copy become one."""
    if groups is None or copies is None:
        return copies if groups is None else groups
    first_with_copy = np.unique(copies, return_index=True)[1][copies]
    count = groups.max() + 1
    links = sparse.coo_array((np.ones(groups.size), (groups, groups[first_with_copy])), shape=(count, count))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1][groups], np.int32)


def _patterns(frame: pd.DataFrame) -> Ints:
    return np.asarray(pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0])


def _chances(frame: pd.DataFrame, rows_alike: Indices) -> Floats:
    """For each row, the chance that another row agrees with it."""

    def share_agreeing(codes: Ints) -> Floats:
        return np.asarray((np.bincount(codes)[codes] - rows_alike) / len(frame))

    chances = np.ones(len(frame))
    for _, column in frame.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        chances *= np.maximum(share_agreeing(codes), 1 / _possible_values(pd.Series(values)))
    if not (middle := frame.shape[1] // 2):
        return chances
    # Neighbouring columns can be far from independent, as a category's indicators are. Two halves are less so.
    left, right = _patterns(frame.iloc[:, :middle]), _patterns(frame.iloc[:, middle:])
    return np.maximum(chances, share_agreeing(left) * share_agreeing(right))


def _possible_values(values: pd.Series) -> float:
    """How many a column could hold, given its distinct ones: few if it is coarse."""
    if pd.api.types.is_numeric_dtype(values):
        numbers = np.unique(values.to_numpy(float, na_value=np.nan))
        steps = np.diff(numbers[np.isfinite(numbers)])
        return float(1 + steps.sum() / steps.min()) if steps.size else len(values)
    return np.inf if values.astype(str).str.len().median() > LONG_TEXT else len(values)


def _sparse_chances(matrix: Any) -> Floats:
    """The chance that another row has the same entries."""
    entries = matrix.astype(float)
    entries.eliminate_zeros()
    alike = _patterns(pd.DataFrame({"column": entries.indices, "value": entries.data}))
    entries.data = np.log(np.bincount(alike)[alike] / matrix.shape[0])
    return np.asarray(np.exp(np.ravel(entries.sum(axis=1))))
