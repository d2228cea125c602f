"""Where a study's rows come from and how they are scored: the parameters, and the population that they name."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, model_validator

from foldlab.arrays import Ints
from foldlab.errors import refusal
from foldlab.models.populations.base import Population
from foldlab.models.populations.classes import Rings, TwoGaussians
from foldlab.models.populations.numbers import Line, Sine
from foldlab.models.populations.tables import Table, bundled_table
from foldlab.parameters import Labelled, defaults_of, describe, per_setting
from foldlab.studies.bases import pairing
from foldlab.studies.bases.fields import (
    SIMULATED,
    DataName,
    Features,
    MetricName,
    PopulationName,
    Rows,
    Shift,
    shares_between,
)
from foldlab.studies.bases.takes_model import TakesModel
from foldlab.validation import splits
from foldlab.validation.metrics import METRICS, Metric
lazy from foldlab.auditing.as_population import labelled_table

# The parameters that say how to read a table. Their commas make no list of settings.
READING = ("target", "drop", "keep", "categorical", "missing", "decimal", "no_header", "positive")


class SamplingStudy(TakesModel):
    reports_coverage: ClassVar[bool] = False  # if so, a measured truth needs many more points
    fewest_of_a_class: ClassVar[int] = 2  # so that every training set has every class

    population: PopulationName = "gaussians"
    data: DataName = None
    target: str | None = Field(None, description="column of that table to predict")
    drop: str | None = Field(None, description="columns of that table to leave out, with commas between")
    keep: str | None = Field(None, description="columns to use as features, though they look like ids or groups")
    categorical: str | None = Field(None, description="columns to read as categories")
    missing: str | None = Field(None, description="further words that mean no value")
    decimal: str | None = Field(None, description="the decimal mark, if the file leaves it open")
    no_header: bool | None = Field(None, description="the file has no header, so its columns are named 1, 2, …")
    positive: str | None = Field(None, description="the class that f1, precision and recall score")
    metric: MetricName = "error"
    n: Rows = 40
    d: Features = 20
    shift: Shift = 1.0
    correlation: float = Field(0.0, ge=0, lt=1, description="correlation between features")
    balance: float = Field(0.5, gt=0, lt=1, description="share of rows in class 1")

    @classmethod
    def read_objects(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        given = dict(super().read_objects(given))
        if given.get("no_header") is False:
            del given["no_header"]
        reading = {name: given[name] for name in READING if given.get(name) is not None}
        for name, value in reading.items():
            if name != "no_header":
                reading[name] = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        given |= reading
        if given.get("data") is None:
            for name, value in reading.items():
                raise refusal(name, value, "it says how to read a table, so it needs --data")
        elif not isinstance(given["data"], Labelled):
            given["data"] = labelled_table(given["data"], reading)
        return given

    @classmethod
    def usual_values(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        defaults = super().usual_values(values)
        population = (
            None if values.get("data") else pairing.usual_population(values.get("model", defaults["model"]), defaults)
        )
        metric = pairing.usual_metric(defaults, METRICS[values.get("metric", defaults["metric"])].classifies)
        return defaults | {"population": population, "metric": metric}

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, typed: dict[str, Any]) -> dict[str, Any]:
        return pairing.completed(typed, defaults_of(cls))

    @per_setting
    def source(self) -> Population:
        if isinstance(self.data, Labelled):
            table = self.data.thing
            return Table.of(table.x, table.target, self.scoring().classifies, table.positive)
        if self.population == "linear":
            return Line(self.d, self.shift, self.correlation)
        if self.population == "sine":
            return Sine()
        if self.is_table():
            return bundled_table(self.population)
        stratified = self.is_stratified()
        share = splits.rounded_share(self.n, self.balance) / self.n if stratified else self.balance
        if self.population == "rings":
            return Rings(self.d, self.shift, self.correlation, share, stratified)
        return self.simulated_gaussians(share)

    def simulated_gaussians(self, share: float) -> Population:
        return TwoGaussians(self.d, self.shift, self.correlation, share, self.is_stratified())

    def is_stratified(self) -> bool:
        return True

    def is_table(self) -> bool:
        return self.population not in SIMULATED

    @per_setting
    def strata(self) -> Ints:
        return self.source().strata(self.n)

    def scoring(self) -> Metric:
        return METRICS[self.metric]

    def shown_parameters(self) -> dict[str, Any]:
        hidden = self.ignored().keys() - {"d"}
        hidden |= {name for name, usual in (("correlation", 0), ("balance", 0.5)) if getattr(self, name) == usual}
        return {name: value for name, value in self if value is not None and name not in hidden}

    def remarks_on(self, typed: Collection[str]) -> list[str]:
        defaults = defaults_of(type(self))
        remarks = [
            f"{name} changes nothing {reason}."
            for name, reason in self.ignored().items()
            if name in typed and name not in self.default_sweep
        ]
        if "model" not in typed and self.model != defaults["model"]:
            remarks.append(f"Using model = {self.model}: {defaults['model']} does not suit this population and metric.")
        if "shift" not in typed and self.shift != defaults["shift"]:
            remarks.append("Using shift = 1: it is the inner ring's radius.")
        if isinstance(self.data, Labelled):
            remarks += self.data.thing.notes
            if self.scoring().has_positive_class and isinstance(source := self.source(), Table):
                remarks.append(f"The metric {self.metric} scores the class {source.class_names[1]!r}.")
        return remarks

    def ignored(self) -> dict[str, str]:
        reason = "with a table" if self.is_table() else f"with {describe({'population': self.population})}"
        if self.is_table() or self.population == "sine":
            return dict.fromkeys(["d", "shift", "correlation", "balance"], reason)
        ignored = {"balance": reason} if self.population == "linear" else {}
        if self.d == 1:
            ignored["correlation"] = "with one feature"
        if self.model == "ols" and self.scoring().loss:
            ignored["shift"] = "with model = ols, whose errors do not depend on the coefficients"
        return ignored

    def check(self) -> None:
        for name, reason in self.ignored().items():
            if name in ("correlation", "balance") and getattr(self, name) != type(self).model_fields[name].default:
                raise refusal(name, getattr(self, name), f"it can have no effect {reason}")
        source, fewest = self.source(), self.fewest_of_a_class
        if self.population == "rings" and self.d < 2:
            raise refusal("d", self.d, "the rings lie in two features, so it must be at least 2")
        if self.scoring().two_classes and len(source.shares()) > 2:
            reason = f"it needs two classes and there are {len(source.shares())}; try balanced_accuracy or f1_macro"
            raise refusal("metric", self.metric, reason)
        if isinstance(source, Table):
            self._check_table(source)
        elif source.shares() and self.is_stratified():
            positives = splits.rounded_share(self.n, self.balance)
            if self.n < 2 * fewest:
                raise refusal("n", self.n, f"each class needs {fewest} rows, so it must be at least {2 * fewest}")
            if min(positives, self.n - positives) < fewest:
                edge = (fewest - 0.5) / self.n
                reason = f"each class needs {fewest} rows, so with n = {self.n} it must be"
                raise refusal("balance", self.balance, f"{reason} {shares_between(edge, 1 - edge)}")

    def _check_table(self, table: Table) -> None:
        part, words = (10, "a tenth") if self.reports_coverage else (2, "half")
        most = len(table.y) // part
        if self.n > most:
            limit = f"{words} of its {len(table.y):,} rows, or {most:,}"
            reason = f"the table's other rows measure the truth, so a sample takes at most {limit}"
            raise refusal("n", self.n, reason, nearest=most if most >= 4 else None)
        sizes = table.class_sizes(self.n)
        if table.class_names and min(sizes) < self.fewest_of_a_class:
            rarest = int(np.argmin(table.shares()))
            enough = int(np.ceil(self.fewest_of_a_class / table.shares()[rarest]))
            reason = f"a sample needs {self.fewest_of_a_class} rows of the class {table.class_names[rarest]!r}"
            advice = f"which {enough:,} rows have" if enough <= most else "which is too rare in this table for that"
            raise refusal("n", self.n, f"{reason}, {advice}", nearest=enough if enough <= most else None)
