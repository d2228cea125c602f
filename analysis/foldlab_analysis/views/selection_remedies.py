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
from foldlab_analysis.views.layout import Chart, Columns, View, lines_of
from foldlab_analysis.views.words import Words, credits, words_for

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
    (CHOICES, "risk_change", "Ways to choose: change in the truth"),
    (CHOICES, "optimism", "Optimism that remains"),
)
MAX_SETTINGS = 4


def _plots(result: Result) -> Iterator[Plot]:
    findings = list(result.findings.values())[:MAX_SETTINGS]
    swept = [name for request in result.requests for name in request.given] + list(result.study.default_sweep)
    varying = [
        name
        for name in result.study.model_fields
        if name in swept and len({getattr(one.setting, name) for one in findings}) > 1
    ]
    series = {describe({name: getattr(one.setting, name) for name in varying or ["model"]}): one for one in findings}
    caption = (
        "The top row reports on the model with the best score. The bottom row changes the model, and any optimism "
        "that remains there still needs an honest report. Bars reach two Monte Carlo errors each way. "
        f"Each value is a difference in {words_for([one.setting for one in findings]).score}."
    )
    if len(result.findings) > MAX_SETTINGS:
        caption += f" The first {MAX_SETTINGS} settings are drawn."
    caption = " ".join([caption, *credits([one.setting for one in findings])])
    yield Plot("which-to-use", "Which remedy to use", caption, (8.6, 5.6), partial(_draw, series=series))


def _draw(figure: Figure, series: dict[str, Finding]) -> None:
    grid = figure.subplots(2, 2, sharey="row", height_ratios=(len(REPORTS), len(CHOICES)))
    for axes, (methods, measure, title) in zip(grid.flat, PANELS, strict=True):
        labels = {}
        for method, label in methods.items():
            if fits := [found.value for one in series.values() if (found := one.get(method, "fits"))]:
                labels[method] = f"{label}, {np.mean(fits):.0f} fits"
        dots = {name: [one.get(method, measure) for method in labels] for name, one in series.items()}
        draw_dots(axes, list(labels.values()), dots)
        axes.axvline(0, color=GREY, linewidth=0.9, zorder=0)
        axes.set_title(title)
        axes.locator_params(axis="x", nbins=4)
    legend_below(figure, grid[0, 0])


def view(words: Words) -> View:
    return View(
        tables=[
            Columns(
                "Remedies for choosing on the reported score",
                REPORTS | CHOICES,
                {
                    "bias": "Bias",
                    "rmse": "RMSE",
                    "true_risk": f"True {words.risk}",
                    "risk_change": "Change",
                    "optimism": "Optimism",
                    "fits": "Fits",
                },
                "The methods with a bias report on the model with the best score, and the others choose a model. "
                f"The change is against the best score's true {words.score}. "
                "Optimism is positive where a score flatters.",
            )
        ],
        charts=[
            Chart("Bias", lines_of(REPORTS, "bias"), lambda _: ("no bias", 0.0)),
            Chart("Root mean square error", lines_of(REPORTS, "rmse")),
        ],
        hint=f"A {words.flattering} bias is a score that looks better than the model is." if words.flattering else "",
        result_plots=_plots,
        no_sweep_over=("shift", "model"),
    )
