"""The error bar of an accuracy measured on independent test examples."""

from pydantic import Field

from foldlab.arrays import Values
from foldlab.closed_forms.counting import coverage
from foldlab.measures import exact
from foldlab.studies.bases.fields import Level
from foldlab.study import Study, Summary
from foldlab.validation import standard_errors


class ErrorBarOfTest(Study):
    name = "test-error-bar"
    question = "How wide is the interval around a test accuracy, and how often does it hold the truth?"
    headline = ("half_width", "coverage")
    reference_sweeps = ({"m": [20, 50, 125, 250, 500, 1000, 2000]},)

    accuracy: float = Field(0.85, ge=0, le=1, description="accuracy")
    m: int = Field(500, ge=1, le=10_000_000, description="test examples")
    level: Level = 0.95

    def summarise(self, values: Values) -> Summary:
        summary = {}
        for method, interval in (("wald", standard_errors.wald_interval), ("wilson", standard_errors.wilson_interval)):
            half_width = float(interval(self.accuracy, self.m, self.level)[1])
            summary[method] = {
                "se": exact(half_width / standard_errors.normal_quantile(self.level)),
                "half_width": exact(half_width),
                "coverage": exact(coverage(interval, self.accuracy, self.m, self.level)),
            }
        return summary
