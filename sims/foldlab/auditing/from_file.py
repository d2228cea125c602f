"""An audit as the command line asks for it: a file, column names, a model's name and a grid in text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from foldlab.auditing.cells import as_words, clean
from foldlab.auditing.setup import audit_request
from foldlab.auditing.table import find_column, read_table
from foldlab.auditing.times import looks_like_months
from foldlab.engine.plan import Request
from foldlab.errors import refusal
from foldlab.models.choice import ModelChoice, parse_grid
from foldlab.validation.metrics import METRICS, find_metric

MOST_WHOLE_NUMBER_CLASSES = 20


class Columns(NamedTuple):
    x: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    time: pd.Series | None


def request_from_file(given: Mapping[str, Any], seed: int) -> Request:
    model = ModelChoice.of(given["model"])
    grid = model.with_fixed(parse_grid(given["grid"]) if "grid" in given else {})
    metric = find_metric(given["metric"]) if "metric" in given else None
    x, y, groups, time = read_columns(given)
    return audit_request(
        model.estimator(METRICS[metric].classifies if metric else holds_classes(y)),
        grid,
        x,
        y,
        metric=metric,
        groups=groups,
        time=time,
        scale="no_scale" not in given,
        seed=seed,
        **{name: given[name] for name in ("folds", "inner_folds", "repeats", "gap") if name in given},
    )


def read_columns(given: Mapping[str, Any]) -> Columns:
    """The `file`, parted by the roles `target`, `group` and `time`, without the columns to `drop`."""
    as_text = [given[role] for role in ("group", "time") if role in given]
    table, marks = read_table(Path(given["file"]), given["target"], as_text)
    roles = {role: find_column(table, given[role]) for role in ("target", "group", "time") if role in given}
    drop = [given["drop"]] if given.get("drop") in table else filter(None, given.get("drop", "").split(","))
    dropped = [find_column(table, name) for name in drop]
    if roles["target"] in [*dropped, roles.get("group"), roles.get("time")]:
        raise refusal("target", roles["target"], "that column is also dropped, or is the group or the time")
    y = clean(table[roles["target"]], marks)
    if (y == "-").any() and not (y == "+").any():  # a dash stands for no value, unless it is half of a test result
        y = y.mask(y == "-")
    others = {name: clean(table[name], marks) for name in table if name not in [*dropped, *roles.values()]}
    x = pd.DataFrame({name: column for name, column in others.items() if column.notna().any()}, index=table.index)
    if x.columns.empty:
        raise refusal("file", given["file"], "no row or no feature column is left in it")
    groups = as_words(table[roles["group"]]) if "group" in roles else None
    return Columns(x, y, groups, _times(table[roles["time"]], marks) if "time" in roles else None)


def _times(column: pd.Series, marks: str) -> pd.Series:
    words = as_words(column)
    return words if looks_like_months(words) else clean(words, marks)


def holds_classes(y: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(y):
        return True
    return bool(y.nunique() <= MOST_WHOLE_NUMBER_CLASSES and not (y.dropna().astype(float) % 1).any())
