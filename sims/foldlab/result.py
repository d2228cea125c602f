"""One study's result: its summary rows, and the way back to single replicates."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from foldlab.engine.blocks import Block, blocks_of
from foldlab.engine.plan import Request
from foldlab.engine.provenance import is_built_in
from foldlab.engine.runner import finding_of, run_requests
from foldlab.engine.store import Store
from foldlab.engine.workers import Workers
from foldlab.errors import InputError, RunError, refusal, unknown
from foldlab.findings import Finding
from foldlab.parameters import Labelled, describe
from foldlab.simulation import Simulation
from foldlab.study import Computation, OfCandidate, Study

ROW_COLUMNS = ("method", "measure", "value", "mcse", "replicates")


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What `foldlab.run` returns. Printed, or in a notebook, it tells its study's story.

    `to_frame` and `rows` give the summary. `values` and `replicate` lead back to single replicates.

    Attributes
    ----------
    study : type
        The study's class.
    columns : list of str
        Its parameters, then `candidate` if it has candidates, then `method`, `measure`, `value`, `mcse` (the Monte
        Carlo standard error) and `replicates`.
    seed : int
        The seed of every random draw.
    blocks : Path
        The folder of the saved blocks.

    Examples
    --------
    >>> import foldlab
    >>> result = foldlab.run("test-error-bar", m=[100, 400], jobs=1, progress=False)
    >>> result.columns
    ['accuracy', 'm', 'level', 'method', 'measure', 'value', 'mcse', 'replicates']
    """

    requests: Sequence[Request]
    seed: int
    findings: dict[Study, Finding]
    blocks: Path
    _store: Store

    @classmethod
    def each(
        cls,
        requests: Sequence[Request],
        seed: int,
        blocks: Path,
        workers: Workers,
        progress: bool,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> Generator[Self]:
        """Run the requests, and give each study's result once it is complete. See `run_requests`."""
        studies = {request.study.name: request.study for request in requests}
        stores = {name: Store(blocks, study, seed) for name, study in studies.items()}
        for name, findings in run_requests(requests, stores, workers, progress, meanwhile):
            of_study = [request for request in requests if request.study.name == name]
            yield cls(of_study, seed, findings, blocks, stores[name])

    @property
    def study(self) -> type[Study]:
        return self.requests[0].study

    @property
    def columns(self) -> list[str]:
        return [*self.study.model_fields, *["candidate"] * self.study.has_candidates, *ROW_COLUMNS]

    def rows(self) -> list[tuple[Any, ...]]:
        """The summary, one number a row, under `columns`.

        Returns
        -------
        list of tuple
            A row for each setting, method and measure. An exact number has 0 for `mcse` and `replicates`.

        Examples
        --------
        An accuracy of one half on 100 examples has a standard error of √(0.25 / 100).

        >>> import foldlab
        >>> result = foldlab.run("test-error-bar", accuracy=0.5, m=100, jobs=1, progress=False)
        >>> *setting, method, measure, value, mcse, replicates = result.rows()[0]
        >>> method, measure, round(value, 3), mcse, replicates
        ('wald', 'se', 0.05, 0.0, 0)
        """
        rows = []
        for setting, finding in self.findings.items():
            parameters = [str(value) if isinstance(value, Labelled) else value for _, value in setting]
            for method, by_measure in finding.summary.items():
                for measure, estimate in by_measure.items():
                    rows.append((*parameters, *self._method_cells(method), measure, *estimate))
        return rows

    def to_frame(self) -> pd.DataFrame:
        """The rows of `summary.csv`, digit for digit.

        Returns
        -------
        pandas.DataFrame
            `rows` under `columns`.

        Examples
        --------
        Four times the test examples halve the standard error.

        >>> import foldlab
        >>> result = foldlab.run("test-error-bar", accuracy=0.5, m=[100, 400], jobs=1, progress=False)
        >>> result.to_frame().query("method == 'wald' and measure == 'se'")["value"].round(3).tolist()
        [0.05, 0.025]
        """
        frame = pd.DataFrame(self.rows(), columns=self.columns)
        unset = [name for name in frame if frame[name].isna().all()]
        return frame.astype(dict.fromkeys(unset, float))  # as pandas reads an empty column

    def values(self, **where: Any) -> pd.DataFrame:
        """One setting's values, with a row for each replicate.

        Parameters
        ----------
        **where
            In a sweep, the parameters that name the setting: `values(n=40)`.

        Returns
        -------
        pandas.DataFrame
            A column for each value that the study scores. The first rows are the same whatever their total.

        Raises
        ------
        InputError
            If `where` does not name exactly one setting, or the study is exact.
        RunError
            If your own study has changed since the run, and no longer gives this result.

        Examples
        --------
        >>> import foldlab
        >>> result = foldlab.run("risk-estimates", n=[20, 40], replicates=50, jobs=1, progress=False)
        >>> values = result.values(n=40)
        >>> len(values), list(values.columns)
        (50, ['train', 'holdout', 'kfold', 'loo', 'naive_se', 'truth'])
        """
        setting, count = self._setting(where)
        # Blocks that are gone are computed again, but not kept: the study may have changed since.
        blocks = blocks_of(setting, self.seed, count)
        parts = [self._store.load(block) or block.compute() for block in blocks]
        values = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if (
            not is_built_in(self.study)
            and finding_of(setting, values, self.seed, count).summary != self.findings[setting].summary
        ):
            raise RunError("The study, or a file that it reads, has changed since this result was made; run it again.")
        return pd.DataFrame(values)

    def replicate(self, index: int, /, **where: Any) -> dict[str, Any]:
        """The data and splits behind row `index` of `values(**where)`.

        Parameters
        ----------
        index : int
            The replicate, counted from 0.
        **where
            In a sweep, the parameters that name the setting.

        Returns
        -------
        dict
            What the study drew, by name, such as the features `x` and the targets `y`. A split has one label a row:
            the row's fold, −1 if it only trains, or −2 if it is unused.

        Raises
        ------
        InputError
            If there is no such replicate, or `where` does not name exactly one setting.
        RunError
            If the replicate scores differently when it is drawn again.

        Examples
        --------
        Ten rows of three features. Each of the five folds has one row of each class.

        >>> import foldlab
        >>> result = foldlab.run("risk-estimates", n=10, d=3, replicates=50, jobs=1, progress=False)
        >>> data = result.replicate(7)
        >>> data["x"].shape
        (10, 3)
        >>> data["y"].tolist()
        [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]
        >>> data["kfold"].tolist()
        [0, 1, 2, 3, 4, 0, 1, 2, 3, 4]
        """
        setting, count = self._setting(where)
        if not isinstance(setting, Simulation):
            raise InputError(f"{setting.name} works on fixed data, so it draws no replicates.")
        if not isinstance(index, Integral) or not 0 <= index < count:
            raise refusal("replicate", index, f"it must be a whole number from 0 to {count - 1:,}")
        number, place = divmod(int(index), setting.block_size())
        data, scores = setting.redraw(self.seed, number, place)
        saved = self._store.load(Block(setting, self.seed, number, place + 1))
        if saved and not all(np.isclose(scores.get(name, np.nan), column[place]) for name, column in saved.items()):
            raise RunError(
                "Drawn again, this replicate scores differently: the study has changed since the run, "
                "or it takes randomness from somewhere other than rng."
            )
        return data

    def _method_cells(self, method: str) -> tuple[Any, ...]:
        if isinstance(method, OfCandidate):
            return method.candidate, method.method
        return (None, method) if self.study.has_candidates else (method,)

    def _setting(self, where: dict[str, Any]) -> tuple[Computation, int]:
        for name in where:
            if name not in self.study.model_fields:
                raise unknown("parameter", name, self.study.model_fields)
        matches = [
            setting for setting in self.findings if all(_same(getattr(setting, name), where[name]) for name in where)
        ]
        if len(matches) != 1:
            choices = describe({name: request.grid[name] for request in self.requests for name in request.grid})
            raise InputError(f"{len(matches)} settings match; name one by its parameters, out of {choices}.")
        if not isinstance(matches[0], Computation):
            raise InputError(f"{self.study.name} is exact, so it has no replicates.")
        return matches[0], self.findings[matches[0]].replicates

    def __repr__(self) -> str:
        # The only way from the simulations to the views, and taken only when a result is shown
        from foldlab_analysis.output.display import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from foldlab_analysis.output.display import as_html

        return as_html(self)


def _same(value: object, asked: object) -> bool:
    """0.3 finds the 0.30000000000000004 that a range of floats makes."""
    if isinstance(value, float) and isinstance(asked, int | float):
        return math.isclose(value, asked, rel_tol=1e-14)
    return str(value) == asked if isinstance(value, Labelled) and isinstance(asked, str) else value == asked
