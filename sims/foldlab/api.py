"""The Python entry point."""

import os
import shutil
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import Any

from foldlab.plan import Effort, Options, plan
from foldlab.result import Result
from foldlab.studies import find_study
from foldlab.study import Study
from foldlab.workers import start_workers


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
        replicates: Replicates for each setting; by default the study's own number.
        precision: In place of `replicates`, the largest Monte Carlo error of a headline measure.
        seed: The seed of every random draw.
        jobs: Local workers; by default all usable cores. It changes no digit.
        cluster: The address of a Dask scheduler to use in their place.
        blocks: A folder that keeps finished blocks for later calls, such as the command line's
            `runs/.blocks`. By default they go to a temporary folder that lasts as long as the result.
        progress: Whether to show a progress bar on standard error.
        **parameters: The study's parameters. A list sweeps, and several lists form a grid.

    Raises:
        ValueError: On bad input, before any work, with the command line's message.
    """
    options = Options.parse({"seed": seed, "jobs": jobs, "cluster": cluster})
    effort = Effort.parse({"replicates": replicates, "precision": precision})
    request = plan(find_study(study) if isinstance(study, str) else study, parameters, effort)
    for reason in request.left_out:
        warnings.warn(reason, stacklevel=2)
    folder = Path(blocks or tempfile.mkdtemp(prefix="foldlab-")).resolve()
    if not blocks:
        weakref.finalize(request, shutil.rmtree, folder, ignore_errors=True)
    with start_workers(options) as workers:
        return Result.of([request], options.seed, folder, workers, progress)
