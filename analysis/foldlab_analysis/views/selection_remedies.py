"""Tables and figures of selection-remedies."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from foldlab import Result
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.dots import draw_dots
from foldlab_analysis.plots import GREY, Plot, legend_below
from foldlab_analysis.rounding import rounded
from foldlab_analysis.view import Chart, Columns, View, lines_of

REPORTS = {
    "flat": "flat",
    "nested": "nested",
    "bootstrap": "bootstrap correction",
    "tibshirani": "Tibshirani's correction",
}
CHOICES = {
    "best": "best score",
    "one-se": "one standard error",
    "early-stop": "early stop",
    "ensemble": "ensemble",
    "averaged": "averaged parameter",
}
PANELS = (
    (REPORTS, "bias", "Ways to report: closer to 0 is better", "Reported minus true error"),
    (REPORTS, "rmse", "Their total error", "Root mean square error"),
    (CHOICES, "risk_change", "Ways to choose: lower is better", "True error minus that of the best score"),
    (CHOICES, "optimism", "Their optimism, if reported flat", "True minus reported error"),
)
MAX_SETTINGS = 4


def _plots(result: Result) -> Iterator[Plot]:
    findings = list(result.findings.values())[:MAX_SETTINGS]
    varying = [name for name in result.study.model_fields if len({dict(one.setting)[name] for one in findings}) > 1]
    series = {describe({name: dict(one.setting)[name] for name in varying or ["learner"]}): one for one in findings}
    worst = {
        label: max((one.summary[method]["bias"] for one in findings), key=lambda bias: abs(bias.value))
        for method, label in REPORTS.items()
    }
    caption = (
        "Report with the cheapest method of the top row whose bias is near zero. The bottom row changes the model, "
        "and any optimism that is left there still needs such a report. The largest bias in these settings: "
        + "; ".join(f"{label} {rounded(bias)}" for label, bias in worst.items())
        + ". Bars reach two Monte Carlo errors each way."
    )
    yield Plot("which-to-use", "Which remedy to use", caption, (9.6, 6.6), partial(_draw, series=series))


def _draw(figure: Figure, series: dict[str, Finding]) -> None:
    grid = figure.subplots(2, 2, sharey="row", height_ratios=(len(REPORTS), len(CHOICES)))
    for axes, (methods, measure, title, quantity) in zip(grid.flat, PANELS, strict=True):
        fits = [np.mean([one.summary[method]["fits"].value for one in series.values()]) for method in methods]
        labels = [f"{label}\n{count:.0f} fits" for label, count in zip(methods.values(), fits, strict=True)]
        draw_dots(
            axes, labels, {name: [one.get(method, measure) for method in methods] for name, one in series.items()}
        )
        axes.axvline(0, color=GREY, linewidth=0.9, zorder=0)
        axes.set(title=title, xlabel=quantity)
        axes.locator_params(axis="x", nbins=5)
    legend_below(figure, grid[0, 0])


VIEW = View(
    tables=[
        Columns(
            "Remedies for choosing on the reported score",
            REPORTS | CHOICES,
            {
                "bias": "Bias",
                "rmse": "RMSE",
                "true_risk": "True risk",
                "risk_change": "Change",
                "optimism": "Optimism",
                "fits": "Fits",
            },
            "The first four report on the model with the best score, and the other five choose a model. "
            "Values are error rates; the change is against the best score's true risk.",
        )
    ],
    charts=[
        Chart("Bias", lines_of(REPORTS, "bias"), lambda _: ("no bias", 0.0)),
        Chart("RMSE", lines_of(REPORTS, "rmse")),
    ],
    hint="A negative bias is a score that looks better than the model is.",
    result_plots=_plots,
    no_sweep_over=("shift", "learner"),
)
