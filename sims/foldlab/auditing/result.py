"""What an audit found."""

from dataclasses import dataclass
from typing import Any

from foldlab.arrays import Indices
from foldlab.auditing.study import Audit, Problem
from foldlab.findings import Finding
from foldlab.result import Result

TRUST = (
    "The 95% interval is around the pooled nested score. It allows for which rows were scored, but not for which "
    "were trained on, so expect it to miss more often than 1 time in 20, most of all on few rows."
)


def remarks(finding: Finding) -> list[str]:
    """What a reader should know besides the numbers."""
    summary, notes = finding.summary, list(finding.figure_data["notes"])
    if any(name.startswith("fold-") and "mean" not in own for name, own in summary.items()):
        notes.append("Some folds have no score of their own under this metric, so the predictions are pooled.")
        if dict(finding.setting)["metric"] == "roc_auc":
            notes.append(
                "Pooled AUC compares the scores of different fits and can be far too low; prefer 5 or 10 folds."
            )
    if unconverged := summary["search"]["unconverged_fits"].value:
        notes.append(f"{unconverged:,.0f} fits did not converge; try a larger max_iter in the grid.")
    if summary["nested"]["low"].value == summary["nested"]["high"].value:
        notes.append("Every resample gave the same score, so the interval has no width and says nothing.")
    return [*notes, TRUST]


@dataclass(frozen=True, repr=False, eq=False)
class AuditResult(Result):
    """What `foldlab.audit` returns. Scores are means of the folds' scores; `to_frame` has the pooled ones too."""

    model: Any = None  # the best candidate with its preprocessing, refitted on all rows

    @property
    def flat(self) -> float:
        """The best candidate's cross-validated score."""
        return self._value("flat")

    @property
    def nested(self) -> float:
        """The score of the whole search, which is the one to report."""
        return self._value("nested")

    @property
    def gap(self) -> float:
        """Flat minus nested."""
        return self._value("flat-nested")

    @property
    def corrected(self) -> float:
        """The flat score with the bootstrap's bias correction."""
        return self._value("bootstrap")

    @property
    def baseline(self) -> float:
        """The score of the best constant prediction."""
        return self._value("baseline")

    @property
    def interval(self) -> tuple[float, float]:
        """Around the pooled nested score; `notes` says how far to trust it."""
        return self._value("nested", "low"), self._value("nested", "high")

    @property
    def best_params(self) -> dict[str, Any]:
        """The parameters to use, from the selection on all rows."""
        return self._parameters("flat")

    @property
    def choices(self) -> list[dict[str, Any]]:
        """The parameters that each outer fold chose."""
        return [self._parameters(f"fold-{number + 1}") for number in range(len(self.problem.nesting.outer))]

    @property
    def notes(self) -> list[str]:
        return remarks(self._finding)

    def outer_splits(self) -> list[tuple[Indices, Indices]]:
        """Training and scored rows, counted among the rows that have a target."""
        return list(map(self.problem.nesting.split, self.problem.nesting.outer))

    def inner_splits(self, outer_fold: int) -> list[tuple[Indices, Indices]]:
        """The same for one outer fold's inner loop, counted from 0."""
        return list(map(self.problem.nesting.split, self.problem.nesting.inner[outer_fold]))

    @property
    def problem(self) -> Problem:
        assert isinstance(self._finding.setting, Audit)
        return self._finding.setting.problem

    @property
    def _finding(self) -> Finding:
        return next(iter(self.findings.values()))

    def _value(self, method: str, measure: str = "mean") -> float:
        return self._finding.summary[method][measure].value

    def _parameters(self, method: str) -> dict[str, Any]:
        return dict(self.problem.candidates.parameters[int(self._value(method, "candidate")) - 1])
