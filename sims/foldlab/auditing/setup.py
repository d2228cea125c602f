"""Checks an audit's data and options, before any fit, and makes its request."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.model_selection import TimeSeriesSplit
from sklearn.utils.validation import has_fit_parameter

from foldlab.auditing import features, preprocessing
from foldlab.auditing.account import account_of
from foldlab.auditing.checks import check_each_fold, check_scorable, check_sizes
from foldlab.auditing.choices import Choices, checked_choices, is_listed, is_splitter, seeded_candidates
from foldlab.auditing.folding import build_loops
from foldlab.auditing.leaks import Leaks, find_leaks
from foldlab.auditing.problem import Problem
from foldlab.auditing.rows import Rows
from foldlab.auditing.splitting import Splitter
from foldlab.auditing.study import Audit
from foldlab.auditing.target import find_judge, target_for
from foldlab.engine.blocks import generator
from foldlab.engine.plan import Effort, Request
from foldlab.errors import InputError


def audit_request(estimator: Any, grid: Any, rows: Rows, choices: Choices) -> Request:
    choices = checked_choices(choices, rows)
    candidates = seeded_candidates(estimator, grid, choices.seed)
    model, parts = candidates.model(0), candidates.parts()
    y, classifies = target_for(model, rows.y)
    judge = find_judge(choices.metric, model, y, choices.positive)

    keeps_places = preprocessing.takes_raw(parts, rows.x)
    leaks = _leaks(rows, y, classifies, choices, model, reads_text=keeps_places)
    left_out = [*features.named_columns(rows.x, choices.drop), *leaks.ids]
    x = features.without(rows.x, left_out, keeps_places) if left_out else rows.x
    notes = []
    if not preprocessing.takes_raw(parts, x):
        notes = preprocessing.how_read(x)
        scales_features = choices.scale and not preprocessing.needs_raw_values(parts)
        x, candidates.preprocessing = preprocessing.prepare(x, scales_features)
        candidates.scales_target = choices.scale and preprocessing.needs_unit_target(parts)

    rng = generator("audit", choices.seed, 0)
    splitter = Splitter(rng, rows.x, y, classifies, rows.groups, leaks.units, rows.times, choices.gap)
    problem = Problem(
        x=x,
        y=y,
        index=rows.index,
        classifies=classifies,
        sample_weight=rows.sample_weight,
        params=rows.by_row(choices.params) | _weight_params(model, rows.sample_weight),
        judge=judge,
        candidates=candidates,
        loops=build_loops(splitter, choices.folds, choices.inner_folds, choices.repeats, len(candidates)),
        left_out=left_out,
        keeps_places=keeps_places,
        config=get_config(),
        seed=choices.seed,
    )
    check_sizes(problem, parts)
    check_scorable(problem)
    if judge.scorer and isinstance(choices.metric, str) and not is_splitter(choices.folds):
        check_each_fold(problem)
    setting = Audit.of(
        problem,
        account_of(problem, rows, choices, leaks, notes),
        model=type(estimator).__name__,
        metric=judge.name,
        folds="given" if is_listed(choices.folds) else " ".join(str(choices.folds).split()),
        inner_folds=str(len(problem.loops.nesting.inner[0]) or "none"),
        repeats=problem.loops.repeats,
    )
    return Request(Audit, {name: [value] for name, value in setting}, [setting], Effort(), [], {})


def _leaks(rows: Rows, y: Any, classifies: bool, choices: Choices, model: Any, reads_text: bool) -> Leaks:
    return find_leaks(
        features.as_table(rows.x),
        y if np.ndim(y) == 1 else None,
        classifies,
        drop=features.named_columns(rows.x, choices.drop),
        keep=features.named_columns(rows.x, choices.keep),
        groups=rows.groups,
        in_time=rows.times is not None or isinstance(choices.folds, TimeSeriesSplit),
        reads_text=reads_text,
        has_columns=features.is_table(features.tabular(rows.x)) and not preprocessing.is_pairwise(model),
    )


def _weight_params(model: Any, sample_weight: Any) -> dict[str, Any]:
    """A pipeline's weights go to its last step, unless scikit-learn routes them."""
    if sample_weight is None:
        return {}
    name = "sample_weight"
    while hasattr(model, "steps") and not get_config()["enable_metadata_routing"]:
        (step, model) = model.steps[-1]
        name = name.replace("sample_weight", f"{step}__sample_weight")
    if not any(
        has_fit_parameter(model, parameter) for parameter in ("sample_weight", "params", "fit_params", "kwargs")
    ):
        raise InputError(f"sample_weight: {type(model).__name__} takes no weights.")
    return {name: sample_weight}
