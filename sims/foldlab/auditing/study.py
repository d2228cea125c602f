"""An audit as a study: its blocks are fits, and their values are every candidate's predictions."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, PrivateAttr

from foldlab.arrays import Floats, Ints, Values
from foldlab.auditing.scoring import LEVEL, Scoring
from foldlab.errors import RunError
from foldlab.measures import exact
from foldlab.models.candidates import Candidates
from foldlab.study import Computation, Summary
from foldlab.validation.metrics import METRICS
from foldlab.validation.nesting import Nesting

MOST_BLOCKS = 200  # leave-one-out has far more fits than are worth a file each


@dataclass(frozen=True)
class Problem:
    x: Any
    y: Any
    classes: Any  # in sorted order, or None for regression
    groups: Ints | None
    candidates: Candidates
    nesting: Nesting
    seed: int
    notes: list[str]
    key: str

    def numbered(self, labels: Any) -> Floats:
        return np.asarray(labels if self.classes is None else np.searchsorted(self.classes, labels), float)

    @cached_property
    def sizes(self) -> list[tuple[int, int]]:
        """Each fit's numbers of training and predicted rows."""
        return [
            (training.size, scored.size) for training, scored in map(self.nesting.rows, range(self.nesting.fit_count))
        ]

    def fits_of_block(self, number: int) -> range:
        each = -(-self.nesting.fit_count // MOST_BLOCKS)
        return range(self.nesting.fit_count)[number * each : (number + 1) * each]


class Audit(Computation):
    name = "audit"
    question = "How much of the tuned model's cross-validated score is owed to the tuning?"
    unit = "predictions"

    model: str
    metric: str
    folds: str
    inner_folds: str
    repeats: int = Field(ge=1, le=1000)
    _problem: Problem = PrivateAttr()

    @classmethod
    def of(cls, problem: Problem, **description: Any) -> "Audit":
        setting = cls.parse(description)
        setting._problem = problem
        return setting

    @property
    def problem(self) -> Problem:
        return self._problem

    def key(self) -> str:
        return f"{self._problem.key} {METRICS[self.metric].needs_scores}"

    def block_sizes(self, replicates: int) -> Iterable[int]:
        blocks = filter(None, map(self._problem.fits_of_block, range(MOST_BLOCKS)))
        return [sum(self._problem.sizes[fit][1] for fit in fits) for fits in blocks]

    def compute(self, seed: int, number: int, size: int) -> Values:
        table = np.concatenate([self._fit(fit) for fit in self._problem.fits_of_block(number)])
        return dict(zip([*map(str, range(len(self._problem.candidates))), "unconverged"], table.T, strict=True))

    def summarise(self, values: Values) -> Summary:
        problem, table = self._problem, np.column_stack(list(values.values()))
        by_fit: Sequence[Floats] = np.split(table, np.cumsum([scored for _, scored in problem.sizes])[:-1])
        scoring = Scoring(METRICS[self.metric], problem.numbered(problem.y), problem.classes, problem.nesting)
        summary = scoring.summary([own[:, :-1] for own in by_fit], self.repeats, problem.groups, problem.seed)
        summary["search"] = {
            "fits": exact(len(by_fit) * len(problem.candidates)),
            "unconverged_fits": exact(sum(own[0, -1] for own in by_fit)),
        }
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        problem = self._problem
        labels = list(map(problem.candidates.label, range(len(problem.candidates))))
        return {"candidates": labels, "notes": problem.notes, "level": LEVEL, "rows": len(problem.y)}

    def _fit(self, fit: int) -> Floats:
        """Predictions by (row, candidate), and a last column that counts the fits that did not converge."""
        from sklearn.exceptions import ConvergenceWarning

        problem, scores = self._problem, METRICS[self.metric].needs_scores
        training, scored = problem.nesting.rows(fit)
        x, new_x = (
            problem.x.iloc[rows] if hasattr(problem.x, "iloc") else problem.x[rows] for rows in (training, scored)
        )
        columns = []
        with warnings.catch_warnings(record=True, action="always") as caught:
            for candidate, predicted in enumerate(problem.candidates.predict(x, problem.y[training], new_x, scores)):
                columns.append(np.ravel(predicted).astype(float) if scores else problem.numbered(np.ravel(predicted)))
                if not np.isfinite(columns[-1]).all():
                    raise RunError(
                        f"the candidate {problem.candidates.label(candidate)} predicted a value that is not finite."
                    )
        unconverged = sum(issubclass(one.category, ConvergenceWarning) for one in caught)
        return np.column_stack([*columns, np.full(scored.size, unconverged)])
