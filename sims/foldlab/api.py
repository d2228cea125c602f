"""The Python entry points."""

import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from foldlab.auditing.result import AuditResult
from foldlab.engine.plan import Effort, Options, Request, plan
from foldlab.engine.workers import start_workers
from foldlab.errors import refusal
from foldlab.result import Result
from foldlab.studies import find_study
from foldlab.study import Study
lazy from foldlab.auditing.choices import Choices
lazy from foldlab.auditing.rows import labelled_rows
lazy from foldlab.auditing.setup import audit_request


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

    Parameters
    ----------
    study : str or type
        A built-in study's name, or your own subclass of `Simulation`.
    replicates : int, optional
        Replicates for each setting; by default the study's own number, or for a changed setting of a built-in study
        as many as take about a second.
    precision : float, optional
        In place of `replicates`, the largest Monte Carlo error of a headline measure.
    seed : int, default 0
        The seed of every random draw.
    jobs : int, optional
        Local workers; by default all usable cores. It changes no digit.
    cluster : str, optional
        The address of a Dask scheduler to use in their place.
    blocks : path, optional
        A folder that keeps finished blocks for later calls, such as the command line's `runs/.blocks`. By default
        they go to a temporary folder that lasts as long as the result.
    progress : bool, default True
        Whether to show the plan and the progress on standard error.
    **parameters
        The study's parameters. A list sweeps, and several lists form a grid. `model` also takes a scikit-learn
        estimator or a dict of them by label, `grid` a dict, and `data` a pair (X, y).

    Returns
    -------
    Result
        Each setting's measures with their Monte Carlo errors, and the way back to single replicates.

    Raises
    ------
    InputError
        On bad input, before any work, with the command line's message. It is a `ValueError`.
    RunError
        If the run cannot finish. It is a `RuntimeError`.

    Examples
    --------
    Without signal, every model's true risk is one half. The training error claims far less.

    >>> import foldlab
    >>> result = foldlab.run("risk-estimates", shift=0, replicates=200, jobs=1, progress=False)
    >>> value = result.to_frame().set_index(["method", "measure"])["value"]
    >>> print(value["truth", "mean"], value["train", "mean"] < 0.3)
    0.5 True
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

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator. Imputing, encoding and scaling are put before it, inside each training fold,
        unless it holds a `Pipeline` or they would spoil it.
    grid : dict or list of dict
        Values by parameter, as for `GridSearchCV`.
    X : array_like, sparse matrix, list of str or DataFrame
        The features. A DataFrame may have empty cells and words.
    y : array_like, optional
        Classes or numbers. Rows without one are left out and counted.
    folds : int, "loo", splitter or list of splits, default 5
        The outer loop. A number gives shuffled folds, stratified for classes. A splitter is a scikit-learn one.
    inner_folds : int or splitter, optional
        The inner loop; by default the other outer folds.
    repeats : int, default 1
        Partitions to average over.
    metric : str or callable, optional
        A name or a scikit-learn scorer. By default accuracy for classes and r2 for numbers.
    positive : label, optional
        The class that f1, precision and recall score. By default 1 of 0 and 1, and otherwise the rarer.
    groups : array_like, optional
        A value for each row. Rows that share one stay together in both loops.
    time : array_like, optional
        A number or date for each row. Both loops then train only on the past.
    gap : int, default 0
        Distinct times to skip between training and scoring.
    drop : sequence, optional
        Columns to leave out.
    keep : sequence, optional
        Columns to use as features, though they look like ids or groups.
    sample_weight : array_like, optional
        A weight for each row, in the fits and in the scores.
    params : dict, optional
        Further arguments of the estimator's `fit`.
    scale : bool, default True
        Whether to standardise numeric columns, and the target of a model that needs it.
    seed, jobs, cluster, blocks, progress
        As for `run`.

    Returns
    -------
    AuditResult
        The score to report, its interval, the flat score, and the best candidate refitted on all rows.

    Raises
    ------
    InputError
        On bad input, before any fit. It is a `ValueError`.
    RunError
        If a fit fails; the message names the candidate. It is a `RuntimeError`.

    References
    ----------
    .. [1] G. C. Cawley and N. L. C. Talbot (2010), "On over-fitting in model selection and subsequent selection bias
       in performance evaluation", Journal of Machine Learning Research 11.
    .. [2] I. Tsamardinos, E. Greasidou and G. Borboudakis (2018), "Bootstrapping the out-of-sample predictions for
       efficient and accurate cross-validation", Machine Learning.

    Examples
    --------
    Two equal classes lie far apart, so every candidate is always right. The first wins the tie.

    >>> import foldlab
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.svm import SVC
    >>> X, y = make_blobs(40, centers=[[-5, -5], [5, 5]], random_state=0)
    >>> found = foldlab.audit(SVC(), {"C": [1, 10]}, X, y, jobs=1, progress=False)
    >>> found.nested, found.baseline, found.best_params
    (1.0, 0.5, {'C': 1})
    >>> found.model.predict([[-4, -6], [6, 4]]).tolist()
    [0, 1]
    """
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


def _carry_out[Found: Result](
    kind: type[Found], request: Request, options: Options, blocks: str | os.PathLike[str] | None, progress: bool
) -> Found:
    folder = Path(blocks or tempfile.mkdtemp(prefix="foldlab-")).resolve()
    if not blocks:
        weakref.finalize(request, shutil.rmtree, folder, ignore_errors=True)
    with start_workers(options) as workers:
        (result,) = kind.each([request], options.seed, folder, workers, progress)
    return result
