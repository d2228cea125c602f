"""Checks an audit's data and options, before any fit, and makes its request."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from foldlab.auditing import features
from foldlab.auditing.folding import Splitter, build_nesting
from foldlab.auditing.scoring import Scoring
from foldlab.auditing.study import Audit, Problem
from foldlab.auditing.times import time_order
from foldlab.engine.blocks import generator
from foldlab.engine.fingerprint import fingerprint
from foldlab.engine.plan import Effort, Request
from foldlab.errors import InputError, refusal
from foldlab.models.candidates import Candidates, unset_seeds
from foldlab.parameters import Parameters
from foldlab.validation.metrics import METRICS, find_metric

MAX_ROWS, MAX_CLASSES, MAX_PREDICTIONS = 1_000_000, 1000, 100_000_000
FEW_CLASSES = 5
KNN_TIES = (
    "Ties in nearest neighbours follow scikit-learn: among equally distant rows the order of the training rows "
    "decides, and a tied vote goes to the class that sorts first."
)


class Counts(Parameters):
    folds: int = Field(default=5, ge=2, le=MAX_ROWS)
    inner_folds: int = Field(default=2, ge=2, le=MAX_ROWS)
    repeats: int = Field(default=1, ge=1, le=1000)
    gap: int = Field(default=0, ge=0, le=MAX_ROWS)


def audit_request(
    estimator: Any,
    grid: Any,
    x: Any,
    y: Any,
    *,
    folds: Any = 5,
    inner_folds: Any = None,
    repeats: Any = 1,
    metric: str | None = None,
    groups: Any = None,
    time: Any = None,
    gap: Any = 0,
    scale: bool = True,
    seed: int = 0,
) -> Request:
    """`foldlab.audit` describes the arguments."""
    import joblib
    from sklearn.pipeline import Pipeline

    folds, inner_folds, repeats, gap = _counts(folds, inner_folds, repeats, gap, groups, time)
    x, y, groups, time, notes = labelled_rows(x, y, groups, time)
    metric, y, classes = _target(estimator, y, metric)
    if classes is not None and len(classes) > FEW_CLASSES and y.dtype.kind == "i":
        notes.append(f"The target is treated as {len(classes)} classes; to predict it as a number, use the metric r2.")
    notes += features.likely_leaks(x, grouped=groups is not None)
    notes += [] if isinstance(estimator, Pipeline) else features.how_read(x)
    # A pipeline brings its own preprocessing.
    x, preprocessing = (x, None) if isinstance(estimator, Pipeline) else features.prepare(x, scale)
    candidates = Candidates(_seeded(estimator, seed), grid, preprocessing)
    for own in candidates.parameters:
        own.update({name: _seeded(value, seed) for name, value in own.items() if hasattr(value, "get_params")})
    candidates.check()
    times = None if time is None else time_order(time, repr(time.name or "time"))
    splitter = Splitter(generator("audit", seed, 0), y, classes is not None, groups, times, gap)
    nesting = build_nesting(splitter, folds, inner_folds, repeats, len(candidates))
    key = fingerprint([candidates, joblib.hash([x, y, nesting.plan])])
    problem = Problem(x, y, classes, groups, candidates, nesting, seed, notes, key)
    notes += _check_sizes(problem)
    Scoring(METRICS[metric], problem.numbered(y), classes, nesting).check()
    if times is not None:
        notes.append("The interval treats the rows as independent, so dependence in time makes it narrower still.")
    first_inner = len(nesting.inner[0])
    described = {"model": type(estimator).__name__, "metric": metric, "folds": str(folds), "repeats": repeats}
    setting = Audit.of(problem, **described, inner_folds=str(first_inner or "none"))
    return Request(Audit, {name: [value] for name, value in setting}, [setting], Effort(), [], {})


def _counts(folds: Any, inner_folds: Any, repeats: Any, gap: Any, groups: Any, time: Any) -> tuple[Any, Any, int, int]:
    folds = "loo" if str(folds).lower() == "loo" else folds
    given = {"folds": folds, "inner_folds": inner_folds, "repeats": repeats, "gap": gap}
    special = {"folds"} if folds == "loo" else set()
    special |= {name for name, one in given.items() if hasattr(one, "get_n_splits")}
    special |= {"inner_folds"} if inner_folds is None else set()
    checked = Counts.parse({name: one for name, one in given.items() if name not in special})
    given |= {name: getattr(checked, name) for name in given.keys() - special}
    if groups is not None and time is not None:
        raise InputError("group and time ask for different kinds of split; give only one of them.")
    if checked.gap and time is None:
        raise refusal("gap", gap, "it needs a time column (--time)")
    if time is not None and "folds" in special:
        raise refusal("folds", folds, "with a time column it must be a whole number")
    if time is not None and hasattr(inner_folds, "get_n_splits"):
        raise refusal("inner_folds", inner_folds, "with a time column it must be a whole number")
    if checked.repeats > 1 and (time is not None or "folds" in special):
        raise refusal("repeats", repeats, "these folds are not shuffled, so it must be 1")
    return given["folds"], given["inner_folds"], checked.repeats, checked.gap


def labelled_rows(x: Any, y: Any, groups: Any, time: Any) -> tuple[Any, Any, Any, Any, list[str]]:
    """Everything without the rows that lack a target; groups are numbered."""
    if hasattr(x, "toarray"):
        raise InputError("X is sparse; give a dense array or a DataFrame.")
    x = x if isinstance(x, pd.DataFrame | np.ndarray) else pd.DataFrame(x)
    if np.ndim(x) != 2 or not x.shape[1]:
        raise InputError(f"X has shape {x.shape}; it must have a row for each case and at least one column.")
    if len(x) > MAX_ROWS:
        raise InputError(f"the data have {len(x):,} rows; the limit is {MAX_ROWS:,}.")
    columns = {}
    for name, one in {"y": y, "groups": groups, "time": time}.items():
        if one is not None and np.shape(one) != (len(x),):
            raise InputError(f"{name} has shape {np.shape(one)}; it must have one value for each of the {len(x)} rows.")
        columns[name] = None if one is None else pd.Series(one).reset_index(drop=True)
    kept = pd.Series(y).notna().to_numpy()
    notes = [] if kept.all() else [f"{(~kept).sum():,} rows have no target and are left out; {kept.sum():,} remain."]
    y, groups, time = (None if one is None else one[kept] for one in columns.values())
    if groups is not None:
        if groups.isna().any():
            raise InputError(f"group: {groups.isna().sum()} rows have none; every row needs a group.")
        groups = pd.factorize(groups)[0].astype(np.int32)
    return x if kept.all() else x[kept], y, groups, time, notes


def _target(estimator: Any, y: pd.Series, metric: str | None) -> tuple[str, Any, Any]:
    from sklearn.base import is_classifier

    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        raise InputError(f"{estimator!r} is not a scikit-learn estimator, such as SVC().")
    classifies, y = is_classifier(estimator), y.astype(object).infer_objects()
    metric = find_metric(metric or ("accuracy" if classifies else "r2"))
    if METRICS[metric].classifies != classifies:
        fitting = [name for name, one in METRICS.items() if one.classifies == classifies]
        raise refusal("metric", metric, f"for this model it must be one of {', '.join(fitting)}")
    if y.nunique() < 2:
        raise InputError(
            f"target: it has {y.nunique()} distinct values in {len(y)} rows, so there is nothing to predict."
        )
    numeric = pd.api.types.is_numeric_dtype(y)
    if numeric and not np.isfinite(y.to_numpy(float)).all():
        raise InputError("target: it holds an infinite value.")
    if not classifies:
        if not numeric:
            raise InputError(f"target: it holds words such as {y.iloc[0]!r}, and this model predicts numbers.")
        return metric, y.to_numpy(float), None
    if y.nunique() > MAX_CLASSES or (numeric and (y.astype(float) % 1).any()):
        raise InputError(f"target: its {y.nunique():,} values are not classes; use a model that predicts numbers.")
    labels = y.to_numpy(bool if pd.api.types.is_bool_dtype(y) else np.int64) if numeric else np.array(list(map(str, y)))
    if METRICS[metric].two_classes and y.nunique() > 2:
        raise refusal("metric", metric, f"it needs two classes and there are {y.nunique()}; try balanced_accuracy")
    return metric, labels, np.unique(labels)


def _seeded(estimator: Any, seed: int) -> Any:
    """A copy whose random choices follow the seed, unless they were fixed already."""
    from sklearn.base import clone

    return clone(estimator).set_params(**dict.fromkeys(unset_seeds(estimator), seed % 2**32))


def _check_sizes(problem: Problem) -> list[str]:
    """Refuse what is too large to hold or has too few rows for its neighbours; return a note on the latter."""
    candidates, smallest = problem.candidates, min(training for training, _ in problem.sizes)
    if (count := len(candidates) * sum(scored for _, scored in problem.sizes)) > MAX_PREDICTIONS:
        raise InputError(f"the grid takes {count:,} predictions; the limit is {MAX_PREDICTIONS:,}.")
    neighbours = [
        (name, k)
        for own in candidates.parameters
        for name, k in candidates.whole(own).get_params().items()
        if name.endswith("n_neighbors") and k is not None
    ]
    for name, k in neighbours:
        if k > smallest:
            reason = f"the smallest training set has {smallest} rows, so it must be at most that"
            raise InputError(f"grid: {name.rpartition('__')[2]} = {k} is not allowed: {reason}.")
    return [KNN_TIES] if neighbours else []
