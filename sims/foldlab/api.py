"""The Python entry points."""

import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from foldlab.auditing.result import AuditResult
from foldlab.engine.plan import Effort, Options, Request, plan
from foldlab.engine.workers import start_workers
from foldlab.errors import refusal
from foldlab.result import Result
from foldlab.studies import find_study
from foldlab.study import Study

Found = TypeVar("Found", bound=Result)


def run(
    study: str | type[Study],
    /,
    *,
    replicates: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    blocks: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **parameters: Any,
) -> Result:
    """Run a study at one setting or over a grid.

    Args:
        study: A built-in study's name, or your own subclass of `Simulation`.
        replicates: Replicates for each setting; by default the study's own number, or for a changed setting of a
            built-in study as many as take about a second.
        precision: In place of `replicates`, the largest Monte Carlo error of a headline measure.
        seed: The seed of every random draw.
        jobs: Local workers; by default all usable cores. It changes no digit.
        cluster: The address of a Dask scheduler to use in their place.
        blocks: A folder that keeps finished blocks for later calls, such as the command line's
            `runs/.blocks`. By default they go to a temporary folder that lasts as long as the result.
        progress: Whether to show the plan and the progress on standard error.
        **parameters: The study's parameters. A list sweeps, and several lists form a grid. `model` also takes a
            scikit-learn estimator or a dict of them by label, `grid` a dict, and `data` a pair (X, y).

    Raises:
        ValueError: On bad input, before any work, with the command line's message.
    """
    options = Options.parse({"seed": seed, "jobs": jobs, "cluster": cluster})
    effort = Effort.parse({"replicates": replicates, "precision": precision})
    request = plan(find_study(study) if isinstance(study, str) else study, parameters, effort)
    for note in request.notes:
        warnings.warn(note, stacklevel=2)
    return _carry_out(Result, request, options, blocks, progress)


def audit(
    estimator: Any,
    grid: Any,
    X: Any,
    y: Any = None,
    *,
    folds: Any = 5,
    inner_folds: Any = None,
    repeats: int = 1,
    metric: Any = None,
    positive: Any = None,
    groups: Any = None,
    time: Any = None,
    gap: int = 0,
    drop: Any = (),
    keep: Any = (),
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    scale: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    blocks: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> AuditResult:
    """Estimate a grid search's score on new data by nested cross-validation, and refit the winner.

    Args:
        estimator: Any scikit-learn estimator. Imputing, encoding and scaling are put before it, inside each
            training fold, unless it holds a `Pipeline` or they would spoil it.
        grid: Values by parameter, or a list of such, as for `GridSearchCV`.
        X: An array, a sparse matrix, a list of texts, or a DataFrame, which may have empty cells and words.
        y: Classes or numbers. Rows without one are left out and counted.
        folds: A number of shuffled folds, stratified for classes; "loo"; a scikit-learn splitter; or a list of splits.
        inner_folds: A number or a splitter; by default the other outer folds.
        repeats: Partitions to average over.
        metric: A name or a scikit-learn scorer. By default accuracy for classes and r2 for numbers.
        positive: The class that f1, precision and recall score. By default 1 of 0 and 1, and otherwise the rarer.
        groups: A value for each row. Rows that share one stay together in both loops.
        time: A number or date for each row. Both loops then train only on the past.
        gap: Distinct times to skip between training and scoring.
        drop: Columns to leave out.
        keep: Columns to use as features, though they look like ids or groups.
        sample_weight: A weight for each row, in the fits and in the scores.
        params: Further arguments of the estimator's `fit`.
        scale: Whether to standardise numeric columns, and the target of a model that needs it.
        seed, jobs, cluster, blocks, progress: As for `run`.

    Raises:
        ValueError: On bad input, before any fit.
        RuntimeError: If a fit fails; the message names the candidate.
    """
    from foldlab.auditing.choices import Choices
    from foldlab.auditing.rows import labelled_rows
    from foldlab.auditing.setup import audit_request

    options = Options.parse({"seed": seed, "jobs": jobs, "cluster": cluster})
    if not isinstance(params, Mapping | None):
        raise refusal("params", params, "it must be a dict of arguments for the estimator's fit")
    params = dict(params or {})
    rows = labelled_rows(X, y, groups, time, params.pop("sample_weight", sample_weight))
    choices = Choices(folds, inner_folds, repeats, gap, metric, positive, drop, keep, scale, options.seed, params)
    request = audit_request(estimator, grid, rows, choices)
    found = _carry_out(AuditResult, request, options, blocks, progress)
    for adjustment in found.adjustments:  # the caller may look at nothing but the score
        warnings.warn(adjustment, stacklevel=2)
    return replace(found, model=found.problem.refit(found.winner, rows.x))


def _carry_out(
    kind: type[Found], request: Request, options: Options, blocks: str | os.PathLike[str] | None, progress: bool
) -> Found:
    folder = Path(blocks or tempfile.mkdtemp(prefix="foldlab-")).resolve()
    if not blocks:
        weakref.finalize(request, shutil.rmtree, folder, ignore_errors=True)
    with start_workers(options) as workers:
        (result,) = kind.each([request], options.seed, folder, workers, progress)
    return result
