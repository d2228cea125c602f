"""What is kept of one setting once its replicates are summarised."""

from dataclasses import dataclass
from typing import Any, Self

from foldlab.measures import Estimate
from foldlab.study import Study, Summary

DIGITS = 12  # few enough that every reader of summary.csv parses them to the same float


@dataclass(frozen=True)
class Finding:
    setting: Study
    summary: Summary
    figure_data: dict[str, Any]
    replicates: int  # as asked for; 0 if the setting is exact or chose its own number

    @classmethod
    def rounded(cls, setting: Study, summary: Summary, figure_data: dict[str, Any], replicates: int) -> Self:
        summary = {
            method: {measure: _rounded(estimate) for measure, estimate in by_measure.items()}
            for method, by_measure in summary.items()
        }
        return cls(setting, summary, figure_data, replicates)

    def get(self, method: str, measure: str) -> Estimate | None:
        return self.summary.get(method, {}).get(measure)

    def most_replicates(self) -> int:
        """Those behind its best-supported number; 0 if all are exact."""
        return max(estimate.replicates for by_measure in self.summary.values() for estimate in by_measure.values())

    def headline_error(self) -> float:
        """The largest Monte Carlo error of any method's headline measure."""
        errors = [
            estimate.mcse
            for method in self.summary
            for measure in self.setting.headline
            if (estimate := self.get(method, measure))
        ]
        if not errors:
            raise ValueError(f"{self.setting.name} reports none of its headline measures {self.setting.headline}.")
        return max(errors)


def _rounded(estimate: Estimate) -> Estimate:
    value, mcse, replicates = estimate
    return Estimate(_round(value), _round(mcse), replicates)


def _round(value: float) -> float:
    return float(f"{value:.{DIGITS}g}") + 0.0  # adding zero turns -0.0 into 0.0
