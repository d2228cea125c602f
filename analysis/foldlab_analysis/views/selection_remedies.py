"""The story, tables and figures of selection-remedies."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from foldlab import Result
from foldlab.findings import Finding
from foldlab.parameters import describe
from foldlab_analysis.drawing.dots import draw_dots
from foldlab_analysis.drawing.plots import BARS, GREY, Plot, legend_below
from foldlab_analysis.output.prose import says
from foldlab_analysis.views.layout import (
    Chart,
    Columns,
    Glimpse,
    Story,
    Topic,
    View,
    beside,
    bias_chart,
    bias_label,
    lines_of,
)
from foldlab_analysis.views.phrases import dataset_and_model
from foldlab_analysis.views.sentences import ZERO, above, against_baseline, capital, leaning, listed, size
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
    (REPORTS, "bias", "Ways to report"),
    (REPORTS, "rmse", "Root mean square error"),
    (CHOICES, "risk_change", "Ways to choose: change in the truth"),
    (CHOICES, "optimism", "Optimism that remains"),
)
MAX_SETTINGS = 4


def _simulated(setting: Any) -> str:
    return (
        f"{dataset_and_model(setting)}, tuned over a grid. Several ways to report its score, and several ways to "
        "choose it, all get the same datasets and folds."
    )


def _answer(finding: Finding) -> str:
    summary, sign = finding.summary, words_for([finding.setting]).flattering
    names = {
        "flat": "the best score",
        "nested": "the nested score",
        "bootstrap": "the bootstrap correction",
        "tibshirani": "Tibshirani's correction",
    }
    reports = listed(f"{name} {leaning(finding, one, sign)}" for one, name in names.items() if one in summary)
    helps = "bootstrap" in summary and above(size(summary["flat"]["bias"]), size(summary["bootstrap"]["bias"]))
    others = [method for method in CHOICES if method != "best" and method in summary]
    still_lucky = [CHOICES[method] for method in others if above(summary[method]["optimism"], ZERO)]
    return says(
        finding,
        f"{capital(reports)}.",
        "So the bootstrap cuts the bias without another fit." if helps else "",
        f"Some flattery remains if the model is chosen in these ways: {listed(still_lucky)}." if still_lucky else "",
        against_baseline(finding),
    )


STORY = Story(
    "Cheaper remedies than nesting",
    Topic.TUNING,
    _simulated,
    _answer,
    {
        "Flat": "The best of the candidates' cross-validated scores.",
        "Bootstrap": "Choose on a resample of the rows' losses, and score on the rows that it lacks.",
        "Tibshirani": "Flat, plus the winner's mean distance from each fold's own best candidate.",
        "One standard error": "Choose the simplest candidate within one naive standard error of the best.",
        "Early stop": "Stop once two richer candidates in a row have not done better.",
        "Ensemble": "Let the best three candidates vote.",
        "Averaged": "Choose the middle of the folds' own winners.",
    },
)


def _plots(result: Result, quoted: Finding) -> Iterator[Plot]:
    findings = beside(result, quoted, ["shift", "model"])[:MAX_SETTINGS]
    if quoted not in findings:
        findings[-1] = quoted
    swept = [name for request in result.requests for name in request.given] + list(result.study.default_sweep)
    varying = [
        name
        for name in result.study.model_fields
        if name in swept and len({getattr(one.setting, name) for one in findings}) > 1
    ]
    series = {describe({name: getattr(one.setting, name) for name in varying or ["model"]}): one for one in findings}
    caption = (
        "The top row reports on the model with the best score. The bottom row changes the model, and any optimism "
        f"that remains there still needs an honest report. {BARS} "
        f"Each value is a difference in {words_for([one.setting for one in findings]).score}."
    )
    if len(result.findings) > len(findings):
        caption += f" {len(findings)} of {len(result.findings)} settings are drawn."
    if fixed := {name: getattr(quoted.setting, name) for name in swept if name not in varying}:
        caption += f" Fixed: {describe(fixed)}."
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
        if measure == "bias":
            axes.set_xlabel(bias_label(words_for([one.setting for one in series.values()]).flattering))
        axes.locator_params(axis="x", nbins=4)
    legend_below(figure, grid[0, 0])


def view(words: Words) -> View:
    return View(
        STORY,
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
            bias_chart(REPORTS, words.flattering),
            Chart("Root mean square error", lines_of(REPORTS, "rmse")),
        ],
        hint=f"A {words.flattering} bias is a score that looks better than the model is." if words.flattering else "",
        flattering=words.flattering,
        result_plots=_plots,
        no_sweep_over=("shift", "model"),
        glimpse=lambda _: Glimpse(words.score, REPORTS, {"folds": "Folds"}, truth="best_truth"),
    )
