"""How a study is shown. A study without a view of its own gets `View.plain`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab_analysis.drawing.distributions import scores_plot
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.tables import Table

BIAS_AND_SPREAD = {"mean": "Mean", "exact_mean": "Exact mean", "bias": "Bias", "spread": "Spread"}


@dataclass(frozen=True)
class Chart:
    """One y axis of a sweep's figure."""

    label: str
    lines: Mapping[str, tuple[str, str]]  # (method, measure) by legend entry
    level: Callable[[Finding], tuple[str, float]] | None = None  # a named value to judge the lines by
    log: bool = False  # whether values that span decades get a log scale
    flat: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # lines that the swept parameter cannot move


@dataclass(frozen=True)
class Columns:
    """A table with a row for each setting and method."""

    title: str
    methods: Mapping[str, str]  # labels by name
    measures: Mapping[str, str]
    note: str = ""
    in_sweeps: bool = False  # whether a sweep shows it, though it is not the first


@dataclass(frozen=True)
class View:
    tables: Sequence[Columns]
    charts: Sequence[Chart]  # the caption quotes the first
    hint: str = ""  # what to look for in a sweep; it must hold at any setting
    setting_plots: Callable[[Finding], Iterable[Plot]] = lambda finding: ()
    result_plots: Callable[[Result], Iterable[Plot]] = lambda result: ()
    featured: Mapping[str, object] = field(default_factory=dict)  # the setting to quote, if not the default
    one_scale: bool = False  # whether the charts share their y axis
    setting_tables: Callable[[Finding], Iterable[Table]] = lambda finding: ()
    no_sweep_over: Sequence[str] = ()  # parameters that `result_plots` shows, if only their defaults are swept
    sweep_names: Mapping[str, str] = field(default_factory=dict)  # file names by x axis, in place of by-<parameter>
    sweep_plots: Callable[[Result, Request], Iterable[Plot]] | None = None  # in place of one figure of the charts

    @property
    def sweep_tables(self) -> list[Columns]:
        return [table for place, table in enumerate(self.tables) if place == 0 or table.in_sweeps]

    @classmethod
    def plain(cls, result: Result) -> Self:
        summary = next(iter(result.findings.values())).summary
        methods = {method: method for method in summary}
        measures = {measure: measure for own in summary.values() for measure in own}
        charts = [
            Chart(measure, lines_of({name: name for name in methods if measure in summary[name]}, measure))
            for measure in result.study.headline
        ]
        return cls([Columns(result.study.name, methods, measures)], charts, setting_plots=_plain_plots)


def lines_of(methods: Mapping[str, str], measure: str) -> dict[str, tuple[str, str]]:
    return {label: (method, measure) for method, label in methods.items()}


def bias_and_spread(methods: Mapping[str, str]) -> list[Chart]:
    return [
        Chart("Bias", lines_of(methods, "bias"), lambda _: ("no bias", 0.0)),
        Chart("Spread", lines_of(methods, "spread")),
    ]


def promised_level(finding: Finding) -> tuple[str, float]:
    return "promised level", dict(finding.setting)["level"]


def _plain_plots(finding: Finding) -> Iterator[Plot]:
    if scores := finding.figure_data.get("scores"):
        caption = "Each value's distribution over the replicates."
        yield scores_plot("values", "The values", caption, finding, {name: name for name in scores}, "value")
