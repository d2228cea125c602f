"""The Python entry points."""

import os
import shutil
import tempfile
import warnings
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from foldlab.auditing.result import AuditResult
from foldlab.engine.plan import Effort, Options, Request, plan
from foldlab.engine.workers import start_workers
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
        progress: Whether to show a progress bar on standard error.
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
    y: Any,
    *,
    folds: Any = 5,
    inner_folds: Any = None,
    repeats: int = 1,
    metric: str | None = None,
    groups: Any = None,
    time: Any = None,
    gap: int = 0,
    scale: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    blocks: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> AuditResult:
    """Compare flat with nested cross-validation of a grid search on your own data, and refit the winner.

    Args:
        estimator: Any scikit-learn classifier or regressor. Imputing, encoding and scaling are put before
            it, inside each training fold, unless it is a `Pipeline`.
        grid: Values by parameter, or a list of such, as for `GridSearchCV`.
        X: An array or a DataFrame, which may have empty cells and text columns.
        y: Classes or numbers. Rows without one are left out and counted.
        folds: A number of shuffled folds, stratified for classes; "loo"; or a scikit-learn splitter.
        inner_folds: A number or a splitter; by default the other outer folds.
        repeats: Partitions to average over.
        metric: By default accuracy for classes and r2 for numbers.
        groups: A value for each row. Rows that share one stay together in both loops.
        time: A number or date for each row. Both loops then train only on the past.
        gap: Distinct times to skip between training and scoring.
        scale: Whether to standardise numeric columns.
        seed, jobs, cluster, blocks, progress: As for `run`.

    Raises:
        ValueError: On bad input, before any fit.
        RuntimeError: If a fit fails; the message names the candidate.
    """
    import pandas as pd

    from foldlab.auditing.setup import audit_request

    options = Options.parse({"seed": seed, "jobs": jobs, "cluster": cluster})
    splitting = {
        "folds": folds,
        "inner_folds": inner_folds,
        "repeats": repeats,
        "groups": groups,
        "time": time,
        "gap": gap,
    }
    request = audit_request(estimator, grid, X, y, metric=metric, scale=scale, seed=options.seed, **splitting)
    found = _carry_out(AuditResult, request, options, blocks, progress)
    problem = found.problem
    winner = problem.candidates.whole(found.best_params)
    # Fitting on the caller's own frame lets the model take its column names later.
    rows = X[np.asarray(pd.notna(y))] if hasattr(X, "iloc") else problem.x
    return replace(found, model=winner.fit(rows, problem.y))


def _carry_out(
    kind: type[Found], request: Request, options: Options, blocks: str | os.PathLike[str] | None, progress: bool
) -> Found:
    folder = Path(blocks or tempfile.mkdtemp(prefix="foldlab-")).resolve()
    if not blocks:
        weakref.finalize(request, shutil.rmtree, folder, ignore_errors=True)
    with start_workers(options) as workers:
        return kind.of([request], options.seed, folder, workers, progress)
