"""Checks an audit's data and options, before any fit, and makes its request."""

from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import Field

from foldlab.auditing import features
from foldlab.auditing.account import account_of, is_listed
from foldlab.auditing.folding import build_loops
from foldlab.auditing.leaks import find_leaks
from foldlab.auditing.problem import Problem
from foldlab.auditing.rows import MAX_ROWS, Rows
from foldlab.auditing.scoring import Fold
from foldlab.auditing.splitting import Splitter
from foldlab.auditing.study import Audit
from foldlab.auditing.target import checked_target, find_judge
from foldlab.engine.blocks import generator
from foldlab.engine.fingerprint import fingerprint
from foldlab.engine.plan import Effort, Request
from foldlab.errors import InputError, refusal
from foldlab.models.candidates import Candidates, unset_seeds
from foldlab.parameters import Parameters
from foldlab.validation.metrics import METRICS

MAX_PREDICTIONS = 100_000_000
EXPECT_UNIT_TARGET = {"SVR", "NuSVR", "LinearSVR", "KernelRidge", "MLPRegressor", "GaussianProcessRegressor"}


class Counts(Parameters):
    folds: int = Field(default=5, ge=2, le=MAX_ROWS)
    inner_folds: int = Field(default=2, ge=2, le=MAX_ROWS)
    repeats: int = Field(default=1, ge=1, le=1000)
    gap: int = Field(default=0, ge=0, le=MAX_ROWS)


@dataclass(frozen=True)
class Choices:
    """How to audit. `foldlab.audit` describes each."""

    folds: Any = 5
    inner_folds: Any = None
    repeats: Any = 1
    gap: Any = 0
    metric: Any = None
    positive: Any = None
    drop: Sequence[Hashable] = ()
    keep: Sequence[Hashable] = ()
    scale: bool = True
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)


def audit_request(estimator: Any, grid: Any, rows: Rows, choices: Choices) -> Request:
    import joblib
    from sklearn import get_config
    from sklearn.base import is_classifier, is_regressor
    from sklearn.model_selection import TimeSeriesSplit

    choices = _checked_splits(choices, rows)
    candidates = _seeded_candidates(estimator, grid, choices.seed)
    first, parts = candidates.model(0), candidates.parts()
    predicts = is_classifier(first) or is_regressor(first)
    if rows.y is None and predicts:
        raise InputError("y is missing, and this model needs a target.")
    has_one_target = predicts and np.ndim(rows.y) == 1
    classifies = has_one_target and is_classifier(first)
    y = checked_target(rows.y, classifies) if has_one_target else None if rows.y is None else np.asarray(rows.y)
    judge = find_judge(choices.metric, first, y, choices.positive)

    dropped, kept = features.named_columns(rows.x, choices.drop), features.named_columns(rows.x, choices.keep)
    table, in_place = features.as_table(rows.x), features.takes_raw(parts, rows.x)
    leaks = find_leaks(
        table,
        y if has_one_target else None,
        classifies,
        drop=dropped,
        keep=kept,
        groups=rows.groups,
        in_time=rows.times is not None or isinstance(choices.folds, TimeSeriesSplit),
        reads_text=in_place,
        has_columns=features.is_table(features.tabular(rows.x)) and not features.is_pairwise(first),
    )
    left_out = [*dropped, *leaks.ids]
    x = features.without(rows.x, left_out, in_place) if left_out else rows.x
    notes = []
    if not features.takes_raw(parts, x):
        notes = features.how_read(x)
        x, candidates.preprocessing = features.prepare(x, choices.scale and not features.needs_raw_values(parts))
        candidates.scales_target = choices.scale and any(type(part).__name__ in EXPECT_UNIT_TARGET for part in parts)

    rng = generator("audit", choices.seed, 0)
    splitter = Splitter(rng, rows.x, y, classifies, rows.groups, leaks.units, rows.times, choices.gap)
    loops = build_loops(splitter, choices.folds, choices.inner_folds, choices.repeats, len(candidates))
    params = {**rows.by_row(choices.params), **_weight_params(first, rows.sample_weight)}
    config = get_config()
    problem = Problem(
        x,
        y,
        rows.index,
        classifies,
        rows.sample_weight,
        params,
        judge,
        candidates,
        loops,
        left_out,
        in_place,
        config,
        choices.seed,
    )
    _check_sizes(problem, parts)
    _check_scorable(problem)
    if judge.scorer and isinstance(choices.metric, str) and not _is_splitter(choices.folds):
        _check_each_fold(problem)
    data = joblib.hash([x, y, params, loops.nesting.plan])
    key = fingerprint([candidates, judge.scorer, judge.metric.needs_scores, judge.positive, config, data])
    setting = Audit.of(
        problem,
        account_of(problem, rows, choices, leaks, notes),
        key,
        model=type(estimator).__name__,
        metric=judge.name,
        folds="given" if is_listed(choices.folds) else " ".join(str(choices.folds).split()),
        inner_folds=str(len(loops.nesting.inner[0]) or "none"),
        repeats=loops.repeats,
    )
    return Request(Audit, {name: [value] for name, value in setting}, [setting], Effort(), [], {})


