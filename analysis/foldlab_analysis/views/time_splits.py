"""The story, tables and figures of time-splits."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from foldlab.findings import Finding
from foldlab.parameters import show
from foldlab_analysis.drawing.diagrams import ASIDE, SCORED, TRAINED, draw_rounds, role_legend, rounds_of
from foldlab_analysis.drawing.dots import charts_plot
from foldlab_analysis.drawing.plots import GREY, INK, Plot
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import BIAS_AND_SPREAD, Columns, Glimpse, Story, Topic, View, bias_and_spread
from foldlab_analysis.views.phrases import counted
from foldlab_analysis.views.sentences import above, claim

METHODS = {"random": "random folds", "expanding": "expanding window", "expanding-gap": "expanding window with a gap"}


def _simulated(setting: Any) -> str:
    level = "a level that wanders" if setting.drift else "a steady level"
    jump = f", after the level has jumped by {show(setting.regime_change)}" if setting.regime_change else ""
    return (
        f"Each series has {setting.n:,} noisy steps around {level}. The model copies the training value that is "
        f"nearest in time. It goes into use {counted(setting.gap, 'step')} after the data end{jump}."
    )


def _answer(finding: Finding) -> str:
    random, window = (finding.summary[method]["mean"] for method in ("random", "expanding-gap"))
    numbers = "random folds report a squared error of <random mean>, where the true one is <truth exact_mean>"
    return says(
        finding,
        claim(above(window, random), "Learning from the future flatters a forecast", numbers),
        "An expanding window reports <expanding exact_mean>, and with a gap as in use <expanding-gap exact_mean>.",
    )


TERMS = {
    "Expanding window": "Each block of the series is scored by a model of the steps before it.",
    "Gap": "The last steps before the block are left out, as they will be missing in use.",
}


def _plots(finding: Finding) -> Iterator[Plot]:
    yield charts_plot("estimates", "Each split's bias and spread", VIEW, finding)
    yield Plot(
        "folds",
        "Three ways to split a series",
        "The first series, its level (the line) and its own splits. Random folds train on both sides of a scored "
        "row. An expanding window trains only on the past, and a gap keeps that past as old as it will be in use.",
        (9.0, 5.0),
        partial(_draw_folds, finding=finding),
    )


def _draw_folds(figure: Figure, finding: Finding) -> None:
    data = finding.figure_data
    series, *column = figure.subplots(2, 2, sharex=True).flat
    steps = 1 + data["step"] * np.arange(len(data["y"]))
    series.plot(steps, data["y"], ".", color=GREY)
    series.plot(steps, data["level"], color=INK, linewidth=1)
    series.set(title="The series", ylabel="Value")
    for axes, (method, label) in zip(column, METHODS.items(), strict=True):
        across = "Time step" if axes is not column[0] else ""
        draw_rounds(axes, rounds_of(np.array(data[method]), "round"), label.capitalize(), across, data["step"])
    role_legend(figure, TRAINED, SCORED, ASIDE)


VIEW = View(
    Story("Splitting a time series", Topic.SPLITS, _simulated, _answer, TERMS),
    tables=[
        Columns(
            "Splitting a series",
            METHODS | {"truth": "true risk"},
            BIAS_AND_SPREAD,
            "Scores are the squared errors of copying the nearest training row in time. The true risk is that of the "
            "model of all rows, used for one block's length after the gap.",
        )
    ],
    charts=bias_and_spread(METHODS, "negative"),
    flattering="negative",
    hint="A split is unbiased if its forecasts reach as far as they will in use. None can see a change of regime.",
    setting_plots=_plots,
    glimpse=lambda _: Glimpse("squared error", METHODS, {name: METHODS[name] for name in ("random", "expanding-gap")}),
)
