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
            method: {name: Estimate(_round(value), _round(mcse), count) for name, (value, mcse, count) in own.items()}
            for method, own in summary.items()
        }
        return cls(setting, summary, figure_data, replicates)

    def get(self, method: str, measure: str) -> Estimate | None:
        return self.summary.get(method, {}).get(measure)

    def most_replicates(self) -> int:
        """Those behind its best-supported number; 0 if all are exact."""
        return max(estimate.replicates for own in self.summary.values() for estimate in own.values())

    def headline_error(self) -> float:
        """The largest Monte Carlo error of any method's headline measure."""
        errors = [own[name].mcse for own in self.summary.values() for name in self.setting.headline if name in own]
        if not errors:
            raise ValueError(f"{self.setting.name} reports none of its headline measures {self.setting.headline}.")
        return max(errors)


def _round(value: float) -> float:
    return float(f"{value:.{DIGITS}g}") + 0.0  # adding zero turns -0.0 into 0.0