def _checked_splits(choices: Choices, rows: Rows) -> Choices:
    """With whole numbers for counts, and a seeded splitter for anything else."""
    from sklearn.model_selection import check_cv

    folds, inner_folds = 5 if choices.folds is None else choices.folds, choices.inner_folds
    if isinstance(folds, str):
        folds = "loo" if folds.lower() == "loo" else folds
    elif hasattr(folds, "__iter__"):
        if not rows.kept.all():
            raise InputError("folds lists rows by number, but some rows have no target; leave those out first.")
        folds = check_cv(folds)
    given = {"folds": folds, "inner_folds": inner_folds, "repeats": choices.repeats, "gap": choices.gap}
    special = {name: _seeded_splitter(one, choices.seed) for name, one in given.items() if _is_splitter(one)}
    special |= {"folds": folds} if folds == "loo" else {}
    counts = Counts.parse(
        {name: one for name, one in given.items() if name not in special and (one, name) != (None, "inner_folds")}
    )
    in_time = rows.times is not None
    if rows.groups is not None and in_time:
        raise InputError("group and time ask for different kinds of split; give only one of them.")
    if counts.gap and not in_time:
        raise refusal("gap", counts.gap, "it needs a time column (--time)")
    for name in special if in_time else ():
        raise refusal(name, given[name], "with a time column it must be a whole number")
    if counts.repeats > 1 and (in_time or "folds" in special):
        raise refusal("repeats", counts.repeats, "these folds are not shuffled, so it must be 1")
    checked: dict[str, Any] = dict(counts) | ({"inner_folds": None} if inner_folds is None else {}) | special
    return replace(choices, **checked)


def _is_splitter(value: Any) -> bool:
    return hasattr(value, "split") and not isinstance(value, str | bytes | type)


def _seeded_splitter(splitter: Any, seed: int) -> Any:
    copy = deepcopy(splitter)
    if getattr(copy, "random_state", 0) is None and getattr(copy, "shuffle", True):
        copy.random_state = seed % 2**32
    return copy


def _seeded_candidates(estimator: Any, grid: Any, seed: int) -> Candidates:
    """Their random choices follow the seed, unless they were fixed already."""
    from sklearn.base import clone

    def seeded(model: Any) -> Any:
        settings = {name: _seeded_splitter(one, seed) for name, one in model.get_params().items() if _is_splitter(one)}
        return clone(model).set_params(**dict.fromkeys(unset_seeds(model), seed % 2**32), **settings)

    if not hasattr(estimator, "get_params") or not hasattr(estimator, "fit") or isinstance(estimator, type):
        raise InputError(f"{estimator!r} is not a scikit-learn estimator, such as SVC().")
    candidates = Candidates(seeded(estimator), grid)
    for parameters in candidates.parameters:
        for name, value in parameters.items():
            if hasattr(value, "get_params") and not isinstance(value, type):
                parameters[name] = seeded(value)
    candidates.check()
    return candidates


