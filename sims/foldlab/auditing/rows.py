"""The features with whatever else each row has, checked and without the rows that lack a target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldlab.arrays import Floats, Ints
from foldlab.auditing import features
from foldlab.auditing.reading.times import time_order
from foldlab.errors import InputError

MAX_ROWS = 1_000_000


@dataclass(frozen=True)
class Rows:
    x: Any
    y: Any  # a series; an array with several targets; or None
    groups: Ints | None
    times: Ints | None  # ranks
    sample_weight: Floats | None
    index: Any  # that of y, if it came as a series
    kept: NDArray[np.bool_]  # which of the given rows these are
    adjustments: list[str]  # what was left out

    def by_row(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Fit parameters, with an array of the kept rows for each that has a value for every row."""
        return {
            name: np.asarray(value)[self.kept] if is_by_row(value, self.kept.size) else value
            for name, value in params.items()
        }


def is_by_row(value: Any, rows: int) -> bool:
    is_array = isinstance(value, list | tuple | np.ndarray | pd.Series | pd.DataFrame) and getattr(value, "ndim", 1) > 0
    return is_array and len(value) == rows


def labelled_rows(x: Any, y: Any, groups: Any = None, time: Any = None, sample_weight: Any = None) -> Rows:
    x = features.checked_features(x)
    if (n := features.row_count(x)) > MAX_ROWS:
        raise InputError(f"the data have {n:,} rows; the limit is {MAX_ROWS:,}.")
    index = y.index if isinstance(y, pd.Series) else None
    y = y.toarray() if hasattr(y, "toarray") else y
    has_several_targets = np.ndim(y) == 2 and np.shape(y)[0] == n and np.shape(y)[1] > 1
    y = np.asarray(y) if has_several_targets else _column("y", y, n)
    groups = _column("groups", groups, n)
    time = _column("time", time, n)
    weights = _column("sample_weight", sample_weight, n)
    kept = np.ones(n, bool) if y is None else np.asarray(pd.notna(y))
    if has_several_targets:
        kept = kept.all(axis=1)
    adjustments = []
    if not kept.all():
        adjustments.append(f"Left out: {(~kept).sum():,} of the {n:,} rows, which have no target.")
        x = features.take(x, np.flatnonzero(kept))
        y, groups, time, weights = (None if values is None else values[kept] for values in (y, groups, time, weights))
    if groups is not None:
        if groups.isna().any():
            raise InputError(f"group: {groups.isna().sum()} rows have none; every row needs a group.")
        groups = pd.factorize(groups)[0].astype(np.int32)
    if weights is not None:
        weights = pd.to_numeric(weights, errors="coerce").to_numpy(float, na_value=np.nan)
        if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
            raise InputError("sample_weight must be numbers of at least 0, and not all 0.")
    times = None if time is None else time_order(time, repr(time.name or "time"))
    return Rows(x, y, groups, times, weights, None if index is None else index[kept], kept, adjustments)


def _column(name: str, values: Any, n: int) -> Any:
    if values is None:
        return None
    if np.shape(values) not in ((n,), (n, 1)):
        raise InputError(f"{name} has shape {np.shape(values)}; it must have one value for each of the {n} rows.")
    column = pd.DataFrame(values).iloc[:, 0] if np.ndim(values) == 2 else pd.Series(values)
    return column.reset_index(drop=True)
