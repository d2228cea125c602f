"""The story, tables and figures of error-bars."""

import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from foldlab.findings import Finding
from foldlab.measures import exact
from foldlab_analysis.drawing.plots import BARS, BLUE, GREY, INK, LINES, ORANGE, Plot, legend_below
from foldlab_analysis.output.prose import says
from foldlab_analysis.output.rounding import brief
from foldlab_analysis.views.layout import Chart, Columns, Glimpse, Story, Topic, View, lines_of, promised_level
from foldlab_analysis.views.phrases import dataset_and_model
from foldlab_analysis.views.sentences import above, against_baseline, claim, listed
from foldlab_analysis.views.words import Words, words_for

METHODS = {
    "naive-z": "naive, normal",
    "naive-t": "naive, Student",
    "per-point": "per point",
    "corrected-t": "corrected t",
    "conservative-z": "conservative z",
    "bates": "Bates et al.",
}
INTERVALS = {  # within a sentence
    "naive-t": "the naive Student interval",
    "per-point": "the per-point interval",
    "corrected-t": "the corrected t",
    "conservative-z": "the conservative z",
    "bates": "the interval of Bates et al.",
}
ENDS = {
    "kfold": "K-fold",
    "naive-z_low": "naive interval, from",
    "naive-z_high": "naive interval, to",
    "bates_low": "Bates et al., from",
    "bates_high": "Bates et al., to",
}
STEPS = {
    "naive_se": "Mean naive bar",
    "naive_rms": "Its root mean square",
    "sd": "Estimate's standard deviation",
    "spread": "Spread around the truth",
}
CAUSES = ("averaging\nstandard\ndeviations", "correlation\nbetween\nfolds", "the truth\nmoves too")


def _simulated(setting: Any) -> str:
    return (
        f"{dataset_and_model(setting)}. Up to six recipes each give a {100 * setting.level:g}% interval for its true "
        "performance, and we count how often they hold it."
    )


def _answer(finding: Finding) -> str:
    level = exact(dict(finding.setting)["level"])
    coverages = {method: found for method in METHODS if (found := finding.get(method, "coverage"))}
    naive = f"for a promise of {level.value:g}, the naive normal interval covers <naive-z coverage>"
    others = {method: f"{INTERVALS[method]} (<{method} coverage>)" for method in list(coverages)[1:]}
    short = [text for method, text in others.items() if above(level, coverages[method])]
    enough = [text for text in others.values() if text not in short]
    return says(
        finding,
        claim(above(level, coverages["naive-z"]), "Naive intervals miss too often", naive),
        f"The promise is missed by {listed(short)}." if short else "",
        f"No shortfall shows for {listed(enough)}." if enough else "",
        against_baseline(finding),
    )


STORY = Story(
    "Which error bars hold",
    Topic.ERROR_BARS,
    _simulated,
    _answer,
    {
        "Coverage": "The share of datasets whose interval holds the truth.",
        "Naive": "It takes the K fold scores as independent, with the normal quantile or with Student's.",
        "Per point": "It takes the rows' losses as independent.",
        "Corrected t": "Nadeau and Bengio widen the scatter of random splits to allow for their overlap.",
        "Conservative z": "Their other interval, from the scatter between two halves of the data.",
        "Bates et al.": "It measures the error of cross-validation by a second loop of folds inside each fold.",
    },
)


def _plots(finding: Finding) -> Iterator[Plot]:
    summary, risk = finding.summary, words_for([finding.setting]).risk
    yield Plot(
        "coverage-against-width",
        "Coverage against width",
        f"The best interval reaches the promised level and lies furthest to the left. {BARS}",
        (6.8, 4.4),
        partial(_draw_coverage, finding=finding),
    )
    yield Plot(
        "intervals",
        "Intervals and their misses",
        f"The first {len(finding.figure_data['truth'])} datasets, the same in every panel. Each interval is drawn "
        f"around its own dataset's true {risk}, so one that does not touch zero is a miss.",
        (9.0, 6.4),
        partial(_draw_intervals, finding=finding),
    )
    if "kfold" in summary:
        yield Plot(
            "three-steps",
            "From the naive bar to the real spread",
            says(
                finding,
                "Three things separate the mean naive bar, <kfold naive_se>, from the real spread, <kfold spread>.",
                "Correlation between the folds is only the second of them.",
            ),
            (7.6, 3.8),
            partial(_draw_steps, finding=finding),
        )


