"""How a study is told and shown."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from foldlab import Result
from foldlab.engine.plan import Request
from foldlab.findings import Finding
from foldlab_analysis.drawing.plots import Plot
from foldlab_analysis.output.tables import Table

BIAS_AND_SPREAD = {"mean": "Mean", "exact_mean": "Exact mean", "bias": "Bias", "spread": "Spread"}


class Topic(Enum):
    """In the order of the menu."""

    ESTIMATES = "Estimating a model's error"
    ERROR_BARS = "Error bars"
    OVERFITTING = "Overfitting"
    TUNING = "Tuning and nested cross-validation"
    SPLITS = "Splits that leak or fail"
    COMPARING = "Comparing two models"
    REUSE = "Reusing a test set"
    OWN = "Your own studies and data"


@dataclass(frozen=True)
class Story:
    """A study's words, for the terminal, results/, the kit and the notebook. The question is the study's own."""

    title: str
    topic: Topic
    simulated: Callable[[Any], str]  # takes a setting
    answer: Callable[[Finding], str]  # it must be true at any setting
    terms: Mapping[str, str] = field(default_factory=dict)  # what the words in its tables and figures mean
    overall: Callable[[Result], str] | None = None  # an answer that needs several settings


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
class Glimpse:
    """What to show of a single replicate. Whatever a setting lacks is left out."""

    quantity: str
    estimates: Mapping[str, str]  # labels by the names of `score`
    splits: Mapping[str, str] = field(default_factory=dict)  # titles by the names of `pick`
    truth: str | float | None = "truth"  # a name of `score`, or the truth of every replicate


@dataclass(frozen=True)
class View:
    story: Story
    tables: Sequence[Columns]
    charts: Sequence[Chart]  # the caption quotes the first
    hint: str = ""  # what to look for in a sweep; it must hold at any setting
    flattering: str = ""  # the sign of a bias that flatters
    setting_plots: Callable[[Finding], Iterable[Plot]] = lambda finding: ()  # the main one first
    result_plots: Callable[[Result, Finding], Iterable[Plot]] = lambda result, quoted: ()
    featured: Mapping[str, object] = field(default_factory=dict)  # the setting to quote, if not the default
    one_scale: bool = False  # whether the charts share their y axis
    setting_tables: Callable[[Finding], Iterable[Table]] = lambda finding: ()
    no_sweep_over: Sequence[str] = ()  # parameters that `result_plots` shows, if only their defaults are swept
    sweep_names: Mapping[str, str] = field(default_factory=dict)  # file names by x axis, in place of by-<parameter>
    sweep_plots: Callable[[Result, Request], Iterable[Plot]] | None = None  # in place of one figure of the charts
    undrawn: Collection[str] = ()  # the reference run's figures that would teach nothing
    glimpse: Callable[[Any], Glimpse] | None = None  # takes a setting

    @property
    def sweep_tables(self) -> list[Columns]:
        return [table for place, table in enumerate(self.tables) if place == 0 or table.in_sweeps]


def lines_of(methods: Mapping[str, str], measure: str) -> dict[str, tuple[str, str]]:
    return {label: (method, measure) for method, label in methods.items()}


def bias_label(flattering: str) -> str:
    return {"negative": "Bias (below 0 flatters)", "positive": "Bias (above 0 flatters)"}.get(flattering, "Bias")


def bias_chart(methods: Mapping[str, str], flattering: str) -> Chart:
    return Chart(bias_label(flattering), lines_of(methods, "bias"), lambda _: ("no bias", 0.0))


def bias_and_spread(methods: Mapping[str, str], flattering: str) -> list[Chart]:
    return [bias_chart(methods, flattering), Chart("Spread", lines_of(methods, "spread"))]


def promised_level(finding: Finding) -> tuple[str, float]:
    return "promised level", dict(finding.setting)["level"]


def beside(result: Result, quoted: Finding, varying: Collection[str]) -> list[Finding]:
    """The findings that share all that the user chose for the quoted one, apart from these parameters."""
    chosen = {name for request in result.requests for name in request.given} - set(varying)
    return [
        finding
        for setting, finding in result.findings.items()
        if all(getattr(setting, name) == getattr(quoted.setting, name) for name in chosen)
    ]
