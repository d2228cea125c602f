"""Tables and figures of selection-remedies."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from foldlab import Result
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import GREY, Plot, legend_below
from foldlab_analysis.output.rounding import rounded
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of

REPORTS = {
    "flat": "flat",
    "nested": "nested",
    "bootstrap": "bootstrap",
    "tibshirani": "Tibshirani",
}
CHOICES = {
    "best": "best score",
    "one-se": "one standard error",
    "early-stop": "early stop",
    "ensemble": "ensemble",
    "averaged": "averaged",
}
PANELS = (
    (REPORTS, "bias", "Ways to report: bias"),
    (REPORTS, "rmse", "Root mean square error"),
    (CHOICES, "risk_change", "Ways to choose: risk added"),
    (CHOICES, "optimism", "Optimism that remains"),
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
    best = min((REPORTS[one] for one in ("flat", "bootstrap", "tibshirani")), key=lambda label: abs(worst[label].value))
    caption = (
        f"Of the ways to report that need no further fit, {best} has the least bias in its worst setting here: "
        + "; ".join(f"{label} {rounded(bias)}" for label, bias in worst.items())
        + ". The bottom row changes the model, and any optimism that remains there still needs an honest report. "
        "Values are error rates, and bars reach two Monte Carlo errors each way."
        + (f" The first {MAX_SETTINGS} settings are drawn." if len(result.findings) > MAX_SETTINGS else "")
    )
    yield Plot("which-to-use", "Which remedy to use", caption, (8.6, 5.6), partial(_draw, series=series))


def _draw(figure: Figure, series: dict[str, Finding]) -> None:
    grid = figure.subplots(2, 2, sharey="row", height_ratios=(len(REPORTS), len(CHOICES)))
    for axes, (methods, measure, title) in zip(grid.flat, PANELS, strict=True):
        fits = [np.mean([one.summary[method]["fits"].value for one in series.values()]) for method in methods]
        labels = [f"{label}, {count:.0f} fits" for label, count in zip(methods.values(), fits, strict=True)]
        draw_dots(
            axes, labels, {name: [one.get(method, measure) for method in methods] for name, one in series.items()}
        )
        axes.axvline(0, color=GREY, linewidth=0.9, zorder=0)
        axes.set_title(title)
        axes.locator_params(axis="x", nbins=4)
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
        Chart("Root mean square error", lines_of(REPORTS, "rmse")),
    ],
    hint="A negative bias is a score that looks better than the model is.",
    result_plots=_plots,
    no_sweep_over=("shift", "learner"),
)
