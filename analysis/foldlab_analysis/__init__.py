"""Tables, figures and the claims ledger, made from foldlab's results."""

import os
from collections.abc import Sequence
from pathlib import Path

lazy from matplotlib.figure import Figure

lazy from foldlab import Result
lazy from foldlab_analysis.output.saving import save_result
lazy from foldlab_analysis.output.study_plots import plots_of

__all__ = ["figures", "save"]


def figures(result: Result) -> dict[str, Figure]:
    """Draw a result, as the command line does.

    Parameters
    ----------
    result : foldlab.Result
        What `foldlab.run` or `foldlab.audit` returned.

    Returns
    -------
    dict of str to matplotlib.figure.Figure
        The figures by name, the main one first. Each shows itself in a notebook and has `savefig`.

    Examples
    --------
    >>> import foldlab, foldlab_analysis
    >>> result = foldlab.run("test-error-bar", m=[50, 200, 800])
    >>> list(foldlab_analysis.figures(result))
    ['by-m']
    """
    return {plot.name: plot.figure() for plot in plots_of(result)}


def save(result: Result, folder: str | os.PathLike[str], formats: Sequence[str] = ("svg",)) -> Path:
    """Write a result as a run's folder, which `foldlab export` turns into a course kit.

    Parameters
    ----------
    result : foldlab.Result
        What `foldlab.run` or `foldlab.audit` returned, also for a study of your own.
    folder : str or path
        It may hold other studies already, which stay. An earlier result of the same study is replaced.
    formats : sequence of str, optional
        Those of the figures, from "svg", "pdf" and "png".

    Returns
    -------
    pathlib.Path
        The folder.

    Raises
    ------
    foldlab.InputError
        If a file of yours is in the way, or the study's name cannot be a folder's.

    Examples
    --------
    >>> import foldlab, foldlab_analysis
    >>> folder = foldlab_analysis.save(foldlab.run("empty-fold"), "runs/rare-class")
    >>> (folder / "empty-fold" / "summary.csv").exists()
    True
    """
    return save_result(result, os.fspath(folder), formats)
