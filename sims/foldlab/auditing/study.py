"""An audit as a study: its blocks are fits, and their values are every candidate's predictions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, PrivateAttr

from foldlab.arrays import Values
from foldlab.measures import exact
from foldlab.study import Computation, Summary
lazy from foldlab.auditing.problem import Problem

MOST_BLOCKS = 200  # leave-one-out has far more fits than are worth a file each


class Account(NamedTuple):
    """What a reader needs besides the numbers. A saved run keeps it in its figure data."""

    score: str  # what is estimated, as in "accuracy of SVC on new rows"
    protocol: str
    adjustments: list[str]  # what was left out or kept together, which stands above the score
    notes: list[str]
    candidates: list[str]
    grid: list[dict[str, float | str]]  # the candidates' parameters
    rows: int
    too_few: str = ""  # why the data allow no interval


class Audit(Computation):
    name = "audit"
    question = "How much of the tuned model's cross-validated score is owed to the tuning?"

    model: str
    metric: str
    folds: str
    inner_folds: str
    repeats: int = Field(ge=1, le=1000)
    _problem: Any = PrivateAttr()  # pydantic would load a Problem, and pandas with it, at every start
    _account: Account = PrivateAttr()

    @classmethod
    def of(cls, problem: Problem, account: Account, **description: Any) -> Audit:
        setting = cls.parse(description)
        setting._problem, setting._account = problem, account
        return setting

    @property
    def problem(self) -> Problem:
        return self._problem

    def key(self) -> str:
        return self._problem.key

    def block_sizes(self, replicates: int) -> Iterable[int]:
        blocks = filter(None, map(self._fits_of_block, range(MOST_BLOCKS)))
        return [sum(map(self._problem.output_size, fits)) for fits in blocks]

    def compute(self, seed: int, number: int, size: int) -> Values:
        outputs, unconverged = zip(*map(self._problem.fit, self._fits_of_block(number)), strict=True)
        values = {str(candidate): column for candidate, column in enumerate(np.concatenate(outputs).T)}
        return values | {"unconverged": np.pad([float(sum(unconverged))], (0, size - 1))}

    def summarise(self, values: Values) -> Summary:
        fits = self._problem.loops.nesting.fit_count * len(self._problem.candidates)
        search = {"fits": exact(fits), "unconverged_fits": exact(values["unconverged"].sum())}
        table = np.column_stack([column for name, column in values.items() if name != "unconverged"])
        sizes = list(map(self._problem.output_size, range(self._problem.loops.nesting.fit_count)))
        return self._problem.estimates(np.split(table, np.cumsum(sizes)[:-1])).summary() | {"search": search}

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return self._account._asdict()

    def _fits_of_block(self, number: int) -> range:
        fits = self._problem.loops.nesting.fit_count
        each = -(-fits // MOST_BLOCKS)
        return range(fits)[number * each : (number + 1) * each]