def _draw_coverage(figure: Figure, finding: Finding) -> None:
    axes = figure.subplots()
    widths = []
    for style, (method, label) in zip(LINES[: len(METHODS)], METHODS.items(), strict=True):
        if measures := finding.summary.get(method):
            width, coverage = measures["width"], measures["coverage"]
            axes.errorbar(
                width.value, coverage.value, 2 * coverage.mcse, 2 * width.mcse, fmt="none", color=GREY, zorder=1
            )
            axes.plot(width.value, coverage.value, style["marker"], color=style["color"], markersize=9, label=label)
            widths.append(width.value)
    name, level = promised_level(finding)
    axes.axhline(level, color=GREY, linestyle=":", label=name)
    axes.set(xlabel="Mean width of the interval", ylabel=f"Coverage of the true {words_for([finding.setting]).risk}")
    if max(widths) > 8 * min(widths) > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    legend_below(figure, axes)


def _draw_intervals(figure: Figure, finding: Finding) -> None:
    truth, intervals = np.array(finding.figure_data["truth"]), finding.figure_data["intervals"]
    offsets = {method: np.array(ends) - truth for method, ends in intervals.items()}
    risk = words_for([finding.setting]).risk
    reaches = [np.abs(ends).max() for ends in offsets.values()]
    grid = figure.subplots(3, 2, sharex=True, sharey=bool(max(reaches) <= 4 * min(reaches)))
    for axes, (method, label) in zip(grid.flat, METHODS.items(), strict=True):
        if method not in offsets:
            axes.set_title(f"{label}: left out here")
            axes.set_axis_off()
            continue
        (low, high), places = offsets[method], np.arange(1, truth.size + 1)
        missed = (low > 0) | (high < 0)
        axes.vlines(places[~missed], low[~missed], high[~missed], color="#B5B5B5", linewidth=1.2, label="holds it")
        axes.vlines(places[missed], low[missed], high[missed], color=ORANGE, linewidth=1.8)
        axes.plot(places[missed], (low + high)[missed] / 2, "x", color=INK, markersize=4, label="misses it")
        axes.axhline(0, color=INK, linewidth=0.8, label=f"true {risk}")
        axes.set_title(f"{label}: {missed.sum()} of {truth.size} miss")
    for axes in grid[-1]:
        axes.set_xlabel("Dataset")
    figure.supylabel(f"Interval minus true {risk}", fontsize="medium")
    legend_below(figure, grid[0, 0])


def _draw_steps(figure: Figure, finding: Finding) -> None:
    axes = figure.subplots()
    steps = [finding.summary["kfold"][measure] for measure in STEPS]
    values, errors, _ = np.array(steps).T
    bars = axes.bar(range(4), values, 0.36, yerr=2 * errors, color=[ORANGE, "#B5B5B5", "#B5B5B5", BLUE])
    axes.bar_label(bars, list(map(brief, steps)), padding=3)
    for place, cause in enumerate(CAUSES):
        axes.annotate(
            "", (place + 0.78, values[place + 1]), (place + 0.22, values[place]), arrowprops={"arrowstyle": "->"}
        )
        axes.text(place + 0.5, 0.85 * values.min(), cause, ha="center", va="top")
    axes.set_xticks(range(4), [textwrap.fill(label, 19) for label in STEPS.values()])
    axes.set_ylabel("Size of the error")
    axes.margins(y=0.16)


def view(words: Words) -> View:
    return View(
        STORY,
        tables=[
            Columns(
                f"Intervals for the {words.risk}",
                METHODS,
                {
                    "coverage": "Coverage",
                    "coverage_avg": f"Of the average {words.risk}",
                    "width": "Width",
                    "miss_high": "Wholly above",
                    "miss_low": "Wholly below",
                },
                f"Coverage is the share of intervals that hold the true {words.risk} of their own dataset's model.",
            ),
            Columns("From the naive bar to the real spread", {"kfold": "K-fold"}, STEPS),
        ],
        charts=[
            Chart("Coverage", lines_of(METHODS, "coverage"), promised_level),
            Chart("Mean width", lines_of(METHODS, "width"), log=True),
        ],
        hint="A line below the promised level belongs to an interval that misses too often.",
        setting_plots=_plots,
        glimpse=lambda _: Glimpse(words.score, ENDS, {"folds": "Folds"}),
    )