def _weight_params(model: Any, sample_weight: Any) -> dict[str, Any]:
    """A pipeline's weights go to its last step, unless scikit-learn routes them."""
    from sklearn import get_config
    from sklearn.utils.validation import has_fit_parameter

    if sample_weight is None:
        return {}
    name = "sample_weight"
    while hasattr(model, "steps") and not get_config()["enable_metadata_routing"]:
        (step, model) = model.steps[-1]
        name = name.replace("sample_weight", f"{step}__sample_weight")
    if not any(has_fit_parameter(model, one) for one in ("sample_weight", "params", "fit_params", "kwargs")):
        raise InputError(f"sample_weight: {type(model).__name__} takes no weights.")
    return {name: sample_weight}


def _check_sizes(problem: Problem, parts: Sequence[Any]) -> None:
    """Refuse what is too large to hold, and training sets that cannot be fitted."""
    nesting, smallest = problem.loops.nesting, problem.loops.nesting.n
    if (count := len(problem.candidates) * sum(map(problem.output_size, range(nesting.fit_count)))) > MAX_PREDICTIONS:
        raise InputError(f"the grid takes {count:,} predictions; the limit is {MAX_PREDICTIONS:,}.")
    for training, _ in map(nesting.rows, range(nesting.fit_count)):
        smallest = min(smallest, training.size)
        if problem.judge.scorer and problem.classifies and (problem.y[training] == problem.y[training[0]]).all():
            raise InputError("a training set has only one class, which a scorer cannot use; give fewer folds.")
    if features.is_pairwise(problem.candidates.model(0)) and np.shape(problem.x) != (nesting.n, nesting.n):
        raise InputError(f"X has shape {np.shape(problem.x)}; a precomputed kernel or distance must be square.")
    for part in parts:
        if isinstance(neighbours := getattr(part, "n_neighbors", None), int | np.integer) and neighbours > smallest:
            reason = f"the smallest training set has {smallest} rows, so it must be at most that"
            raise InputError(f"grid: n_neighbors = {neighbours} is not allowed: {reason}.")


def _check_scorable(problem: Problem) -> None:
    """Refuse a metric that some loop's rows, even together, do not define, or that the model cannot serve."""
    scoring, nesting = problem.scoring(), problem.loops.nesting
    if scoring.metric.loss:
        return
    for model in map(problem.candidates.model, range(len(problem.candidates)) if scoring.metric.needs_scores else ()):
        if not hasattr(model, "decision_function") and not hasattr(model, "predict_proba"):
            raise refusal("metric", problem.judge.name, "the model has neither probabilities nor decision values")
    for folds in filter(None, (nesting.outer, *nesting.inner)):
        rows = np.concatenate([nesting.scored_rows(fit)[part] for fit, part in map(nesting.locate, folds)])
        if np.isnan(scoring.risks([Fold(rows, scoring.y[rows, None])])).any():
            raise InputError(
                "metric: the scored rows of a loop lack a class or do not vary; give fewer folds or another metric."
            )


def _check_each_fold(problem: Problem) -> None:
    """A scorer sees one fold at a time, and makes nonsense of one that is a single row or lacks a class."""
    nesting = problem.loops.nesting
    for fit, part in map(nesting.locate, range(nesting.fold_count)):
        rows = nesting.scored_rows(fit)[part]
        if rows.size == 1 or (problem.classifies and np.unique(problem.y[rows]).size < problem.classes.size):
            pooled = ", ".join(name for name, one in METRICS.items() if one.classifies == problem.classifies)
            reason = "it scores each fold by itself, and one has a single row or lacks a class"
            raise refusal("metric", problem.judge.name, f"{reason}; give fewer folds, or one of {pooled}")
